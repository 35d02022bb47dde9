"""Speed over a time window, in constant time per sample.

It is the distance between the mean positions of the window's two halves over the time between them, so noise falls
as the rate rises. At slow rates each half is one sample.
"""

import math

from streamgaze.compiled import Floats, Record, inline_kernel, inner_kernel
from streamgaze.ring import MASK, PERIOD, T, U, V

# The older half is the valid rows from `tail`, the newer one those from `middle`. Times count from `speed_t0`.
FLOATS = "half_window_s speed_t0 old_t old_u old_v new_t new_u new_v"
INTS = "tail middle old_n new_n"


@inner_kernel
def reset_speed(s: Record, ring: Floats, i: int) -> None:
    s.tail = s.middle = i
    s.old_n = s.new_n = 0
    s.old_t = s.old_u = s.old_v = s.new_t = s.new_u = s.new_v = 0.0
    s.speed_t0 = ring[i & MASK, T]


@inline_kernel
def _next_valid(ring: Floats, i: int) -> int:
    i += 1
    while ring[i & MASK, U] != ring[i & MASK, U]:
        i += 1
    return i


@inline_kernel
def speed(s: Record, ring: Floats, i: int) -> float:
    """Add valid row `i`. The result, in degrees a second, belongs to row `s.middle`; it is 0 until there are two."""
    row = ring[i & MASK]
    now = row[T]
    # The edges lie between samples, where neither rounding nor a slightly fast clock moves one across.
    half, whole = s.half_window_s - 0.25 * row[PERIOD], 2 * s.half_window_s - 0.25 * row[PERIOD]
    s.new_t += now - s.speed_t0
    s.new_u += row[U]
    s.new_v += row[V]
    s.new_n += 1
    while s.new_n > 1 and (now - ring[s.middle & MASK, T] >= half or i - s.middle > MASK // 4):
        row = ring[s.middle & MASK]
        t = row[T] - s.speed_t0
        s.new_t, s.new_u, s.new_v, s.new_n = s.new_t - t, s.new_u - row[U], s.new_v - row[V], s.new_n - 1
        s.old_t, s.old_u, s.old_v, s.old_n = s.old_t + t, s.old_u + row[U], s.old_v + row[V], s.old_n + 1
        s.middle = _next_valid(ring, s.middle)
    while s.old_n > 1 and (now - ring[s.tail & MASK, T] >= whole or i - s.tail > MASK // 2):
        row = ring[s.tail & MASK]
        t = row[T] - s.speed_t0
        s.old_t, s.old_u, s.old_v, s.old_n = s.old_t - t, s.old_u - row[U], s.old_v - row[V], s.old_n - 1
        s.tail = _next_valid(ring, s.tail)
    if not s.old_n:
        return 0.0
    # Both means are scaled by the product of the counts, which cancels.
    du, dv = s.new_u * s.old_n - s.old_u * s.new_n, s.new_v * s.old_n - s.old_v * s.new_n
    return float(math.sqrt(du * du + dv * dv) / (s.new_t * s.old_n - s.old_t * s.new_n))
