"""Corrections to a landing prediction, from how it missed this person's last saccades in similar directions."""

import math

from streamgaze.compiled import Floats, Record, inner_kernel
from streamgaze.detect.auto.track import AIM_U, AIM_V, MASK, U, V, distance

# A past saccade: its direction, and how much too long and too far to the left it was predicted at mid-flight.
_COS, _SIN, _STRETCH, _TURN = range(4)
_SACCADES = 64
SHAPE = (_SACCADES, 4)

FLOATS = "landing_caution"
INTS = "saccades"

_LARGE_DEG = 5.0  # the network is not made for smaller saccades
# Growth is the log of the whole saccade over the part flown.
_MID_FLIGHT_GROWTH, _LATE_GROWTH, _EARLY_GROWTH = 0.5, 0.12, 0.8
_STRETCH_PRIOR, _TURN_PRIOR = 3.0, 1.5  # as if this many saccades had been predicted exactly


@inner_kernel
def note_saccade(s: Record, track: Floats, past: Floats, origin: int, middle: int, goal: int) -> None:
    start, aim, amplitude = track[origin & MASK], track[middle & MASK], distance(track, origin, goal)
    if aim[AIM_U] != aim[AIM_U]:
        aim = track[(middle - 1) & MASK]
    if amplitude > _LARGE_DEG and aim[AIM_U] == aim[AIM_U]:
        cos, sin = (track[goal & MASK, U] - start[U]) / amplitude, (track[goal & MASK, V] - start[V]) / amplitude
        du, dv = (aim[AIM_U] - start[U]) / amplitude, (aim[AIM_V] - start[V]) / amplitude
        along, row = min(max(du * cos + dv * sin, 0.75), 1.35), past[s.saccades % _SACCADES]
        row[_COS], row[_SIN], row[_STRETCH] = cos, sin, math.log(along)
        row[_TURN] = min(max((dv * cos - du * sin) / along, -0.2), 0.2)
        s.saccades += 1


@inner_kernel
def correct_flight(s: Record, track: Floats, past: Floats, growth: float, turn: float) -> tuple[float, float]:
    """From the network's outputs to the whole saccade, along and across the part flown and in units of it."""
    now, start = track[s.newest & MASK], track[s.take_off & MASK]
    du, dv = now[U] - start[U], now[V] - start[V]
    growth = min(max(growth, -0.3), 3.0)
    now[AIM_U] = start[U] + math.exp(growth) * (du - turn * dv)
    now[AIM_V] = start[V] + math.exp(growth) * (dv + turn * du)

    flown = distance(track, s.take_off, s.newest)
    stretch, stretch_weight, bend, bend_weight = 0.0, _STRETCH_PRIOR, 0.0, _TURN_PRIOR
    for k in range(min(s.saccades, _SACCADES)):
        alike = max((past[k, _COS] * du + past[k, _SIN] * dv) / flown, 0.0) ** 4
        stretch += (alike + 0.3) * past[k, _STRETCH]
        stretch_weight += alike + 0.3
        bend += alike * past[k, _TURN]
        bend_weight += alike
    doubt = min(max(growth / _LATE_GROWTH - 1.0, 0.0), 1.0)  # corrections fade as the eye nears its goal
    growth -= doubt * stretch / stretch_weight
    # On a tracker that it was not trained on, the network reads too much into the path's shape.
    growth += doubt * s.landing_caution * (_MID_FLIGHT_GROWTH - min(growth, _EARLY_GROWTH))
    return math.exp(growth), math.exp(growth) * (turn - doubt * bend / bend_weight)
