"""The `structure` stage."""

import math
import re
from collections.abc import Callable, Sequence
from operator import attrgetter
from typing import Any

import numpy as np

from streamgaze.attention.scanpath.spans import MOVEMENTS, Span, Spans
from streamgaze.attention.scene import Scene
from streamgaze.attention.structure.locked import MarkerLock
from streamgaze.attention.structure.viewing import PhaseSpan, Viewing, Workspace
from streamgaze.compiled import Floats
from streamgaze.config import Config, make_config
from streamgaze.config.structure import named
from streamgaze.events import Event
from streamgaze.events.movements import FixationEnd, LossEnd, SaccadeEnd
from streamgaze.events.structure import StructureEvent
from streamgaze.inputs import Input, Marker, Pause
from streamgaze.inputs.structure import Corners, Phase
from streamgaze.ring import WIDTH
from streamgaze.stage import Stage
from streamgaze.stimulus.showing import Showing

MAX_STIMULI = 256  # remembered, with `per = "stimulus"`; the one seen longest ago makes room


class _Showing(Span):
    def __init__(self, viewing: Viewing, start: float) -> None:
        super().__init__(start)
        self.viewing = viewing
        self.seen = False  # whether any fixation has fallen into it


class StructureStage(Stage):
    due_s = math.inf

    def __init__(self, config: Config, on_final: Callable[[StructureEvent, Viewing], None] | None = None) -> None:
        """`on_final` is shown the fixations behind each final event."""
        super().__init__(config)
        self._on_final = on_final
        self._scene = Scene(config)
        self._showing = Showing()
        self._lock = MarkerLock(config.structure.bin_s, config.geometry.headset)
        self._stimuli: dict[str, Viewing] = {}
        self._phase: PhaseSpan | None = None
        self._spans = Spans(_Showing(self._viewing(None), -math.inf), config.detector.min_fixation_s)
        self._work = Workspace(config.structure.max_fixations, self._spans.current.viewing.regions.id_limit)
        self._latest: StructureEvent | None = None

    def warm_up(self) -> None:
        stage = StructureStage(make_config({"geometry": {"headset": True}, "structure": {"k": "auto"}}))
        stage.apply(Phase(0.0, "warm-up"), 0.0)
        fixations = [FixationEnd(i + 0.5, i + 0.5, i, float(i), i + 0.5, False, 9.0 * i, i % 2.0) for i in range(8)]
        stage.process(np.zeros((1, WIDTH)), fixations)
        stage.flush(8.0)

    def process(self, rows: Floats, events: Sequence[Event]) -> list[Event]:
        found: list[Event] = []
        for event in events:
            if not isinstance(event, MOVEMENTS):
                continue
            if isinstance(event, FixationEnd):
                found += self._add(event)
            elif isinstance(event, SaccadeEnd):
                self._lock.add_saccade(event)
            elif isinstance(event, LossEnd):
                for span, _, _ in self._spans.parts(event):
                    span.viewing.follows = False
            if done := self._spans.settled(event):
                found += self._finish(done, event.t_decided)
        if locked := self._lock.process(rows):
            self.due_s = self._lock.due_s
            found = sorted(found + locked, key=attrgetter("t_decided"))
        return found

    def check(self, item: Input) -> None:
        if isinstance(item, Corners):
            self._scene.check(item)

    def apply(self, item: Input, t_decided: float) -> list[Event]:
        found: list[Event] = []
        if isinstance(item, Corners):
            self._scene.set(item.t, item)
        elif isinstance(item, Phase):
            self._set_phase(item.t, item.name)
            if item.name is not None:
                found = self._lock.mark(item.t, item.name, True, t_decided)
        elif isinstance(item, Pause):
            self._spans.current.viewing.follows = False
        elif isinstance(item, Marker):
            found = self._read(item.t, item.text, t_decided)
        self.due_s = self._lock.due_s
        return found

    def flush(self, t_decided: float) -> list[Event]:
        current, phase, last_t = self._spans.current, self._phase, self._lock.last_t
        self._stimuli.clear()
        spans = self._spans.restart(_Showing(self._viewing(current.viewing.name), -math.inf))
        found = self._finish(spans if last_t == last_t else spans[:-1], t_decided)
        self._phase = None
        self._set_phase(t_decided, phase.name if phase else None)
        self._scene.restart()
        self.due_s = math.inf
        return found + self._lock.flush(t_decided)

    def state(self) -> dict[str, Any]:
        return {"structure": self._latest.to_dict()} if self._latest else {}

    def _read(self, t: float, text: str, t_decided: float) -> list[Event]:
        settings, showing, found = self.config.structure, self._showing, []
        before = showing.stimulus
        boundary = showing.read(t, text, self.config)
        if settings.per == "trial" and boundary:
            found = self._cut(t, showing.trial, t_decided)
        elif settings.per == "stimulus" and (boundary or showing.stimulus != before):
            name = showing.stimulus or showing.trial
            if showing.stimulus is None or name != self._spans.current.viewing.name:
                found = self._cut(t, name, t_decided)
        phase = None
        if re.match(settings.phase_end, text, re.IGNORECASE):
            self._set_phase(t, None)
        elif phase := named(settings.phase, text):
            self._set_phase(t, phase)
        if phase or re.match(settings.lock, text, re.IGNORECASE):
            found += self._lock.mark(t, text, phase is not None, t_decided)
        return found

    def _viewing(self, name: str | None) -> Viewing:
        if name is None or self.config.structure.per != "stimulus":
            return Viewing(name, self.config)
        viewing = self._stimuli[name] = self._stimuli.pop(name) if name in self._stimuli else Viewing(name, self.config)
        if len(self._stimuli) > MAX_STIMULI:
            del self._stimuli[next(iter(self._stimuli))]
        return viewing

    def _cut(self, t: float, name: str | None, t_decided: float) -> list[Event]:
        overdue = self._spans.cut(_Showing(self._viewing(name), t))
        self._set_phase(t, self._phase.name if self._phase else None)  # a phase goes on into the next trial
        return self._finish(overdue, t_decided)

    def _set_phase(self, t: float, name: str | None) -> None:
        if self._phase:
            self._phase.end = t
        self._phase = None if name is None else PhaseSpan(name, t)
        if self._phase:
            self._spans.current.viewing.phases.append(self._phase)

    def _add(self, fixation: FixationEnd) -> list[Event]:
        found: list[Event] = []
        # The mean of a fixation's samples goes with the corners at its middle, if the head moves steadily.
        point = self._scene.place((fixation.t_start + fixation.t_end) / 2, fixation.x, fixation.y)
        for span, t_start, t_end in self._spans.parts(fixation):
            if not self._spans.counts(fixation, t_start, t_end):
                continue
            viewing = span.viewing
            if point and (self.config.geometry.headset or self._scene.holds(*point)):
                viewing.held.add(*point, t_start, t_end, viewing.follows and span.seen)
                viewing.follows = True
            else:
                viewing.outside += 1
                viewing.follows = False
            span.seen = True
            if viewing.due:
                found.append(self._event(viewing, t_end, fixation.t_decided, False))
        return found

    def _finish(self, spans: list[_Showing], t_decided: float) -> list[Event]:
        found: list[Event] = []
        for span in spans:
            if span.viewing.name is not None or span.seen or (span.start == -math.inf and span.end == math.inf):
                t = span.end if span.end < math.inf else max(self._lock.last_t, span.start)
                found.append(event := self._event(span.viewing, t, t_decided, True))
                if self._on_final:
                    self._on_final(event, span.viewing)
        return found

    def _event(self, viewing: Viewing, t: float, t_decided: float, final: bool) -> StructureEvent:
        scene = self._scene
        event = self._latest = StructureEvent(t, t_decided, viewing.name, final, 0, 0, 0, scene.mapped, scene.size_deg)
        viewing.describe(event, self._work)
        return event
