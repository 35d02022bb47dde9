"""Where a saccade in flight will come to rest, as its growth (the log of the whole over the part flown) and turn.

The path hardly shows how much of a flight has gone until the eye brakes. So one network answers as if this were
mid-flight, and a second, which knows only later parts of flights, takes over as it sees the goal come near.
"""

import math

from streamgaze.compiled import Floats, Record, inner_kernel
from streamgaze.detect.auto.network import INPUTS, Singles
from streamgaze.detect.auto.track import MASK, U, V, distance, mean_position

FLOATS = "flights vigour_sum length_sum skew_sum rough_sum rough_weight goals goal_u goal_v goal_uu goal_vv goal_size"

# The path is read at these times before now, and where equal parts of the time flown meet.
TAPS_MS = (2.0, 4.0, 6.0, 8.0, 11.0, 14.0, 18.0, 24.0, 32.0)
_PARTS = 6
_TAPS = len(TAPS_MS) + _PARTS - 1
INPUT_COUNT = 2 * _TAPS + 22
ROUGHNESS = INPUT_COUNT - 1  # the input that tells how rough this recording's flights are
MIN_FLOWN_DEG = 0.4
TAKE_OFF_DEG_S = 35.0
_MEMORY = 0.95  # of past saccades, from one to the next
_SMOOTH, _SMOOTH_ARRIVAL = -0.9, 0.38  # the roughness of a clean tracker, and the growth at which braking shows on it
_ROUGH_SHARE = 0.2  # of that growth, at which braking shows on a rough tracker
_HANDOVER = 0.8  # the share of that growth over which the second network takes over


@inner_kernel
def _within(value: float, limit: float) -> float:
    return min(max(value, -limit), limit)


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
    """Note where a finished saccade went, and how it differed from the usual one of its size: eyes and trackers do."""
    amplitude_deg, u, v = distance(track, origin, last), track[last & MASK, U], track[last & MASK, V]
    if amplitude_deg >= 2.0:
        s.rough_sum = _MEMORY * s.rough_sum + _roughness(track, origin, last)
        s.rough_weight = _MEMORY * s.rough_weight + amplitude_deg
        s.goals = _MEMORY * s.goals + 1.0
        s.goal_u, s.goal_v = _MEMORY * s.goal_u + u, _MEMORY * s.goal_v + v
        s.goal_uu, s.goal_vv = _MEMORY * s.goal_uu + u * u, _MEMORY * s.goal_vv + v * v
        s.goal_size = _MEMORY * s.goal_size + math.log(amplitude_deg / 7.0)
        u, v = mean_position(s, track, 0.5 * (origin + 1 + last), 1.0, last)
        by_half = math.hypot(u - track[origin & MASK, U], v - track[origin & MASK, V]) / amplitude_deg
        vigour = math.log(peak_deg_s * (amplitude_deg + 5.0) / (650.0 * amplitude_deg))
        length = math.log((last - origin) * s.step_s / (0.021 + 0.0022 * amplitude_deg))
        weight = min(amplitude_deg / 5.0, 1.0)
        s.vigour_sum = _MEMORY * s.vigour_sum + weight * _within(vigour, 0.8)
        s.length_sum = _MEMORY * s.length_sum + weight * _within(length, 0.6)
        s.skew_sum = _MEMORY * s.skew_sum + weight * _within(by_half - 0.58, 0.25)
        s.flights = _MEMORY * s.flights + weight


@inner_kernel
def describe_flight(s: Record, track: Floats, take_off: int, work: Singles) -> float:
    """Fill the inputs: the path along and across the line flown so far, as shares of that line, and then the context.

    A leftward flight is described as its mirror image. Returns -1 for one, and otherwise 1.
    """
    now, start, elapsed = s.newest & MASK, take_off & MASK, s.newest - take_off
    du, dv = track[now, U] - track[start, U], track[now, V] - track[start, V]
    flown, side = math.sqrt(du * du + dv * dv), 1.0 if du >= 0 else -1.0
    cos, sin = du / flown, dv / flown
    for k in range(_TAPS):
        if k < len(TAPS_MS):
            back, width = TAPS_MS[k] * 0.001 / s.step_s, 1.0
        else:
            back, width = elapsed * (_TAPS - k) / _PARTS, max(1.0, elapsed / _PARTS)
        u, v = mean_position(s, track, s.newest - back, width, s.newest)
        u, v = (track[now, U] - u) / flown, (track[now, V] - v) / flown
        work[INPUTS, 2 * k] = 0.5 + _within(u * cos + v * sin - 0.5, 0.8)
        work[INPUTS, 2 * k + 1] = _within(side * (v * cos - u * sin), 0.5)
    # The room ahead, within the region that is being looked at. At first that is the middle of a usual screen.
    goals = s.goals + 2.0
    centre_u, centre_v = s.goal_u / goals, s.goal_v / goals
    spread_u, spread_v = (s.goal_uu + 128.0) / goals - centre_u**2, (s.goal_vv + 50.0) / goals - centre_v**2
    spread = min(math.sqrt(max(spread_u * cos * cos + spread_v * sin * sin, 1.0)), 25.0)
    u, v = centre_u - track[now, U], centre_v - track[now, V]
    ahead, peak = u * cos + v * sin, peak_speed(s, track, take_off, s.newest) + 1.0
    rough = _roughness(track, take_off, s.newest)
    context = (
        math.log(flown),
        math.log(elapsed * s.step_s),
        math.log(max(work[INPUTS, 2] * flown, 0.0) + 0.1),
        math.log(peak),
        min(work[INPUTS, 4] * flown / (0.001 * TAPS_MS[2]) / peak, 1.5),
        sin,
        cos * cos,
        side * cos * sin,
        side * cos * sin * (cos * cos - sin * sin),  # saccades favour the axes
        math.log(max(s.step_s, 0.001)),
        math.log(s.noise_slow + 0.03),
        s.vigour_sum / (s.flights + 0.7),
        s.length_sum / (s.flights + 1.5),
        s.skew_sum / (s.flights + 1.5),
        math.log(s.flights + 1.0),
        _within(ahead / spread, 3.0),
        _within(side * (v * cos - u * sin) / spread, 3.0),
        math.log(min(max(ahead + spread, 0.0), 50.0) + 1.0),
        math.log(spread),
        s.goal_size / goals,
        math.log(rough / flown + 0.1),
        math.log((s.rough_sum + rough) / (s.rough_weight + flown) + 0.1),
    )
    for k in range(len(context)):
        work[INPUTS, 2 * _TAPS + k] = context[k]
    return side


@inner_kernel
def arrival_share(growth: float, roughness: float) -> float:
    """How far to believe the second network, which gave this growth. A stall on a rough tracker looks like braking."""
    braking = _SMOOTH_ARRIVAL * min(max(roughness / _SMOOTH, _ROUGH_SHARE), 1.0)
    return float(min(max((1.0 - growth / braking) / _HANDOVER, 0.0), 1.0))
