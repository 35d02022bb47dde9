"""The sampling period: latched from the first intervals, and again only after a sustained change."""

import math

from streamgaze.compiled import Floats, Record, inline_kernel, inner_kernel

FLOATS = "period block_s"
INTS = "intervals latched strikes"

MAX_INTERVALS = 4096
# Intervals are judged in blocks of at least this length and number.
_BLOCK_S, _BLOCK_INTERVALS = 0.25, 16
_CHANGE = 0.05
_BLOCKS_TO_RELATCH = 2
# A longer interval is a gap, not the pause between two bursts.
BURST_S = 0.075


@inner_kernel
def _mean_between(intervals: Floats, count: int, low: float, high: float) -> tuple[float, int]:
    total, inside = 0.0, 0
    for i in range(count):
        if low <= intervals[i] <= high:
            total += intervals[i]
            inside += 1
    return total / max(inside, 1), inside


@inner_kernel
def _estimate(intervals: Floats, count: int, span: float) -> float:
    """The mean of the usual intervals; when stamps come in bursts, of all but the gaps."""
    usual, most = 0.0, 0
    for i in range(min(count, 16)):
        mean, inside = _mean_between(intervals, count, 0.5 * intervals[i], 1.5 * intervals[i])
        if inside > most or (inside == most and mean < usual):
            usual, most = mean, inside
    if most >= 0.7 * count and usual * most >= 0.25 * span:
        return usual
    mean, inside = _mean_between(intervals, count, 0.0, max(BURST_S, 2.5 * usual))
    return mean if mean > 0.0 and (count - inside < 2 or mean * inside >= 0.25 * span) else span / count


@inner_kernel
def _rounded(period: float) -> float:
    """Three digits of the rate, so that counts which follow from it do not hang on the stamps' rounding."""
    step = 10.0 ** (math.floor(math.log10(1.0 / period)) - 2.0)
    return float(1.0 / (math.floor(1.0 / period / step + 0.5) * step))


@inner_kernel
def _review(s: Record, intervals: Floats, complete: bool) -> None:
    if s.latched and abs(s.block_s / s.intervals / s.period - 1.0) <= _CHANGE:
        s.strikes = 0
    elif s.block_s > 1e-9:
        period = _rounded(_estimate(intervals, s.intervals, s.block_s))
        s.strikes = s.strikes + 1 if abs(period / s.period - 1.0) > _CHANGE else 0
        if not s.latched or s.strikes >= _BLOCKS_TO_RELATCH:
            s.period, s.strikes = period, 0
    if complete:
        s.latched, s.intervals, s.block_s = 1, 0, 0.0


@inline_kernel
def note_interval(s: Record, intervals: Floats, interval: float) -> None:
    intervals[s.intervals] = interval
    s.intervals += 1
    s.block_s += interval
    complete = s.intervals == MAX_INTERVALS or (s.intervals >= _BLOCK_INTERVALS and s.block_s >= _BLOCK_S)
    # Until it is latched, the estimate is renewed whenever the evidence has doubled.
    if complete or (not s.latched and s.intervals & (s.intervals - 1) == 0):
        _review(s, intervals, complete)
