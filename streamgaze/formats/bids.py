"""BIDS eye tracking: a table without a header, whose meaning, screen and events are in the files beside it."""

import io
import math
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, Literal, TypeVar

import msgspec

from streamgaze.config import Config
from streamgaze.config.base import Finite, Positive
from streamgaze.config.table import TableSettings
from streamgaze.errors import StreamgazeError
from streamgaze.formats.markers import MarkerQueue
from streamgaze.formats.tables import read_table
from streamgaze.formats.tables.cells import Cells, Table, split
from streamgaze.formats.tables.header import Match, first_lines
from streamgaze.formats.tables.layouts import Layout
from streamgaze.formats.tables.units import POSITION_WORDS, SECONDS, TIME_WORDS
from streamgaze.formats.text import blocks, shown
from streamgaze.inputs import Marker
from streamgaze.source import Chunk, Recording

MAX_SIDECAR_BYTES = 4 << 20

_ORIGINS = {("top", "left"): "top-left", ("bottom", "left"): "bottom-left"}
_MAX_DEPTH = 4  # from a session's data type up to the dataset's root
_Sidecar = TypeVar("_Sidecar")


class _Column(msgspec.Struct, rename="pascal"):
    units: str = ""


class _Physio(msgspec.Struct, rename="pascal"):
    columns: list[str]
    sampling_frequency: Positive
    start_time: Finite = 0.0
    recorded_eye: str = ""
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


def open_bids(path: Path, config: Config) -> Recording:
    entities = path.name.rpartition("_")[0].split("_")
    if path.suffix.lower() == ".json":
        path = next(iter(_beside(path, entities, "physio.tsv.gz", "physio.tsv")), path.with_suffix(".tsv.gz"))
    if not _beside(path, entities, "physio.json"):
        raise StreamgazeError(f"{path} lacks its BIDS sidecar; put {'_'.join(entities)}_physio.json beside it")
    physio = _sidecar(path, entities, "physio.json", _Physio)
    if not {"timestamp", "x_coordinate", "y_coordinate"} <= set(physio.columns):
        raise StreamgazeError(f"{path} is not eye tracking: its Columns lack timestamp, x_coordinate or y_coordinate")

    eye = f"{physio.recorded_eye}_" if physio.recorded_eye in ("left", "right") else ""
    names = {"t": "timestamp", eye + "x": "x_coordinate", eye + "y": "y_coordinate", eye + "pupil": "pupil_size"}
    columns = {role: physio.columns.index(name) for role, name in names.items() if name in physio.columns}
    table = Table(path, "\t", tuple(physio.columns), 1)
    stamps = _first_stamps(table, columns["t"])
    unit = config.table.time_unit or TIME_WORDS.get(physio.timestamp.units.lower())
    if not unit:
        # The declared rate tells which unit the steps are in.
        step = (stamps[-1] - stamps[0]) / max(len(stamps) - 1, 1) * physio.sampling_frequency
        unit = next((name for name, size in SECONDS.items() if 0.1 < step * size < 10), None)
    geometry = _geometry(path, physio, _sidecar(path, entities, "events.json", _Events).stimulus_presentation, config)
    layout = Layout(
        "BIDS eye tracking", {}, table=TableSettings(lost_code=config.table.lost_code), settings={"geometry": geometry}
    )
    recording = read_table([Match(table, layout, columns, TableSettings(time_unit=unit))], config)

    markers = list(_task_events(path, entities, stamps[0] * SECONDS[unit or "s"] - physio.start_time))
    markers += _messages(path, entities, physio, stamps[0] * SECONDS[unit or "s"], SECONDS[unit or "s"])
    recording.chunks = _with_markers(recording.chunks, MarkerQueue(markers))
    recording.notes.insert(1, f"{physio.recorded_eye or 'unnamed'} eye; markers: {len(markers)}")
    return recording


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


def _sidecar(path: Path, entities: list[str], suffix: str, kind: type[_Sidecar]) -> _Sidecar:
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
    for frame in cells:
        if stamps := [stamp for stamp in cells.numbers(frame.head(100), "t").tolist() if stamp == stamp]:
            return stamps
    raise StreamgazeError(f"{table.path} has no samples with a time; export it again")


def _texts(table: Table, name: str) -> Iterator[tuple[float, str]]:
    """Each row's onset, with its text in the named column."""
    if "onset" in table.names and name in table.names:
        cells = Cells(table, {"onset": table.names.index("onset")}, {"text": table.names.index(name)}, [])
        for frame in cells:
            for onset, text in zip(cells.numbers(frame, "onset").tolist(), frame["text"], strict=True):
                if abs(onset) < 1e18 and text not in (None, "n/a"):
                    yield onset, text


def _task_events(path: Path, entities: list[str], zero_s: float) -> Iterator[Marker]:
    for file in _beside(path, entities, "events.tsv")[-1:]:
        names = tuple(split("".join(first_lines(file)[:1]), "\t"))
        column = "trial_type" if "trial_type" in names else "value"
        yield from (Marker(zero_s + onset, text) for onset, text in _texts(Table(file, "\t", names, 2), column))


def _messages(path: Path, entities: list[str], physio: _Physio, first_s: float, unit_s: float) -> Iterator[Marker]:
    """The tracker's messages. Its own fixations and saccades, which are in the same file, are left out."""
    for file in _beside(path, entities, "physioevents.tsv.gz", "physioevents.tsv")[-1:]:
        events = _sidecar(path, entities, "physioevents.json", _Events)
        by_row = events.onset_source == "n/a"
        for onset, text in _texts(Table(file, "\t", tuple(events.columns), 1), "message"):
            yield Marker(first_s + onset / physio.sampling_frequency if by_row else onset * unit_s, text)


def _with_markers(chunks: Iterable[Chunk], queue: MarkerQueue) -> Iterator[Chunk]:
    for chunk in chunks:
        if chunk.samples:
            yield Chunk(chunk.samples, queue.until(chunk.samples.t[-1]))
    if rest := queue.until(math.inf):
        yield Chunk(inputs=rest)
