"""I-VT: a saccade is a run of samples over a speed, within limits of duration; the rest between runs is a fixation."""

from streamgaze.compiled import Floats, Ints, Record, inline_kernel, inner_kernel
from streamgaze.detect.base import SACCADE, start
from streamgaze.detect.episodes import (
    begin_fixation,
    cancel_saccade,
    end_fixation,
    end_saccade,
    extend_fixation,
    long_enough,
)
from streamgaze.detect.idt import idt_step
from streamgaze.ring import MASK, PERIOD, TIME_SLACK, T, X, Y
from streamgaze.sphere import to_plane

FLOATS = "velocity_deg_s min_saccade_s"
# `moving` is 1 while a run is too short to be a saccade, and 2 after that. Rows before `rested` have been judged.
INTS = "with_idt moving rested"

# Runs closer than this are one saccade with its oscillation. A vertical one waits longer, in case it was the lid.
_SETTLE_S, _LID_SETTLE_S = 0.02, 0.04


@inner_kernel
def rest(s: Record, ring: Floats, queues: Ints, out: Floats, last: int) -> None:
    """Rows up to `last` are not part of a saccade."""
    for i in range(s.rested, last + 1):
        if ring[i & MASK, X] != ring[i & MASK, X]:
            s.candidate += s.candidate == i
        elif s.with_idt:
            idt_step(s, ring, queues, out, i)
        elif s.fix_id:
            extend_fixation(s, ring[i & MASK], i)
        elif long_enough(s, ring, i):
            begin_fixation(s, ring, out, i)
    s.rested = max(s.rested, last + 1)


@inner_kernel
def _move(s: Record, ring: Floats, queues: Ints, out: Floats, i: int, speed: float) -> None:
    middle = ring[s.middle & MASK]
    if not s.moving:
        rest(s, ring, queues, out, s.middle - 1)
        # A row that was already judged still cannot join the saccade.
        begin = max(s.middle, s.rested)
        # A drop-out just before it may have hidden most of the flight.
        while s.fix_id and begin > s.fix_next and ring[(begin - 1) & MASK, X] != ring[(begin - 1) & MASK, X]:
            begin -= 1
        first, origin = ring[begin & MASK], ring[s.tail & MASK]
        s.moving, s.sac_t, s.from_x, s.from_y, s.peak = 1, first[T], origin[X], origin[Y], 0.0
        if not s.gap_id:
            s.sac_id = start(s, out, SACCADE, s.sac_t, s.from_x, s.from_y)
    s.sac_until, s.peak = max(middle[T], s.sac_t), max(s.peak, speed)
    s.to_x, s.to_y = ring[i & MASK, X], ring[i & MASK, Y]
    if s.sac_until - s.sac_t + middle[PERIOD] >= s.min_saccade_s - TIME_SLACK:
        s.moving = 2
        s.candidate = s.rested = max(s.middle, s.rested - (middle[T] >= s.sac_t)) + 1
        if s.fix_id:
            end_fixation(s, out)
        if s.sac_until - s.sac_t > s.max_saccade_s + TIME_SLACK:
            cancel_saccade(s, out)


@inline_kernel
def ivt_step(s: Record, ring: Floats, queues: Ints, out: Floats, i: int, speed: float) -> None:
    if speed > s.velocity_deg_s:
        _move(s, ring, queues, out, i, speed)
        return
    if s.moving == 1:
        cancel_saccade(s, out)
    elif s.moving == 2:
        dx, dy = to_plane(s.from_x, s.from_y, s.to_x, s.to_y, s.headset)
        settle = _LID_SETTLE_S if abs(dy) > abs(dx) else _SETTLE_S
        if ring[s.middle & MASK, T] - s.sac_until < min(settle, s.min_fixation_s) - TIME_SLACK:
            return
        end_saccade(s, out)
    s.moving = 0
    if s.fix_id and not s.with_idt and s.rested == s.middle:  # nearly every sample
        extend_fixation(s, ring[s.middle & MASK], s.middle)
        s.rested += 1
    else:
        rest(s, ring, queues, out, s.middle)
