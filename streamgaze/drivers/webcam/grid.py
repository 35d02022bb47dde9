"""The classic calibration: four looks give the iris positions of all sixteen cells of a 4x4 grid."""

from collections.abc import Sequence
from typing import Self

import msgspec
import numpy as np

from streamgaze.compiled import Floats
from streamgaze.drivers.webcam.mapping import MIN_FRAMES, Pair, Points
from streamgaze.drivers.webcam.measure import IRISES
from streamgaze.errors import StreamgazeError

# Column and row, from the top left.
CALIBRATED_CELLS = np.array([(0, 0), (1, 0), (2, 0), (0, 1)])
CELLS = np.array([(column, row) for row in range(4) for column in range(4)])


def cell_centres(cells: Floats, half_screen: Pair) -> Points:
    return np.asarray((cells / 2 - 0.75) @ np.array([half_screen[0], -1j * half_screen[1]]))


class GridMap(msgspec.Struct, frozen=True, forbid_unknown_fields=True, tag="hough", tag_field="method"):
    """The midpoint of the irises at the first cell, and its steps to the next column and row, in pixels."""

    first: Pair
    column_step: Pair
    row_step: Pair
    half_screen: Pair

    def matrix(self) -> Floats:
        """The gaze mapping matrix, a row for each cell."""
        return np.asarray(self.first + CELLS @ np.array([self.column_step, self.row_step]))

    def gaze(self, rows: Floats) -> Points:
        """The centre of the cell whose iris position is nearest, the same for both eyes."""
        distances = np.linalg.norm(_midpoints(rows)[:, None] - self.matrix(), axis=2)
        centres = cell_centres(CELLS[distances.argmin(1)], self.half_screen)
        return np.repeat(np.where(np.isnan(distances[:, 0]), complex(np.nan, np.nan), centres)[:, None], 2, 1)

    def recentred(self, target: complex, rows: Floats) -> Self:
        cell = 1.5 + 2 * np.array([target.real, -target.imag]) / self.half_screen
        x, y = (_typical(rows) - cell @ np.array([self.column_step, self.row_step])).tolist()
        return msgspec.structs.replace(self, first=(x, y))


def fit_grid_map(rows: Sequence[Floats], half_screen: Pair) -> GridMap:
    """`rows` were measured at the centres of `CALIBRATED_CELLS`."""
    seen = np.array([_typical(some) for some in rows])
    first, column, row = np.linalg.lstsq(np.column_stack([np.ones(4), CALIBRATED_CELLS]), seen)[0].tolist()
    if abs(column[0]) < 0.1 or row[1] < 0.1:
        raise StreamgazeError("the irises did not follow the targets; use a chin rest, sit closer and calibrate again")
    return GridMap(tuple(first), tuple(column), tuple(row), half_screen)


def _midpoints(rows: Floats) -> Floats:
    return np.asarray(rows[:, IRISES].reshape(-1, 2, 2).mean(1))


def _typical(rows: Floats) -> Floats:
    points = _midpoints(rows)
    points = points[np.isfinite(points[:, 0])]
    if len(points) < MIN_FRAMES:
        raise StreamgazeError("the irises were not seen at every target; check the preview and calibrate again")
    return np.asarray(np.median(points, 0))
