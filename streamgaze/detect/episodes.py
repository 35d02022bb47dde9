"""The open fixation and saccade of the threshold detectors. A rule decides where they begin and end."""

import math

from streamgaze.compiled import Floats, Record, inline_kernel, inner_kernel
from streamgaze.detect.base import FIXATION, SACCADE, add_movement, cancel, end, start
from streamgaze.detect.gaps import end_gap
from streamgaze.ring import MASK, TIME_SLACK, T, X, Y
from streamgaze.sphere import from_plane, to_plane

# A fixation's sums and ranges are offsets from its first sample, (fix_x, fix_y).
FLOATS = (
    "min_fixation_s max_saccade_s fix_t fix_until fix_x fix_y sum_x sum_y low_x low_y high_x high_y "
    "sac_t sac_until from_x from_y to_x to_y peak"
)
# `candidate` is the first row of what may become the next fixation.
INTS = "midrange follows_fixation fix_id fix_n fix_next sac_id candidate"


@inline_kernel
def extend_fixation(s: Record, row: Floats, i: int) -> None:
    """Add valid row number `i`."""
    dx, dy = to_plane(s.fix_x, s.fix_y, row[X], row[Y], s.headset)
    s.sum_x += dx
    s.sum_y += dy
    if s.midrange:
        s.low_x, s.high_x = min(s.low_x, dx), max(s.high_x, dx)
        s.low_y, s.high_y = min(s.low_y, dy), max(s.high_y, dy)
    s.fix_n += 1
    s.fix_until, s.fix_next = row[T], i + 1


@inner_kernel
def _centre(s: Record) -> tuple[float, float]:
    if s.midrange:
        return from_plane(s.fix_x, s.fix_y, (s.low_x + s.high_x) / 2, (s.low_y + s.high_y) / 2, s.headset)
    return from_plane(s.fix_x, s.fix_y, s.sum_x / s.fix_n, s.sum_y / s.fix_n, s.headset)


@inner_kernel
def long_enough(s: Record, ring: Floats, last: int) -> bool:
    return bool(ring[last & MASK, T] - ring[s.candidate & MASK, T] >= s.min_fixation_s - TIME_SLACK)


@inner_kernel
def begin_fixation(s: Record, ring: Floats, out: Floats, last: int) -> None:
    """Rows `candidate` to `last` are a fixation. The blink or saccade that led to it ends just before."""
    first = ring[s.candidate & MASK]
    s.fix_t, s.fix_x, s.fix_y, s.fix_n = first[T], first[X], first[Y], 0
    s.sum_x = s.sum_y = s.low_x = s.low_y = s.high_x = s.high_y = 0.0
    for i in range(s.candidate, last + 1):
        if ring[i & MASK, X] == ring[i & MASK, X]:
            extend_fixation(s, ring[i & MASK], i)
    x, y = _centre(s)
    before = ring[(s.candidate - 1) & MASK, T]
    if s.gap_id:
        end_gap(s, out, before)
    if s.sac_id:
        s.sac_until, s.to_x, s.to_y = before, x, y
        if before < s.sac_t:
            # The eye jumped between two samples, and both belong to fixations.
            s.sac_t = s.sac_until = (before + first[T]) / 2 if s.follows_fixation else math.nan
        end_saccade(s, out)
    s.fix_id = start(s, out, FIXATION, first[T], x, y)


@inner_kernel
def end_fixation(s: Record, out: Floats) -> tuple[float, float]:
    x, y = _centre(s)
    end(s, out, FIXATION, s.fix_id, s.fix_t, s.fix_until, x, y)
    s.fix_id, s.follows_fixation = 0, 1
    return x, y


@inner_kernel
def cancel_saccade(s: Record, out: Floats) -> None:
    if s.sac_id:
        cancel(s, out, SACCADE, s.sac_id)
        s.sac_id = 0


@inner_kernel
def end_saccade(s: Record, out: Floats) -> None:
    if s.sac_id and s.sac_until - s.sac_t <= s.max_saccade_s + TIME_SLACK:
        end(s, out, SACCADE, s.sac_id, s.sac_t, s.sac_until, s.to_x, s.to_y)
        add_movement(s, out, s.from_x, s.from_y, s.peak)
        s.sac_id = 0
    cancel_saccade(s, out)
