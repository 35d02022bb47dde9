"""Where on the screen a picture lies."""

import math
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from streamgaze.config import Config
from streamgaze.geometry import half_tangents, projection
from streamgaze.stimulus.choice import Choice
from streamgaze.stimulus.showing import Shown

# EyeLink's message: after the file come x and y, and then perhaps the width and height, all in pixels.
_IMGLOAD = re.compile(r"!V IMGLOAD (?P<how>FILL|CENTER|TOP_LEFT) .*?(?P<numbers>( +-?\d{1,9}(\.\d*)?){0,4})$", re.I)
_SAME_SHAPE_PX = 1.01
_SAME_SHAPE_MM = 1.07  # pixels are not always square, nor screens measured well


class Box(NamedTuple):
    """In degrees."""

    left: float
    bottom: float
    right: float
    top: float

    @classmethod
    def centred(cls, width: float, height: float) -> "Box":
        return cls(-width / 2, -height / 2, width / 2, height / 2)

    @property
    def size(self) -> tuple[float, float]:
        return self.right - self.left, self.top - self.bottom

    def holds(self, x: float, y: float) -> bool:
        return self.left <= x <= self.right and self.bottom <= y <= self.top


def place(file: Path, size_px: tuple[int, int], shown: Sequence[Shown], config: Config) -> tuple[Box | None, str]:
    """Where it lies and how that is known, or None and why it is not known."""
    geometry, half = config.geometry, half_tangents(config.geometry)
    texts = {marker.text for marker in shown if len(shown) == 1 or Choice([file]).named([marker], None)}
    loads = [match for text in texts if (match := _IMGLOAD.match(text))]
    if len(loads) > 1:
        return None, "its IMGLOAD messages differ, so it has no one place"
    if size := config.structure.stimulus_deg:
        return Box.centred(*size), "taken as centred"
    if geometry.headset or not half:
        return None, "the screen's size is unknown"
    how, numbers = (loads[0]["how"].upper(), list(map(float, loads[0]["numbers"].split()))) if loads else ("", [])
    if how == "FILL":
        return _spanning(*half), "placed by its IMGLOAD message"
    if len(numbers) < 2:
        (width, height), same = (geometry.screen_px, _SAME_SHAPE_PX) if geometry.screen_px else (half, _SAME_SHAPE_MM)
        ratio = size_px[0] / size_px[1] * height / width
        ratio = 1 if 1 / same < ratio < same else ratio
        return _spanning(half[0] * min(ratio, 1), half[1] * min(1 / ratio, 1)), "taken as centred and as large as fits"
    if not geometry.screen_px:
        return None, "the screen's size in pixels is unknown"
    x, y, *given = numbers
    width, height = given if len(given) == 2 and min(given) > 0 else size_px
    if how == "CENTER":
        x, y = x - width / 2, y - height / 2
    xs, ys = projection(geometry).to_degrees((x, x + width), (y, y + height))
    box = Box(*map(float, (xs.min(), ys.min(), xs.max(), ys.max())))
    return (box, "placed by its IMGLOAD message") if math.isfinite(sum(box)) else (None, "it lies far off the screen")


def _spanning(*half_tangents: float) -> Box:
    return Box.centred(*(2 * math.degrees(math.atan(tangent)) for tangent in half_tangents))
