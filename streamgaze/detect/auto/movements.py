"""The careful path: each slot is labelled once a little of its future is known, and runs of labels become events."""

import math

from streamgaze.compiled import Floats, Record, inner_kernel
from streamgaze.detect.auto.alarms import cancel_alarm
from streamgaze.detect.auto.features import SLOW_STEP_S, describe, network_for
from streamgaze.detect.auto.habits import note_saccade
from streamgaze.detect.auto.landing import learn, peak_speed
from streamgaze.detect.auto.lids import LID, NO_LID, judge_lid, may_be_jump_blink
from streamgaze.detect.auto.network import LABEL, OUTPUTS, SLOW_LABEL, Singles, run
from streamgaze.detect.auto.rest import end_rest, extend_rest
from streamgaze.detect.auto.track import MASK, SLOTS, T_FIRST, T_LAST, U, V, X, Y, distance, is_leap, slots_in
from streamgaze.detect.base import FIXATION, PSO, SACCADE, add_movement, end, start

FLOATS = "max_saccade_s saccade_bias pso_bias min_amplitude_deg sure_logit confidence amplitude"
# The labels up to `labelled` have been read. A movement runs from `first` to `last`, its oscillation to `settled`.
INTS = "phase labelled first last settled arrived"

RESTING, MOVING, SETTLING = range(3)
ARRIVED = 3  # a label for slow sources: the step into the slot was a saccade's, but the flight is over

_JOIN_S = 0.006  # runs of one label that are this close are one run
_MIN_PSO_S, _MAX_PSO_S = 0.007, 0.07
_STANDS_OUT, _ONWARD_TIMES = 2.0, 2.0  # a saccade's peak speed, or else its size, over the movement that follows
_SURE_DEG, _SURE_NOISES = 1.5, 2.0  # a run this large needs no confidence
_SLOW_NOISES = 2.0  # a saccade of a sample or two has only its size to tell it from noise
_AT_REST_DEG = 0.1
_FLIGHT_BIAS = 0.6  # coders count a sample at the very end as saccade
_TAIL_DEG_S = 10.0
_NEW_SACCADE_DEG, _NEW_SACCADE_SHARE = 1.2, 0.2  # less than this, straight after a saccade, is its oscillation


@inner_kernel
def _label(s: Record, track: Floats, weights: Singles, work: Singles, slot: int) -> tuple[int, float]:
    """A slot's class, and the margin by which saccade leads."""
    if s.phase == RESTING and s.stirred < slot:
        return FIXATION, 0.0
    network = network_for(LABEL, s.step_s)
    describe(s, track, slot, network, work)
    run(weights, network, work)
    still, flight, pso = float(work[OUTPUTS, FIXATION]), float(work[OUTPUTS, SACCADE]), float(work[OUTPUTS, PSO])
    arrived = float(work[OUTPUTS, ARRIVED]) if network == SLOW_LABEL else -math.inf
    lead = max(flight, arrived) + math.log1p(math.exp(-abs(flight - arrived))) - max(still - s.saccade_bias, pso)
    if (s.phase == RESTING or still > pso) and (is_leap(s, track, slot) or may_be_jump_blink(s, track, slot)):
        lead = max(lead, s.sure_logit)
    if lead > 0:
        return ARRIVED if arrived > flight + _FLIGHT_BIAS else SACCADE, lead
    return PSO if pso + s.pso_bias > still else FIXATION, lead


@inner_kernel
def _report(s: Record, track: Floats, out: Floats, kind: int, event_id: int, first: int, last: int) -> float:
    """End a saccade or an oscillation, and return its peak speed. It covers the steps into and out of its slots."""
    origin, goal = max(first - 1, s.oldest), min(last + (kind == SACCADE), s.newest)
    tail = _TAIL_DEG_S * s.step_s + s.noise_slow
    if kind == SACCADE and s.step_s >= SLOW_STEP_S:  # coarse labels leave out the slower steps at both ends
        origin -= origin > s.oldest and distance(track, origin - 1, origin) > tail
        goal += goal < s.newest and distance(track, goal, goal + 1) > tail
    a, b = track[origin & MASK], track[goal & MASK]
    t_start, t_end = track[first & MASK, T_FIRST], track[last & MASK, T_LAST]
    if kind == SACCADE and s.arrived:
        t_end = track[(last - 1) & MASK, T_LAST]
        if first == last:  # the eye jumped between two samples
            t_start = t_end = 0.5 * (t_start + t_end)
    if not event_id:
        event_id = start(s, out, kind, t_start, a[X], a[Y])
    peak = peak_speed(s, track, origin, last)
    truncated = s.truncated
    s.truncated = truncated and last == s.newest
    end(s, out, kind, event_id, t_start, t_end, b[X], b[Y])
    add_movement(s, out, a[X], a[Y], peak)
    s.truncated = truncated
    return peak


@inner_kernel
def _is_saccade(s: Record, track: Floats) -> bool:
    """Whether the run is large, brief and sure enough, and faster than what follows, which a pursuit's onset is not."""
    origin, goal = max(s.first - 1, s.oldest), min(s.last + 1, s.newest)
    s.amplitude = distance(track, origin, goal)
    least = s.min_amplitude_deg + (_SLOW_NOISES * s.noise_slow if s.step_s >= SLOW_STEP_S else 0.0)
    if s.amplitude < least or (s.last - s.first) * s.step_s > s.max_saccade_s:
        return False
    onward = distance(track, goal, s.newest) - s.noise_slow
    stands_out = peak_speed(s, track, origin, s.last) * (s.newest - goal) * s.step_s >= _STANDS_OUT * onward
    sure = s.confidence >= s.sure_logit or s.amplitude > _SURE_DEG + _SURE_NOISES * s.noise_slow
    return bool(sure and (stands_out or s.amplitude > _SURE_DEG + _ONWARD_TIMES * onward))


@inner_kernel
def _is_at_rest(s: Record, track: Floats) -> bool:
    """Whether a slow source shows the eye still after the saccade's last slot, so that no label need be awaited."""
    seen = s.step_s >= SLOW_STEP_S and s.last < s.newest
    return bool(seen and distance(track, s.last, s.last + 1) <= _AT_REST_DEG + s.noise_slow)


@inner_kernel
def _settle(s: Record, track: Floats, past: Floats, out: Floats) -> None:
    if (s.settled - s.last) * s.step_s < _MIN_PSO_S:
        s.settled = s.last
    else:
        _report(s, track, out, PSO, 0, s.last + 1, s.settled)
    note_saccade(s, track, past, max(s.first - 1, s.oldest), s.last, s.settled)
    s.phase, s.rested = RESTING, s.settled - (s.arrived != 0 and s.settled == s.last and _is_at_rest(s, track))


@inner_kernel
def follow(
    s: Record,
    track: Floats,
    past: Floats,
    blocks: Floats,
    weights: Singles,
    work: Singles,
    out: Floats,
    until: int,
    final: bool,
) -> bool:
    """Label the slots up to `until` and report what they settle. True if a movement turns out to be a blink.

    With `final`, no more slots will come, so nothing waits.
    """
    join = slots_in(s, _JOIN_S)
    while True:
        over = final and s.labelled >= until
        ended = over or s.labelled - s.last >= join or s.last - s.first > SLOTS // 2
        if s.phase == MOVING and (ended or _is_at_rest(s, track)):
            origin = max(s.first - 1, s.oldest)
            lid = NO_LID if final else judge_lid(s, track, origin, s.last)
            if lid != NO_LID:
                return lid == LID
            if _is_saccade(s, track):
                a, b = track[origin & MASK], track[s.last & MASK]
                truncated, s.truncated = s.truncated, 0
                end_rest(s, blocks, weights, work, out, b[U] - a[U], b[V] - a[V])
                s.truncated = truncated
                learn(s, track, origin, s.last, _report(s, track, out, SACCADE, s.sac_id, s.first, s.last))
                s.phase, s.sac_id = SETTLING, 0
            else:
                s.phase = RESTING
        if s.phase == SETTLING and (over or s.labelled - s.settled >= join):
            _settle(s, track, past, out)
        if s.phase == RESTING:
            extend_rest(s, track, blocks, weights, work, out, s.labelled)
            if s.labelled >= s.alarmed + join:
                cancel_alarm(s, out)
        if s.labelled >= until:
            return False
        s.labelled += 1
        kind, lead = _label(s, track, weights, work, s.labelled)
        arrived = kind == ARRIVED and s.labelled > s.oldest
        kind = SACCADE if kind == ARRIVED else kind
        if s.phase == SETTLING and kind == SACCADE:
            ahead = distance(track, s.last, min(s.labelled + slots_in(s, 0.02), s.newest))
            if ahead < max(_NEW_SACCADE_DEG, _NEW_SACCADE_SHARE * s.amplitude):
                kind = PSO
            else:
                _settle(s, track, past, out)
        if kind == SACCADE:
            if s.phase == RESTING:
                s.phase, s.first, s.confidence = MOVING, s.labelled, lead
            s.last = s.settled = s.labelled
            s.confidence, s.arrived = max(s.confidence, lead), arrived
        elif kind == PSO and s.phase != RESTING and (s.labelled - s.last) * s.step_s <= _MAX_PSO_S:
            s.settled = s.labelled
