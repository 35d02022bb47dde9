"""The `search` stage: a real search, measured as it goes, against the model's range for the same layout."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from streamgaze.attention.shapes import Shapes
from streamgaze.compiled import Floats
from streamgaze.config import Config
from streamgaze.config.areas import Area, Circle
from streamgaze.errors import StreamgazeError
from streamgaze.events import Event
from streamgaze.events.movements import (
    FixationCancel,
    FixationEnd,
    FixationStart,
    PursuitCancel,
    PursuitEnd,
    PursuitStart,
)
from streamgaze.events.search import SearchEvent
from streamgaze.events.session import Alert
from streamgaze.inputs import Input, Marker
from streamgaze.inputs.areas import SetAreas
from streamgaze.search.areas import elements_among, layout_of
from streamgaze.search.emma import READING_S
from streamgaze.search.layout import Layout
from streamgaze.search.policy_file import load_policy
from streamgaze.search.predict import Prediction, predict
from streamgaze.stage import Stage

# New areas are modelled on the pipeline's thread, and a walk costs the square of the set size.
_WORK, _MIN_WALKS, _MAX_WALKS = 60_000, 4, 200
_NO_AREAS = "there are fewer than two areas to search; list the layout's areas in the settings, or send them"


class _Model(NamedTuple):
    shapes: Shapes
    layout: Layout
    expected: Prediction


@dataclass
class _Search:
    trial: str | None
    start: float | None  # without a marker, a search starts with its first fixation
    element: int | None = None
    seen: set[int] = field(default_factory=set)
    fixations: int = 0
    within_group: int = 0
    off_element: int = 0

    def add(self, element: int | None, layout: Layout) -> None:
        if element is None:
            self.off_element += 1
        elif element != self.element:
            self.within_group += self.element is not None and bool(layout.related[self.element, element])
            self.fixations += 1
            self.seen.add(element)
            self.element = element


def _middle(look: FixationEnd | PursuitEnd) -> tuple[float, float]:
    if isinstance(look, PursuitEnd):
        return (look.x_start + look.x) / 2, (look.y_start + look.y) / 2
    return look.x, look.y


class SearchStage(Stage):
    due_s = math.inf  # it needs events only

    def __init__(self, config: Config) -> None:
        super().__init__(config)
        self._policy = load_policy(config.search.policy)
        self._areas = elements_among(config.areas, config.search)
        self._model = self._modelled(self._areas)
        self._problem = _NO_AREAS  # why there is no model, when there is none
        self._alerted = False
        self._search: _Search | None = _Search(None, None)
        self._open: FixationStart | PursuitStart | None = None

    def warm_up(self) -> None:
        model = self._modelled(tuple(Circle(name=name, x=x, y=0.0, radius=1.0) for name, x in (("a", 0), ("b", 5))))
        if model:
            model.shapes.at(0.0, 0.0)

    def process(self, rows: Floats, events: Sequence[Event]) -> list[Event]:
        found: list[Event] = []
        for event in events:
            # A search display stands still, so what the detector calls pursuit is a fixation that drifts.
            if isinstance(event, FixationStart | PursuitStart):
                self._open = event
            elif isinstance(event, FixationEnd | FixationCancel | PursuitEnd | PursuitCancel):
                if self._open and self._open.id == event.id:
                    self._open = None
                if isinstance(event, FixationEnd | PursuitEnd) and self._search:
                    if self._count(event.t_start, event.t_end, *_middle(event)):
                        found += self._report(event.t_end, event.t_decided)
                    found += self._alert(event.t_end, event.t_decided)
        return found

    def apply(self, item: Input, t_decided: float) -> list[Event]:
        found: list[Event] = []
        if isinstance(item, Marker):
            name = self.config.trials.started(item.text)
            if name is not None or self.config.trials.ends(item.text):
                # What came before the first trial was no search.
                if self._search and (name is None or self._search.trial is not None):
                    found = self._finish(item.t, t_decided, truncated=False, even_if_empty=name is None)
                self._search = None if name is None else _Search(name, item.t)
        elif isinstance(item, SetAreas) and (areas := elements_among(item.areas, self.config.search)) != self._areas:
            if self._search:
                found = self._finish(item.t, t_decided, truncated=True)
                self._search = _Search(self._search.trial, item.t)
            self._areas, self._problem = areas, _NO_AREAS
            try:
                self._model = self._modelled(areas)
            except StreamgazeError as error:
                # The areas may be meant for triggers; the run goes on.
                self._model, self._problem = None, str(error)
            if self._model:
                found += self._alert(item.t, t_decided)
        return found

    def flush(self, t_decided: float) -> list[Event]:
        if not self._search:
            return []
        found = self._finish(t_decided, t_decided, truncated=True)
        self._search, self._open = _Search(self._search.trial, None), None
        return found

    def _modelled(self, areas: tuple[Area, ...]) -> _Model | None:
        if len(areas) < 2:
            return None
        shapes = Shapes(areas, self.config.geometry)
        layout = layout_of(shapes)
        walks = min(max(_WORK // len(areas) ** 2, _MIN_WALKS), _MAX_WALKS)
        rng = np.random.default_rng(0)  # so that a recording gives the same events as the live run
        expected = predict(layout, self._policy, rng, start=self.config.search.start_deg, walks=walks)
        return _Model(shapes, layout, expected)

    def _count(self, t_start: float, t_end: float, x: float, y: float) -> bool:
        """Add a fixation. One that began before the search counts only if it goes on to read an element."""
        search = self._search
        if not search or not self._model:
            return False
        if search.start is None:
            search.start = t_start
        element = self._model.shapes.at(x, y, self.config.search.tolerance_deg)
        if t_start < search.start and (element is None or t_end - search.start < READING_S):
            return False
        search.add(element, self._model.layout)
        return True

    def _finish(self, t: float, t_decided: float, truncated: bool, even_if_empty: bool = False) -> list[Event]:
        # The response comes while the eye is still on the target, so the open fixation counts.
        last = self._open
        if last and last.x is not None and last.y is not None and last.t < t:
            self._count(last.t, t, last.x, last.y)
        if self._search and (even_if_empty or self._search.fixations or self._search.off_element):
            return self._report(t, t_decided, True, truncated)
        return []

    def _report(self, t: float, t_decided: float, final: bool = False, truncated: bool = False) -> list[Event]:
        search = self._search
        if not search or not self._model or search.start is None:
            return []
        _, layout, expected = self._model
        revisits = search.fixations - len(search.seen)
        share = search.within_group / (search.fixations - 1) if search.fixations > 1 else None
        elapsed_s = max(0.0, t - search.start)
        # Counts and time only grow, and the share settles late: only a whole search can be too low.
        whole = final and not truncated
        measures = {
            "fixations": (search.fixations, expected.fixations),
            "revisits": (revisits, expected.revisits),
            "within_group_share": (share if whole else None, expected.within_group_share),
            "elapsed_s": (elapsed_s, expected.time_s),
        }
        outside = tuple(
            name
            for name, (value, spread) in measures.items()
            if value is not None and (value > spread.high or (whole and value < spread.low))
        )
        return [
            SearchEvent(
                t,
                t_decided,
                search.trial,
                final,
                truncated,
                None if search.element is None else layout.names[search.element],
                search.fixations,
                revisits,
                share,
                elapsed_s,
                search.off_element,
                expected.fixations.range,
                expected.revisits.range,
                expected.within_group_share.range,
                expected.time_s.range,
                outside,
            )
        ]

    def _alert(self, t: float, t_decided: float) -> list[Event]:
        """Say once that fixations go unmeasured, and once that this is over."""
        if self._alerted == (self._model is None):
            return []
        self._alerted = self._model is None
        message = f"searches are not measured: {self._problem}" if self._alerted else "searches are measured"
        return [Alert(t, t_decided, "search", self._alerted, message)]
