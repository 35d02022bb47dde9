"""Corrections to a landing prediction, from how it missed this person's last saccades in similar directions."""

import math

from streamgaze.compiled import Floats, Record, inner_kernel
from streamgaze.detect.auto.track import AIM_U, AIM_V, MASK, U, V, distance

# A past saccade: its direction, how much too long and too far to the left it was predicted at mid-flight.
_COS, _SIN, _STRETCH, _TURN = range(4)
_SACCADES = 64
SHAPE = (_SACCADES, 4)

INTS = "saccades"

_LEAST_DEG = 4.8  # smaller saccades are overestimated by design, which says nothing about the person
_MIDDLE, _MIDDLE_SPREAD = 0.48, 0.05  # as shares of a flight: the last sample before its middle
_MOST_MISS = 0.3
_ANY_DIRECTION = 0.3  # the weight that a miss in length has for every direction
_FADING_GROWTH = 0.35  # corrections fade as the eye nears its goal
_STRETCH_PRIOR, _TURN_PRIOR = 2.5, 2.5  # as if this many saccades had been predicted exactly


@inner_kernel
def note_saccade(s: Record, track: Floats, past: Floats, origin: int, last: int, goal: int) -> None:
    """Compare where a saccade settled with the mean of what was predicted around the middle of its flight."""
    amplitude, start, end = distance(track, origin, goal), origin & MASK, goal & MASK
    du = dv = total = 0.0
    for slot in range(origin + 2, last):
        weight = math.exp(-0.5 * (((slot - origin - 1) / (last - origin - 1) - _MIDDLE) / _MIDDLE_SPREAD) ** 2)
        if not math.isnan(track[slot & MASK, AIM_U]):
            du += weight * (track[slot & MASK, AIM_U] - track[start, U])
            dv += weight * (track[slot & MASK, AIM_V] - track[start, V])
            total += weight
    if amplitude > _LEAST_DEG and total > 0.05:
        cos, sin = (track[end, U] - track[start, U]) / amplitude, (track[end, V] - track[start, V]) / amplitude
        along, row = max((du * cos + dv * sin) / total, 0.5 * amplitude), s.saccades % _SACCADES
        past[row, _COS], past[row, _SIN] = cos, sin
        past[row, _STRETCH] = min(max(math.log(along / amplitude), -_MOST_MISS), _MOST_MISS)
        past[row, _TURN] = min(max((dv * cos - du * sin) / total / along, -_MOST_MISS), _MOST_MISS)
        s.saccades += 1


@inner_kernel
def correct_flight(s: Record, track: Floats, past: Floats, growth: float, turn: float) -> tuple[float, float]:
    """Note the growth and turn that the mid-flight network gave, and return them without its usual errors."""
    now, start = s.newest & MASK, s.take_off & MASK
    du, dv = track[now, U] - track[start, U], track[now, V] - track[start, V]
    track[now, AIM_U] = track[start, U] + math.exp(growth) * (du - turn * dv)
    track[now, AIM_V] = track[start, V] + math.exp(growth) * (dv + turn * du)

    flown = distance(track, s.take_off, s.newest)
    stretch, stretch_weight, bend, bend_weight = 0.0, _STRETCH_PRIOR, 0.0, _TURN_PRIOR
    for k in range(min(s.saccades, _SACCADES)):
        alike = max((past[k, _COS] * du + past[k, _SIN] * dv) / flown, 0.0) ** 4
        stretch += (alike + _ANY_DIRECTION) * past[k, _STRETCH]
        stretch_weight += alike + _ANY_DIRECTION
        bend += alike * past[k, _TURN]
        bend_weight += alike
    share = min(max(growth / _FADING_GROWTH, 0.0), 1.0)
    return growth - share * stretch / stretch_weight, turn - share * bend / bend_weight
