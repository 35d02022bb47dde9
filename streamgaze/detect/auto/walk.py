"""The walk over the ring's rows: into slots, across drop-outs, and through blinks."""

import math

from streamgaze import ring as rows
from streamgaze.compiled import Floats, Record, inner_kernel, lean_kernel
from streamgaze.detect.auto.alarms import cancel_alarm, watch
from streamgaze.detect.auto.features import look_ahead
from streamgaze.detect.auto.lids import is_calm, pupil_share
from streamgaze.detect.auto.movements import MOVING, RESTING, follow
from streamgaze.detect.auto.network import Singles
from streamgaze.detect.auto.rest import end_rest
from streamgaze.detect.auto.track import MASK, PUPIL, T_FIRST, T_LAST, U, V, X, Y, append, distance, set_step, slots_in
from streamgaze.detect.base import BLINK, LOSS, cancel
from streamgaze.detect.gaps import age_gap, begin_gap, end_gap, note_lost
from streamgaze.sphere import from_plane, to_plane

# The `slot_` fields gather rows for the next slot. The open blink surely lasts until `closed_until`.
FLOATS = "period last_t last_x last_y slot_t slot_u slot_v closed_until"
# `calm` is the first slot of the calm that may end a blink. `exceeded` says that the lost rows are no mere drop-out.
INTS = "mode slot_rows slot_count calm exceeded"

BLIND, RECOVERING, TRACKING = range(3)

_SLOT_S = 0.001  # faster sources are averaged down to about this step
_BRIDGE_DROPOUTS = 3.0  # a gap of up to this many `max_dropout_s` is bridged if the eye has not moved
_BRIDGE_DEG, _BRIDGE_NOISES = 1.0, 2.0
_MAX_FILL = MASK // 4
_MAX_RECOVERY_S = 0.25


@inner_kernel
def _gather(s: Record, row: Floats) -> bool:
    """Take a valid row. True when it completes a slot."""
    if row[rows.PERIOD] != s.period:
        s.period = row[rows.PERIOD]
        s.slot_rows = max(1, int(_SLOT_S / s.period + 0.5))
        set_step(s, s.slot_rows * s.period)
    if s.slot_count == 0:
        s.slot_t, s.slot_u, s.slot_v = row[rows.T], 0.0, 0.0
    s.slot_u += row[rows.U]
    s.slot_v += row[rows.V]
    s.slot_count += 1
    s.last_t = row[rows.T]
    # The first row after a gap makes a slot alone, so that the gap's end is dealt with at once.
    if s.mode == BLIND or (s.lost and (s.exceeded or s.lost_s >= s.step_s)):
        return True
    s.lost = 0
    return bool(s.last_t - s.slot_t > (s.slot_rows - 1.5) * s.period)


@inner_kernel
def _spill(s: Record, track: Floats) -> None:
    """Rows too few for a slot of their own, before a gap or the end, lengthen the last slot."""
    if s.slot_count:
        track[s.newest & MASK, T_LAST], s.slot_count = s.last_t, 0


@inner_kernel
def _missing_slots(s: Record, track: Floats, row: Floats) -> int:
    """How many slots lie between the newest one and this row; -1 if the eye moved too far in them to guess how."""
    last = track[s.newest & MASK]
    step = math.sqrt((row[rows.U] - last[U]) ** 2 + (row[rows.V] - last[V]) ** 2)
    if s.exceeded and step > _BRIDGE_DEG + _BRIDGE_NOISES * s.noise_slow:
        return -1
    # A stamp that is merely late comes with a step no longer than the one before.
    if not s.lost and step < 1.5 * distance(track, max(s.newest - 1, s.oldest), s.newest):
        return 0
    return min(max(int((s.slot_t - last[T_LAST] - s.period) / s.step_s + 0.25), 0), _MAX_FILL)


@inner_kernel
def _add_slot(s: Record, track: Floats, row: Floats, share: float) -> None:
    """Append the rows gathered, or for a `share` under one a slot that far along the way to them."""
    u, v = s.slot_u / s.slot_count, s.slot_v / s.slot_count
    x, y, pupil, t_first, t_last = row[rows.X], row[rows.Y], row[rows.PUPIL], s.slot_t, row[rows.T]
    if share < 1.0:
        last = track[s.newest & MASK]
        u, v, pupil = last[U] + share * (u - last[U]), last[V] + share * (v - last[V]), last[PUPIL]
        dx, dy = to_plane(last[X], last[Y], x, y, s.headset)
        x, y = from_plane(last[X], last[Y], share * dx, share * dy, s.headset)
        t_first = t_last = last[T_LAST] + share * (s.slot_t - last[T_LAST])
    append(s, track, u, v, share == 1.0)
    slot = track[s.newest & MASK]
    slot[X], slot[Y], slot[PUPIL], slot[T_FIRST], slot[T_LAST] = x, y, pupil, t_first, t_last


@inner_kernel
def _is_gap(s: Record, track: Floats) -> bool:
    """Whether the rows lost so far cannot be bridged."""
    if s.mode != TRACKING:
        return bool(s.exceeded or (s.mode == BLIND and s.gap_id != 0))
    if s.sac_id or s.phase == MOVING:
        return bool(s.exceeded or pupil_share(s, track, s.newest - slots_in(s, 0.06)) < 0.8)
    return bool(s.exceeded and s.lost_s > _BRIDGE_DROPOUTS * s.max_dropout_s + rows.TIME_SLACK)


@inner_kernel
def _give_to_lid(s: Record, track: Floats) -> int:
    """A movement that runs into a gap belongs to the blink. Returns the last slot that does not."""
    if s.phase == MOVING:
        s.phase, s.labelled = RESTING, s.first - 1
        last = s.labelled
    elif s.sac_id:
        last = max(s.take_off, s.labelled)
    else:
        return int(s.newest)
    s.last_x, s.last_y = track[max(last, s.oldest) & MASK, X], track[max(last, s.oldest) & MASK, Y]
    return int(last)


@inner_kernel
def _end_blink(s: Record, track: Floats, out: Floats) -> None:
    """End the blink just before the calm. Drop-outs since the gaze came back are no part of it."""
    s.lost_until = s.closed_until
    end_gap(s, out, track[(s.calm - 1) & MASK, T_LAST] if s.calm > s.oldest else s.closed_until)


@inner_kernel
def _recover(s: Record, track: Floats, out: Floats) -> None:
    """A blink lasts until the lid has stopped moving the gaze."""
    if not is_calm(s, track, s.newest):
        s.calm = s.newest + 1
    late = track[s.newest & MASK, T_LAST] - s.closed_until > _MAX_RECOVERY_S
    if s.newest - s.calm >= slots_in(s, s.calm_s) or late:
        s.calm = min(s.calm, s.newest)
        if s.gap_id:
            _end_blink(s, track, out)
        s.mode, s.labelled, s.rested = TRACKING, s.calm - 1, s.calm - 1


@inner_kernel
def _extend(s: Record, track: Floats, out: Floats, row: Floats, missing: int) -> None:
    """Add the slot that a row completes, after any that are missing."""
    if s.mode == BLIND:
        s.oldest = s.calm = s.newest + 1
        s.mode, s.labelled, s.rested = RECOVERING if s.gap_id else TRACKING, s.newest, s.newest
        if s.gap_id and s.gap_kind == LOSS:
            end_gap(s, out, s.lost_until)
    elif s.mode == TRACKING and s.gap_id:
        cancel(s, out, BLINK, s.gap_id)
        s.gap_id = 0
    for left in range(missing, -1, -1):
        _add_slot(s, track, row, 1.0 / (left + 1))
    s.lost = s.exceeded = s.slot_count = 0
    s.last_x, s.last_y = (row[rows.X], row[rows.Y]) if s.mode == TRACKING else (s.last_x, s.last_y)


@inner_kernel
def _stop(
    s: Record, track: Floats, past: Floats, blocks: Floats, weights: Singles, work: Singles, out: Floats, blink: bool
) -> None:
    """Finish what is being tracked, and if a blink is the cause, see that it has been announced."""
    t = s.lost_from
    if s.mode == TRACKING:
        last = _give_to_lid(s, track) if blink else s.newest
        follow(s, track, past, blocks, weights, work, out, last, True)
        s.open_pupil = track[max(last, s.oldest) & MASK, PUPIL]
        cancel_alarm(s, out)
        end_rest(s, blocks, weights, work, out, 0.0, 0.0)
        s.gap_t = t = track[(last + 1) & MASK, T_FIRST] if last < s.newest else t
    if blink and not s.gap_id:
        begin_gap(s, out, t, s.last_x, s.last_y)


@lean_kernel
def walk(
    state: Record,
    ring: Floats,
    track: Floats,
    past: Floats,
    blocks: Floats,
    weights: Singles,
    work: Singles,
    out: Floats,
    first: int,
    stop: int,
) -> int:
    """Take the ring's rows `first` to `stop`, and return the number of events. With no rows, close everything."""
    s = state[0]
    s.count = 0
    for i in range(first, stop):
        row = ring[i & rows.MASK]
        s.decided = row[rows.DECIDED]
        if row[rows.X] != row[rows.X]:
            s.exceeded = note_lost(s, row)
            gap = _is_gap(s, track)
            if gap or s.exceeded or s.lost_s >= s.step_s:
                _spill(s, track)
            if gap:
                _stop(s, track, past, blocks, weights, work, out, True)
                s.mode, s.closed_until = BLIND, s.lost_until
                age_gap(s, out, s.last_x, s.last_y)
            elif s.exceeded and not s.gap_id:
                begin_gap(s, out, s.lost_from, s.last_x, s.last_y)  # cancelled if the gap is bridged after all
        elif _gather(s, row):
            missing = _missing_slots(s, track, row) if s.mode != BLIND else 0
            if missing < 0:
                _stop(s, track, past, blocks, weights, work, out, True)
                s.mode, s.closed_until, missing = BLIND, s.lost_until, 0
            _extend(s, track, out, row, missing)
            if s.mode == RECOVERING:
                _recover(s, track, out)
                continue
            watch(s, track, past, weights, work, out)
            if follow(s, track, past, blocks, weights, work, out, s.newest - look_ahead(s.step_s), False):
                s.lost_from = s.closed_until = track[s.newest & MASK, T_LAST]
                _stop(s, track, past, blocks, weights, work, out, True)
                s.mode, s.oldest, s.calm = RECOVERING, s.newest, s.newest + 1
    if first == stop:
        _spill(s, track)
        s.truncated = not s.gap_id
        _stop(s, track, past, blocks, weights, work, out, s.gap_id != 0)
        s.truncated = 1
        if s.gap_id and s.mode == RECOVERING:
            _end_blink(s, track, out)
        elif s.gap_id:
            end_gap(s, out, s.lost_until)
    return int(s.count)
