"""Where a saccade in flight will come to rest, as its growth (the log of the whole over the part flown) and turn.

The path hardly shows how much of a flight has gone until the eye brakes. So one network answers as if this were
mid-flight, and a second, which knows only later parts of flights, takes over as it sees the goal come near.
"""

import math

from streamgaze.compiled import Floats, Record, inner_kernel
from streamgaze.detect.auto.network import INPUTS, Singles
from streamgaze.detect.auto.track import MASK, U, V, distance, mean_position

FLOATS = "rough_arrival vigour_sum vigour_weight rough_sum rough_weight goals goal_u goal_v goal_uu goal_vv goal_size"

TAPS_MS = (2.0, 4.0, 6.0, 8.0, 11.0, 14.0, 18.0, 24.0, 32.0)
INPUT_COUNT = 2 * len(TAPS_MS) + 16
ROUGHNESS = INPUT_COUNT - 1  # the input that tells how rough this recording's flights are
MIN_FLOWN_DEG = 0.4
TAKE_OFF_DEG_S = 35.0
VIGOUR_MEMORY = 0.95
_SMOOTH, _SMOOTH_ARRIVAL = -0.9, 0.38  # the roughness of a clean tracker, and the growth at which braking shows on it
_HANDOVER = 0.6  # the share of that growth over which the second network takes over


@inner_kernel
def find_take_off(s: Record, track: Floats, slot: int) -> int:
    """The last slot at rest before the movement that is under way at `slot`."""
    lag = max(1, round(0.002 / s.step_s))
    limit = TAKE_OFF_DEG_S * lag * s.step_s + s.noise_slow
    earliest = max(s.oldest, slot - max(1, round(0.016 / s.step_s)))
    slot = max(slot - 1, earliest)
    while slot - lag >= earliest and distance(track, slot - lag, slot) > limit:
        slot -= 1
    return slot


@inner_kernel
def peak_speed(s: Record, track: Floats, first: int, last: int) -> float:
    """In degrees per second, over about 4 ms so that noise adds little, or over the whole movement if shorter."""
    lag = max(1, min(round(0.004 / s.step_s), last - first))
    peak = 0.0
    for slot in range(first + lag, last + 1):
        peak = max(peak, distance(track, slot - lag, slot))
    return float(peak / (lag * s.step_s))


@inner_kernel
def _roughness(track: Floats, first: int, last: int) -> float:
    """The summed third differences of a flight. Some trackers seem to stall and leap, which is no sign of landing."""
    total = 0.0
    for slot in range(first + 3, last + 1):
        a, b, c, d = (slot - 3) & MASK, (slot - 2) & MASK, (slot - 1) & MASK, slot & MASK
        du = track[d, U] - track[a, U] + 3.0 * (track[b, U] - track[c, U])
        dv = track[d, V] - track[a, V] + 3.0 * (track[b, V] - track[c, V])
        total += math.sqrt(du * du + dv * dv)
    return total


@inner_kernel
def learn(s: Record, track: Floats, origin: int, last: int, peak_deg_s: float) -> None:
    """Note where a finished saccade went, and how fast and rough it was for its size: trackers differ in both."""
    amplitude_deg, u, v = distance(track, origin, last), track[last & MASK, U], track[last & MASK, V]
    if amplitude_deg >= 2.0:
        s.rough_sum = VIGOUR_MEMORY * s.rough_sum + _roughness(track, origin, last)
        s.rough_weight = VIGOUR_MEMORY * s.rough_weight + amplitude_deg
        s.goals = VIGOUR_MEMORY * s.goals + 1.0
        s.goal_u, s.goal_v = VIGOUR_MEMORY * s.goal_u + u, VIGOUR_MEMORY * s.goal_v + v
        s.goal_uu, s.goal_vv = VIGOUR_MEMORY * s.goal_uu + u * u, VIGOUR_MEMORY * s.goal_vv + v * v
        s.goal_size = VIGOUR_MEMORY * s.goal_size + math.log(amplitude_deg / 7.0)
        usual = 650.0 * amplitude_deg / (amplitude_deg + 5.0)
        weight = min(amplitude_deg / 5.0, 1.0)
        vigour = min(max(math.log(peak_deg_s / usual), -0.8), 0.8)
        s.vigour_sum = VIGOUR_MEMORY * s.vigour_sum + weight * vigour
        s.vigour_weight = VIGOUR_MEMORY * s.vigour_weight + weight


@inner_kernel
def describe_flight(s: Record, track: Floats, take_off: int, work: Singles) -> None:
    """The recent path along and across the line flown so far, as shares of that line's length."""
    now, start = s.newest & MASK, take_off & MASK
    du, dv = track[now, U] - track[start, U], track[now, V] - track[start, V]
    squared = du * du + dv * dv
    for k in range(len(TAPS_MS)):
        u, v = mean_position(s, track, s.newest - TAPS_MS[k] * 0.001 / s.step_s, 1.0, s.newest)
        u, v = track[now, U] - u, track[now, V] - v
        work[INPUTS, 2 * k] = min(max((u * du + v * dv) / squared, -0.3), 1.3)
        work[INPUTS, 2 * k + 1] = min(max((v * du - u * dv) / squared, -0.5), 0.5)
    k = 2 * len(TAPS_MS)
    flown = math.sqrt(squared)
    work[INPUTS, k] = math.log(flown)
    work[INPUTS, k + 1] = math.log((s.newest - take_off) * s.step_s)
    work[INPUTS, k + 2] = math.log(max(work[INPUTS, 2] * flown, 0.0) + 0.1)
    work[INPUTS, k + 3] = dv / flown
    work[INPUTS, k + 4] = du * dv / squared
    work[INPUTS, k + 5] = math.log(max(s.step_s, 0.001))
    work[INPUTS, k + 6] = s.vigour_sum / (s.vigour_weight + 0.7)
    work[INPUTS, k + 7] = math.log(s.noise_slow + 0.03)
    # The room ahead, within the region that is being looked at. At first that is the middle of a usual screen.
    goals = s.goals + 2.0
    centre_u, centre_v = s.goal_u / goals, s.goal_v / goals
    spread_u, spread_v = (s.goal_uu + 128.0) / goals - centre_u**2, (s.goal_vv + 50.0) / goals - centre_v**2
    ahead = ((centre_u - track[now, U]) * du + (centre_v - track[now, V]) * dv) / flown
    spread = min(math.sqrt(max((spread_u * du * du + spread_v * dv * dv) / squared, 1.0)), 25.0)
    work[INPUTS, k + 8] = min(max(ahead / spread, -3.0), 3.0)
    work[INPUTS, k + 9] = math.log(min(max(ahead + spread, 0.0), 50.0) + 1.0)
    work[INPUTS, k + 10] = math.log(spread)
    work[INPUTS, k + 11] = s.goal_size / goals
    aside = ((centre_v - track[now, V]) * du - (centre_u - track[now, U]) * dv) / flown
    work[INPUTS, k + 12] = min(max(aside / spread, -3.0), 3.0)
    work[INPUTS, k + 13] = du * dv * (du * du - dv * dv) / squared**2  # saccades favour the axes
    rough = _roughness(track, take_off, s.newest)
    work[INPUTS, k + 14] = math.log(rough / flown + 0.1)
    work[INPUTS, ROUGHNESS] = math.log((s.rough_sum + rough) / (s.rough_weight + flown) + 0.1)


@inner_kernel
def arrival_share(s: Record, growth: float, roughness: float) -> float:
    """How far to believe the second network, which gave this growth. A stall on a rough tracker looks like braking."""
    smooth = min(max(roughness / _SMOOTH, 0.0), 1.0)
    braking = s.rough_arrival + smooth * (_SMOOTH_ARRIVAL - s.rough_arrival)
    return float(min(max((1.0 - growth / braking) / _HANDOVER, 0.0), 1.0))
