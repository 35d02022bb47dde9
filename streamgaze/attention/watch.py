"""The stage that watches areas and armed triggers, on the hot path."""

import math
from collections.abc import Sequence
from operator import attrgetter
from typing import Any

import msgspec
import numpy as np

from streamgaze import ring
from streamgaze.attention.areas import Visits
from streamgaze.attention.shapes import Shapes, edge_distance
from streamgaze.attention.triggers import make_trigger
from streamgaze.attention.triggers_book import Book
from streamgaze.attention.watch_guard import Guard, covered
from streamgaze.compiled import Floats
from streamgaze.config import Config
from streamgaze.config.areas import Circle
from streamgaze.events import Event
from streamgaze.inputs import Input, Marker, Pause
from streamgaze.inputs.areas import Arm, Disarm, Flip, SetAreas
from streamgaze.sphere import angles, direction, to_plane
from streamgaze.stage import Stage

_PRIMER_ROWS = 512  # from which a guard that starts in mid-run learns the noise and the pupil


class WatchStage(Stage):
    """Until it is first given something to watch, it only keeps the latest rows and runs no kernel."""

    urgent = True

    def __init__(self, config: Config) -> None:
        super().__init__(config)
        self._visits, self._book = Visits(config), Book(config)
        self._guard: Guard | None = None
        self._primer = np.empty((_PRIMER_ROWS, ring.WIDTH))
        self._kept = 0  # rows that have gone round the primer
        self._schedule()

    def _schedule(self) -> None:
        self._has_areas = len(self._visits.shapes) > 0
        self.due_s = -math.inf if self._has_areas or self._book.active else math.inf
        if self.due_s < 0 and self._guard is None:
            self._guard = Guard(self.config)
            self._guard.judge(self._primer[np.arange(max(self._kept - _PRIMER_ROWS, 0), self._kept) % _PRIMER_ROWS])

    def _keep(self, rows: Floats) -> None:
        if len(rows) >= _PRIMER_ROWS:
            self._primer[:], self._kept = rows[-_PRIMER_ROWS:], _PRIMER_ROWS
            return
        first = self._kept % _PRIMER_ROWS
        fitting = min(len(rows), _PRIMER_ROWS - first)
        self._primer[first : first + fitting] = rows[:fitting]
        if fitting < len(rows):
            self._primer[: len(rows) - fitting] = rows[fitting:]
        self._kept += len(rows)

    def process(self, rows: Floats, events: Sequence[Event]) -> list[Event]:
        if self._guard is None:
            self._keep(rows)
            return []
        samples = self._guard.judge(rows)
        found: list[Event] = []
        if self._book.active:
            found = self._book.process(samples.tolist(), events)
            if not self._book.active:
                self._schedule()
        if self._has_areas and (visits := self._visits.process(samples)):
            return sorted(found + visits, key=attrgetter("t_decided")) if found else visits
        return found

    def check(self, item: Input) -> None:
        if isinstance(item, SetAreas):
            Shapes(item.areas, self.config.geometry)
        elif isinstance(item, Arm):
            make_trigger(item, self.config)

    def apply(self, item: Input, t_decided: float) -> list[Event]:
        events: list[Event] = []
        if isinstance(item, Marker):
            trials = self.config.trials
            self._book.trial = None if trials.ends(item.text) else trials.started(item.text) or self._book.trial
        elif isinstance(item, SetAreas):
            events = self._visits.replace(item.areas, t_decided)
        elif isinstance(item, Arm):
            events = self._book.arm(item, t_decided)
        elif isinstance(item, Disarm):
            events = self._book.disarm(item.id, t_decided)
        elif isinstance(item, Flip):
            events = self._book.flip(item, t_decided)
        elif isinstance(item, Pause):
            # Triggers stay armed, but as after a loss, nothing that the eye did unseen counts.
            events = self._book.process([covered(t_decided)], ()) + self._break_off(t_decided)
        self._schedule()
        return events

    def flush(self, t_decided: float) -> list[Event]:
        events = self._book.flush(t_decided) + self._break_off(t_decided)
        self._schedule()
        return events

    def _break_off(self, t_decided: float) -> list[Event]:
        self._guard, self._kept = None, 0
        return self._visits.flush(t_decided) if self._has_areas else []

    def state(self) -> dict[str, Any]:
        areas = msgspec.to_builtins(self._visits.shapes.areas)
        return {"areas": areas, "inside": self._visits.entered(), **self._book.state()}

    def warm_up(self) -> None:
        areas = (Circle(name="any", x=0, y=0, radius=1),)
        spare = WatchStage(msgspec.structs.replace(self.config, areas=areas))
        rows = np.zeros((2, ring.WIDTH))
        rows[1, ring.T] = self.config.attention.debounce_s
        spare.process(rows, [])
        shapes = spare._visits.shapes
        spare.flush(0.0)
        edge_distance(shapes.table, shapes.corners, shapes.headset, 0, 0.0, 0.0)
        to_plane(0.0, 0.0, *angles(*direction(0.0, 0.0)), 1)
