"""Running sums of the scanpath measures."""

from collections.abc import Sequence
from copy import copy

from streamgaze.events.scanpath import AreaMeasures, Measures, Step
from streamgaze.sphere import distance

Position = tuple[float, float] | None
Transitions = tuple[tuple[str, str, int], ...]


class Tally:
    """The eye rests in fixations and pursuits, and is unseen in losses. What lies between two of them is a saccade."""

    def __init__(self, headset: bool) -> None:
        self.measures = Measures()
        self._headset = int(headset)
        self._left: tuple[float, int, Position] | None = None
        self._paused: tuple[float, int] | None = None

    def add_fixation(self, duration_s: float) -> None:
        measures = self.measures
        measures.fixations += 1
        measures.total_fixation_s += duration_s
        measures.max_fixation_s = max(measures.max_fixation_s, duration_s)

    def leave(self, t: float, points: int, position: Position) -> None:
        """A saccade begins after time `t`, by which there had been this many gaze points."""
        self._left, self._paused = (t, points, position), None

    def pause(self, t: float, points: int) -> None:
        """The tracker was switched off, so the saccade under way goes no further."""
        self._paused = self._paused or (t, points)

    def arrive(self, t: float, points: int, position: Position) -> Step | None:
        """The saccade that ends before time `t`, if one had begun."""
        if self._left is None:
            return None
        (t_left, points_left, origin), self._left = self._left, None
        if self._paused and self._paused[0] <= t:
            (t, points), position = self._paused, None
        if t <= t_left:
            return None
        deg = distance(*origin, *position, self._headset) if origin and position else None
        step = Step(t_left, t, max(points - points_left, 0), deg)
        measures = self.measures
        measures.total_saccade_points += step.points
        measures.max_saccade_points = max(measures.max_saccade_points, step.points)
        if deg is not None:
            measures.total_saccade_deg += deg
            measures.max_saccade_deg = max(measures.max_saccade_deg, deg)
        return step

    def after(self, total_time_s: float) -> Measures:
        measures = copy(self.measures)
        measures.total_time_s = max(total_time_s, 0.0)
        return measures


class AreaTally:
    """A visit is a run of fixations in an area. A transition ignores any fixations on no area in between."""

    def __init__(self) -> None:
        self._areas: dict[str, AreaMeasures] = {}
        self._transitions: dict[tuple[str, str], int] = {}
        self._inside: Sequence[str] = ()  # the areas of the last fixation
        self._latest: Sequence[str] = ()  # the areas of the last fixation that was on any

    def add(
        self, names: Sequence[str], since_s: float, duration_s: float
    ) -> tuple[tuple[AreaMeasures, ...], Transitions]:
        """Count a fixation in every area that holds it, and return what changed."""
        for name in names:
            area = self._areas.get(name) or self._areas.setdefault(name, AreaMeasures(name, since_s, duration_s))
            area.dwell_s += duration_s
            area.fixations += 1
            area.visits += name not in self._inside
        pairs = [(a, b) for a in self._latest if a not in names for b in names if b not in self._latest]
        for pair in pairs:
            self._transitions[pair] = self._transitions.get(pair, 0) + 1
        self._inside, self._latest = names, names or self._latest
        return tuple(copy(self._areas[name]) for name in names), tuple((*p, self._transitions[p]) for p in pairs)

    def all(self, shown: Sequence[str]) -> tuple[tuple[AreaMeasures, ...], Transitions]:
        """Every area that was shown or fixated, and every transition."""
        areas = {name: AreaMeasures(name) for name in shown} | self._areas
        return tuple(areas.values()), tuple((*pair, count) for pair, count in self._transitions.items())
