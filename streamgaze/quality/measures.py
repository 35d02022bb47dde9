"""Precision and loss from a span's sums, and accuracy from GCT windows."""

import math
from collections import deque
from statistics import median
from typing import NamedTuple

from streamgaze.events.gct import GctWindow
from streamgaze.events.quality import EyeQuality
from streamgaze.quality import tally
from streamgaze.sphere import to_plane

# The area of the ellipse that holds 68 % of a normal distribution, over the root of its covariance's determinant.
_BCEA = -2 * math.pi * math.log(1 - 0.68)

_WINDOWS, _ENOUGH_WINDOWS = 7, 5
_MIN_PARTIAL_S = 0.5  # a shorter window may hold little but the wait for the eye to follow the target
_STALE_S = 60.0


def eye_quality(sums: list[float], expected: float, duration_s: float) -> EyeQuality:
    """Fixations are pooled, each about its own mean; a single one gives the textbook definitions."""
    rms = sd = bcea = None
    if sums[tally.STEPS]:
        count, xx, xy, yy = sums[tally.FIXATED], sums[tally.XX], sums[tally.XY], sums[tally.YY]
        rms = math.sqrt(sums[tally.STEP_SQUARES] / sums[tally.STEPS])
        sd = math.sqrt(max(xx + yy, 0.0) / count)
        bcea = _BCEA * math.sqrt(max(xx * yy - xy * xy, 0.0)) / (count - sums[tally.FIXATIONS])
    loss = min(sums[tally.LOST] / expected, 1.0) if expected else None
    return EyeQuality(rms, sd, bcea, loss, sums[tally.VALID] / duration_s)


class Estimate(NamedTuple):
    accuracy: float | None = None
    offset_x: float | None = None
    offset_y: float | None = None
    drift: float | None = None


class Accuracy:
    """Medians over a few windows, so that a glance away from the target is not taken for an error of the tracker."""

    def __init__(self, headset: bool) -> None:
        self._headset = int(headset)
        self.restart(-math.inf)

    def restart(self, t: float) -> None:
        """Forget what was seen before `t`."""
        self._since = t
        self._windows: deque[tuple[float, float, float, float]] = deque(maxlen=_WINDOWS)
        self._first_offset: tuple[float, float] | None = None
        self._estimate = Estimate()

    @property
    def settled(self) -> bool:
        """Whether there are enough windows to raise or clear an alert."""
        return len(self._windows) >= _ENOUGH_WINDOWS

    def add(self, window: GctWindow) -> None:
        w = window
        if w.target_error is None or w.x is None or w.y is None or w.target_x is None or w.target_y is None:
            return
        if w.t_start < self._since or (w.partial and w.t_end - w.t_start < _MIN_PARTIAL_S):
            return
        self._windows.append((w.t_end, w.target_error, *to_plane(w.target_x, w.target_y, w.x, w.y, self._headset)))
        error, x, y = map(median, list(zip(*self._windows, strict=True))[1:])
        if self.settled:
            self._first_offset = self._first_offset or (x, y)
        self._estimate = Estimate(error, x, y, math.dist(self._first_offset, (x, y)) if self._first_offset else None)

    def at(self, t: float) -> Estimate:
        if self._windows and t - self._windows[-1][0] > _STALE_S:
            self._windows.clear()
            self._estimate = Estimate()
        return self._estimate
