"""What the movement networks see: velocities around one slot, turned into the direction of the movement."""

import math

import numpy as np

from streamgaze.compiled import Floats, Record, inner_kernel
from streamgaze.detect.auto.network import INPUTS, LABEL, SLOW_ALARM, Singles
from streamgaze.detect.auto.track import NOISE_FLOOR_DEG, mean_position

SLOW_STEP_S = 0.007  # from this step up a saccade is a few samples long, and a second pair of networks takes over
LOOK_AHEAD_S = 0.0255

# Where the path is read, relative to the slot in question: in ms for fast sources, in slots for slow ones.
_TAPS = (
    (-70, -54, -42, -32, -24, -18, -14, -10, -8, -6, -4, -2, 0),
    (-76, -60, -46, -36, -28, -22, -17, -13, -9, -6, -4, -2, 0, 2, 4, 6, 9, 12, 15, 19, 24),
    (-14, -10, -7, -5, -4, -3, -2, -1, 0),
    (-14, -10, -7, -5, -4, -3, -2, -1, 0, 1, 2, 3),
)
TAP_COUNTS = np.array([len(taps) for taps in _TAPS])
TAP_OFFSETS = np.array([np.pad(taps, (0, TAP_COUNTS.max() - len(taps))) for taps in _TAPS], float)
TAP_WIDTHS = np.array([np.pad(np.gradient(taps), (0, TAP_COUNTS.max() - len(taps))) for taps in _TAPS])
CONTEXT = 5


@inner_kernel
def look_ahead(step_s: float) -> int:
    """How many slots the label of a slot waits for."""
    return max(1, int(LOOK_AHEAD_S / step_s))


@inner_kernel
def network_for(purpose: int, step_s: float) -> int:
    return purpose + (SLOW_ALARM if step_s >= SLOW_STEP_S else 0)


@inner_kernel
def squash(value: float) -> float:
    """Linear near zero and a fourth root far from it: much like asinh, at a fraction of its cost."""
    root = math.sqrt(math.sqrt(1.0 + abs(value))) - 1.0
    return root if value > 0 else -root


@inner_kernel
def describe(s: Record, track: Floats, slot: int, network: int, work: Singles) -> None:
    """Fill the inputs with speed and forward velocity between the taps, in units of the noise, and then the context."""
    slow = network >= SLOW_ALARM
    slots_per_unit = 1.0 if slow else 0.001 / s.step_s
    noise = math.sqrt(0.25 * (s.noise_u**2 + s.noise_v**2) + 0.5 * s.noise_slow**2 + NOISE_FLOOR_DEG**2)
    scale = 2.0 / (noise + 0.04) if slow else 6.0 / (noise + 0.03)
    steps = TAP_COUNTS[network] - 1
    horizon = min(s.newest, slot + look_ahead(s.step_s))
    last_u = last_v = heading_u = heading_v = 0.0
    for k in range(steps + 1):
        offset = TAP_OFFSETS[network, k]
        width = max(1.0, TAP_WIDTHS[network, k] * slots_per_unit)
        u, v = mean_position(s, track, slot + offset * slots_per_unit, width, horizon)
        if k > 0:
            span = offset - TAP_OFFSETS[network, k - 1]
            du, dv = (u - last_u) * scale / span, (v - last_v) * scale / span
            work[INPUTS, 2 * k - 2] = du
            work[INPUTS, 2 * k - 1] = dv
            # An alarm is about the newest movement; a label is also about the saccade that an oscillation follows.
            weight = span if network % 2 == LABEL else 1.0 / (1.0 + (offset / (1.0 if slow else 4.0)) ** 4)
            weight *= math.sqrt(du * du + dv * dv)
            heading_u += weight * du
            heading_v += weight * dv
        last_u, last_v = u, v
    length = math.sqrt(heading_u**2 + heading_v**2)
    cos, sin = (heading_u / length, heading_v / length) if length > 0 else (1.0, 0.0)
    for k in range(steps):
        du, dv = work[INPUTS, 2 * k], work[INPUTS, 2 * k + 1]
        work[INPUTS, 2 * k] = squash(du * cos + dv * sin)
        work[INPUTS, 2 * k + 1] = squash(math.sqrt(du * du + dv * dv))
    k = 2 * steps
    forward_noise = math.sqrt((s.noise_u * cos) ** 2 + (s.noise_v * sin) ** 2)
    work[INPUTS, k] = math.log(noise + 0.01)
    work[INPUTS, k + 1] = forward_noise / noise
    work[INPUTS, k + 2] = s.noise_slow / noise
    work[INPUTS, k + 3] = math.log(min(max(s.step_s, 0.0008), 0.05) * 250.0)
    work[INPUTS, k + 4] = min(slot - s.oldest, 10.0 * slots_per_unit) / (10.0 * slots_per_unit)
