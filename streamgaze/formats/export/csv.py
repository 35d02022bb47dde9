"""A table of samples and a table of events."""

import math
from collections.abc import Iterable
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import polars as pl

from streamgaze.compiled import Floats
from streamgaze.config import Config, make_config
from streamgaze.errors import StreamgazeError
from streamgaze.events import Event
from streamgaze.events.session import TargetEvent
from streamgaze.formats.export.cells import BLOCK_ROWS, HEADSET, QUIRKS, event_rows, pause_rows
from streamgaze.formats.export.files import NewFiles
from streamgaze.outputs import check_name
from streamgaze.pipeline import Pipeline
from streamgaze.samples import COLUMNS, ONE_EYE
from streamgaze.source import Chunk, Recording

_GAZE = ("t", "x", "y", "pupil", "target_x", "target_y")
_NUMBERS = ("t_start", "t_end", "duration", "x", "y", "x_start", "y_start", "amplitude", "peak_velocity")
_EVENTS = pl.Schema({"type": str} | dict.fromkeys(_NUMBERS, float) | {"truncated": bool, "text": str})


class _SampleTable:
    """Listens to the pipeline, which publishes one gaze for each sample. The samples' own columns go beside it."""

    def __init__(self, file: BinaryIO, quirks: list[str]) -> None:
        self._file, self._quirks = file, [pl.lit(1).alias(name) for name in quirks]
        self.pauses: list[dict[str, Any]] = []
        self._target = (math.nan, math.nan)
        self._gaze: list[Floats] = []
        self._own: list[Floats] = []
        self._width = self._held = self.written = 0
        self.narrowed = False

    def expect(self, data: Floats) -> None:
        """The samples that the pipeline is about to get. The first ones settle the columns."""
        if self._held >= BLOCK_ROWS:
            self.write()
        self._held += len(data)
        self._width = self._width or data.shape[1]
        self.narrowed |= data.shape[1] > self._width
        if self._width > ONE_EYE:
            own = np.full((len(data), self._width - 1), np.nan)
            own[:, : data.shape[1] - 1] = data[:, 1 : self._width]
            self._own.append(own)

    def gaze(self, rows: list[list[float]]) -> None:
        block = np.array(rows)
        block[:, 4:] = self._target
        self._gaze.append(block)

    def events(self, events: list[Event]) -> None:
        for event in events:
            if isinstance(event, TargetEvent):
                self._target = (math.nan, math.nan) if event.x is None or event.y is None else (event.x, event.y)

    def write(self) -> None:
        if not self._held:
            return
        table = pl.from_numpy(np.concatenate(self._gaze), _GAZE, orient="row")
        if self._own:
            table = table.hstack(pl.from_numpy(np.concatenate(self._own), COLUMNS[1 : self._width], orient="row"))
        table.fill_nan(None).with_columns(self._quirks).write_csv(self._file, include_header=not self.written)
        self.written += self._held
        self._gaze, self._own, self._held = [], [], 0

    def watch(self, chunks: Iterable[Chunk]) -> Iterable[Chunk]:
        for chunk in chunks:
            self.pauses += pause_rows(chunk.inputs)
            if chunk.samples:
                self.expect(chunk.samples.data)
            yield chunk


def _write_events(file: BinaryIO, rows: list[dict[str, Any]]) -> None:
    table = pl.from_dicts(rows, _EVENTS).fill_nan(None).sort("t_start", maintain_order=True)
    # Excel needs the mark to read UTF-8, but it trips some other readers, so it is there only when it matters.
    table.write_csv(file, include_bom=not all(row.get("text", "").isascii() for row in rows))


def export_csv(recording: Recording, config: Config, out: Path) -> list[Path]:
    """Write NAME.csv and NAME_events.csv, or samples.csv and events.csv if `out` is a folder."""
    check_name(out, ".csv", folder=True)
    named = out.suffix.lower() == ".csv"
    with NewFiles() as files:
        quirks = [name for name in QUIRKS if getattr(config.cleanup, name)] + [HEADSET] * config.geometry.headset
        samples = _SampleTable(files.create(out if named else out / "samples.csv"), quirks)
        events = files.create(out.with_stem(f"{out.stem}_events") if named else out / "events.csv")
        pipeline = Pipeline(make_config(config, {"stages": []}))
        pipeline.listener = samples
        rows = event_rows(pipeline.run(samples.watch(recording.chunks)))
        samples.write()
        if not samples.written:
            raise StreamgazeError(f"{recording.name} has no samples to export; is it the right file?")
        _write_events(events, samples.pauses + rows)
    if samples.narrowed:
        recording.notes.append("a second eye appears after the start, so only the combined gaze was exported")
    return files.paths
