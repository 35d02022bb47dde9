"""Saccade rate, stability and dispersion in the second before and the second after a marker."""

import math
from collections import deque

import numpy as np

from streamgaze.attention.scanpath.history import History, count_before
from streamgaze.compiled import Floats, lean_kernel
from streamgaze.events import Event, optional
from streamgaze.events.movements import SaccadeEnd
from streamgaze.events.structure import LockedEvent
from streamgaze.ring import DECIDED, MASK, PERIOD, TIME_SLACK, T
from streamgaze.sphere import to_plane

WINDOW_S = 1.0
_WAIT_S = WINDOW_S + 0.4  # a saccade that starts in the last bin must have been confirmed
_MAX_PENDING = 4096  # beyond this the oldest is reported early, with null in the bins to come
_SACCADES_KEPT = 64


class MarkerLock:
    def __init__(self, bin_s: float, headset: bool) -> None:
        bins = 2 * round(WINDOW_S / bin_s)
        self._offsets = tuple(round(WINDOW_S * ((2 * i + 1) / bins - 1), 9) for i in range(bins))
        self._headset = int(headset)
        self._history = History()
        self._pending: deque[tuple[float, str, bool]] = deque()
        self._saccades: list[SaccadeEnd] = []
        self._period = math.inf
        self._out = np.empty((3, bins))

    @property
    def due_s(self) -> float:
        return self._pending[0][0] + _WAIT_S if self._pending else math.inf

    @property
    def last_t(self) -> float:
        return self._history.last_t

    def mark(self, t: float, text: str, phase: bool, t_decided: float) -> list[Event]:
        self._pending.append((t, text, phase))
        return [self._measure(t_decided, self._period)] if len(self._pending) > _MAX_PENDING else []

    def add_saccade(self, saccade: SaccadeEnd) -> None:
        self._saccades.append(saccade)

    def process(self, rows: Floats) -> list[Event]:
        """Take rows, after the saccades that they decided."""
        found: list[Event] = []
        if len(rows):
            self._history.extend(rows)
            self._period, row = rows[-1, PERIOD], 0
            while self._pending and self.due_s <= self._history.last_t:
                row = max(row, int(np.searchsorted(rows[:, T], self.due_s)))
                found.append(self._measure(float(rows[row, DECIDED]), rows[row, PERIOD]))
        del self._saccades[:-_SACCADES_KEPT]
        return found

    def flush(self, t_decided: float) -> list[Event]:
        found: list[Event] = [self._measure(t_decided, self._period) for _ in range(len(self._pending))]
        self._history.clear()
        self._saccades.clear()
        return found

    def _measure(self, t_decided: float, period: float) -> LockedEvent:
        t, text, phase = self._pending.popleft()
        first = t - WINDOW_S - TIME_SLACK
        onsets = np.array([s.t_start for s in self._saccades if s.t_start >= first and s.t_decided <= t_decided], float)
        history = self._history
        _bin(history.points, history.count, onsets, first, float(period), self._headset, self._out)
        rate, stability, dispersion = (tuple(map(optional, row)) for row in self._out.tolist())
        return LockedEvent(t, t_decided, text, phase, self._offsets, rate, stability, dispersion)


@lean_kernel
def _bin(points: Floats, count: int, onsets: Floats, first: float, period: float, headset: int, out: Floats) -> None:
    width = 2 * WINDOW_S / out.shape[1]
    for index in range(out.shape[1]):
        begin, end = first + index * width, first + (index + 1) * width
        start, stop = count_before(points, count, begin), count_before(points, count, end)
        size = stop - start
        out[0, index] = out[1, index] = out[2, index] = math.nan
        if size < 2 or size * period < width / 2:
            continue
        x0, y0 = points[start & MASK, 1], points[start & MASK, 2]
        mean_x = mean_y = variance = dispersion = 0.0
        for i in range(start, stop):
            dx, dy = to_plane(x0, y0, points[i & MASK, 1], points[i & MASK, 2], headset)
            mean_x += dx
            mean_y += dy
        mean_x, mean_y = mean_x / size, mean_y / size
        for i in range(start, stop):
            dx, dy = to_plane(x0, y0, points[i & MASK, 1], points[i & MASK, 2], headset)
            square = (dx - mean_x) * (dx - mean_x) + (dy - mean_y) * (dy - mean_y)
            variance += square
            dispersion += math.sqrt(square)
        saccades = 0
        for onset in onsets:
            saccades += begin <= onset < end
        out[0, index], out[2, index] = saccades / width, dispersion / size
        if variance > 0:
            out[1, index] = size / variance
