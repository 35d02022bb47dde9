"""Blinks that hide no sample and show only as a jump that is soon undone, as on the Quest Pro."""

import math

from streamgaze.compiled import Floats, inner_kernel
from streamgaze.ring import MASK, T, U, V

_JUMP_DEG, _JUMP_BLINK_S = 3.0, 0.15
_REACH_DEG = 5.0  # smaller excursions are common while walking or pursuing
UNDECIDED = -1
_MAX_HELD = 512  # rows; their events have to fit beside those of the new rows


@inner_kernel
def _apart(ring: Floats, i: int, j: int) -> float:
    return math.hypot(ring[i & MASK, U] - ring[j & MASK, U], ring[i & MASK, V] - ring[j & MASK, V])


@inner_kernel
def blink_end(ring: Floats, i: int, newest: int) -> int:
    """The first row after a blink that begins at row `i`; `i` if none does, or UNDECIDED until more rows have come."""
    reach = _apart(ring, i - 1, i)
    if not reach > _JUMP_DEG:
        return i
    for j in range(i + 1, newest + 1):
        away = _apart(ring, i - 1, j)
        if away != away or ring[j & MASK, T] - ring[i & MASK, T] > _JUMP_BLINK_S:
            return i
        if away < reach / 2:
            return j if reach > _REACH_DEG else i
        reach = max(reach, away)
    return UNDECIDED if newest - i < _MAX_HELD else i
