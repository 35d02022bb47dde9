"""What a stimulus shows in given directions."""

import math

import cv2
import numpy as np
from numpy.typing import NDArray

from streamgaze.config.core import Geometry
from streamgaze.errors import StreamgazeError
from streamgaze.geometry import half_tangents
from streamgaze.viewers.directions import Floats, axes, to_angles

Image = NDArray[np.uint8]  # rows, columns, RGB

_GREY = (128, 128, 128)  # beyond the edge of a flat stimulus
_MAX_OVERSAMPLING = 4


class Surface:
    """Where a picture is: all around a headset (equirectangular), or fitted into the middle of a screen."""

    def __init__(self, geometry: Geometry, shape: tuple[int, ...], name: str) -> None:
        height, width = shape[:2]
        self._per_tangent: tuple[float, float] | None = None
        half = half_tangents(geometry)
        if geometry.headset and half is None:
            if not 1.75 <= width / height <= 2.05:  # videos are often squeezed into 16:9
                raise StreamgazeError(
                    f"{name} is {width}x{height}, so not an equirectangular picture of the whole sphere; "
                    "give one of 2:1 for one eye, or the angles that a flat one fills, --fov-deg WIDTHxHEIGHT"
                )
            self._per_radian = width / math.tau
            return
        if half is None:
            raise StreamgazeError(
                f"where {name} was is not known; for a screen pass --screen-mm WIDTHxHEIGHT --distance-mm DISTANCE, "
                "and for a 360-degree scene --set geometry.headset=true"
            )
        screen = geometry.screen_px or half
        scale = max(width / screen[0], height / screen[1])
        self._per_tangent = (scale * screen[0] / half[0] / 2, scale * screen[1] / half[1] / 2)
        self._per_radian = max(self._per_tangent)

    def look(self, frame: Image, rays: Floats) -> Image:
        """The colours along a grid of rays, which need not have unit length."""
        height, width = frame.shape[:2]
        if self._per_tangent is None:
            azimuth, elevation = to_angles(rays, headset=True)
            # Columns wrap around at the seam; rows must not, or one pole would show the other.
            u, v = (azimuth / 360 + 0.5) * width - 0.5, ((0.5 - elevation / 180) * height - 0.5).clip(0, height - 1)
            border = cv2.BORDER_WRAP
        else:
            depth = np.maximum(rays[..., 2], 1e-6)
            u = (rays[..., 0] / depth * self._per_tangent[0] + (width - 1) / 2).clip(-2, width + 1)
            v = (-rays[..., 1] / depth * self._per_tangent[1] + (height - 1) / 2).clip(-2, height + 1)
            border = cv2.BORDER_CONSTANT
        maps = u.astype(np.float32), v.astype(np.float32)
        return np.asarray(cv2.remap(frame, *maps, cv2.INTER_LINEAR, borderMode=border, borderValue=_GREY), np.uint8)

    def viewport(self, frame: Image, direction: Floats, size_deg: float, size_px: int) -> Image:
        """An upright perspective view, as a camera would take it that points along the unit vector."""
        half = math.tan(math.radians(size_deg / 2))
        # Fine detail is averaged, so that it does not turn into moire.
        count = size_px * min(max(round(2 * half * self._per_radian / size_px), 1), _MAX_OVERSAMPLING)
        steps = ((np.arange(count) + 0.5) * 2 / count - 1) * half
        right, up = axes(direction)
        view = self.look(frame, direction + steps[None, :, None] * right - steps[:, None, None] * up)
        return np.asarray(cv2.resize(view, (size_px, size_px), interpolation=cv2.INTER_AREA), np.uint8)
