"""Visits to named areas: enter, dwell and exit, steadied by hysteresis in space and in time."""

import math
from collections.abc import Sequence

import numpy as np

from streamgaze.attention.shapes import CENTRE_X, CENTRE_Y, REACH, Shapes, edge_distance
from streamgaze.attention.watch_guard import DECIDED, NOISE, SINKING, TRUST, T, X, Y
from streamgaze.compiled import Floats, Record, inner_kernel, lean_kernel, record
from streamgaze.config import Config
from streamgaze.config.areas import Area
from streamgaze.events import Event
from streamgaze.events.areas import AreaDwell, AreaEnter, AreaExit
from streamgaze.ring import TIME_SLACK
from streamgaze.sphere import distance

# Columns of an area's visit. _SINCE is when gaze went to the other side, NaN if it has not; _NEWS is what to announce.
_INSIDE, _SINCE, _START, _END, _DWELT, _NEWS = range(6)
_ENTER, _DWELL, _EXIT, _LOST = 1, 2, 4, 8


@inner_kernel
def _visit(s: Record, visit: Floats, t: float, gap: float, margin: float) -> None:
    """Take a trusted sample that is `gap` degrees outside the area."""
    if (gap <= (margin if visit[_INSIDE] else 0.0)) == (visit[_INSIDE] != 0):
        visit[_SINCE] = math.nan
    elif visit[_SINCE] != visit[_SINCE]:
        visit[_SINCE], visit[_END] = t, s.seen_t
    if t - visit[_SINCE] >= s.debounce_s - TIME_SLACK:
        if not visit[_INSIDE]:
            visit[_START], visit[_DWELT] = visit[_SINCE], 0.0
        visit[_NEWS] = _EXIT if visit[_INSIDE] else _ENTER
        visit[_INSIDE], visit[_SINCE] = 1.0 - visit[_INSIDE], math.nan
    if visit[_SINCE] == visit[_SINCE]:
        s.due_t = -math.inf
    elif visit[_INSIDE] and not visit[_DWELT]:
        due_t = visit[_START] + s.dwell_s - TIME_SLACK
        if t >= due_t:
            visit[_DWELT], visit[_NEWS] = 1.0, visit[_NEWS] + _DWELL
        s.due_t = min(s.due_t, due_t)


@lean_kernel
def _cut(s: Record, visit: Floats) -> None:
    if visit[_INSIDE]:
        visit[_NEWS] = _LOST
        if visit[_SINCE] != visit[_SINCE]:
            visit[_END] = s.seen_t
    visit[_INSIDE], visit[_SINCE] = 0.0, math.nan


@lean_kernel
def _scan(state: Record, samples: Floats, start: int, table: Floats, corners: Floats, visits: Floats) -> int:
    """Go on from sample `start`, and stop at the first that brings news. Returns its index, or -1."""
    s = state[0]
    for i in range(start, len(samples)):
        t, x, y, news = samples[i, T], samples[i, X], samples[i, Y], 0.0
        s.valid_t = t if x == x else s.valid_t
        if samples[i, TRUST] > SINKING:
            if samples[i, DECIDED] - s.valid_t > s.max_blink_s + TIME_SLACK and x != x:
                s.valid_t, s.due_t = math.inf, -math.inf
                for index in range(len(table)):
                    _cut(s, visits[index])
                    news += visits[index, _NEWS]
        else:
            # Nothing can change until gaze has gone as far as the nearest edge, or a timer is due.
            if t >= s.due_t or not distance(s.x, s.y, x, y, s.headset) < s.clearance:
                s.x, s.y, s.clearance, s.due_t = x, y, math.inf, math.inf
                margin = max(s.hysteresis_deg, 2.0 * samples[i, NOISE])
                for index in range(len(table)):
                    gap = (
                        distance(table[index, CENTRE_X], table[index, CENTRE_Y], x, y, s.headset) - table[index, REACH]
                    )
                    if gap <= margin:
                        gap = edge_distance(table, corners, s.headset, index, x, y)
                    _visit(s, visits[index], t, gap, margin)
                    news += visits[index, _NEWS]
                    # Halved, since distances to areas in pixels or on a sphere are close but not exact.
                    s.clearance = min(s.clearance, 0.5 * (-gap if visits[index, _INSIDE] else gap))
            s.seen_t = t
        if news:
            return i
    return -1


class Visits:
    """Samples that the guard doubts change nothing, so a blink neither ends a visit nor begins one."""

    def __init__(self, config: Config) -> None:
        self._geometry = config.geometry
        self._state = record(
            "hysteresis_deg debounce_s dwell_s max_blink_s x y clearance due_t seen_t valid_t", "headset"
        )
        s = self._state[0]
        for name in ("hysteresis_deg", "debounce_s", "dwell_s"):
            s[name] = getattr(config.attention, name)
        s["max_blink_s"], s["headset"] = config.detector.max_blink_s, config.geometry.headset
        self.shapes = Shapes(config.areas, config.geometry)
        self._visits = self._fresh(len(self.shapes))

    @staticmethod
    def _fresh(count: int) -> Floats:
        return np.tile([0.0, math.nan, 0.0, 0.0, 0.0, 0.0], (count, 1))

    def process(self, samples: Floats) -> list[Event]:
        events: list[Event] = []
        i = -1
        while (i := _scan(self._state, samples, i + 1, self.shapes.table, self.shapes.corners, self._visits)) >= 0:
            events += self._news(*samples[i, : Y + 1].tolist())
        return events

    def replace(self, areas: Sequence[Area], t_decided: float) -> list[Event]:
        """Visits to areas whose names remain go on; the others are cut short."""
        shapes = Shapes(areas, self._geometry)
        visits, places = self._fresh(len(shapes)), {name: index for index, name in enumerate(shapes.names)}
        for name, visit in zip(self.shapes.names, self._visits, strict=True):
            if name in places:
                visits[places[name]] = visit
            elif visit[_INSIDE]:
                _cut(self._state[0], visit)
        events = self._news(t_decided, t_decided, math.nan, math.nan)
        self.shapes, self._visits = shapes, visits
        self._state[0]["clearance"] = 0.0
        return events

    def flush(self, t_decided: float) -> list[Event]:
        areas = self.shapes.areas
        return self.replace((), t_decided) + self.replace(areas, t_decided)

    def entered(self) -> dict[str, float]:
        """When each visit that is going on began."""
        inside = np.flatnonzero(self._visits[:, _INSIDE])
        return {self.shapes.names[index]: float(self._visits[index, _START]) for index in inside}

    def _news(self, t: float, t_decided: float, x: float, y: float) -> list[Event]:
        exits: list[Event] = []
        others: list[Event] = []
        for index in self._visits[:, _NEWS].nonzero()[0].tolist():
            area, visit = self.shapes.areas[index], self._visits[index].tolist()
            news, t_start, t_end = int(visit[_NEWS]), visit[_START], visit[_END]
            self._visits[index, _NEWS] = 0.0
            if news & (_EXIT | _LOST):
                exits.append(AreaExit(t_end, t_decided, area.name, area.group, t_start, t_end, news == _LOST))
            if news & _ENTER:
                others.append(AreaEnter(t_start, t_decided, area.name, area.group, x, y))
            if news & _DWELL:
                others.append(AreaDwell(t, t_decided, area.name, area.group, t_start))
        return exits + others
