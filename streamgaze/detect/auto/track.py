"""The recent gaze path on an even grid, and its noise level.

The networks read the path at fixed offsets, so it is kept in slots of one step each. Counting slots instead of
reading stamps also keeps stamp jitter out of the velocities.
"""

import math

from streamgaze.compiled import Floats, Record, inner_kernel

SLOTS = 1024
MASK = SLOTS - 1
# A slot holds the flat position, its running sum, the first and last stamp, the reported position and the pupil.
U, V, SUM_U, SUM_V, T_FIRST, T_LAST, X, Y, PUPIL = range(9)
AIM_U, AIM_V = 9, 10  # where the network expected a saccade to land, or NaN
COLUMNS = 11

FLOATS = "step_s noise_u noise_v noise_slow repeated_s"
INTS = "newest oldest filled noise_count slow_lag"  # `filled` is the last slot that stands in for lost rows

NOISE_FLOOR_DEG = 0.004
NOISE_MEMORY_S = 0.25
NOISE_MEMORY_SLOTS = 25
SLOW_LAG_S = 0.008
_LEAP_DEG, _LEAP_DEG_S, _LEAP_NOISES = 0.4, 45.0, 3.0
HELD_S = 0.06  # some devices repeat a position until they have a new one; for longer, the eye is really still


@inner_kernel
def set_step(s: Record, step_s: float) -> None:
    s.step_s = step_s
    s.slow_lag = max(2, round(SLOW_LAG_S / step_s))


@inner_kernel
def _towards(level: float, value: float, weight: float) -> float:
    """Move a running level towards a value, by a bounded ratio, so that saccades hardly count."""
    value = max(value, 0.25 * NOISE_FLOOR_DEG)
    if weight >= 1.0:
        return value
    pull = weight * (value - level) / (value + level)
    return level * (1.0 + pull) / (1.0 - pull)


@inner_kernel
def append(s: Record, track: Floats, u: float, v: float, measured: bool) -> None:
    """Add a slot. Only `measured` ones, as opposed to those that fill a gap, inform the noise level."""
    s.newest += 1
    i = s.newest
    now, last = i & MASK, (i - 1) & MASK
    track[now, U] = u
    track[now, V] = v
    track[now, AIM_U] = math.nan
    track[now, SUM_U] = u + (track[last, SUM_U] if i > s.oldest else 0.0)
    track[now, SUM_V] = v + (track[last, SUM_V] if i > s.oldest else 0.0)
    if i == s.oldest:
        track[last, SUM_U] = track[last, SUM_V] = 0.0
    s.filled = s.filled if measured else i
    if not measured or i - 2 < s.oldest:
        return
    repeated = u == track[last, U] and v == track[last, V]
    s.repeated_s = s.repeated_s + s.step_s if repeated else 0.0
    if 0.0 < s.repeated_s < HELD_S and s.noise_count > 0:
        return
    # Second differences are blind to pursuit. Two lags tell white noise from filtered noise.
    s.noise_count += 1
    weight = max(1.0 / s.noise_count**0.8, min(s.step_s / NOISE_MEMORY_S, 1.0 / NOISE_MEMORY_SLOTS))
    before = (i - 2) & MASK
    s.noise_u = _towards(s.noise_u, abs(u - 2 * track[last, U] + track[before, U]), weight)
    s.noise_v = _towards(s.noise_v, abs(v - 2 * track[last, V] + track[before, V]), weight)
    lag = min(s.slow_lag, (i - s.oldest) // 2)
    last, before = (i - lag) & MASK, (i - 2 * lag) & MASK
    bend_u, bend_v = u - 2 * track[last, U] + track[before, U], v - 2 * track[last, V] + track[before, V]
    s.noise_slow = _towards(s.noise_slow, math.sqrt(0.5 * (bend_u**2 + bend_v**2)), weight)


@inner_kernel
def mean_position(s: Record, track: Floats, centre: float, width: float, horizon: int) -> tuple[float, float]:
    """The mean over `width` slots around a fractional slot, seeing none past `horizon`. A width of one interpolates."""
    high = min(max(centre + 0.5 * width - 0.5, s.oldest), horizon)
    low = min(max(centre - 0.5 * width - 0.5, s.oldest - 1), high - 1.0)
    a, b = math.ceil(low), math.ceil(high)
    short_a, short_b = a - low, b - high
    a, b = a & MASK, b & MASK
    u = track[b, SUM_U] - short_b * track[b, U] - track[a, SUM_U] + short_a * track[a, U]
    v = track[b, SUM_V] - short_b * track[b, V] - track[a, SUM_V] + short_a * track[a, V]
    return u / (high - low), v / (high - low)


@inner_kernel
def distance(track: Floats, first: int, last: int) -> float:
    a, b = first & MASK, last & MASK
    return math.sqrt((track[b, U] - track[a, U]) ** 2 + (track[b, V] - track[a, V]) ** 2)


@inner_kernel
def slots_in(s: Record, duration_s: float) -> int:
    return max(1, int(duration_s / s.step_s + 0.5))


@inner_kernel
def is_leap(s: Record, track: Floats, slot: int) -> bool:
    """Whether the step into a slot is a plain jump to a new place, as from a mouse or a test: no eye moves so."""
    before = max(slot - 1, s.oldest)
    step = distance(track, before, slot)
    if step < _LEAP_DEG + _LEAP_DEG_S * s.step_s + _LEAP_NOISES * s.noise_slow:
        return False
    reach = slots_in(s, 0.008)
    earlier, later = max(before - reach, s.oldest), min(slot + reach, s.newest)
    return min(distance(track, earlier, slot), distance(track, before, later)) > 0.7 * step
