"""The `scanpath` stage."""

import math
from collections import deque
from collections.abc import Sequence
from typing import Any

from streamgaze.attention.scanpath.history import REACH, History
from streamgaze.attention.scanpath.spans import MAX_WAITING, MOVEMENTS, RESTS_BEGUN, Span, Spans
from streamgaze.attention.scanpath.tally import AreaTally, Position, Tally, Transitions
from streamgaze.attention.shapes import Shapes
from streamgaze.compiled import Floats
from streamgaze.config import Config
from streamgaze.events import Event
from streamgaze.events.movements import Cancel, End, FixationEnd, LossEnd, PursuitEnd
from streamgaze.events.scanpath import AreaMeasures, Fixation, ScanpathEvent
from streamgaze.inputs import Input, Marker, Pause
from streamgaze.inputs.areas import SetAreas
from streamgaze.ring import TIME_SLACK
from streamgaze.sphere import distance
from streamgaze.stage import Stage

_BETWEEN_SACCADES = (FixationEnd, PursuitEnd, LossEnd)


class _Trial(Span):
    def __init__(self, name: str | None, start: float, headset: bool) -> None:
        super().__init__(start)
        self.name = name
        self.tally = Tally(headset)
        self.areas = AreaTally()
        self.points_at_end = 0


class ScanpathStage(Stage):
    due_s = math.inf  # samples are only counted, which can wait for the next event

    def __init__(self, config: Config) -> None:
        super().__init__(config)
        self._headset = config.geometry.headset
        self._history = History()
        self._trials = Spans(_Trial(None, -math.inf, self._headset), config.detector.min_fixation_s)
        self._overall = Tally(self._headset)
        self._earlier_s = 0.0  # the run's time before the last flush
        self._points_at_start: dict[int, int] = {}
        # A fixation is judged by the areas that were shown at its middle, which may since have been replaced.
        self._layouts = deque([(-math.inf, Shapes(config.areas, config.geometry))], MAX_WAITING)
        self._latest: ScanpathEvent | None = None

    def warm_up(self) -> None:
        self._history.before(0.0)
        self._layouts[0][1].containing(0.0, 0.0)
        distance(0.0, 0.0, 1.0, 1.0, 0)

    def process(self, rows: Floats, events: Sequence[Event]) -> list[Event]:
        self._history.extend(rows)
        found: list[Event] = []
        for event in events:
            if not isinstance(event, MOVEMENTS):
                continue
            if isinstance(event, RESTS_BEGUN):
                self._points_at_start[event.id] = self._history.before(event.t - TIME_SLACK)
            elif isinstance(event, _BETWEEN_SACCADES):
                found += self._add(event)
            elif isinstance(event, Cancel):
                self._points_at_start.pop(event.id, None)
            if done := self._trials.settled(event):
                found += self._finish(done, event.t_decided)
        return found

    def apply(self, item: Input, t_decided: float) -> list[Event]:
        if isinstance(item, SetAreas):
            self._layouts.append((item.t, Shapes(item.areas, self.config.geometry)))
        elif isinstance(item, Pause):
            for tally in (self._overall, *(trial.tally for trial in self._trials.held)):
                tally.pause(item.t, self._history.count)
        elif isinstance(item, Marker):
            name, current = self.config.trials.started(item.text), self._trials.current
            if name is not None or (current.name is not None and self.config.trials.ends(item.text)):
                current.points_at_end = self._history.before(item.t - TIME_SLACK)
                return self._finish(self._trials.cut(_Trial(name, item.t, self._headset)), t_decided)
        return []

    def flush(self, t_decided: float) -> list[Event]:
        history, current = self._history, self._trials.current
        trials = self._trials.restart(_Trial(current.name, -math.inf, self._headset))
        current.points_at_end = history.count
        if math.isnan(history.last_t):
            found = self._finish(trials[:-1], t_decided)
        else:
            self._overall.arrive(history.last_t, history.count, None)
            found = self._finish(trials, t_decided)
            self._earlier_s += history.last_t - history.first_t
        history.clear()
        self._points_at_start.clear()
        self._layouts = deque([(-math.inf, self._layouts[-1][1])], MAX_WAITING)
        return found

    def state(self) -> dict[str, Any]:
        return {"scanpath": self._latest.to_dict()} if self._latest else {}

    def _add(self, event: End) -> list[Event]:
        history = self._history
        after = history.before(event.t_end + TIME_SLACK)
        before = self._points_at_start.pop(event.id, after)
        if isinstance(event, LossEnd) or after - before < REACH:  # the start may have been revised
            before = history.before(event.t_start - TIME_SLACK)
        first: Position = None
        last: Position = None
        if isinstance(event, FixationEnd):
            first = last = event.x, event.y
            self._overall.add_fixation(event.duration)
        elif isinstance(event, PursuitEnd):
            first, last = (event.x_start, event.y_start), (event.x, event.y)
        self._overall.arrive(event.t_start, before, first)
        self._overall.leave(event.t_end, after, last)

        found: list[Event] = []
        for trial, t_start, t_end in self._trials.parts(event):
            step = trial.tally.arrive(t_start, before, first)
            if event.t_end < trial.end:
                trial.tally.leave(t_end, after, last)
            fixation = None
            changed: tuple[tuple[AreaMeasures, ...], Transitions] = (), ()
            if isinstance(event, FixationEnd) and self._trials.counts(event, t_start, t_end):
                fixation = Fixation(t_start, t_end, event.x, event.y)
                trial.tally.add_fixation(t_end - t_start)
                shapes = self._shapes_at((t_start + t_end) / 2)
                names = [shapes.names[i] for i in shapes.containing(event.x, event.y)] if len(shapes) else []
                changed = trial.areas.add(names, t_start - self._start(trial), t_end - t_start)
            if fixation or step:
                found.append(self._event(trial, t_end, event.t_decided, False, fixation, step, *changed))
        return found

    def _finish(self, trials: list[_Trial], t_decided: float) -> list[Event]:
        found: list[Event] = []
        for trial in trials:
            start = self._start(trial)
            end = trial.end if trial.end < math.inf else max(self._history.last_t, start)
            whole_run = trial.start == -math.inf and trial.end == math.inf
            if trial.name is not None or trial.tally.measures.fixations or whole_run:
                step = trial.tally.arrive(end, trial.points_at_end, None)
                areas = trial.areas.all(self._shapes_at((start + end) / 2).names)
                found.append(self._event(trial, end, t_decided, True, None, step, *areas))
        return found

    def _start(self, trial: _Trial) -> float:
        # With no sample yet, first_t is NaN, and min then gives its first argument.
        return trial.start if trial.start > -math.inf else min(trial.end, self._history.first_t)

    def _shapes_at(self, t: float) -> Shapes:
        return next((shapes for since, shapes in reversed(self._layouts) if since <= t), self._layouts[0][1])

    def _event(self, trial: _Trial, t: float, t_decided: float, final: bool, *rest: Any) -> ScanpathEvent:
        start, first_t = self._start(trial), self._history.first_t
        overall = self._overall.after(self._earlier_s + (t - first_t if t > first_t else 0.0))
        truncated = final and trial.end == math.inf
        self._latest = ScanpathEvent(
            t, t_decided, trial.name, start, final, truncated, trial.tally.after(t - start), overall, *rest
        )
        return self._latest
