"""The newest fixations of one trial or stimulus, in the order of time and in the order of x."""

import numpy as np

from streamgaze.compiled import Floats, Ints, inner_kernel, lean_kernel
from streamgaze.sphere import from_plane, to_plane

# Rows of `Held.table`. X and Y are in a plane: for a headset, the one that touches the sphere at the anchor.
X, Y, T_START, T_END, FOLLOWS = range(5)


class Held:
    def __init__(self, capacity: int, headset: bool) -> None:
        self.table: Floats = np.empty((5, capacity))
        self.indices: Ints = np.empty((2, capacity), np.int64)  # each one's region id; and the order by x, then y
        self.count = self.dropped = 0
        self.headset = headset
        self.anchor = 0.0, 0.0

    def add(self, x: float, y: float, t_start: float, t_end: float, follows: bool) -> None:
        if self.headset:
            if not self.count:
                self.anchor = x, y
            x, y = to_plane(*self.anchor, x, y, 1)
        full = self.count == self.table.shape[1]
        self.count = _add(self.table, self.indices, self.count, x, y, t_start, t_end, float(follows))
        self.dropped += full

    def move_anchor(self, x: float, y: float, others: list[Floats]) -> None:
        """Move the plane to touch the sphere at its point (x, y). `others` are further rows of x and y in it."""
        old, self.anchor = self.anchor, from_plane(*self.anchor, x, y, 1)
        for points in (self.table[:2, : self.count].T, *others):
            moved = np.array(points.T, order="C")
            _reproject(moved, moved.shape[1], *old, *self.anchor)
            points[:] = moved.T
        self.indices[1, : self.count] = np.lexsort(self.table[1::-1, : self.count])

    def to_gaze(self, points: Floats, count: int) -> None:
        """Turn the first columns of a row of x and a row of y from the plane into gaze, in place."""
        if self.headset:
            _reproject(points, count, *self.anchor, np.nan, np.nan)

    def visits(self, t_start: float, t_end: float, limit: int, out: Ints) -> tuple[int, tuple[int, ...]]:
        """How many fixations reach into a stretch of time, and the last `limit` regions that they visited."""
        fixations, visits = _visits(self.table, self.indices[0], self.count, t_start, t_end, limit, out)
        return fixations, tuple(out[:visits][::-1].tolist())


@lean_kernel
def _add(
    table: Floats, indices: Ints, count: int, x: float, y: float, t_start: float, t_end: float, follows: float
) -> int:
    ids, order = indices[0], indices[1]
    if count == len(ids):
        count -= 1
        for field in range(len(table)):
            row = table[field]
            for i in range(count):
                row[i] = row[i + 1]
        passed = 0
        for i in range(count):
            ids[i] = ids[i + 1]
            passed |= order[i] == 0
            order[i] = order[i + passed] - 1
    table[X, count], table[Y, count], table[FOLLOWS, count] = x, y, follows
    table[T_START, count], table[T_END, count] = t_start, t_end
    ids[count] = 0
    low, high = 0, count
    while low < high:
        middle = (low + high) >> 1
        other = order[middle]
        if table[X, other] < x or (table[X, other] == x and table[Y, other] <= y):
            low = middle + 1
        else:
            high = middle
    for i in range(count, low, -1):
        order[i] = order[i - 1]
    order[low] = count
    return count + 1


@lean_kernel
def _reproject(points: Floats, count: int, x0: float, y0: float, x1: float, y1: float) -> None:
    """From the plane at (x0, y0) to that at (x1, y1) or, if those are NaN, to azimuth and elevation."""
    for i in range(count):
        x, y = from_plane(x0, y0, points[0, i], points[1, i], 1)
        points[0, i], points[1, i] = to_plane(x1, y1, x, y, 1) if x1 == x1 else (x, y)


@inner_kernel
def _first_from(times: Floats, count: int, t: float) -> int:
    low, high = 0, count
    while low < high:
        middle = (low + high) >> 1
        low, high = (middle + 1, high) if times[middle] < t else (low, middle)
    return low


@lean_kernel
def _visits(
    table: Floats, ids: Ints, count: int, t_start: float, t_end: float, limit: int, out: Ints
) -> tuple[int, int]:
    first, stop = _first_from(table[T_END], count, t_start + 1e-9), _first_from(table[T_START], count, t_end)
    visits = 0
    for i in range(stop - 1, first - 1, -1):
        if visits < limit and (visits == 0 or out[visits - 1] != ids[i]):
            out[visits] = ids[i]
            visits += 1
    return max(stop - first, 0), visits
