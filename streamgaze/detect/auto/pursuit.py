"""Fixation or pursuit? The evidence, from a whole stretch between saccades and from what came before it.

A stretch is kept as the mean positions of its last blocks, about 20 ms each, numbered from its start.
"""

import math

from streamgaze.compiled import Floats, Record, inner_kernel
from streamgaze.detect.auto.features import squash
from streamgaze.detect.auto.network import INPUTS, Singles

BLOCK_S = 0.02
BLOCKS = 128
BLOCK_MASK = BLOCKS - 1
BLOCK_U, BLOCK_V = 0, 1  # a block's first columns
INPUT_COUNT = 25

FLOATS = "block_s jump_u jump_v trend_u trend_v trend_speed trend_s habit_speed habit_s upheaval"

TREND_MEMORY_S = 0.5
HABIT_MEMORY_S = 3.0
_WOBBLE_BLOCKS = 3
_UPHEAVAL_S, _BLINK_DEG = 0.5, 20.0


@inner_kernel
def fit_line(s: Record, blocks: Floats, first: int, stop: int) -> tuple[float, float, float]:
    """The velocity that fits the blocks best, and the RMS distance from that line."""
    count = stop - first
    if count < 2:
        return 0.0, 0.0, 0.0
    sum_u = sum_v = moment_u = moment_v = squares = 0.0
    for k in range(first, stop):
        u = blocks[k & BLOCK_MASK, BLOCK_U] - blocks[first & BLOCK_MASK, BLOCK_U]
        v = blocks[k & BLOCK_MASK, BLOCK_V] - blocks[first & BLOCK_MASK, BLOCK_V]
        centred = k - first - 0.5 * (count - 1)
        sum_u += u
        sum_v += v
        moment_u += centred * u
        moment_v += centred * v
        squares += u * u + v * v
    spread = count * (count * count - 1) / 12.0
    left = squares - (sum_u**2 + sum_v**2) / count - (moment_u**2 + moment_v**2) / spread
    return moment_u / spread / s.block_s, moment_v / spread / s.block_s, math.sqrt(max(left, 0.0) / count)


@inner_kernel
def wobble(blocks: Floats, first: int, stop: int) -> float:
    """The mean bend of the path over a few blocks. Noise that wanders has much of it, and a pursuit little."""
    total = 0.0
    for k in range(first + 2 * _WOBBLE_BLOCKS, stop):
        a, b, c = (k - 2 * _WOBBLE_BLOCKS) & BLOCK_MASK, (k - _WOBBLE_BLOCKS) & BLOCK_MASK, k & BLOCK_MASK
        du = blocks[a, BLOCK_U] - 2.0 * blocks[b, BLOCK_U] + blocks[c, BLOCK_U]
        dv = blocks[a, BLOCK_V] - 2.0 * blocks[b, BLOCK_V] + blocks[c, BLOCK_V]
        total += math.sqrt(du * du + dv * dv)
    return total / max(stop - first - 2 * _WOBBLE_BLOCKS, 1)


@inner_kernel
def _upheaval_at(s: Record, block: int) -> float:
    """The degrees that saccades and blinks have lately covered. The reported gaze drifts for a while after them."""
    return float(s.upheaval * math.exp(-block * s.block_s / _UPHEAVAL_S))


@inner_kernel
def describe_stretch(
    s: Record, blocks: Floats, first: int, stop: int, next_u: float, next_v: float, work: Singles
) -> tuple[float, float, float]:
    """Fill the inputs and return the line's length, its residual and the wobble.

    The next saccade is zero while it is unknown, and the one before is zero after a blink.
    """
    count = stop - first
    duration = count * s.block_s
    du, dv, residual = fit_line(s, blocks, first, stop)
    early_u, early_v, early_residual = fit_line(s, blocks, first, first + max(2, count // 2))
    late_u, late_v, late_residual = fit_line(s, blocks, first + count // 3, stop)
    last_u, last_v, _ = fit_line(s, blocks, stop - max(2, count // 3), stop)
    speed, wander = math.sqrt(du * du + dv * dv) + 1e-9, wobble(blocks, first, stop)
    du, dv = du / speed, dv / speed
    jump, following = math.sqrt(s.jump_u**2 + s.jump_v**2), math.sqrt(next_u**2 + next_v**2)
    trend_s = s.trend_s + 0.05
    values = (
        math.log(duration),
        math.log(speed + 0.3),
        math.log(speed * duration + 0.1),
        math.log(residual + 0.03),
        math.log(min(early_residual, late_residual) + 0.03),
        math.log(math.sqrt(late_u**2 + late_v**2) + 0.3),
        squash(late_u * du + late_v * dv),
        squash(early_u * du + early_v * dv),
        abs(dv),
        math.log(jump + 0.3),
        (s.jump_u * du + s.jump_v * dv) / (jump + 1e-6),
        math.log(following + 0.3),
        (next_u * du + next_v * dv) / (following + 1e-6),
        squash((s.trend_u * du + s.trend_v * dv) / trend_s),
        math.log(math.sqrt(s.trend_u**2 + s.trend_v**2) / trend_s + 0.3),
        math.log(s.trend_speed / trend_s + 0.3),
        math.log(s.habit_speed / (s.habit_s + 0.2) + 0.3),
        math.log(s.noise_slow + 0.05),
        math.log(wander + 0.03),
        float(s.headset),
        math.log(min(first * s.block_s, 1.0) + 0.1),
        squash(last_u * du + last_v * dv),
        dv if jump == 0 else 0.0,
        math.log(s.habit_s + 0.2),
        math.log(_upheaval_at(s, first) + 2.0),
    )
    for k in range(INPUT_COUNT):
        work[INPUTS, k] = values[k]
    return speed * duration, residual, wander


@inner_kernel
def remember(s: Record, blocks: Floats, first: int, stop: int, next_u: float, next_v: float) -> None:
    """Fold a finished stretch into the context: pursuit tends to go on, in the same direction, after a saccade."""
    duration = (stop - first) * s.block_s
    du, dv, _ = fit_line(s, blocks, first + (stop - first) // 3, stop)
    speed = math.sqrt(du * du + dv * dv)
    keep = math.exp(-duration / TREND_MEMORY_S)
    s.trend_u = keep * s.trend_u + du * duration
    s.trend_v = keep * s.trend_v + dv * duration
    s.trend_speed = keep * s.trend_speed + min(speed, 10.0) * duration
    s.trend_s = keep * s.trend_s + duration
    keep = math.exp(-duration / HABIT_MEMORY_S)
    s.habit_speed = keep * s.habit_speed + min(speed, 6.0) * duration
    s.habit_s = keep * s.habit_s + duration
    s.jump_u, s.jump_v = next_u, next_v
    s.upheaval = _upheaval_at(s, stop) + (math.sqrt(next_u**2 + next_v**2) or _BLINK_DEG)


@inner_kernel
def find_change(blocks: Floats, first: int, stop: int, rest_first: bool) -> tuple[int, int, float]:
    """Fit two models by least squares: rest that turns into steady movement (or the reverse), and a jump.

    Returns the block at the knee, which is the range's end if the movement fills it; the block after the jump; and
    the jump's size, or zero if it fits less well than the knee.
    """
    count = stop - first
    mean_u = mean_v = 0.0
    for k in range(first, stop):
        mean_u += blocks[k & BLOCK_MASK, BLOCK_U] / count
        mean_v += blocks[k & BLOCK_MASK, BLOCK_V] / count
    sum_u = sum_v = moment_u = moment_v = best_ramp = best_jump = 0.0
    moving = moved = count
    for n in range(1, count):  # over n blocks, growing from the moving end
        k = (stop - n if rest_first else first + n - 1) & BLOCK_MASK
        sum_u += blocks[k, BLOCK_U] - mean_u
        sum_v += blocks[k, BLOCK_V] - mean_v
        moment_u += sum_u
        moment_v += sum_v
        explained = (moment_u**2 + moment_v**2) / (n * (n + 1) * (2 * n + 1) / 6 - (n * (n + 1) / 2) ** 2 / count)
        if explained > best_ramp:
            best_ramp, moving = explained, n if n < count - 1 else count
        explained = (sum_u**2 + sum_v**2) * count / (n * (count - n))
        if explained > best_jump:
            best_jump, moved = explained, n
    size = math.sqrt(best_jump * count / (moved * (count - moved))) if best_jump > best_ramp else 0.0
    return (stop - moving, stop - moved, size) if rest_first else (first + moving, first + moved, size)
