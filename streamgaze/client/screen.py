"""Between degrees and the units in which a stimulus program draws."""

import math
from typing import Literal, get_args

from streamgaze.config.core import Geometry, Origin
from streamgaze.errors import StreamgazeError

PsychopyUnits = Literal["pix", "norm", "height", "cm", "deg", "degFlat", "degFlatPos"]
Point = tuple[float, float]

_PSYCHOPY_RADIANS_PER_DEG = 0.017455  # its own rounding, in its linear "deg"


class Screen:
    """PsychoPy's units are those of a window that fills the screen, on a monitor with the same geometry."""

    def __init__(self, geometry: Geometry) -> None:
        from streamgaze.geometry import projection  # with numpy

        if geometry.headset:
            raise StreamgazeError("a headset has no screen; use the gaze's degrees")
        self.geometry = geometry
        self._projections = {origin: projection(geometry, "px", origin) for origin in get_args(Origin)}
        width, height = geometry.screen_px or (0, 0)
        # Pixels in one unit, across and up.
        self._units = {"pix": (1.0, 1.0), "norm": (width / 2, height / 2), "height": (height, height)}
        if geometry.screen_mm and geometry.distance_mm:
            cm = 10 * width / geometry.screen_mm[0]
            self._distance_px = geometry.distance_mm / 10 * cm
            self._units |= {"cm": (cm, cm), "deg": (self._distance_px * _PSYCHOPY_RADIANS_PER_DEG,) * 2}
            self._units |= dict.fromkeys(("degFlat", "degFlatPos"), (math.nan, math.nan))

    def _projection(self, origin: Origin) -> tuple[float, float, float, float]:
        if origin not in self._projections:
            raise StreamgazeError(f"there is no origin {origin!r}; choose from {', '.join(self._projections)}")
        return self._projections[origin]

    def _unit(self, units: PsychopyUnits) -> Point:
        if units not in self._units:
            raise StreamgazeError(f"this screen has no units {units!r}; choose from {', '.join(self._units)}")
        return self._units[units]

    def to_pixels(self, x: float, y: float, origin: Origin = "top-left") -> Point:
        centre_x, centre_y, scale_x, scale_y = self._projection(origin)
        return math.tan(math.radians(x)) / scale_x + centre_x, math.tan(math.radians(y)) / scale_y + centre_y

    def from_pixels(self, x: float, y: float, origin: Origin = "top-left") -> Point:
        centre_x, centre_y, scale_x, scale_y = self._projection(origin)
        return math.degrees(math.atan((x - centre_x) * scale_x)), math.degrees(math.atan((y - centre_y) * scale_y))

    def to_psychopy(self, x: float, y: float, units: PsychopyUnits) -> Point:
        (across, up), (x, y) = self._unit(units), self.to_pixels(x, y, "centre")
        if across == across:
            return x / across, y / up
        # PsychoPy draws (a, b) at u = tan(a) hypot(1, tan(b)), and likewise v, in distances from the eye.
        u, v = x / self._distance_px, y / self._distance_px
        return _flat_angle(u, v), _flat_angle(v, u)

    def from_psychopy(self, x: float, y: float, units: PsychopyUnits) -> Point:
        across, up = self._unit(units)
        if across == across:
            return self.from_pixels(x * across, y * up, "centre")
        a, b = math.tan(math.radians(x)), math.tan(math.radians(y))
        return self.from_pixels(
            self._distance_px * a * math.hypot(1, b), self._distance_px * b * math.hypot(1, a), "centre"
        )


def _flat_angle(u: float, v: float) -> float:
    half = (1 + v * v - u * u) / 2
    return math.degrees(math.atan(u / math.sqrt(half + math.hypot(half, u))))
