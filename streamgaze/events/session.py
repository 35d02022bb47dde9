"""What happens in the experiment and to the equipment."""

from typing import Literal

from streamgaze.events.base import Event


class MarkerEvent(Event, tag="marker"):
    text: str


class TargetEvent(Event, tag="target"):
    """The target moved; null is no target."""

    x: float | None
    y: float | None


class Alert(Event, tag="alert"):
    """Sent once when a problem begins (`active`) and once when it clears.

    `system` alerts come from the equipment rather than from the samples, so analysing a recording does not repeat them.
    """

    name: str
    active: bool
    message: str
    level: Literal["warn", "bad"] = "warn"
    system: bool = False
