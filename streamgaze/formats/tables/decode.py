"""From a table's columns to samples in degrees, and to targets."""

import numpy as np

from streamgaze.compiled import Floats
from streamgaze.config.table import EYES, TableSettings
from streamgaze.formats.pauses import Pauses
from streamgaze.formats.tables.angles import NO_TURN, head_poses, seen
from streamgaze.formats.tables.rows import Part
from streamgaze.geometry import Projection
from streamgaze.inputs import Input, Target
from streamgaze.samples import Samples
from streamgaze.source import Chunk

_MAX_DEG = 360.0
_NO_TARGET = 1e9


def point(columns: dict[str, Floats], prefix: str, lost_code: float | None = None) -> Floats:
    """Rows of x and y, and of z and w if there are such; NaN where the table says that the point is lost."""
    parts = np.stack([columns[prefix + axis] for axis in "xyzw" if prefix + axis in columns])
    lost = np.isnan(parts).any(axis=0)
    if lost_code is not None:
        lost |= (parts == lost_code).all(axis=0)
    if prefix in EYES:
        lost |= columns.get(prefix + "valid", columns.get("valid", 1.0)) == 0
        lost |= columns.get("blink", 0.0) == 1
    parts[:, lost] = np.nan
    return parts.T


class Decoder:
    """`eyes` are the prefixes of the roles that fill the left and the right eye's columns; None leaves one empty."""

    def __init__(
        self, table: TableSettings, eyes: list[str | None], flat: Projection | None, y_down: bool, pause_s: float
    ) -> None:
        self._pauses = Pauses(pause_s)
        self._table, self._eyes, self._flat, self._y_down = table, eyes, flat, y_down
        x, y, z = map(float, table.axes or (1, 1, 1))
        self._signs = x, y, z
        self._target = np.full((1, 2), _NO_TARGET)

    def chunk(self, part: Part) -> Chunk:
        columns = part.columns
        if not len(columns["t"]):
            return Chunk(inputs=part.markers)
        head = head_poses(point(columns, "head_"), self._signs) if "head_x" in columns else None
        in_world = self._table.gaze_frame == "world"
        inputs: list[Input] = [*part.markers, *self._pauses.before(columns["t"])]
        if "target_x" in columns:
            targets = point(columns, "target_", self._table.lost_code)
            if "viewer_x" in columns:
                targets = targets - point(columns, "viewer_")
            # The pipeline wants gaze in the head's frame, but targets in the world's.
            to_world = None if head is None or in_world else head * (1, -1, -1, -1)
            inputs += self._changes(columns["t"], self._degrees(targets, to_world))
        left, *right = (self._eye(columns, eye, head if in_world else None) for eye in self._eyes)
        samples = Samples.from_columns(columns["t"], left, right[0] if right else None, head)
        if "repeated" in columns:
            samples = Samples(samples.data[columns["repeated"] == 0])
        return Chunk(samples if len(samples) else None, inputs)

    def _eye(self, columns: dict[str, Floats], eye: str | None, frames: Floats | None) -> tuple[Floats | None, ...]:
        if eye is None:
            return ()
        x, y = self._degrees(point(columns, eye, self._table.lost_code), frames).T
        return x, y, *(columns.get(eye + part, columns.get(part)) for part in ("pupil", "confidence"))

    def _degrees(self, parts: Floats, frames: Floats | None) -> Floats:
        if parts.shape[1] == 2:
            if self._flat:
                parts = np.column_stack(self._flat.to_degrees(*parts.T))
            elif self._y_down:
                parts = parts * (1, -1)
            if frames is None:
                return parts
            parts = np.where(np.abs(parts) <= _MAX_DEG, parts, np.nan)
        return seen(parts, self._signs, NO_TURN if frames is None else frames)

    def _changes(self, t: Floats, targets: Floats) -> list[Target]:
        known = (np.abs(targets) <= _MAX_DEG).all(axis=1, keepdims=True)
        spots = np.concatenate((self._target, np.where(known, targets, _NO_TARGET)))
        self._target = spots[-1:].copy()
        rows = np.flatnonzero((spots[1:] != spots[:-1]).any(axis=1))
        return [
            Target(stamp) if x == _NO_TARGET else Target(stamp, x, y)
            for stamp, (x, y) in zip(t[rows].tolist(), spots[rows + 1].tolist(), strict=True)
        ]
