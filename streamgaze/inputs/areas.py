"""Inputs that set areas and triggers."""

from typing import Annotated, Literal

from msgspec import Meta

from streamgaze.config.areas import Area, Coordinate, Name
from streamgaze.config.base import Finite, NonNegative, Positive
from streamgaze.config.core import Origin
from streamgaze.inputs.core import Input

Direction = Literal["right", "up", "left", "down"]


class SetAreas(Input, tag="areas"):
    """Replace all named areas. A visit goes on if its area's name is still there, so areas can move."""

    areas: tuple[Area, ...]


class Arm(Input, kw_only=True):
    """Arm a one-shot trigger. Arming an `id` again replaces it; `name` is a label that its events repeat."""

    id: Name
    name: Name | None = None
    timeout_s: Positive | None = None


class ArmFixation(Arm, kw_only=True, tag="trigger.fixation"):
    """Fires once gaze has stayed in the area for `hold_s`."""

    area: Area
    hold_s: NonNegative = 0.3

    def __post_init__(self) -> None:
        if self.timeout_s is not None and self.timeout_s < self.hold_s:
            raise ValueError(f"it would time out before gaze has stayed {self.hold_s:g} s; give a longer timeout_s")


class ArmBoundary(Arm, kw_only=True, tag="trigger.boundary"):
    """Fires when gaze crosses the line at `x`, or at `y`. With no direction, either way counts."""

    x: Coordinate | None = None
    y: Coordinate | None = None
    direction: Direction | None = None
    units: Literal["deg", "px"] = "deg"
    origin: Origin = "top-left"

    def __post_init__(self) -> None:
        if (self.x is None) == (self.y is None):
            raise ValueError("a boundary is a line at x or at y; give one of them")
        ways = ("right", "left") if self.y is None else ("up", "down")
        if self.direction not in (None, *ways):
            raise ValueError(f"gaze cannot cross this boundary going {self.direction}; choose {' or '.join(ways)}")


class ArmArea(Arm, kw_only=True, tag="trigger.area"):
    """Fires when gaze crosses the area's edge."""

    area: Area
    on: Literal["enter", "exit"] = "enter"


class ArmSaccade(Arm, kw_only=True, tag="trigger.saccade"):
    """Fires during a saccade of this size and direction, which may be degrees anticlockwise from rightward."""

    direction: Direction | Annotated[float, Meta(ge=-360, le=360)] | None = None
    tolerance_deg: Annotated[float, Meta(gt=0, le=180)] = 45.0
    min_amplitude_deg: NonNegative = 1.0
    max_amplitude_deg: Positive | None = None

    def __post_init__(self) -> None:
        if self.max_amplitude_deg is not None and self.max_amplitude_deg <= self.min_amplitude_deg:
            raise ValueError(f"max_amplitude_deg must be over min_amplitude_deg, which is {self.min_amplitude_deg}")


class Disarm(Input, tag="trigger.disarm"):
    """With no `id`, every armed trigger."""

    id: Name | None = None


class Flip(Input, tag="trigger.flip"):
    """The screen changed `ago_s` before `t` in answer to a trigger, which gets a verdict."""

    id: Name
    ago_s: Finite = 0.0
