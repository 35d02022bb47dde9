"""Whether a sample shows the eye or the eyelid.

A closing lid hides the pupil from above, so the pupil shrinks and the reported gaze sinks, tens of milliseconds before
the tracker gives up. A trigger cannot wait for the detector to see that loss, so each sample is judged at once.
"""

import math

import numpy as np

from streamgaze import ring
from streamgaze.compiled import Floats, Record, inner_kernel, lean_kernel, record
from streamgaze.config import Config
from streamgaze.ring import ABSENT, PERIOD, PUPIL, TIME_SLACK
from streamgaze.sphere import from_plane, to_plane

# Columns of a judged sample. The spot is the mean of the samples since gaze last moved, STILL_S ago.
T, DECIDED, X, Y, TRUST, SPOT_X, SPOT_Y, STILL_S, NOISE = range(9)
WIDTH = 9

# Values of TRUST, from best to worst.
CLEAR = 0.0
SINKING = 1.0  # moving down with a steady pupil, which is good enough for a trigger that waits for just that
DOUBT = 2.0  # it may be the lid, a spike or a short drop-out
COVERED = 3.0  # a blink or loss, until the lid has opened again

_SPOT_DEG, _SPOT_NOISES = 0.25, 4.0
_RESTING_S = 0.008  # a spot that lasts this long is where the next movement starts
_IMPOSSIBLE_DEG_S = 1000.0
_STEEP, _SLANT = 2.0, 0.3  # downward over sideways
_VEER = math.radians(35)
_LID_DEG = 1.5  # sinking this far is doubted until gaze is still again
# Shares of the recent pupil size.
_STEADY, _SHRUNK, _HIDDEN = 0.97, 0.88, 0.7
_PUPIL_S, _NOISE_S = 0.05, 1.0  # time constants
# How long gaze must be still before it is trusted again.
_AFTER_DOUBT_S, _AFTER_BLINK_S, _AFTER_JUMP_S = 0.02, 0.04, 0.15
_JUMP_DEG = 3.0  # on trackers that show a blink as a jump in any direction, and never as a loss
_FORGET_S = 1.0  # after such a loss the pupil may have any size
_GROWTH = 0.03  # the most that one sample pulls the pupil's mean upward, since outliers would make it seem to shrink
_LONGEST_S = 0.4  # a lid is open or shut by then, so whatever is seen is the eye


@inner_kernel
def _note_noise(s: Record, step: float, pupil: float, period: float) -> None:
    """Running means of the steps between samples, with large ones clipped so that saccades hardly count."""
    s.steps += 1
    weight = max(1.0 / s.steps, min(period / _NOISE_S, 0.1))
    s.noise += weight * (min(step / 1.77, 2.0 * s.noise + 0.02 if s.steps > 1 else 1.0) - s.noise)
    change = abs(pupil / s.last_pupil - 1.0)
    if change == change:
        s.pupil_noise += weight * (min(change, 2.0 * s.pupil_noise + 0.02) - s.pupil_noise)


@inner_kernel
def _follow_spot(s: Record, t: float, x: float, y: float, radius: float) -> None:
    dx, dy = to_plane(s.spot_x, s.spot_y, x, y, s.headset)
    if dx * dx + dy * dy <= radius * radius:
        s.spot_samples += 1
        s.spot_x, s.spot_y = from_plane(s.spot_x, s.spot_y, dx / s.spot_samples, dy / s.spot_samples, s.headset)
        if t - s.spot_t >= _RESTING_S - TIME_SLACK:
            s.rest_x, s.rest_y, s.slanting, s.veering = s.spot_x, s.spot_y, 0, 0
    else:
        s.slanting = -dy > _SLANT * abs(dx)
        # A saccade is nearly straight, but a lid that takes over bends the path downward.
        way_x, way_y = to_plane(s.rest_x, s.rest_y, s.spot_x, s.spot_y, s.headset)
        turn = math.atan2(way_y, abs(way_x)) - math.atan2(dy, dx if way_x > 0 else -dx)
        s.veering = -dy > abs(dx) and turn > _VEER and math.hypot(way_x, way_y) > 2.0 * radius
        s.spot_x, s.spot_y, s.spot_t, s.spot_samples = x, y, t, 1


@inner_kernel
def _judge_lost(s: Record, row: Floats) -> float:
    s.lost_from = min(s.lost_from, row[ring.T])
    lost_s = (row[ring.DECIDED] if row[ABSENT] else row[ring.T] + row[PERIOD]) - s.lost_from
    if s.held >= DOUBT or lost_s > max(s.max_dropout_s, min(1.5 * row[PERIOD], 0.05)) + TIME_SLACK:
        if s.held != COVERED or lost_s > 2.5 * row[PERIOD]:  # scattered losses must not keep it covered for good
            s.held_t, s.spot_x = row[ring.T], math.nan
        s.held = COVERED
    if lost_s > _FORGET_S:
        s.pupil = math.nan
    return float(max(s.held, DOUBT))


@inner_kernel
def _judge_seen(s: Record, row: Floats) -> float:
    t, x, y, pupil = row[ring.T], row[ring.X], row[ring.Y], row[PUPIL]
    dx, dy = to_plane(s.last_x, s.last_y, x, y, s.headset)
    step = math.sqrt(dx * dx + dy * dy)
    if step == step and s.lost_from == math.inf:
        _note_noise(s, step, pupil, row[PERIOD])
    radius = _SPOT_DEG + _SPOT_NOISES * s.noise
    spike = step > _IMPOSSIBLE_DEG_S * max(t - s.last_t, row[PERIOD]) + radius
    wild = s.spiked and step > radius  # after a true jump, as of a mouse, gaze is still
    s.spiked = spike
    s.last_t, s.last_x, s.last_y, s.last_pupil, s.lost_from = t, x, y, pupil, math.inf
    _follow_spot(s, t, x, y, radius)

    share = pupil / s.pupil + 3.0 * s.pupil_noise  # NaN without a pupil
    dx, dy = to_plane(s.rest_x, s.rest_y, x, y, s.headset)
    sinking = -dy > max(radius, _STEEP * abs(dx))
    # Two weak signs together: the latest step slants downward, and the pupil has begun to shrink.
    closing = (s.slanting or sinking) and pupil / s.pupil < min(_STEADY, 1.0 - 2.0 * s.pupil_noise)
    jump = s.jump_blinks and step > _JUMP_DEG + radius
    lid = share < _SHRUNK or closing or wild or jump or (s.veering and not share > 0.0)
    trust = CLEAR
    if share < _HIDDEN:
        trust = COVERED
    elif lid or (sinking and not share > 0.0):
        trust = DOUBT
    elif sinking:
        trust = SINKING
    if trust > s.held and (lid or -dy > _LID_DEG + radius):
        s.held, s.held_t = trust, t
    if s.held:
        needed = _AFTER_BLINK_S if s.held == COVERED else _AFTER_JUMP_S if s.jump_blinks else _AFTER_DOUBT_S
        if (t - s.spot_t >= needed - TIME_SLACK and not share < _SHRUNK) or t - s.held_t > _LONGEST_S:
            s.held, trust, s.pupil, s.rest_x, s.rest_y = CLEAR, CLEAR, pupil, x, y
    trust = max(trust, s.held, DOUBT if spike else CLEAR)
    if trust == CLEAR and pupil == pupil:
        change = min(pupil - s.pupil, _GROWTH * s.pupil) * min(row[PERIOD] / _PUPIL_S, 0.5)
        s.pupil = s.pupil + change if s.pupil == s.pupil else pupil
    return float(trust)


@lean_kernel
def _judge(state: Record, rows: Floats, out: Floats) -> None:
    s = state[0]
    for i in range(len(rows)):
        row, judged = rows[i], out[i]
        seen = row[ring.X] == row[ring.X]
        judged[TRUST] = _judge_seen(s, row) if seen else _judge_lost(s, row)
        judged[T], judged[DECIDED], judged[X], judged[Y] = row[ring.T], row[ring.DECIDED], row[ring.X], row[ring.Y]
        judged[SPOT_X], judged[SPOT_Y], judged[NOISE] = s.spot_x, s.spot_y, s.noise
        judged[STILL_S] = row[ring.T] - s.spot_t if seen else 0.0


def covered(t: float) -> list[float]:
    """A judged sample that stands for time in which the eye was not seen."""
    sample = [math.nan] * WIDTH
    sample[T], sample[DECIDED], sample[TRUST] = t, t, COVERED
    return sample


class Guard:
    def __init__(self, config: Config) -> None:
        unknown = "last_x last_y last_pupil pupil spot_x spot_y rest_x rest_y"
        self._state = record(
            f"{unknown} max_dropout_s last_t lost_from spot_t held held_t noise pupil_noise",
            "headset jump_blinks steps spot_samples slanting veering spiked",
        )
        s = self._state[0]
        for name in unknown.split():
            s[name] = math.nan
        s["lost_from"], s["max_dropout_s"] = math.inf, config.detector.max_dropout_s
        s["headset"], s["jump_blinks"] = config.geometry.headset, config.cleanup.jump_blinks
        self._one = np.empty((1, WIDTH))

    def judge(self, rows: Floats) -> Floats:
        """A judged sample for each row of the ring, valid until the next call."""
        out = self._one if len(rows) == 1 else np.empty((len(rows), WIDTH))
        _judge(self._state, rows, out)
        return out
