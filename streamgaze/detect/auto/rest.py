"""The stretches between saccades, announced as fixation or pursuit and revised as they grow."""

import math

from streamgaze.compiled import Floats, Record, lean_kernel
from streamgaze.detect.auto.network import OUTPUTS, Singles, run
from streamgaze.detect.auto.network import PURSUIT as PURSUIT_NETWORK
from streamgaze.detect.auto.pursuit import (
    BLOCK_MASK,
    BLOCK_S,
    BLOCK_U,
    BLOCK_V,
    BLOCKS,
    describe_stretch,
    find_knee,
    fit_line,
    remember,
)
from streamgaze.detect.auto.track import MASK, T_FIRST, T_LAST, U, V, X, Y, slots_in
from streamgaze.detect.base import FIXATION, PURSUIT, add_movement, cancel, end, start
from streamgaze.ring import TIME_SLACK
from streamgaze.sphere import from_plane, to_plane

# After its mean, a block holds a mark of where it begins: its first stamp and position, the stamp before it, and
# the count and summed offsets of the stretch's earlier slots. The row past the ring is the open event's own mark.
_T, _X, _Y, _T_BEFORE, _COUNT, _SUM_X, _SUM_Y = range(2, 9)
_OPEN = BLOCKS
BLOCKS_SHAPE = (BLOCKS + 1, 9)

FLOATS = (
    "min_fixation_s pursuit_logit pursued_s judged_s "
    "rest_until rest_x rest_y rest_sum_x rest_sum_y rest_peak origin_x origin_y"
)
# `rested` is the last slot that has been given to some event. The open event begins at block `rest_block`.
INTS = "pursuit rested rest_id rest_kind rest_count rest_block block block_count"

_REVIEW_BLOCKS = 5
_MIN_PART_S = 0.4  # a stretch is only split into parts of at least this length
_MIN_PURSUIT_S = 0.1
_MARGIN = 1.5  # on the network's logit, before a running event changes its kind
_MAX_SPREAD_DEG, _MAX_BEND_DEG = 0.6, 0.12
_MIN_TRAVEL_DEG, _MIN_TRAVEL_NOISES = 0.25, 2.0
_CLEAR_LOGIT, _CLEAR_MEMORY_S, _FIRST_GUESS_S, _MUCH_PURSUIT, _PURSUIT_BONUS = -1.0, 5.0, 0.1, 0.25, 3.0


@lean_kernel
def _evidence(
    s: Record, blocks: Floats, weights: Singles, work: Singles, first: int, stop: int, next_u: float, next_v: float
) -> float:
    """Positive for pursuit."""
    if not s.pursuit or stop - first < 3:
        return -math.inf
    travel, residual = describe_stretch(s, blocks, first, stop, next_u, next_v, work)
    if residual > _MAX_SPREAD_DEG + 2.0 * s.noise_slow:  # a path that curves or turns back
        return math.inf
    if travel < _MIN_TRAVEL_DEG + _MIN_TRAVEL_NOISES * s.noise_slow:
        return -math.inf
    run(weights, PURSUIT_NETWORK, work)
    # Slight movement is drift while someone looks at still things, and pursuit among things that move.
    pursued = min((s.pursued_s + _FIRST_GUESS_S) / (s.judged_s + 1.0) / _MUCH_PURSUIT, 1.0)
    return float(work[OUTPUTS, 0] + math.log(travel) - s.pursuit_logit + _PURSUIT_BONUS * pursued)


@lean_kernel
def _mark(s: Record, blocks: Floats, row: int, t: float, x: float, y: float) -> None:
    blocks[row, _T], blocks[row, _X], blocks[row, _Y], blocks[row, _T_BEFORE] = t, x, y, s.rest_until
    blocks[row, _COUNT], blocks[row, _SUM_X], blocks[row, _SUM_Y] = s.rest_count, s.rest_sum_x, s.rest_sum_y


@lean_kernel
def _centre(s: Record, blocks: Floats, count: float, sum_x: float, sum_y: float) -> tuple[float, float]:
    """The mean position from the open event's start to where the stretch had these totals."""
    count -= blocks[_OPEN, _COUNT]
    dx, dy = (sum_x - blocks[_OPEN, _SUM_X]) / count, (sum_y - blocks[_OPEN, _SUM_Y]) / count
    return from_plane(s.origin_x, s.origin_y, dx, dy, s.headset)


@lean_kernel
def _announce(s: Record, blocks: Floats, out: Floats, kind: int) -> None:
    if s.rest_id:
        cancel(s, out, s.rest_kind, s.rest_id)
    x, y = blocks[_OPEN, _X], blocks[_OPEN, _Y]
    if kind == FIXATION:
        x, y = _centre(s, blocks, float(s.rest_count), s.rest_sum_x, s.rest_sum_y)
    s.rest_kind, s.rest_id = kind, start(s, out, kind, blocks[_OPEN, _T], x, y)


@lean_kernel
def _finish(s: Record, blocks: Floats, out: Floats, row: int) -> None:
    """End the open event just before the mark in `row`."""
    x, y = blocks[row, _X], blocks[row, _Y]
    if s.rest_kind == FIXATION:
        x, y = _centre(s, blocks, blocks[row, _COUNT], blocks[row, _SUM_X], blocks[row, _SUM_Y])
    end(s, out, s.rest_kind, s.rest_id, blocks[_OPEN, _T], blocks[row, _T_BEFORE], x, y)
    if s.rest_kind == PURSUIT:
        add_movement(s, out, blocks[_OPEN, _X], blocks[_OPEN, _Y], s.rest_peak)
        s.rest_peak = 0.0
    s.rest_id = 0


@lean_kernel
def _review(
    s: Record, blocks: Floats, weights: Singles, work: Singles, out: Floats, last: bool, next_u: float, next_v: float
) -> None:
    """Judge the open event anew: it stays, it was the other kind all along, or it turned into that at some block."""
    first, stop = max(s.rest_block, s.block - BLOCKS + 1), s.block
    whole = _evidence(s, blocks, weights, work, first, stop, next_u, next_v)
    margin, still = 0.0 if last else _MARGIN, s.rest_kind == FIXATION
    if last:
        duration = (stop - first) * s.block_s
        keep = math.exp(-duration / _CLEAR_MEMORY_S)
        clear = whole > 0 and (whole == math.inf or work[OUTPUTS, 0] > _CLEAR_LOGIT)
        s.pursued_s = keep * s.pursued_s + duration * clear
        s.judged_s = keep * s.judged_s + duration
    if still and whole <= margin:
        return
    knee = find_knee(blocks, first, stop, still)
    if still and (stop - knee) * s.block_s < _MIN_PURSUIT_S and knee > first:
        return
    older = first > s.rest_block  # then the event's beginning is out of sight, and has been judged for good
    if (older or (knee - first) * s.block_s >= _MIN_PART_S) and (still or (stop - knee) * s.block_s >= _MIN_PART_S):
        low, high = (first, knee) if still else (knee, stop)
        straight = still or fit_line(s, blocks, low, high)[2] < _MAX_BEND_DEG + s.noise_slow
        if (still and older) or (straight and _evidence(s, blocks, weights, work, low, high, 0.0, 0.0) < -_MARGIN):
            _finish(s, blocks, out, knee & BLOCK_MASK)
            for column in range(_T, _SUM_Y + 1):
                blocks[_OPEN, column] = blocks[knee & BLOCK_MASK, column]
            s.rest_block = knee
    if still or not s.rest_id or (whole < -margin and not older):
        _announce(s, blocks, out, PURSUIT if still else FIXATION)


@lean_kernel
def extend_rest(
    s: Record, track: Floats, blocks: Floats, weights: Singles, work: Singles, out: Floats, last: int
) -> None:
    """Slots up to `last` belong to the stretch."""
    while s.rested < last:
        s.rested += 1
        slot, row = track[s.rested & MASK], s.block & BLOCK_MASK
        if s.rest_count == 0:
            s.origin_x, s.origin_y = slot[X], slot[Y]
            _mark(s, blocks, _OPEN, slot[T_FIRST], slot[X], slot[Y])
        if s.block_count == 0:
            blocks[row, BLOCK_U] = blocks[row, BLOCK_V] = 0.0
            _mark(s, blocks, row, slot[T_FIRST], slot[X], slot[Y])
        dx, dy = to_plane(s.origin_x, s.origin_y, slot[X], slot[Y], s.headset)
        s.rest_sum_x += dx
        s.rest_sum_y += dy
        s.rest_count += 1
        s.rest_until, s.rest_x, s.rest_y = slot[T_LAST], slot[X], slot[Y]
        if not s.rest_id and s.rest_until - blocks[_OPEN, _T] >= s.min_fixation_s - TIME_SLACK:
            _announce(s, blocks, out, FIXATION)
        s.block_count += 1
        blocks[row, BLOCK_U] += (slot[U] - blocks[row, BLOCK_U]) / s.block_count
        blocks[row, BLOCK_V] += (slot[V] - blocks[row, BLOCK_V]) / s.block_count
        if s.block_count >= slots_in(s, BLOCK_S):
            s.block_s, lag = slots_in(s, BLOCK_S) * s.step_s, min(s.block, 3)
            before = blocks[(s.block - lag) & BLOCK_MASK]
            du, dv = blocks[row, BLOCK_U] - before[BLOCK_U], blocks[row, BLOCK_V] - before[BLOCK_V]
            s.rest_peak = max(s.rest_peak, math.sqrt(du * du + dv * dv) / (max(lag, 1) * s.block_s))
            s.block, s.block_count = s.block + 1, 0
            if s.rest_id and s.block % _REVIEW_BLOCKS == 0 and s.block - s.rest_block >= 2 * _REVIEW_BLOCKS:
                _review(s, blocks, weights, work, out, False, 0.0, 0.0)


@lean_kernel
def end_rest(
    s: Record, blocks: Floats, weights: Singles, work: Singles, out: Floats, next_u: float, next_v: float
) -> None:
    """Close the stretch. (`next_u`, `next_v`) is the saccade that ends it, or zero."""
    if s.rest_id:
        _review(s, blocks, weights, work, out, True, next_u, next_v)
        _mark(s, blocks, s.block & BLOCK_MASK, s.rest_until, s.rest_x, s.rest_y)
        _finish(s, blocks, out, s.block & BLOCK_MASK)
        remember(s, blocks, max(s.rest_block, s.block - BLOCKS + 1), s.block)
    s.rest_count = s.rest_block = s.block = s.block_count = 0
    s.rest_sum_x = s.rest_sum_y = s.rest_peak = 0.0
    s.jump_u, s.jump_v = next_u, next_v
