"""The last stretch of gaze, and its reduction to what a plot can show."""

import math
import time
from collections.abc import Sequence
from operator import attrgetter

import numpy as np

from streamgaze.compiled import Bools, Floats
from streamgaze.config import Config
from streamgaze.events.movements import Gaze

T, X, Y, SPEED, PUPIL = range(5)
CAPACITY = 1 << 16
STALE_DEG = 1e-4  # a pose that a device repeats differs only by rounding

_SPEED_SPAN_S = 0.008  # a difference between neighbours at 2000 Hz would be mostly noise
_CLOCK_STEP_S = 1.0
_GAP_S, _GAP_PERIODS = 0.05, 3.5
_fields = attrgetter("t", "x", "y", "pupil")


class History:
    """A row for each of T, X, Y, SPEED and PUPIL."""

    def __init__(self) -> None:
        # Twice the room, so that the newest samples are always one slice.
        self._data = np.full((5, 2 * CAPACITY), np.nan)
        self._end = 0
        self._arrived = -math.inf
        self.period_s = 0.001
        self.rate_hz: float | None = None  # the daemon's, once it has said

    def __len__(self) -> int:
        return min(self._end, CAPACITY)

    @property
    def newest_t(self) -> float:
        return float(self._data[T, self._end - 1]) if self._end else math.nan

    @property
    def gap_s(self) -> float:
        """Samples further apart than this have missing ones between them."""
        return max(_GAP_S, _GAP_PERIODS * self.period_s)

    def now(self) -> float:
        """The present on the samples' clock. It runs on while the source is silent."""
        return self.newest_t + time.monotonic() - self._arrived

    def add(self, gaze: Sequence[Gaze], config: Config) -> Floats:
        """Returns the new columns."""
        new = np.array(list(map(_fields, gaze[-CAPACITY:])), np.float64).reshape(-1, 4).T
        new = new[:, np.isfinite(new[0])]
        if config.cleanup.stale_repeats:  # such a device sends each pose several times
            steps = np.diff(new[1:3], prepend=self._data[X : Y + 1, self._end - 1, None])
            new = new[:, ~(np.abs(steps) < STALE_DEG).all(0)]
        if len(back := np.flatnonzero(np.diff(new[0], prepend=self.newest_t) < -_CLOCK_STEP_S)):
            new, self._end = new[:, back[-1] :], 0
        if self._end + new.shape[1] > 2 * CAPACITY:
            self._data[:, :CAPACITY] = self._data[:, self._end - CAPACITY : self._end]
            self._end = CAPACITY
        start, end, data = self._end, self._end + new.shape[1], self._data
        if end > start:
            data[T, start:end] = np.maximum.accumulate(np.fmax(new[0], self.newest_t))
            data[[X, Y, PUPIL], start:end] = new[1:]
            span = float(data[T, end - 1] - data[T, 0])
            self.period_s = 1 / self.rate_hz if self.rate_hz else span / (end - 1) if span else self.period_s
            step = max(1, round(_SPEED_SPAN_S / self.period_s))
            after, before = data[:, start:end], data[:3, np.maximum(np.arange(start, end) - step, 0)]
            # Gaze keeps the device's stamps, which may come in clumps.
            elapsed = np.maximum(after[T] - before[T], step * self.period_s)
            speed = _distance(before, after, config.geometry.headset) / elapsed
            after[SPEED] = np.where(elapsed < self.gap_s, speed, np.nan)
            self._end, self._arrived = end, time.monotonic()
        return data[:, start:end]

    def since(self, t: float) -> Floats:
        """A view, good until the next `add`."""
        held = self._data[:, self._end - len(self) : self._end]
        return held[:, held[T].searchsorted(t) :]


def wrap(azimuth: Floats) -> Floats:
    return (azimuth + 180) % 360 - 180


def _distance(a: Floats, b: Floats, headset: bool) -> Floats:
    dx, dy = b[X] - a[X], b[Y] - a[Y]
    if headset:
        dx = wrap(dx) * np.cos(np.radians(b[Y]))
    found: Floats = np.hypot(dx, dy)
    return found


def envelope(samples: Floats, column_s: float, gap_s: float) -> tuple[Floats, Bools]:
    """The lowest and highest value in each column of pixels, so that no peak is lost, and which points join the next.

    Columns are fixed in time rather than on the screen, which keeps a scrolling trace from shimmering.
    """
    t = samples[T]
    if not len(t):
        return samples, np.zeros(0, bool)
    edges = np.arange(math.floor(t[0] / column_s), math.floor(t[-1] / column_s) + 1) * column_s
    first = np.unique(np.minimum(t.searchsorted(edges), len(t) - 1))
    last = np.append(first[1:], len(t)) - 1
    low, high = np.fmin.reduceat(samples, first, 1), np.fmax.reduceat(samples, first, 1)
    falling = samples[:, first] > samples[:, last]
    points = np.stack([np.where(falling, high, low), np.where(falling, low, high)], 2).reshape(len(samples), -1)
    return points, np.append(np.diff(points[T]) < gap_s + column_s, False)
