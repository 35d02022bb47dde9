"""The inputs that the pipeline itself acts on."""

from functools import cache
from typing import Annotated

import msgspec

from streamgaze.config.base import Finite
from streamgaze.errors import StreamgazeError
from streamgaze.loading import tagged

_Degrees = Annotated[float, msgspec.Meta(ge=-360, le=360)]


class Input(msgspec.Struct, tag_field="type", forbid_unknown_fields=True):
    t: Finite


class Target(Input, tag="target"):
    """Where the participant should look, in degrees; None is no target."""

    x: _Degrees | None = None
    y: _Degrees | None = None

    def __post_init__(self) -> None:
        if (self.x is None) != (self.y is None):
            raise StreamgazeError("a target needs both x and y; give neither to remove it")


class Marker(Input, tag="marker"):
    text: str


class Drift(Input, tag="drift"):
    """Shift all later gaze by this much more."""

    dx: _Degrees
    dy: _Degrees


class Pause(Input, tag="pause"):
    """The tracker was switched off after the last sample before `t`. The time until the next is no blink or loss."""


class Tick(Input, tag="tick"):
    """The source has been silent until `t`. Unlike the others it applies at once."""


@cache
def input_types() -> dict[str, type[Input]]:
    return tagged(Input, "streamgaze.inputs")
