"""One-shot triggers: when each kind fires, and what it then takes for the screen's change to have been in time."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import NamedTuple

from streamgaze.attention.shapes import Shapes, check_degrees, edge_distance, pixel_projection
from streamgaze.attention.watch_guard import CLEAR, COVERED, NOISE, SINKING, SPOT_X, SPOT_Y, STILL_S, TRUST, T, X, Y
from streamgaze.config import Config
from streamgaze.config.areas import Area
from streamgaze.errors import StreamgazeError
from streamgaze.events import Event
from streamgaze.events.movements import BlinkStart, SaccadeCancel, SaccadeEnd, SaccadeLanding, SaccadeStart
from streamgaze.events.triggers import Verdict
from streamgaze.inputs.areas import Arm, ArmArea, ArmBoundary, ArmFixation, ArmSaccade
from streamgaze.ring import TIME_SLACK
from streamgaze.sphere import to_plane

Sample = list[float]  # with the guard's columns
WAIT, FIRE, MISSED = range(3)

_ANGLES = {"right": 0.0, "up": 90.0, "left": 180.0, "down": 270.0}
_RESTING_S = 0.008
_LANDED_S = 0.03  # gaze has been still for this long
_OVERSHOOT_S = 0.04  # a crossing this soon after a saccade's end belongs to that saccade
_PATIENCE_S = 0.4  # for the detector to report a saccade
_FOLLOW_S = 2.0  # how long a checked fixation is watched after firing
_PREDICTION_ERROR = 0.15  # of a saccade's amplitude, from mid-flight on
_MOSTLY_FLOWN = 0.7  # early predictions fall short of large saccades, so an upper limit waits for this share


class Finding(NamedTuple):
    """What became of the eye after a trigger fired: a verdict whenever the flip came, or else the time to beat."""

    verdict: Verdict | None = None
    reason: str | None = None
    t_deadline: float | None = None


class Trigger(ABC):
    def __init__(self, item: Arm, config: Config) -> None:
        self.item = item
        self.config = config
        self.t_fired: float | None = None
        self.t_flip: float | None = None
        self.finding: Finding | None = None

    @abstractmethod
    def step(self, sample: Sample) -> int:
        """Take a sample while armed, and say WAIT, FIRE or MISSED."""

    @abstractmethod
    def review(self, sample: Sample, t_fired: float) -> Finding | None:
        """Take a sample after firing, until there is a finding."""

    def see(self, event: Event) -> None:  # noqa: B027
        """Take one of the detector's events, before the sample that decided it."""


def _gap_to(area: Area, config: Config) -> Callable[[float, float], float]:
    shapes = Shapes([area], config.geometry)
    table, corners, headset = shapes.table, shapes.corners, shapes.headset
    return lambda x, y: edge_distance(table, corners, headset, 0, x, y)


class FixationCheck(Trigger):
    """Strays that are shorter than the areas' debounce time are forgiven; a blink starts the count again."""

    def __init__(self, item: ArmFixation, config: Config) -> None:
        super().__init__(item, config)
        self._gap, self._hold_s = _gap_to(item.area, config), item.hold_s
        self._first = self._last = self._strayed = math.inf

    def _holds(self, sample: Sample) -> bool:
        """Whether this sample is inside. `_first` is inf once the stay is broken."""
        t, trust = sample[T], sample[TRUST]
        if trust <= SINKING and self._gap(sample[X], sample[Y]) <= 0:
            self._first, self._last, self._strayed = min(self._first, t), t, math.inf
            return True
        self._strayed = min(self._strayed, t)
        if trust == COVERED or t - self._strayed >= self.config.attention.debounce_s - TIME_SLACK:
            self._first = math.inf
        return False

    def step(self, sample: Sample) -> int:
        return FIRE if self._holds(sample) and sample[T] - self._first >= self._hold_s - TIME_SLACK else WAIT

    def review(self, sample: Sample, t_fired: float) -> Finding | None:
        if self._holds(sample) and self.t_flip is not None and sample[T] >= self.t_flip:
            return Finding("in_time")
        if self._first == math.inf:
            return Finding(reason="gaze had left the area", t_deadline=self._last)
        if sample[T] - t_fired > _FOLLOW_S:
            return Finding(reason=f"gaze is watched for only {_FOLLOW_S:g} s after firing", t_deadline=self._last)
        return None


class _InFlight(Trigger):
    """A trigger whose change is meant to be hidden by a saccade."""

    def __init__(self, item: Arm, config: Config) -> None:
        super().__init__(item, config)
        self._saccade: SaccadeEnd | None = None
        self._blink_t = math.inf
        self._landed: Sample | None = None

    @abstractmethod
    def _fault(self, landed: Sample, saccade: SaccadeEnd | None) -> str | None:
        """Why the movement was not what the trigger waited for, if it was not."""

    def see(self, event: Event) -> None:
        if isinstance(event, SaccadeEnd):
            if self.t_fired is None or event.t_start <= self.t_fired + TIME_SLACK:
                self._saccade = event
        elif isinstance(event, BlinkStart) and self.t_fired is not None:
            self._blink_t = min(self._blink_t, event.t)

    def _saccade_at(self, t_fired: float) -> SaccadeEnd | None:
        return self._saccade if self._saccade and t_fired <= self._saccade.t_end + _OVERSHOOT_S else None

    def review(self, sample: Sample, t_fired: float) -> Finding | None:
        if self._blink_t <= t_fired or (sample[TRUST] == COVERED and not self._landed):
            return Finding("false", "a blink or loss")
        overdue = sample[T] - t_fired > _PATIENCE_S
        still = min(sample[STILL_S], sample[T] - t_fired) >= _LANDED_S - TIME_SLACK
        if not self._landed and sample[TRUST] == CLEAR and (still or overdue):
            self._landed = sample
        saccade = self._saccade_at(t_fired)
        if not self._landed or not (saccade or overdue):
            return None
        if fault := self._fault(self._landed, saccade):
            return Finding("false", fault)
        if not saccade:
            return Finding("late", "no saccade hid the change")
        return Finding(reason="the eye had landed", t_deadline=saccade.t_end + self.config.attention.grace_s)


class Crossing(_InFlight):
    """Fires on the first trusted sample on the far side, once gaze has been seen on the near side."""

    def __init__(self, item: ArmBoundary | ArmArea, config: Config) -> None:
        super().__init__(item, config)
        if isinstance(item, ArmArea):
            self._offset, self._trust = _gap_to(item.area, config), SINKING
            self._sign = -1.0 if item.on == "enter" else 1.0
        else:
            self._offset, self._trust = _offset_from(item, config), CLEAR if item.y is None else SINKING
            self._sign = 1.0 if item.direction in ("right", "up") else -1.0
        self._either = isinstance(item, ArmBoundary) and item.direction is None
        self._near = self._covered = False

    def step(self, sample: Sample) -> int:
        if sample[TRUST] > self._trust:
            self._covered = self._covered or sample[TRUST] == COVERED
            return WAIT
        offset = self._offset(sample[X], sample[Y])
        if self._either and not self._near:  # gaze that starts on the line has no side yet
            self._sign = 1.0 if offset < 0 else -1.0
        depth = offset * self._sign
        # While the eye rests by the line, noise alone must not carry it across.
        margin = 3.0 * sample[NOISE] if sample[STILL_S] >= _RESTING_S else 0.0
        if self._near and depth >= margin:
            return MISSED if self._covered else FIRE
        self._near, self._covered = depth == depth and (self._near or depth < -margin), False
        return WAIT

    def _fault(self, landed: Sample, saccade: SaccadeEnd | None) -> str | None:
        # The spot's mean is steady against noise, but trails an eye that drifts.
        beyond = any(self._offset(landed[x], landed[y]) * self._sign >= 0 for x, y in ((SPOT_X, SPOT_Y), (X, Y)))
        return None if beyond else "gaze fell back short of it"


def _offset_from(item: ArmBoundary, config: Config) -> Callable[[float, float], float]:
    at_x, at_y = item.x or 0.0, item.y or 0.0
    if item.units == "px":
        screen = pixel_projection(config.geometry, item.origin, "the boundary")
        at_x, at_y = map(float, screen.to_degrees(at_x, at_y))
    check_degrees(at_x, at_y, config.geometry, "the boundary")
    if item.y is not None:
        return lambda x, y: y - at_y
    if not config.geometry.headset:
        return lambda x, y: x - at_x
    # Azimuth also changes sign at the back of the head, which is no crossing.
    return lambda x, y: turn if abs(turn := math.remainder(x - at_x, 360.0)) < 150.0 else math.nan


class SaccadeWatch(_InFlight):
    """Fires as soon as the way flown, or the predicted landing, shows that a saccade fits; at its end at the latest."""

    def __init__(self, item: ArmSaccade, config: Config) -> None:
        super().__init__(item, config)
        self._angle = _ANGLES[item.direction] if isinstance(item.direction, str) else item.direction
        self._tolerance, self._least = item.tolerance_deg, item.min_amplitude_deg
        self._most = item.max_amplitude_deg or math.inf
        self._id = 0  # of the saccade that is followed
        self._origin = (math.nan, math.nan)
        self._predicted = math.inf

    def _from_origin(self, x: float, y: float) -> tuple[float, float]:
        return (
            to_plane(*self._origin, x, y, 1)
            if self.config.geometry.headset
            else (x - self._origin[0], y - self._origin[1])
        )

    def _aimed(self, dx: float, dy: float) -> bool:
        if self._angle is None:
            return True
        turn = math.remainder(math.degrees(math.atan2(dy, dx)) - self._angle, 360.0)
        return bool(dx or dy) and abs(turn) <= self._tolerance

    def _fits(self, saccade: SaccadeEnd) -> bool:
        way = to_plane(saccade.x_start, saccade.y_start, saccade.x, saccade.y, int(self.config.geometry.headset))
        return self._least <= saccade.amplitude <= self._most and self._aimed(*way)

    def see(self, event: Event) -> None:
        super().see(event)
        if self.t_fired is not None:
            return
        if isinstance(event, SaccadeStart) and event.x is not None and event.y is not None:
            self._id, self._origin, self._predicted = event.id, (event.x, event.y), math.inf
        elif isinstance(event, SaccadeLanding) and event.id == self._id:
            self._predicted = math.hypot(*self._from_origin(event.x, event.y))
        elif isinstance(event, SaccadeCancel) and event.id == self._id:
            self._id = 0

    def step(self, sample: Sample) -> int:
        if sample[TRUST] == COVERED:
            self._id = 0
        if not self._id or sample[TRUST] > SINKING:
            return WAIT
        if self._saccade and self._saccade.id == self._id:
            if self._fits(self._saccade):
                return FIRE
            self._id = 0
            return WAIT
        dx, dy = self._from_origin(sample[X], sample[Y])
        least, most = math.hypot(dx, dy), math.inf
        if least >= _MOSTLY_FLOWN * self._predicted:
            most = max(least, self._predicted * (1 + _PREDICTION_ERROR))
        if least >= 0.5 * self._predicted:
            least = max(least, self._predicted * (1 - _PREDICTION_ERROR))
        return FIRE if self._least <= least and most <= self._most and self._aimed(dx, dy) else WAIT

    def _saccade_at(self, t_fired: float) -> SaccadeEnd | None:
        return self._saccade if self._saccade and self._saccade.id == self._id else super()._saccade_at(t_fired)

    def _fault(self, landed: Sample, saccade: SaccadeEnd | None) -> str | None:
        if not saccade:
            return "it was no saccade"
        return None if self._fits(saccade) else "the saccade ended with another size or direction"


def make_trigger(item: Arm, config: Config) -> Trigger:
    if isinstance(item, ArmFixation):
        return FixationCheck(item, config)
    if isinstance(item, ArmSaccade):
        return SaccadeWatch(item, config)
    if isinstance(item, ArmBoundary | ArmArea):
        return Crossing(item, config)
    raise StreamgazeError("there is no such trigger; choose from trigger.fixation, .boundary, .area and .saccade")
