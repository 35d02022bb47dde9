"""The quick path: `saccade.start` from the newest slot alone, and landing predictions while the eye flies."""

import math

from streamgaze.compiled import Floats, Record, inner_kernel
from streamgaze.detect.auto.features import describe, network_for
from streamgaze.detect.auto.habits import correct_flight
from streamgaze.detect.auto.landing import MIN_FLOWN_DEG, ROUGHNESS, arrival_share, describe_flight, find_take_off
from streamgaze.detect.auto.lids import pupil_share
from streamgaze.detect.auto.network import ALARM, ARRIVAL, INPUTS, LANDING, OUTPUTS, Singles, run
from streamgaze.detect.auto.track import MASK, T_FIRST, T_LAST, X, Y, distance, is_leap, slots_in
from streamgaze.detect.base import SACCADE, cancel, landing, start
from streamgaze.sphere import from_plane, to_plane

FLOATS = "wariness wary_logit alarm_logit alarm_deg_s told_x told_y"
# `stirred` is the last slot that moved enough to be worth a network's time.
INTS = "sac_id alarmed take_off predicted flying stirred"

_STIR_DEG_S, _STIR_MOST_DEG, _STIR_NOISES = 20.0, 0.25, 1.2
_FLIGHT_DEG_S, _IMPOSSIBLE_DEG_S = 40.0, 1500.0
_SETTLING_S = 0.06  # after a saccade, while its oscillation may look like another
_MOST_WARY, _WARY_S = 3.0, 2.0  # each false alarm raises the bar for a while, since noise comes in bursts
_PREDICT_EVERY_S = 0.002
_STALL_S = 0.008  # a shorter pause in a flight may be the tracker's
_NEWS_SHARE = 0.03  # of the saccade's size; a prediction that moved less is not sent


@inner_kernel
def cancel_alarm(s: Record, out: Floats) -> None:
    if s.sac_id:
        cancel(s, out, SACCADE, s.sac_id)
        s.sac_id = 0
        s.wariness = min(s.wariness + s.wary_logit, _MOST_WARY)


@inner_kernel
def _predict(s: Record, track: Floats, past: Floats, weights: Singles, work: Singles, out: Floats) -> None:
    now, origin = track[s.newest & MASK], track[s.take_off & MASK]
    dx, dy = to_plane(origin[X], origin[Y], now[X], now[Y], s.headset)
    if distance(track, s.newest - 1, s.newest) < _IMPOSSIBLE_DEG_S * s.step_s:  # or else it has jumped there
        side = describe_flight(s, track, s.take_off, work)
        run(weights, LANDING, work)
        growth, turn = correct_flight(s, track, past, min(max(work[OUTPUTS, 0], -0.3), 3.0), side * work[OUTPUTS, 1])
        run(weights, ARRIVAL, work)
        share = arrival_share(work[OUTPUTS, 0], work[INPUTS, ROUGHNESS])
        along = math.exp(growth + share * (max(work[OUTPUTS, 0], -0.3) - growth))
        turn += share * (side * work[OUTPUTS, 1] - turn)
        dx, dy = along * (dx - turn * dy), along * (dy + turn * dx)
    if s.predicted < s.alarmed or (dx - s.told_x) ** 2 + (dy - s.told_y) ** 2 > _NEWS_SHARE**2 * (dx * dx + dy * dy):
        s.told_x, s.told_y = dx, dy
        x, y = from_plane(origin[X], origin[Y], dx, dy, s.headset)
        landing(s, out, s.sac_id, now[T_LAST], x, y)
    s.predicted = s.newest


@inner_kernel
def watch(s: Record, track: Floats, past: Floats, weights: Singles, work: Singles, out: Floats) -> None:
    now = s.newest
    s.wariness *= max(0.0, 1.0 - s.step_s / _WARY_S)
    lag = min(slots_in(s, 0.004), now - s.oldest)
    moved = distance(track, now - lag, now)
    if moved > max(min(_STIR_DEG_S * lag * s.step_s, _STIR_MOST_DEG), _STIR_NOISES * s.noise_slow):
        s.stirred = now
        if not s.sac_id and pupil_share(s, track, now - slots_in(s, 0.03)) > 0.8:
            network = network_for(ALARM, s.step_s)
            describe(s, track, now, network, work)
            run(weights, network, work)
            settling = (now - s.last) * s.step_s < _SETTLING_S and s.last > s.oldest
            needed = s.alarm_logit + s.wariness
            fast = moved > min(s.alarm_deg_s * lag * s.step_s, _STIR_MOST_DEG)
            if (fast and work[OUTPUTS, 0] > needed) or (not settling and is_leap(s, track, now)):
                s.alarmed, s.flying, s.take_off = now, 1, max(find_take_off(s, track, now), s.rested)
                s.predicted = now - 1
                origin = track[s.take_off & MASK]
                s.sac_id = start(s, out, SACCADE, track[(s.take_off + 1) & MASK, T_FIRST], origin[X], origin[Y])
    if s.sac_id and s.flying and distance(track, s.take_off, now) >= MIN_FLOWN_DEG:
        if s.predicted < s.alarmed:  # the alarm may have come before the flight was plain
            s.take_off = max(find_take_off(s, track, now), s.rested)
        due = s.predicted < s.alarmed or now - s.predicted >= slots_in(s, _PREDICT_EVERY_S)
        if due and distance(track, s.take_off, now) >= MIN_FLOWN_DEG:
            _predict(s, track, past, weights, work, out)
            lag = slots_in(s, _STALL_S)
            gained = distance(track, s.take_off, now) - distance(track, s.take_off, max(now - lag, s.take_off))
            s.flying = gained > _FLIGHT_DEG_S * lag * s.step_s or distance(track, s.take_off, now) < 2 * MIN_FLOWN_DEG
