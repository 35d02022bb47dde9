"""I-DT (Salvucci and Goldberg, 2000): a fixation lasts while its x range plus its y range stays within a limit.

The sample that breaks the limit is not part of the fixation, and is the first candidate for the next.
"""

import numpy as np

from streamgaze.compiled import Floats, Ints, Record, inner_kernel
from streamgaze.detect.episodes import begin_fixation, end_fixation, extend_fixation, long_enough
from streamgaze.ring import CAPACITY, MASK, U, V

FLOATS = "dispersion_deg max_u min_u max_v min_v"

# The candidate's extremes come from four monotonic queues of row numbers: for the most and least U and V.
# Each is a ring of its own, followed by its two ends.
_FRONT, _BACK = CAPACITY, CAPACITY + 1


def empty_queues() -> Ints:
    queues = np.empty((4, CAPACITY + 2), np.int64)
    queues[:, _FRONT:] = 0
    return queues


@inner_kernel
def _value(ring: Floats, queue: int, i: int) -> float:
    value = ring[i & MASK, U + queue // 2]
    return float(-value if queue % 2 else value)


@inner_kernel
def _add(ring: Floats, queues: Ints, i: int, alone: bool) -> None:
    for q in range(4):
        queue, value = queues[q], _value(ring, q, i)
        if alone:
            queue[_FRONT] = queue[_BACK]
        while queue[_BACK] > queue[_FRONT] and _value(ring, q, queue[(queue[_BACK] - 1) & MASK]) <= value:
            queue[_BACK] -= 1
        queue[queue[_BACK] & MASK] = i
        queue[_BACK] += 1


@inner_kernel
def _extreme(ring: Floats, queues: Ints, q: int, first: int) -> float:
    queue = queues[q]
    while queue[queue[_FRONT] & MASK] < first:
        queue[_FRONT] += 1
    return _value(ring, q, queue[queue[_FRONT] & MASK])


@inner_kernel
def _too_wide(s: Record) -> bool:
    return bool((s.max_u - s.min_u) + (s.max_v - s.min_v) > s.dispersion_deg)


@inner_kernel
def idt_step(s: Record, ring: Floats, queues: Ints, out: Floats, i: int) -> None:
    if s.fix_id:
        u, v = ring[i & MASK, U], ring[i & MASK, V]
        s.max_u, s.min_u, s.max_v, s.min_v = max(s.max_u, u), min(s.min_u, u), max(s.max_v, v), min(s.min_v, v)
        if not _too_wide(s):
            extend_fixation(s, ring[i & MASK], i)
            return
        s.from_x, s.from_y = end_fixation(s, out)
        s.candidate = i
    _add(ring, queues, i, s.candidate == i)
    while True:
        s.max_u, s.min_u = _extreme(ring, queues, 0, s.candidate), -_extreme(ring, queues, 1, s.candidate)
        s.max_v, s.min_v = _extreme(ring, queues, 2, s.candidate), -_extreme(ring, queues, 3, s.candidate)
        if not _too_wide(s) and ring[s.candidate & MASK, U] == ring[s.candidate & MASK, U]:
            break
        s.candidate += 1
    if long_enough(s, ring, i):
        begin_fixation(s, ring, out, i)
