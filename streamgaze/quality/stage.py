"""The `quality` stage: it gathers rows and detected events, and sums them up once a second."""

import math
from bisect import bisect_left
from collections import deque
from collections.abc import Sequence
from typing import Any

import numpy as np
from msgspec.structs import asdict

from streamgaze.compiled import Floats
from streamgaze.config import Config
from streamgaze.events import Event
from streamgaze.events.gct import GctWindow
from streamgaze.events.movements import (
    BlinkCancel,
    BlinkEnd,
    BlinkStart,
    End,
    FixationCancel,
    FixationEnd,
    FixationStart,
    Start,
)
from streamgaze.events.quality import Quality
from streamgaze.inputs import Drift, Input, Pause
from streamgaze.quality import tally
from streamgaze.quality.alerts import Alerts
from streamgaze.quality.measures import Accuracy, eye_quality
from streamgaze.ring import BATCH, DECIDED, EYES, PERIOD, TIME_SLACK, WIDTH, T
from streamgaze.sphere import to_plane
from streamgaze.stage import Stage

INTERVAL_S = 1.0
# The newest rows wait for the next report, as the detector may yet find that a saccade or a blink began in them.
SETTLE_S = 0.15
_MAX_BLINK_WAIT_S = 0.8
# White noise has this RMS sample-to-sample distance for each degree of its median second difference.
_JITTER_TO_RMS = 1 / math.sqrt(3 * math.log(2))
_MIN_JITTERS = 8

_KINDS = {
    **dict.fromkeys((FixationStart, FixationCancel, FixationEnd), tally.FIXATION),
    **dict.fromkeys((BlinkStart, BlinkCancel, BlinkEnd), tally.BLINK),
}
_WANTED = frozenset((*_KINDS, GctWindow))


class QualityStage(Stage):
    def __init__(self, config: Config) -> None:
        super().__init__(config)
        self._headset = int(config.geometry.headset)
        self._rows = np.empty((2 * BATCH, WIDTH))
        self._sums, self._jitters = tally.new_sums(), np.empty(tally.MAX_JITTERS)
        self._still = tally.new_stillness()
        self._accuracy = Accuracy(config.geometry.headset)
        self._alerts = Alerts(config.quality)
        self._latest: Quality | None = None
        self._events: deque[Event] = deque()  # not yet looked at: a report may only use what was decided before it
        self._open: dict[int, tuple[float, float, float]] = {}  # stretches of start, end and kind, by id
        self._finished: list[tuple[float, float, float]] = []
        self._first = self._end = 0  # the rows that no report has covered

    def warm_up(self) -> None:
        tally.tally(self._rows[:0], 0, np.empty((0, 3)), 1, 0, self._sums, self._jitters, self._still)
        to_plane(0.0, 0.0, 0.0, 0.0, 0)

    def state(self) -> dict[str, Any]:
        return {"quality": self._latest.to_dict()} if self._latest else {}

    def process(self, rows: Floats, events: Sequence[Event]) -> list[Event]:
        for event in events:
            if type(event) in _WANTED:
                self._events.append(event)
        if not len(rows):
            return []
        if self._end + len(rows) > len(self._rows):
            self._make_room(len(rows))
        self._rows[self._end : self._end + len(rows)] = rows
        self._end += len(rows)
        if self.due_s == -math.inf:
            self.due_s = float(rows[0, T]) + INTERVAL_S
        found: list[Event] = []
        last_t = rows.item(-1, T) + TIME_SLACK
        while last_t >= self.due_s:
            found += self._report_due()
        return found

    def apply(self, item: Input, t_decided: float) -> list[Event]:
        if isinstance(item, Drift):
            self._accuracy.restart(t_decided)
            return self._alerts.drift_corrected(t_decided)
        return self._break_off(t_decided) if isinstance(item, Pause) else []

    def flush(self, t_decided: float) -> list[Event]:
        found = self._break_off(t_decided)
        self._accuracy.restart(-math.inf)
        return found

    def _break_off(self, t_decided: float) -> list[Event]:
        """Report on the rest. The time until the next row belongs to no span."""
        self._take_events(math.inf)
        count = self._end - self._first
        found: list[Event] = [self._measure(count, t_decided)] if count > 1 else []
        self._first = self._end = 0
        self._open, self._finished, self.due_s = {}, [], -math.inf
        self._still = tally.new_stillness()
        return found

    def _make_room(self, count: int) -> None:
        kept = self._rows[self._first : self._end]
        if 2 * (len(kept) + count) > len(self._rows):
            self._rows = np.empty((2 * (len(kept) + count), WIDTH))
        self._rows[: len(kept)] = kept
        self._first, self._end = 0, len(kept)

    def _first_at(self, t: float) -> int:
        """The first row that is not before `t`, or the end."""
        return bisect_left(self._rows[:, T], t, self._first, self._end)

    def _report_due(self) -> list[Event]:
        row = self._rows[min(self._first_at(self.due_s - TIME_SLACK), self._end - 1)]
        t, decided = row.item(T), row.item(DECIDED)
        self.due_s += INTERVAL_S * max(1, math.floor((t + TIME_SLACK - self.due_s) / INTERVAL_S) + 1)
        # Far from zero a second can vanish in rounding.
        self.due_s = max(self.due_s, math.nextafter(t + TIME_SLACK, math.inf))
        self._take_events(decided)
        until = t - SETTLE_S
        for start, _, kind in self._open.values():
            # It may still turn out to be a loss.
            if kind == tally.BLINK and start > t - _MAX_BLINK_WAIT_S:
                until = min(until, start)
        count = self._first_at(until - TIME_SLACK) - self._first
        if not count:
            return []
        quality = self._measure(count, decided)
        still_s = self._still.item(tally.STILL_UNTIL) - self._still.item(tally.STILL_SINCE)
        return [quality, *self._alerts.review(quality, still_s, self._noise(), self._accuracy.settled)]

    def _take_events(self, until: float) -> None:
        while self._events and self._events[0].t_decided <= until:
            event: Any = self._events.popleft()
            if isinstance(event, GctWindow):
                self._accuracy.add(event)
            elif isinstance(event, Start):
                self._open[event.id] = event.t, math.inf, _KINDS[type(event)]
            else:
                self._open.pop(event.id, None)
                if isinstance(event, End):
                    self._finished.append((event.t_start, event.t_end, _KINDS[type(event)]))

    def _measure(self, count: int, decided: float) -> Quality:
        """Report on the next `count` rows, and forget them."""
        rows = self._rows[self._first : min(self._first + count + 1, self._end)]
        self._first += count
        t_start = rows.item(0, T)
        t_end = rows.item(-1, T) + (0.0 if len(rows) > count else rows.item(-1, PERIOD))
        duration_s = max(t_end - t_start, TIME_SLACK)
        stretches = np.array(sorted([*self._finished, *self._open.values()])).reshape(-1, 3)
        self._finished = [stretch for stretch in self._finished if stretch[1] >= t_end - TIME_SLACK]
        signals = 3 if rows.item(count - 1, EYES) == 2 else 1
        tally.tally(rows, count, stretches, signals, self._headset, self._sums, self._jitters, self._still)
        *sums, span = self._sums.tolist()
        both, *eyes = (eye_quality(one, span[tally.EXPECTED], duration_s) for one in sums[:signals])
        left, right = eyes or (None, None)
        self._latest = Quality(
            t=min(t_end, decided),
            t_decided=decided,
            t_start=t_start,
            t_end=t_end,
            rate_hz=span[tally.ARRIVED] / duration_s,
            declared_rate_hz=self.config.quality.declared_rate_hz,
            fixation_s=span[tally.FIXATION_S],
            blink_s=span[tally.BLINK_S],
            left=left,
            right=right,
            **asdict(both),
            **self._accuracy.at(t_end)._asdict(),
        )
        return self._latest

    def _noise(self) -> float | None:
        """From all valid samples, since heavy noise leaves the detector no fixations to measure it in."""
        jitters = self._jitters[: int(self._sums[tally.SPAN, tally.JITTERS])]
        if len(jitters) < _MIN_JITTERS:
            return None
        jitters.sort()
        return math.sqrt(jitters[len(jitters) // 2]) * _JITTER_TO_RMS
