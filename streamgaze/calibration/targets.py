"""Where the targets go."""

from collections.abc import Sequence
from dataclasses import dataclass

import msgspec
import numpy as np

from streamgaze.compiled import Floats
from streamgaze.config.core import Geometry
from streamgaze.errors import StreamgazeError
from streamgaze.geometry import half_tangents

# In half screens from the centre, y up. Most trackers lose the eye in the very corners.
_X, _Y = 0.85, 0.8
_CORNERS = [(-1, 1), (1, -1), (1, 1), (-1, -1)]
_SIDES = [(0, 1), (-1, 0), (0, -1), (1, 0)]
_INNER = [(-0.5, 0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, -0.5)]
FITTED: dict[int, Sequence[tuple[float, float]]] = {
    1: [(0, 0)],
    5: [(0, 0), *_CORNERS],
    9: [(0, 0), *_CORNERS, *_SIDES],
    13: [(0, 0), *_CORNERS, *_SIDES, *_INNER],
}
# None of these is ever fitted.
VALIDATED = [(-0.7, 0.65), (0.7, -0.65), (0.0, 0.4), (-0.7, -0.65), (0.7, 0.65), (0.0, -0.4)]


@dataclass(frozen=True)
class Screen:
    """Between degrees and half screens from the centre."""

    half: tuple[float, float]  # in viewing distances
    headset: bool = False

    @classmethod
    def of(cls, geometry: Geometry) -> "Screen":
        # A scene camera's field of view says nothing of the screen; a headset's virtual screen has no other size.
        half = half_tangents(msgspec.structs.replace(geometry, fov_deg=None))
        half = half or (half_tangents(geometry) if geometry.headset else None)
        if half is None:
            raise StreamgazeError(
                "the targets cannot be placed without the screen's size and distance; "
                "pass --screen-mm WIDTHxHEIGHT --distance-mm DISTANCE"
            )
        return cls(half, geometry.headset)

    def to_degrees(self, places: Floats) -> Floats:
        x, y = (places * self.half).T
        tangents: Floats = np.column_stack([x, y / np.hypot(1, x) if self.headset else y])
        return np.degrees(np.arctan(tangents))

    def from_degrees(self, degrees: Floats) -> Floats:
        x, y = np.tan(np.radians(np.clip(degrees, -89, 89))).T
        places: Floats = np.column_stack([x, y * np.hypot(1, x) if self.headset else y]) / self.half
        return places

    def fitted(self, count: int) -> Floats:
        return self.to_degrees(np.multiply(FITTED[count], (_X, _Y)))

    def validated(self) -> Floats:
        return self.to_degrees(np.multiply(VALIDATED, (_X, _Y)))
