"""The latest valid gaze points, for stages that look back by time."""

import math

import numpy as np

from streamgaze.compiled import Floats, lean_kernel
from streamgaze.ring import CAPACITY, MASK, T, X, Y

# Points that are still held however the samples were chunked.
REACH = CAPACITY // 2


class History:
    """Point number `i`, counted from the start or the last `clear`, is `points[i & MASK]`: t, x, y."""

    def __init__(self) -> None:
        self.points: Floats = np.zeros((CAPACITY, 3))
        self.count = 0
        self.first_t = self.last_t = math.nan  # of any row, lost ones too

    def extend(self, rows: Floats) -> None:
        if len(rows):
            if self.first_t != self.first_t:
                self.first_t = float(rows[0, T])
            self.count, self.last_t = _extend(self.points, self.count, rows)

    def before(self, t: float) -> int:
        """How many points are stamped earlier than `t`."""
        return count_before(self.points, self.count, t)

    def clear(self) -> None:
        self.count = 0
        self.first_t = self.last_t = math.nan


@lean_kernel
def _extend(points: Floats, count: int, rows: Floats) -> tuple[int, float]:
    for i in range(len(rows)):
        if rows[i, X] == rows[i, X]:
            slot = count & MASK
            points[slot, 0], points[slot, 1], points[slot, 2] = rows[i, T], rows[i, X], rows[i, Y]
            count += 1
    return count, rows[len(rows) - 1, T]


@lean_kernel
def count_before(points: Floats, count: int, t: float) -> int:
    low, high = max(0, count - CAPACITY), count
    while low < high:
        middle = (low + high) >> 1
        if points[middle & MASK, 0] < t:
            low = middle + 1
        else:
            high = middle
    return low
