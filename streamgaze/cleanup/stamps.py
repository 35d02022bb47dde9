"""From stamps as they come to strictly increasing times, with lost rows where samples are absent.

A sample whose stamp repeats, clumps with or falls just behind the one before is held until a stamp advances; the
held ones are then spread evenly up to it. Stamps that behave are never changed or delayed.
"""

import math

from streamgaze.cleanup.rate import BURST_S, note_interval
from streamgaze.compiled import Floats, Record, inline_kernel, inner_kernel
from streamgaze.ring import ABSENT, DECIDED, EYES, MASK, MAX_HELD, PERIOD, TARGET_X, TARGET_Y, WIDTH, T

FLOATS = "last_t high_stamp decided vouched_at target_x target_y"
INTS = "head held behind started respaced"

_CLUMP = 0.2  # of a period
_HOLD_S = 0.05  # stamps that advance this far release what is held
_GAP_PERIODS, _GAP_S = 2.5, 0.02
_FIRST_GAP_S = 0.25
_BACK_PERIODS, _BACK_S = 3.0, 0.02
FAR_S, _FAR_PERIODS = 1.0, 20.0  # a stamp this far ahead is a long gap or a stray, and only the next can tell
_BACK_SAMPLES = 2  # one more stamp that is far behind is a step of the clock, not a stray


@inline_kernel
def _commit(s: Record, row: Floats, t: float, decided: float) -> None:
    """The ring's next row is complete."""
    decided = max(decided, s.vouched_at)
    row[T], row[DECIDED], row[PERIOD] = t, decided, s.period
    s.head += 1
    s.last_t, s.decided = t, decided


@inner_kernel
def _write(s: Record, ring: Floats, row: Floats, t: float, decided: float) -> None:
    out = ring[s.head & MASK]
    for column in range(WIDTH):
        out[column] = row[column]
    _commit(s, out, t, decided)


@inner_kernel
def write_lost(s: Record, ring: Floats, t: float, decided: float, absent: float) -> None:
    out, before = ring[s.head & MASK], ring[(s.head - 1) & MASK]
    for column in range(WIDTH):
        out[column] = math.nan
    out[TARGET_X], out[TARGET_Y], out[EYES], out[ABSENT] = before[TARGET_X], before[TARGET_Y], before[EYES], absent
    _commit(s, out, t, decided)


@inner_kernel
def release(s: Record, ring: Floats, held: Floats, count: int, spacing: float, decided: float) -> None:
    """Write the first `count` held rows, and move up the rest."""
    start = s.last_t
    for k in range(count):
        _write(s, ring, held[k], start + (k + 1) * spacing, decided)
    for k in range(count, s.held):
        for column in range(WIDTH):
            held[k - count, column] = held[k, column]
    s.held -= count
    s.respaced += count


@inline_kernel
def _far_behind(s: Record, stamp: float) -> bool:
    return bool(stamp < s.high_stamp - max(_BACK_PERIODS * s.period, _BACK_S))


@inline_kernel
def far_ahead(s: Record, stamp: float) -> bool:
    step = stamp - s.high_stamp
    return bool(
        step > FAR_S and s.intervals + s.latched and step > _FAR_PERIODS * s.period and s.vouched_at < stamp - FAR_S
    )


@inline_kernel
def clock_stepped(s: Record, stamp: float) -> bool:
    """Whether time has to start afresh at this stamp: the clock went back for good, or it has stopped."""
    return bool(s.held == MAX_HELD or (s.behind >= _BACK_SAMPLES and _far_behind(s, stamp)))


@inner_kernel
def _bridge(s: Record, ring: Floats, held: Floats, stamp: float) -> None:
    """Fill the time up to `stamp` with the held rows, and mark both ends of what is still missing."""
    spacing = (stamp - s.last_t) / (s.held + 1)
    gap = _GAP_S if s.latched else BURST_S if s.intervals > 1 else _FIRST_GAP_S
    if s.held:
        regular = spacing <= 1.5 * s.period or stamp - s.last_t <= gap
        release(s, ring, held, s.held, spacing if regular else s.period, stamp)
    missing = stamp - s.last_t
    if missing > gap and missing > _GAP_PERIODS * s.period:
        write_lost(s, ring, s.last_t + s.period, stamp, 1.0)
        write_lost(s, ring, stamp - s.period, stamp, max(1.0, math.floor(missing / s.period - 1.5)))


@inner_kernel
def _admit_with_care(s: Record, ring: Floats, held: Floats, intervals: Floats, stamp: float) -> None:
    row = held[s.held]
    for column in range(WIDTH):
        row[column] = ring[s.head & MASK, column]
    if not s.started:
        s.started, s.behind, s.high_stamp = 1, 0, stamp
        s.last_t = stamp - (s.held + 1) * s.period
    else:
        s.behind = s.behind + 1 if _far_behind(s, stamp) else 0
        note_interval(s, intervals, max(stamp - s.high_stamp, 0.0))
        s.high_stamp = max(s.high_stamp, stamp)
        if not stamp - s.last_t >= min(_CLUMP * s.period * (s.held + 1), _HOLD_S):
            s.held += 1
            return
    _bridge(s, ring, held, stamp)
    _write(s, ring, row, stamp, stamp)


@inline_kernel
def admit(s: Record, ring: Floats, held: Floats, intervals: Floats, stamp: float) -> None:
    """Give a time to the ring's next row, whose positions are filled in; or hold it back."""
    row, interval = ring[s.head & MASK], stamp - s.high_stamp
    row[TARGET_X], row[TARGET_Y], row[ABSENT] = s.target_x, s.target_y, 0.0
    if s.started and not s.held and s.last_t == s.high_stamp and _CLUMP * s.period <= interval <= _GAP_S:
        note_interval(s, intervals, interval)
        s.high_stamp = stamp
        _commit(s, row, stamp, stamp)
    else:
        _admit_with_care(s, ring, held, intervals, stamp)
