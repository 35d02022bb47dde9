"""BIDS eye tracking (version 1.11): a recording for each eye, with that eye's own events."""

import gzip
import json
import math
import re
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from streamgaze import __version__
from streamgaze.compiled import Floats
from streamgaze.config import Config, make_config
from streamgaze.errors import StreamgazeError
from streamgaze.events import Event
from streamgaze.formats.export.cells import BLOCK_ROWS, event_rows, pause_rows
from streamgaze.formats.export.files import NewFiles
from streamgaze.geometry import projection
from streamgaze.outputs import check_name
from streamgaze.pipeline import Pipeline
from streamgaze.ring import ABSENT, PUPIL, TARGET_X, TARGET_Y, T, X, Y
from streamgaze.samples import LEFT, ONE_EYE, RIGHT, WITH_HEAD
from streamgaze.source import Chunk, Recording
from streamgaze.stage import Stage

_SAMPLE_COLUMNS = ("timestamp", "x_coordinate", "y_coordinate", "pupil_size", "target_x", "target_y")
_EVENT_COLUMNS = {"onset": "t_start", "duration": "duration", "trial_type": "type", "message": "text"}
_EVENT_SCHEMA = pl.Schema({"t_start": float, "duration": float, "type": str, "text": str})
_DESCRIBED = {
    "trial_type": {"Description": "An eye movement that streamgaze detected, a marker, or the end of a pause."},
    "message": {"Description": "The marker's text."},
}
_README = (
    "Eye-tracking data exported by streamgaze.\n\n"
    "Each eye has its samples (physio) and its fixations, saccades and blinks (physioevents). "
    "The experiment's markers are in the events files.\n"
)


class Entities(NamedTuple):
    subject: str
    task: str
    session: str | None = None
    run: str | None = None

    def stem(self, root: Path) -> Path:
        """The path that all of the recording's files start with."""
        for name, label in zip(self._fields, self, strict=True):
            pattern, allowed = ("[0-9]+", "digits") if name == "run" else ("[0-9A-Za-z]+", "letters and digits")
            if label is not None and not re.fullmatch(pattern, label):
                raise StreamgazeError(f"--{name} is {label!r}; BIDS allows only {allowed} there")
        folders = [f"sub-{self.subject}", *([f"ses-{self.session}"] if self.session else [])]
        name = "_".join([*folders, f"task-{self.task}", *([f"run-{self.run}"] if self.run else [])])
        return root.joinpath(*folders, "beh", name)


def _screen(config: Config) -> dict[str, Any] | None:
    """What BIDS must know for gaze on a screen, if the geometry says all of it."""
    g = config.geometry
    if g.headset or g.fov_deg or not (g.screen_px and g.screen_mm and g.distance_mm):
        return None
    return {
        "ScreenDistance": g.distance_mm / 1000,
        "ScreenOrigin": ["top", "left"],
        "ScreenResolution": [round(side) for side in g.screen_px],
        "ScreenSize": [side / 1000 for side in g.screen_mm],
    }


def _write_json(files: NewFiles, path: Path, fields: dict[str, Any]) -> None:
    files.create(path).write(json.dumps(fields, indent=2).encode() + b"\n")


def _tsv(table: pl.DataFrame, header: bool = False) -> bytes:
    text = table.fill_nan(None).write_csv(include_header=header, separator="\t", null_value="n/a", float_precision=6)
    return text.encode()


def _event_table(rows: list[dict[str, Any]], zero: float = 0.0) -> pl.DataFrame:
    table = pl.from_dicts(rows, _EVENT_SCHEMA).sort("t_start", maintain_order=True)
    one_line = pl.col("text").str.replace_all(r"[\t\r\n]", " ").replace("", None)
    return table.with_columns(pl.col("t_start") - zero, one_line).select(**_EVENT_COLUMNS)


class _Eye(Stage):
    """One eye's pipeline, and the stage in it that writes the cleaned samples."""

    due_s = math.inf

    def __init__(self, config: Config, side: str) -> None:
        super().__init__(config)
        settings = make_config(config, {"stages": [], "source": {"eye": side}})
        self.pipeline = Pipeline(settings, [lambda _: self])
        self.side, self.events = side, list[dict[str, Any]]()
        self.first_t = math.inf
        self.file: gzip.GzipFile | None = None
        self._pixels = projection(config.geometry, "px", "top-left") if _screen(config) else None
        self._held: list[Floats] = []
        self._count = 0

    def process(self, rows: Floats, events: Sequence[Event]) -> list[Event]:
        self._held.append(rows[rows[:, ABSENT] == 0][:, (T, X, Y, PUPIL, TARGET_X, TARGET_Y)])
        self._count += len(rows)
        if self._count >= BLOCK_ROWS:
            self.write()
        return []

    def write(self) -> None:
        if self.file and self._count:
            t, x, y, pupil, target_x, target_y = np.concatenate(self._held).T
            self.first_t = min(self.first_t, t.min(initial=math.inf))
            columns = t, *self._placed(x, y), pupil, *self._placed(target_x, target_y)
            self.file.write(_tsv(pl.DataFrame(dict(zip(_SAMPLE_COLUMNS, columns, strict=True)))))
        self._held, self._count = [], 0

    def _placed(self, x: Floats, y: Floats) -> tuple[Floats, Floats]:
        if not self._pixels:
            return x, y
        # Beyond a right angle a direction never meets the screen's plane.
        return self._pixels.from_degrees(*np.where(np.maximum(abs(x), abs(y)) < 90, (x, y), np.nan))


def _sidecar(eye: _Eye, config: Config, task: str, start_s: float, posed: bool) -> dict[str, Any]:
    if _screen(config):
        system, units, axes = "gaze-on-screen", "pixel", "from the screen's top left corner"
    elif config.geometry.headset:
        system, units = "gaze-in-world" if posed else "eye-in-head", "deg"
        axes = "as azimuth (right is positive) and elevation (up is positive)"
    else:
        system, units, axes = "custom", "deg", "from the centre of the screen or scene, x to the right and y up"
    return {
        "TaskName": task,
        "PhysioType": "eyetrack",
        "SamplingFrequency": round(eye.pipeline.rate_hz or 1.0, 6),
        "StartTime": start_s,
        "Columns": _SAMPLE_COLUMNS,
        "RecordedEye": "cyclopean" if eye.side == "both" else eye.side,
        "SampleCoordinateSystem": system,
        **({"SampleCoordinateSystemDescription": f"Degrees of visual angle {axes}."} if system == "custom" else {}),
        **({"BlinksAreJumps": True} if config.cleanup.jump_blinks else {}),
        "timestamp": {"Description": "The sample's time on the recording's clock; gaps have no rows.", "Units": "s"},
        "x_coordinate": {"Description": f"Horizontal gaze, measured {axes}.", "Units": units},
        "y_coordinate": {"Description": f"Vertical gaze, measured {axes}.", "Units": units},
        "pupil_size": {"Description": "Pupil diameter or area, as the tracker gave it.", "Units": "arbitrary"},
        "target_x": {"Description": "Where the participant should look, as x_coordinate.", "Units": units},
        "target_y": {"Description": "Where the participant should look, as y_coordinate.", "Units": units},
    }


def _sides(chunk: Chunk, config: Config, begun: list[str]) -> list[str]:
    """The eyes that a chunk's samples go to. A single signal is whichever eye the settings name."""
    if not chunk.samples:
        return []
    data = chunk.samples.data
    if data.shape[1] == ONE_EYE or config.source.eye != "both":
        return [config.source.eye]
    # An eye that is never seen gets no file.
    columns = {"left": LEFT, "right": RIGHT}
    return [side for side, column in columns.items() if side in begun or not np.isnan(data[:, column]).all()]


def export_bids(recording: Recording, config: Config, root: Path, entities: Entities) -> list[Path]:
    """Add a recording to the data set in `root`, which is started if there is none."""
    check_name(root, folder=True)
    stem = entities.stem(root)
    eyes = {side: _Eye(config, side) for side in ("left", "right", "both")}
    used: list[_Eye] = []
    posed = False
    with NewFiles() as files, ExitStack() as zipped:

        def named(eye: _Eye, suffix: str) -> Path:
            return Path(f"{stem}_recording-eye{used.index(eye) + 1}_{suffix}")

        def create_zipped(path: Path) -> gzip.GzipFile:
            # The validator warns of a name or a time in the header, since they can identify people.
            return zipped.enter_context(gzip.GzipFile("", "wb", 2, files.create(path), mtime=0))

        events_file = files.create(Path(f"{stem}_events.tsv"))
        for chunk in recording.chunks:
            sides = _sides(chunk, config, [eye.side for eye in used])
            posed |= chunk.samples is not None and chunk.samples.data.shape[1] == WITH_HEAD
            for side, eye in eyes.items():
                if side in sides and eye not in used:
                    used.append(eye)
                    eye.file = create_zipped(named(eye, "physio.tsv.gz"))
                own = chunk if side in sides else Chunk(inputs=chunk.inputs)
                eye.events += pause_rows(chunk.inputs) + event_rows(eye.pipeline.push_chunk(own))
        if not used:
            raise StreamgazeError(f"{recording.name} has no gaze to export; is it the right file?")
        for eye in used:
            eye.events += event_rows(eye.pipeline.flush())
            eye.write()
        zero = min(eye.first_t for eye in used)
        for eye in used:
            _write_json(
                files, named(eye, "physio.json"), _sidecar(eye, config, entities.task, eye.first_t - zero, posed)
            )
            if eye.events:
                create_zipped(named(eye, "physioevents.tsv.gz")).write(_tsv(_event_table(eye.events)))
                described = {"Description": "This eye's movements, and markers.", "TaskName": entities.task}
                columns = {"Columns": list(_EVENT_COLUMNS), "OnsetSource": "timestamp"}
                _write_json(files, named(eye, "physioevents.json"), described | columns | _DESCRIBED)
        markers = [row for row in used[0].events if row["type"] == "marker"]
        events_file.write(_tsv(_event_table(markers, zero), header=True))
        screen = {"StimulusPresentation": _screen(config)} if _screen(config) else {}
        _write_json(files, Path(f"{stem}_events.json"), {"TaskName": entities.task, **_DESCRIBED, **screen})
        _describe_dataset(files, root)
    if eyes["both"] in used:
        recording.notes.append("the single signal is labelled cyclopean; if it is one eye, pass --eye left or right")
    return files.paths


def _describe_dataset(files: NewFiles, root: Path) -> None:
    if (root / "dataset_description.json").exists():
        return
    made_by = [{"Name": "streamgaze", "Version": __version__}]
    fields = {"Name": root.resolve().name, "BIDSVersion": "1.11.0", "DatasetType": "raw", "GeneratedBy": made_by}
    _write_json(files, root / "dataset_description.json", fields)
    if not any(root.glob("README*")):
        files.create(root / "README").write(_README.encode())
