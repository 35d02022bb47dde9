"""The threshold detectors: one walk over the rows, which hands each valid one to the chosen rule."""

import math

from streamgaze.compiled import Floats, Ints, Record, inline_kernel, inner_kernel, lean_kernel, record
from streamgaze.config import Config
from streamgaze.detect import anchor, base, episodes, gaps, idt, ivt, speed
from streamgaze.detect.anchor import anchor_step
from streamgaze.detect.base import BLINK, SACCADE, Detector, start
from streamgaze.detect.episodes import cancel_saccade, end_fixation, end_saccade
from streamgaze.detect.gaps import age_gap, begin_gap, end_gap, note_lost
from streamgaze.detect.idt import idt_step
from streamgaze.detect.ivt import ivt_step, rest
from streamgaze.detect.jumps import UNDECIDED, blink_end
from streamgaze.detect.speed import reset_speed
from streamgaze.detect.speed import speed as window_speed
from streamgaze.events import Event
from streamgaze.ring import DECIDED, MASK, Ring, T, X, Y

_BY_VELOCITY, _BY_DISPERSION, _BY_ANCHOR = range(3)
_RULES = {"ivt": _BY_VELOCITY, "ivt-idt": _BY_VELOCITY, "idt": _BY_DISPERSION, "anchor": _BY_ANCHOR}
_LID_S = 0.2  # movement this close to a gap belongs to the blink


@inner_kernel
def _between_fixations(s: Record, ring: Floats, out: Floats, i: int, velocity: float) -> None:
    """For the rules that only find fixations: what lies between two is a saccade if it is fast."""
    row = ring[i & MASK]
    if s.sac_id:
        s.peak, s.sac_until, s.to_x, s.to_y = max(s.peak, velocity), row[T], row[X], row[Y]
        if ring[s.candidate & MASK, T] - s.sac_t > s.max_saccade_s:
            cancel_saccade(s, out)
    elif not s.moving and not s.gap_id and velocity > s.velocity_deg_s:
        s.sac_t = ring[max(s.middle, s.fix_next) & MASK, T]
        s.moving, s.peak, s.sac_until, s.to_x, s.to_y = 2, velocity, row[T], row[X], row[Y]
        s.sac_id = start(s, out, SACCADE, s.sac_t, s.from_x, s.from_y)


@inner_kernel
def _interrupt(s: Record, ring: Floats, queues: Ints, out: Floats) -> None:
    """The gaze stops here: finish the fixation with the rows that were still unjudged."""
    if s.tracking and s.rule == _BY_VELOCITY and not s.moving:
        rest(s, ring, queues, out, s.last_valid)
    if s.fix_id:
        end_fixation(s, out)
    s.tracking = 0


@inner_kernel
def _lose(s: Record, ring: Floats, queues: Ints, out: Floats, i: int) -> None:
    if not note_lost(s, ring[i & MASK]) and not s.gap_id and i >= s.lid_until:
        return
    if s.tracking or not s.gap_id:
        onset = s.sac_t if s.tracking and s.moving and s.lost_from - s.sac_t <= _LID_S else s.lost_from
        if s.gap_id:
            s.tracking = 0  # the eye never came to rest, so this is still the same gap
        else:
            _interrupt(s, ring, queues, out)
            cancel_saccade(s, out)
            begin_gap(s, out, onset, s.last_x, s.last_y)
    age_gap(s, out, s.last_x, s.last_y)


@inline_kernel
def _track(s: Record, ring: Floats, queues: Ints, out: Floats, i: int) -> None:
    row = ring[i & MASK]
    if not s.tracking:
        reset_speed(s, ring, i)
        s.tracking, s.moving, s.follows_fixation, s.from_x, s.from_y = 1, 0, 0, row[X], row[Y]
        s.candidate = s.rested = s.fix_next = i
    s.lost, s.last_valid, s.last_x, s.last_y = 0, i, row[X], row[Y]
    velocity = window_speed(s, ring, i)
    if s.rule == _BY_VELOCITY:
        ivt_step(s, ring, queues, out, i, velocity)
    else:
        if s.rule == _BY_DISPERSION:
            idt_step(s, ring, queues, out, i)
        else:
            anchor_step(s, ring, out, i)
        if s.fix_id:
            s.moving = 0
        else:
            _between_fixations(s, ring, out, i, velocity)
    if s.gap_id and s.candidate <= i and ring[s.candidate & MASK, T] - s.lost_until > _LID_S:
        end_gap(s, out, ring[(s.candidate - 1) & MASK, T])
        # Nothing that follows may begin inside it.
        s.fix_next, s.sac_t = s.candidate, max(s.sac_t, ring[s.candidate & MASK, T])


@lean_kernel
def _detect(state: Record, ring: Floats, queues: Ints, out: Floats, first: int, stop: int, last: bool) -> int:
    """A jump that may be a blink holds up the walk until it is known. With `last`, no more rows will come."""
    s = state[0]
    s.count = 0
    for newest in range(first, stop):
        if not last:
            s.decided = ring[newest & MASK, DECIDED]
        while s.walked <= newest:
            i = s.walked
            if s.jump_blinks and s.tracking:
                s.lid_until = blink_end(ring, i, newest)
                if s.lid_until == UNDECIDED and not last:
                    break
            if ring[i & MASK, X] == ring[i & MASK, X] and i >= s.lid_until:
                _track(s, ring, queues, out, i)
            else:
                _lose(s, ring, queues, out, i)
            s.walked += 1
    return int(s.count)


@lean_kernel
def _flush(state: Record, ring: Floats, queues: Ints, out: Floats, decided: float) -> int:
    s = state[0]
    s.count, s.decided = 0, decided
    if s.tracking and s.rule == _BY_VELOCITY and not s.moving:
        rest(s, ring, queues, out, s.last_valid)
    s.truncated = 1
    _interrupt(s, ring, queues, out)
    if s.moving == 1:
        cancel_saccade(s, out)
    end_saccade(s, out)
    if s.gap_id:
        s.truncated = s.lost or s.gap_kind == BLINK
        end_gap(s, out, s.lost_until)
    s.truncated = s.lost = s.moving = 0
    s.last_x = s.last_y = math.nan
    return int(s.count)


class ClassicDetector(Detector):
    def __init__(self, config: Config, ring: Ring) -> None:
        super().__init__(config, ring)
        self._state = record(
            " ".join(part.FLOATS for part in (base, gaps, speed, episodes, ivt, idt, anchor)) + " last_x last_y",
            " ".join(part.INTS for part in (base, gaps, speed, episodes, ivt))
            + " rule tracking last_valid jump_blinks walked lid_until",
        )
        s, settings = self._state[0], config.detector
        for name in set(settings.__struct_fields__).intersection(self._state.dtype.names or ()):
            s[name] = getattr(settings, name)
        s["rule"], s["headset"] = _RULES[settings.method], config.geometry.headset
        s["with_idt"], s["midrange"] = settings.method == "ivt-idt", settings.method == "anchor"
        s["jump_blinks"] = config.cleanup.jump_blinks
        s["half_window_s"] = settings.velocity_window_s / 2
        s["last_x"] = s["last_y"] = math.nan
        self._queues, self._stop = idt.empty_queues(), 0

    def process(self, start: int, stop: int) -> list[Event]:
        count, self._stop = _detect(self._state, self._rows, self._queues, self._out, start, stop, False), stop
        return self._events(count) if count else []

    def flush(self, t_decided: float) -> list[Event]:
        arrays = self._state, self._rows, self._queues, self._out
        self._state[0]["decided"] = t_decided
        held = self._events(_detect(*arrays, self._stop - 1, self._stop, True))
        return held + self._events(_flush(*arrays, t_decided))
