"""The stretches between saccades, announced as fixation or pursuit and revised as they grow."""

import math

from streamgaze.compiled import Floats, Record, inner_kernel
from streamgaze.detect.auto.features import SLOW_STEP_S
from streamgaze.detect.auto.network import OUTPUTS, Singles, run
from streamgaze.detect.auto.network import PURSUIT as PURSUIT_NETWORK
from streamgaze.detect.auto.pursuit import (
    BLOCK_MASK,
    BLOCK_S,
    BLOCK_U,
    BLOCK_V,
    BLOCKS,
    describe_stretch,
    find_change,
    fit_line,
    remember,
)
from streamgaze.detect.auto.track import MASK, SLOW_LAG_S, T_FIRST, T_LAST, U, V, X, Y, slots_in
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
_MIN_RUN_S = 0.1  # of a pursuit, or on either side of a jump
_MIN_PART_S = 0.4  # of a rest that a pursuit begins or ends with; one that turns round looks still for a moment
_MARGIN = 1.5  # on the network's logit, before a running event changes its kind
_MAX_SPREAD_DEG, _MAX_BEND_DEG = 0.6, 0.12  # around a line: of any fixation, and of one that ends a pursuit
_MIN_TRAVEL_DEG, _MIN_TRAVEL_NOISES, _SLOW_TRAVEL_NOISES = 0.25, 2.0, 5.0
_EYE_WOBBLE_DEG, _TRAVEL_WOBBLES = 0.35, 6.0  # wobble beyond the eye's own is noise, which travel must far exceed
_MIN_JUMP_DEG, _JUMP_ERRORS, _HIDDEN_NOISES = 0.5, 5.0, 8.0
_TAIL_DEG = 1.0  # a jump this large at the start of a stretch is no part of the fixation
# The logit falls with the share of recent time that was clearly pursuit, once that is less than much.
_CLEAR, _CLEAR_MEMORY_S, _FIRST_GUESS_S, _MUCH_PURSUIT, _PRIOR_GAIN = -1.0, 15.0, 0.1, 0.25, 1.5
_HEAD_SWAY_DEG, _HEADSET_LOGIT = 0.6, 2.0  # a free head makes a steady look travel


@inner_kernel
def _evidence(
    s: Record, blocks: Floats, weights: Singles, work: Singles, first: int, stop: int, next_u: float, next_v: float
) -> float:
    """Positive for pursuit. The network's own logit, without the prior, is left in `work`."""
    if not s.pursuit or stop - first < 3:
        return -math.inf
    travel, residual, wander = describe_stretch(s, blocks, first, stop, next_u, next_v, work)
    spread = _MAX_SPREAD_DEG + _HEAD_SWAY_DEG * s.headset
    if residual > spread + max(2.0 * s.noise_slow, wander):  # a path that curves or turns back
        return math.inf
    noises = _SLOW_TRAVEL_NOISES if s.step_s >= SLOW_STEP_S else _MIN_TRAVEL_NOISES
    if travel < _MIN_TRAVEL_DEG + max(noises * s.noise_slow, _TRAVEL_WOBBLES * (wander - _EYE_WOBBLE_DEG)):
        return -math.inf
    run(weights, PURSUIT_NETWORK, work)
    # Slight movement is drift while someone looks at still things, and pursuit among things that move.
    pursued = min((s.pursued_s + _FIRST_GUESS_S) / (s.judged_s + 1.0) / _MUCH_PURSUIT, 1.0)
    prior = _PRIOR_GAIN * math.log(pursued) - _HEADSET_LOGIT * s.headset
    return float(work[OUTPUTS, 0] + math.log(travel) + prior - s.pursuit_logit)


@inner_kernel
def _mark(s: Record, blocks: Floats, row: int, t: float, x: float, y: float) -> None:
    blocks[row, _T], blocks[row, _X], blocks[row, _Y], blocks[row, _T_BEFORE] = t, x, y, s.rest_until
    blocks[row, _COUNT], blocks[row, _SUM_X], blocks[row, _SUM_Y] = s.rest_count, s.rest_sum_x, s.rest_sum_y


@inner_kernel
def _centre(s: Record, blocks: Floats, count: float, sum_x: float, sum_y: float) -> tuple[float, float]:
    """The mean position from the open event's start to where the stretch had these totals."""
    count -= blocks[_OPEN, _COUNT]
    dx, dy = (sum_x - blocks[_OPEN, _SUM_X]) / count, (sum_y - blocks[_OPEN, _SUM_Y]) / count
    return from_plane(s.origin_x, s.origin_y, dx, dy, s.headset)


@inner_kernel
def _announce(s: Record, blocks: Floats, out: Floats, kind: int) -> None:
    if s.rest_id:
        cancel(s, out, s.rest_kind, s.rest_id)
    x, y = blocks[_OPEN, _X], blocks[_OPEN, _Y]
    if kind == FIXATION:
        x, y = _centre(s, blocks, float(s.rest_count), s.rest_sum_x, s.rest_sum_y)
    s.rest_kind, s.rest_id = kind, start(s, out, kind, blocks[_OPEN, _T], x, y)


@inner_kernel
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


@inner_kernel
def _begin_at(s: Record, blocks: Floats, block: int) -> None:
    for column in range(_T, _SUM_Y + 1):
        blocks[_OPEN, column] = blocks[block & BLOCK_MASK, column]
    s.rest_block = block


@inner_kernel
def _split(s: Record, blocks: Floats, out: Floats, block: int) -> None:
    _finish(s, blocks, out, block & BLOCK_MASK)
    _begin_at(s, blocks, block)


@inner_kernel
def _hides_saccade(s: Record, blocks: Floats, first: int, jump: int, stop: int, size: float) -> bool:
    """Whether a jump of the mean is sure, though in this noise it could not be seen from a few samples."""
    before, after = jump - first, stop - jump
    if size >= _HIDDEN_NOISES * s.noise_slow or min(before, after) * s.block_s < _MIN_RUN_S:
        return False
    low, high = (first, jump) if before > after else (jump, stop)
    expected = 0.5 * s.noise_slow / math.sqrt(max(1.0, s.block_s / SLOW_LAG_S))
    scatter = max(expected, fit_line(s, blocks, low, high)[2] / math.sqrt(2.0))
    # Noise that is larger over the longer lag wanders, and averaging does little against it.
    wander = min(max(s.noise_slow**2 / (s.noise_u**2 + s.noise_v**2), 1.0), 2.5) ** 2
    return bool(size > _MIN_JUMP_DEG + _JUMP_ERRORS * wander * scatter * math.sqrt(1 / before + 1 / after))


@inner_kernel
def _note_verdict(s: Record, duration_s: float, evidence: float, logit: float) -> None:
    """Count a stretch as pursuit so far as the network is sure by itself: the prior must not feed on its own effect."""
    clear = 0.0
    if evidence > 0:
        clear = 1.0 if evidence == math.inf else 1.0 / (1.0 + math.exp(2.0 * (_CLEAR - logit)))
    keep = math.exp(-duration_s / _CLEAR_MEMORY_S)
    s.pursued_s, s.judged_s = keep * s.pursued_s + duration_s * clear, keep * s.judged_s + duration_s


@inner_kernel
def _review(
    s: Record, blocks: Floats, weights: Singles, work: Singles, out: Floats, last: bool, next_u: float, next_v: float
) -> None:
    """Judge the open event anew: it stays, it was the other kind all along, or it changed at some block."""
    first, stop, still = max(s.rest_block, s.block - BLOCKS + 1), s.block, s.rest_kind == FIXATION
    knee, jump, size = find_change(blocks, first, stop, still)
    if still and size > 0 and _hides_saccade(s, blocks, first, jump, stop, size):
        _split(s, blocks, out, jump)
        _announce(s, blocks, out, FIXATION)
        return
    early = still and first == 0 and jump * s.block_s < _MIN_RUN_S < (stop - jump) * s.block_s - s.min_fixation_s
    if early and size > _TAIL_DEG + _JUMP_ERRORS * fit_line(s, blocks, jump, stop)[2]:
        _begin_at(s, blocks, jump)  # what came before was the tail of a movement whose start was not seen
        _announce(s, blocks, out, FIXATION)
        return
    whole, margin = _evidence(s, blocks, weights, work, first, stop, next_u, next_v), 0.0 if last else _MARGIN
    if last:
        _note_verdict(s, (stop - first) * s.block_s, whole, work[OUTPUTS, 0])
    if still and (whole <= margin or (knee > first and (stop - knee) * s.block_s < _MIN_RUN_S)):
        return
    if still and 0 < size < _HIDDEN_NOISES * s.noise_slow:
        return
    older = first > s.rest_block  # then the event's beginning is out of sight, and has been judged for good
    if (older or (knee - first) * s.block_s >= _MIN_PART_S) and (still or (stop - knee) * s.block_s >= _MIN_PART_S):
        low, high = (first, knee) if still else (knee, stop)
        straight = still or fit_line(s, blocks, low, high)[2] < _MAX_BEND_DEG + s.noise_slow
        if (still and older) or (straight and _evidence(s, blocks, weights, work, low, high, 0.0, 0.0) < -_MARGIN):
            _split(s, blocks, out, knee)
    if still or not s.rest_id or (whole < -margin and not older):
        _announce(s, blocks, out, PURSUIT if still else FIXATION)


@inner_kernel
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
            s.block_s, lag = slots_in(s, BLOCK_S) * s.step_s, min(s.block, _REVIEW_BLOCKS)
            before = blocks[(s.block - lag) & BLOCK_MASK]
            du, dv = blocks[row, BLOCK_U] - before[BLOCK_U], blocks[row, BLOCK_V] - before[BLOCK_V]
            earlier = s.rest_peak if s.block > _REVIEW_BLOCKS else 0.0  # over fewer blocks, it was mostly noise
            s.rest_peak = max(earlier, math.sqrt(du * du + dv * dv) / (max(lag, 1) * s.block_s))
            s.block, s.block_count = s.block + 1, 0
            if s.rest_id and s.block % _REVIEW_BLOCKS == 0 and s.block - s.rest_block >= 2 * _REVIEW_BLOCKS:
                _review(s, blocks, weights, work, out, False, 0.0, 0.0)


@inner_kernel
def end_rest(
    s: Record, blocks: Floats, weights: Singles, work: Singles, out: Floats, next_u: float, next_v: float
) -> None:
    """Close the stretch. (`next_u`, `next_v`) is the saccade that ends it, or zero."""
    if s.rest_id:
        _review(s, blocks, weights, work, out, True, next_u, next_v)
        _mark(s, blocks, s.block & BLOCK_MASK, s.rest_until, s.rest_x, s.rest_y)
        _finish(s, blocks, out, s.block & BLOCK_MASK)
    remember(s, blocks, max(s.rest_block, s.block - BLOCKS + 1), s.block, next_u, next_v)
    s.rest_count = s.rest_block = s.block = s.block_count = 0
    s.rest_sum_x = s.rest_sum_y = s.rest_peak = 0.0
