"""Between a screen's or scene camera's coordinates and degrees."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from streamgaze.config.core import Geometry, Origin, Units
from streamgaze.errors import StreamgazeError

# Trackers mark loss with -32768 or 1e8, which would otherwise become a plausible angle.
LOSS_CODE = 32767.0

_Pair = tuple[NDArray[np.float64], NDArray[np.float64]]


class Projection(NamedTuple):
    """Per axis, degrees = atan((value - centre) * scale)."""

    centre_x: float
    centre_y: float
    scale_x: float
    scale_y: float

    def to_degrees(self, x: ArrayLike, y: ArrayLike) -> _Pair:
        return _angle(x, self.centre_x, self.scale_x), _angle(y, self.centre_y, self.scale_y)

    def from_degrees(self, x: ArrayLike, y: ArrayLike) -> _Pair:
        return (
            np.tan(np.radians(np.asarray(x, np.float64))) / self.scale_x + self.centre_x,
            np.tan(np.radians(np.asarray(y, np.float64))) / self.scale_y + self.centre_y,
        )


def _angle(values: ArrayLike, centre: float, scale: float) -> NDArray[np.float64]:
    values = np.asarray(values, np.float64)
    return np.where(np.abs(values) < LOSS_CODE, np.degrees(np.arctan((values - centre) * scale)), np.nan)


def half_tangents(geometry: Geometry) -> tuple[float, float] | None:
    """Half the screen's width and height over its distance, or None if the geometry does not say."""
    if geometry.fov_deg:
        width, height = geometry.fov_deg
        return math.tan(math.radians(width / 2)), math.tan(math.radians(height / 2))
    if geometry.screen_mm and geometry.distance_mm:
        width, height = geometry.screen_mm
        return width / 2 / geometry.distance_mm, height / 2 / geometry.distance_mm
    return None


def projection(geometry: Geometry, units: Units = "px", origin: Origin | None = None) -> Projection:
    """The projection for pixels or screen fractions; an error names the options that are missing."""
    half, size = half_tangents(geometry), (1.0, 1.0) if units == "norm" else geometry.screen_px
    if half is None or size is None:
        missing = [] if size else ["--screen-px WIDTHxHEIGHT"]
        if half is None:
            missing += [] if geometry.screen_mm else ["--screen-mm WIDTHxHEIGHT"]
            missing += [] if geometry.distance_mm else ["--distance-mm DISTANCE"]
        raise StreamgazeError(
            f"{'screen fractions' if units == 'norm' else 'pixels'} cannot be turned into degrees without the "
            f"geometry; pass {' '.join(missing)}{'' if half else ' (for a scene camera, --fov-deg WIDTHxHEIGHT)'}"
        )
    origin = origin or geometry.origin or "top-left"
    centre = (0.0, 0.0) if origin.startswith("centre") else (size[0] / 2, size[1] / 2)
    up = -1 if origin in ("top-left", "centre-y-down") else 1
    return Projection(*centre, 2 * half[0] / size[0], up * 2 * half[1] / size[1])
