"""Clean-up: the one way into the ring buffer, for every source."""

import math

import numpy as np

from streamgaze.cleanup import eyes, rate, stamps
from streamgaze.cleanup.eyes import locate
from streamgaze.cleanup.stamps import admit, clock_stepped, far_ahead, release, write_lost
from streamgaze.compiled import Floats, Record, inner_kernel, lean_kernel, record
from streamgaze.config import Config
from streamgaze.ring import BATCH, MASK, MAX_HELD, PUPIL, TIME_SLACK, WIDTH, Ring, X, Y
from streamgaze.samples import TIME

# Why a step ended before the samples did, if not for lack of room.
# After FAR_AHEAD, the last sample taken has no row yet: it is to be given again, with `vouch`.
INPUT_DUE, CLOCK_STEP, FAR_AHEAD = 1, 2, 3

_NO_GAZE = np.empty((0, 6))
_STALE_DEG = 1e-4  # a repeated pose differs only by rounding once it has been through the head's frame
_STALE_S = 0.045  # a pose that lasts longer is being measured again


@inner_kernel
def _is_stale(s: Record, row: Floats, stamp: float) -> bool:
    same = abs(row[X] - s.fresh_x) < _STALE_DEG and abs(row[Y] - s.fresh_y) < _STALE_DEG
    # Dropping repeats for longer than this would leave a gap, and a frozen tracker would pass for a lost one.
    longest = min(_STALE_S, 1.5 * s.period) if s.latched else _STALE_S
    return bool(same and abs(stamp - s.fresh_t) < longest)


@lean_kernel
def _clean(
    state: Record, data: Floats, start: int, until: float, ring: Floats, held: Floats, work: Floats, gaze: Floats
) -> tuple[int, int, int, float]:
    s = state[0]
    intervals, weights = work[0], work[1]
    i, stop, full, reason = start, min(len(data), start + BATCH), s.head + BATCH, 0
    while i < stop and s.head < full:
        stamp, row = data[i, TIME], ring[s.head & MASK]
        timed = abs(stamp) < math.inf
        if timed and s.started and clock_stepped(s, stamp):
            reason = CLOCK_STEP
            break
        doubtful = timed and s.started and far_ahead(s, stamp)
        if timed and not doubtful and stamp >= until - TIME_SLACK:
            reason = INPUT_DUE
            break
        locate(s, data, i, weights, row)
        if len(gaze):
            out = gaze[i - start]
            out[0], out[1], out[2], out[3], out[4], out[5] = stamp, row[X], row[Y], row[PUPIL], s.head_x, s.head_y
        i += 1
        if doubtful:
            reason = FAR_AHEAD
            break
        if not timed:
            s.unstamped += 1
        elif s.drop_stale and _is_stale(s, row, stamp):
            s.stale += 1
        else:
            s.fresh_t, s.fresh_x, s.fresh_y = stamp, row[X], row[Y]
            admit(s, ring, held, intervals, stamp)
    return i, reason, s.head, s.last_t


@lean_kernel
def _interrupt(state: Record, ring: Floats, held: Floats, keep: int, now: float, silent: bool) -> int:
    """Stop waiting for a stamp. If the source is silent, also start a gap just after the last sample."""
    s = state[0]
    count = s.held - keep
    if count:
        end = s.last_t + count * s.period
        release(s, ring, held, count, s.period, now if now > end else max(end, s.high_stamp))
    if silent and s.started and now > s.last_t:
        # The row's own time barely moves, because samples that were only delayed may still come.
        write_lost(s, ring, s.last_t + 0.01 * s.period, now, 1.0)
    return int(s.head)


class Cleanup:
    def __init__(self, config: Config, ring: Ring) -> None:
        self._ring = ring
        self._state = record(
            f"{rate.FLOATS} {eyes.FLOATS} {stamps.FLOATS} fresh_t fresh_x fresh_y",
            f"{rate.INTS} {eyes.INTS} {stamps.INTS} drop_stale stale unstamped",
        )
        s = self._s = self._state[0]
        for name in ("target_x", "target_y", "head_x", "head_y", "chart_x", "fresh_x"):
            s[name] = math.nan
        s["vouched_at"] = -math.inf
        s["period"] = 0.001  # until there is an interval
        s["min_confidence"], s["drop_stale"] = config.cleanup.min_confidence, config.cleanup.stale_repeats
        s["use_left"], s["use_right"] = config.source.eye != "right", config.source.eye != "left"
        s["headset"], s["corrected"] = config.geometry.headset, config.cleanup.correction is not None
        self._held = np.empty((MAX_HELD + 1, WIDTH))
        self._work = np.zeros((2, rate.MAX_INTERVALS))
        self._work[1, :12] = config.cleanup.correction or 0.0
        # Rows of stamp, x, y, pupil, and x and y in the head's frame: the samples of the last step, never held back.
        self.gaze = np.empty((BATCH, 6))
        self.last_t = -math.inf

    def step(self, data: Floats, start: int, until: float, keep_gaze: bool) -> tuple[int, int]:
        """Take samples from `start` on while they are stamped before `until`. Gives the next sample and a reason."""
        ring = self._ring
        stop, reason, ring.head, self.last_t = _clean(
            self._state, data, start, until, ring.data, self._held, self._work, self.gaze if keep_gaze else _NO_GAZE
        )
        return stop, reason

    def vouch(self, stamp: float) -> None:
        """Until this is set back to -inf, a stamp far ahead is believed, and rows are decided at `stamp`."""
        self._s["vouched_at"] = stamp

    def tick(self, t: float) -> None:
        self._interrupt(0, t, True)

    def end(self, stepped: bool, now: float | None) -> None:
        """Release what is held and let time start afresh. After a step, its first samples wait for the new time."""
        s = self._s
        keep = int(s["behind"]) if stepped and s["held"] < MAX_HELD else 0
        self._interrupt(keep, -math.inf if now is None else now, False)
        s["started"] = s["behind"] = 0
        s["fresh_x"] = math.nan

    def _interrupt(self, keep: int, now: float, silent: bool) -> None:
        self._ring.head = _interrupt(self._state, self._ring.data, self._held, keep, now, silent)
        self.last_t = float(self._s["last_t"])

    def set_target(self, x: float | None, y: float | None) -> None:
        self._s["target_x"], self._s["target_y"] = (math.nan, math.nan) if x is None or y is None else (x, y)

    def shift(self, dx: float, dy: float) -> None:
        self._s["drift_x"] += dx
        self._s["drift_y"] += dy
        self._s["corrected"] = 1

    @property
    def last_stamp(self) -> float:
        """The highest stamp since time last started afresh."""
        return float(self._s["high_stamp"]) if self._s["started"] else -math.inf

    @property
    def decided(self) -> float:
        return float(self._s["decided"])

    @property
    def rate_hz(self) -> float | None:
        return 1.0 / float(self._s["period"]) if self._ring.head > 1 else None

    @property
    def counts(self) -> dict[str, int]:
        return {name: int(self._s[name]) for name in ("respaced", "stale", "unstamped", "out_of_range")}
