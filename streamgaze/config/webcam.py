"""Settings of the webcam tracker."""

from typing import Annotated, Literal

from msgspec import Meta

from streamgaze.config.base import Section

_Pixels = Annotated[int, Meta(ge=64, le=8192)]


class WebcamSettings(Section, frozen=True):
    method: Literal["network", "hough"] = "network"
    # What the camera is asked for; it gives the nearest that it has.
    size_px: tuple[_Pixels, _Pixels] = (640, 480)
    rate_hz: Annotated[float, Meta(ge=1, le=1000)] = 30.0
    # The edge of the screen at whose middle the camera sits.
    position: Literal["top", "bottom"] = "top"
    # Frames are stored only if this names a new file.
    save_video: Annotated[str, Meta(pattern=r"(?i)\.avi$")] | None = None
