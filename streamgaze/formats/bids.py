"""BIDS eye tracking: a table without a header, whose meaning, screen and events are in the files beside it."""

import io
import math
import statistics
from collections.abc import Iterator
from functools import partial
from itertools import islice, pairwise
from pathlib import Path
from typing import Any, Literal, NamedTuple

import msgspec

from streamgaze.config import Config
from streamgaze.config.base import Finite, Positive
from streamgaze.config.table import TableSettings
from streamgaze.errors import StreamgazeError
from streamgaze.formats.binocular import both_eyes
from streamgaze.formats.markers import with_markers
from streamgaze.formats.tables import read_table
from streamgaze.formats.tables.cells import Cells, Table, timed_texts
from streamgaze.formats.tables.header import Match, table_with
from streamgaze.formats.tables.layouts import Layout
from streamgaze.formats.tables.units import POSITION_WORDS, SECONDS, TIME_WORDS
from streamgaze.formats.text import blocks, shown
from streamgaze.inputs import Marker, Pause
from streamgaze.source import Chunk, Recording

MAX_SIDECAR_BYTES = 4 << 20

_ORIGINS = {("top", "left"): "top-left", ("bottom", "left"): "bottom-left"}
_SAME_TIME_S = 1e-5
_MAX_DEPTH = 4  # from a session's data type up to the dataset's root


class _Column(msgspec.Struct, rename="pascal"):
    units: str = ""


class _Physio(msgspec.Struct, rename="pascal"):
    columns: list[str]
    sampling_frequency: Positive
    start_time: Finite = 0.0
    recorded_eye: str = ""
    blinks_are_jumps: bool = False  # from `export`
    sample_coordinate_system: str = ""
    timestamp: _Column = msgspec.field(default_factory=_Column, name="timestamp")
    x: _Column = msgspec.field(default_factory=_Column, name="x_coordinate")


class _Screen(msgspec.Struct, rename="pascal"):
    screen_distance: float | tuple[float, float, float] | Literal["n/a"] = "n/a"
    screen_resolution: tuple[float, float] | Literal["n/a"] = "n/a"
    screen_size: tuple[float, float] | Literal["n/a"] = "n/a"
    screen_origin: tuple[str, ...] = ()


class _Events(msgspec.Struct, rename="pascal"):
    stimulus_presentation: _Screen = msgspec.field(default_factory=_Screen)
    columns: list[str] = []
    onset_source: str = "n/a"


class _Eye(NamedTuple):
    recording: Recording
    period_s: float
    events: list[Marker]  # the task's
    messages: list[Marker]  # the tracker's
    pauses: list[Pause]


def open_bids(path: Path, config: Config) -> Recording:
    """Either eye's file stands for both."""
    if path.suffix.lower() == ".json":
        found = _beside(path, _entities(path), "physio.tsv.gz", "physio.tsv")
        path = next(iter(found), path.with_suffix(".tsv.gz"))
    pair = eye_files(path)
    paths = [file for side, file in pair.items() if config.source.eye in ("both", side)] or [path]
    eyes = [_open_eye(file, config) for file in paths]
    recording = eyes[0].recording
    markers = _once([eyes[0].events, *(eye.messages for eye in eyes)])
    if len(eyes) == 2:
        settings = {key: value for key, value in recording.settings.items() if key != "source"}
        recording = Recording(path.name, _joined(eyes[0], eyes[1]), settings, recording.notes)
        sides = f"left eye from {paths[0].name} and right eye from {paths[1].name}"
    else:
        sides = f"{_physio(paths[0]).recorded_eye or 'unnamed'} eye"
    recording.chunks = with_markers(recording.chunks, [*markers, *eyes[0].pauses])
    recording.notes.insert(1, f"{sides}; markers: {len(markers)}")
    return recording


def eye_files(path: Path) -> dict[str, Path]:
    """The left and the right eye's file, if this is one of just such a pair."""

    def run(file: Path) -> list[str]:
        return [part for part in file.name.removesuffix(".gz").split("_") if not part.startswith("recording-")]

    # A file that lies there both packed and unpacked counts once.
    alike = {file.name.removesuffix(".gz"): file for file in (*sorted(path.parent.glob("*_physio.tsv*")), path)}
    files = [file for file in alike.values() if run(file) == run(path)]
    sides = [(_physio(file).recorded_eye, file) for file in files if _beside(file, _entities(file), "physio.json")]
    pair = sorted((side, file) for side, file in sides if side in ("left", "right"))
    return dict(pair) if [side for side, _ in pair] == ["left", "right"] and path in dict(pair).values() else {}


def _joined(left: _Eye, right: _Eye) -> Iterator[Chunk]:
    opened = len(right.recording.notes)  # any later ones are of damage
    yield from both_eyes(left.recording.chunks, right.recording.chunks, min(left.period_s, right.period_s))
    left.recording.notes.extend(f"right eye: {note}" for note in right.recording.notes[opened:])


def _once(sources: list[list[Marker]]) -> list[Marker]:
    """Each eye's file repeats the messages, and the task's events may too."""
    markers: list[Marker] = []
    for source in sources:
        # Neighbouring steps count as well, since the files round their times differently.
        known = {(item.text, round(item.t / _SAME_TIME_S) + step) for item in markers for step in (-1, 0, 1)}
        markers += [item for item in source if (item.text, round(item.t / _SAME_TIME_S)) not in known]
    return markers


def _entities(path: Path) -> list[str]:
    return path.name.rpartition("_")[0].split("_")


def _physio(path: Path) -> _Physio:
    entities = _entities(path)
    if not _beside(path, entities, "physio.json"):
        raise StreamgazeError(f"{path} lacks its BIDS sidecar; put {'_'.join(entities)}_physio.json beside it")
    return _sidecar(path, entities, "physio.json", _Physio)


def _open_eye(path: Path, config: Config) -> _Eye:
    entities, physio = _entities(path), _physio(path)
    if not {"timestamp", "x_coordinate", "y_coordinate"} <= set(physio.columns):
        raise StreamgazeError(f"{path} is not eye tracking: its Columns lack timestamp, x_coordinate or y_coordinate")

    eye = f"{physio.recorded_eye}_" if physio.recorded_eye in ("left", "right") else ""
    names = {"t": "timestamp", eye + "x": "x_coordinate", eye + "y": "y_coordinate", eye + "pupil": "pupil_size"}
    names |= {"target_x": "target_x", "target_y": "target_y"}  # from `export`
    columns = {role: physio.columns.index(name) for role, name in names.items() if name in physio.columns}
    table = Table(path, "\t", tuple(physio.columns), 1)
    stamps = _first_stamps(table, columns["t"])
    unit = config.table.time_unit or TIME_WORDS.get(physio.timestamp.units.lower())
    step = statistics.median([later - stamp for stamp, later in pairwise(stamps) if later > stamp] or [0.0])
    if not unit:
        # The declared rate tells which unit the steps are in.
        unit = next(
            (name for name, size in SECONDS.items() if 0.1 < step * size * physio.sampling_frequency < 10), None
        )
    geometry = _geometry(path, physio, _sidecar(path, entities, "events.json", _Events).stimulus_presentation, config)
    settings = {"geometry": geometry, "cleanup": {"jump_blinks": physio.blinks_are_jumps}}
    layout = Layout("BIDS eye tracking", {}, table=TableSettings(lost_code=config.table.lost_code), settings=settings)
    recording = read_table([Match(table, layout, columns, TableSettings(time_unit=unit))], config)

    unit_s = SECONDS[unit or "s"]
    events = list(_task_events(path, entities, stamps[0] * unit_s - physio.start_time))
    said = partial(_tracker_texts, path, entities, physio, stamps[0] * unit_s, unit_s)
    messages = [Marker(t, text) for t, text in said("message")]
    pauses = [Pause(t) for t, kind in said("trial_type") if kind == "pause"]
    # Repeated stamps lengthen the step, and a declared rate may be too low.
    return _Eye(recording, min(step * unit_s, 1 / physio.sampling_frequency), events, messages, pauses)


def _beside(path: Path, entities: list[str], *suffixes: str) -> list[Path]:
    """The files that apply to a recording by BIDS's inheritance, the most general first."""
    found: list[Path] = []
    for folder in list(path.absolute().parents)[:_MAX_DEPTH]:
        here = [file for suffix in suffixes for file in folder.glob(f"*{suffix}") if file.name.split("_")[-1] == suffix]
        here = [file for file in here if set(file.name.split("_")[:-1]) <= set(entities)]
        found = sorted(here, key=lambda file: file.name.count("_")) + found
        if not folder.name.startswith(("sub-", "ses-")) and not folder.parent.name.startswith(("sub-", "ses-")):
            break
    return found


def _sidecar[Sidecar](path: Path, entities: list[str], suffix: str, kind: type[Sidecar]) -> Sidecar:
    fields: dict[str, Any] = {}
    file = path
    try:
        for file in _beside(path, entities, suffix):
            text = io.BytesIO()
            for block in blocks(file):
                if text.write(block.data) and text.tell() > MAX_SIDECAR_BYTES:
                    raise StreamgazeError(f"{file} is over {MAX_SIDECAR_BYTES >> 20} MB; is it the right file?")
            fields |= msgspec.json.decode(text.getvalue(), type=dict[str, Any])
        return msgspec.convert(fields, kind)
    except (msgspec.DecodeError, RecursionError) as error:
        raise StreamgazeError(f"{file} is not a valid BIDS sidecar ({error}); correct it") from error


def _geometry(path: Path, physio: _Physio, screen: _Screen, config: Config) -> dict[str, Any]:
    units = POSITION_WORDS.get(physio.x.units.lower()) or config.geometry.units
    if not units:
        raise StreamgazeError(
            f"{path}: the sidecar gives x_coordinate the Units {shown(physio.x.units)}; pass --units deg, px or norm"
        )
    geometry: dict[str, Any] = {"units": units}
    if physio.sample_coordinate_system in ("eye-in-head", "gaze-in-world") and units == "deg":
        geometry["headset"] = True
    if screen.screen_resolution != "n/a":
        geometry["screen_px"] = screen.screen_resolution
    if screen.screen_size != "n/a":
        geometry["screen_mm"] = [1000 * side for side in screen.screen_size]
    if (distance := screen.screen_distance) != "n/a":
        geometry["distance_mm"] = 1000 * (math.hypot(*distance) if isinstance(distance, tuple) else distance)
    origin = config.geometry.origin or _ORIGINS.get(screen.screen_origin[:2])  # type: ignore[arg-type]
    if units != "deg" and not origin:
        raise StreamgazeError(
            f"{path}: the ScreenOrigin in its events.json ({', '.join(screen.screen_origin) or 'none'}) does not say "
            "which way x and y run; pass --set geometry.origin=top-left, bottom-left, centre or centre-y-down"
        )
    return geometry | ({} if units == "deg" else {"origin": origin})


def _first_stamps(table: Table, column: int) -> list[float]:
    cells = Cells(table, {"t": column}, {}, [])
    stamps = (stamp for frame in cells for stamp in cells.numbers(frame, "t") if stamp == stamp)
    if first := [float(stamp) for stamp in islice(stamps, 100)]:
        return first
    raise StreamgazeError(f"{table.path} has no samples with a time; export it again")


def _task_events(path: Path, entities: list[str], zero_s: float) -> Iterator[Marker]:
    for file in _beside(path, entities, "events.tsv")[-1:]:
        names = "onset", "message", "trial_type", "value"
        if table := table_with(file, *names):
            yield from (Marker(zero_s + onset, text) for onset, text in timed_texts(table, *names))


def _tracker_texts(
    path: Path, entities: list[str], physio: _Physio, first_s: float, unit_s: float, column: str
) -> Iterator[tuple[float, str]]:
    """A column of the tracker's own events, with their times."""
    for file in _beside(path, entities, "physioevents.tsv.gz", "physioevents.tsv")[-1:]:
        events = _sidecar(path, entities, "physioevents.json", _Events)
        by_row = events.onset_source == "n/a"
        for onset, text in timed_texts(Table(file, "\t", tuple(events.columns), 1), "onset", column):
            yield first_s + onset / physio.sampling_frequency if by_row else onset * unit_s, text
