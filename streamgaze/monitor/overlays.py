"""What the gaze view works out for itself: its plane, outlines of areas, cluster hulls and the heat map."""

import math

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial import ConvexHull, QhullError

from streamgaze.attention.shapes import pixel_projection
from streamgaze.cluster.dbscan import Dbscan
from streamgaze.compiled import Floats
from streamgaze.config import Config
from streamgaze.config.areas import Area, Circle, Polygon
from streamgaze.config.core import Geometry
from streamgaze.geometry import half_tangents
from streamgaze.monitor.history import X, Y, wrap
from streamgaze.monitor.summaries import half_field_deg
from streamgaze.sphere import from_plane

MAX_CLUSTERED = 1024  # a longer window is thinned, which a hull on the screen does not show
HEAT_COLUMNS, HEAT_SIGMA_DEG = 160, 0.8

_CIRCLE = np.exp(np.linspace(0, 2j * np.pi, 40, endpoint=False))
_SQUARE = np.array([(1, 1), (-1, 1), (-1, -1), (1, -1)])
_STEEPEST_DEG, _BEHIND_DEG = 85.0, 135.0


class Plane:
    """The view's coordinates: a screen's own, so that a picture on it is not bent, or else plain degrees."""

    def __init__(self, config: Config) -> None:
        self.headset = config.geometry.headset
        self.screen = not self.headset and half_tangents(config.geometry) is not None
        self.half_deg = half_field_deg(config)
        self.half: Floats = self.scale(self.half_deg)
        self.turn = 0  # the azimuth in the middle of a headset's map

    def place(self, points: ArrayLike) -> Floats:
        """A point in degrees, or rows of them."""
        placed = self.scale(points)
        return np.stack([wrap(placed[..., 0] - self.turn), placed[..., 1]], -1) if self.turn else placed

    def facing(self, azimuths: Floats) -> int:
        """The turn for this gaze. A room's zero is anywhere, and a task at the seam would be cut in two."""
        seen = azimuths[np.isfinite(azimuths)]
        behind = self.headset and len(seen) and (np.abs(wrap(seen - self.turn)) > _BEHIND_DEG).all()
        return 180 - (180 - 90 * round(seen[-1] / 90)) % 360 if behind else self.turn

    def scale(self, degrees: ArrayLike) -> Floats:
        """Distances from the middle."""
        values = np.asarray(degrees, np.float64)
        if not self.screen:
            return values
        placed: Floats = np.degrees(np.tan(np.radians(np.clip(values, -_STEEPEST_DEG, _STEEPEST_DEG))))
        return placed

    def copies(self, shape: ArrayLike) -> list[Floats]:
        """A shape, given as rows of x and y in degrees. One that crosses a headset's seam appears on both sides."""
        points = self.place(np.reshape(shape, (-1, 2)))
        if not self.headset or not len(points):
            return [points]
        points = np.column_stack([np.unwrap(points[:, 0], period=360), points[:, 1]])
        turns = [0] + [-360] * int(points[:, 0].max() > 180) + [360] * int(points[:, 0].min() < -180)
        return [points + np.array([turn, 0]) for turn in turns]


def area_outline(area: Area, geometry: Geometry) -> Floats:
    """Rows of x and y in degrees."""
    if isinstance(area, Polygon):
        points = np.array(area.points, np.float64)
    else:
        if isinstance(area, Circle):
            offsets = area.radius * np.column_stack([_CIRCLE.real, _CIRCLE.imag])
        else:
            offsets = _SQUARE * (area.width / 2, area.height / 2)
        if geometry.headset:
            # Straight edges in the tangent plane are curves on the map.
            if not isinstance(area, Circle):
                offsets = np.linspace(offsets, np.roll(offsets, -1, 0), 8, False, axis=1).reshape(-1, 2)
            return np.array([from_plane(float(area.x), float(area.y), dx, dy, 1) for dx, dy in offsets.tolist()])
        points = offsets + np.array([area.x, area.y])
    if area.units == "px":
        return np.column_stack(pixel_projection(geometry, area.origin, area.name).to_degrees(*points.T))
    return points


class Clusters:
    """The daemon publishes only the centres of its clusters, so the same window is clustered again here."""

    def __init__(self, config: Config) -> None:
        self._settings, self._headset = config.gct, config.geometry.headset
        self._dbscan = Dbscan(config.gct.eps_deg, 1, MAX_CLUSTERED, self._headset)

    def hulls(self, window: Floats, period_s: float) -> list[Floats]:
        """For the samples of one GCT window, each cluster's hull as rows of x and y."""
        stride = 1 + window.shape[1] // (MAX_CLUSTERED + 1)
        x, y = window[X : Y + 1, ::stride][:, np.isfinite(window[X, ::stride])]
        needed = self._settings.min_fraction * self._settings.window_s / (period_s * stride)
        self._dbscan.clear()
        self._dbscan.state["min_points"] = max(1, math.floor(needed + 0.5))
        self._dbscan.insert(x, y)
        labels = self._dbscan.labels()
        return [self._hull(x[labels == label], y[labels == label]) for label in range(labels.max(initial=-1) + 1)]

    def _hull(self, x: Floats, y: Floats) -> Floats:
        if self._headset:
            x = np.unwrap(x, period=360)
        points = np.column_stack([x, y])
        try:
            corners = ConvexHull(points).vertices
        except QhullError:  # all on one line or one spot, as a mouse's are
            corners = np.lexsort((y, x))[[0, -1]]
        hull: Floats = points[corners]
        return hull


class Heat:
    """How long gaze has rested on each part of the plane. Row 0 is the bottom."""

    def __init__(self, plane: Plane) -> None:
        self._plane = plane
        rows = int(np.clip(round(HEAT_COLUMNS * plane.half[1] / plane.half[0]), 8, 2 * HEAT_COLUMNS))
        self._counts = np.zeros((rows, HEAT_COLUMNS))
        sigma = max(HEAT_SIGMA_DEG * HEAT_COLUMNS / (2 * plane.half[0]), 1.0)
        self._blur_y, self._blur_x = (
            np.exp(-0.5 * (np.subtract.outer(np.arange(n), np.arange(n)) / sigma).clip(-8, 8) ** 2)
            for n in self._counts.shape
        )

    def clear(self) -> None:
        self._counts.fill(0)

    def turn(self, degrees: int) -> None:
        self._counts = np.roll(self._counts, -degrees * HEAT_COLUMNS // 360, 1)

    def add(self, samples: Floats) -> None:
        shares = (self._plane.place(samples[X : Y + 1].T) / self._plane.half + 1) / 2
        inside = shares[((shares >= 0) & (shares < 1)).all(1)]
        columns, rows = (inside * self._counts.shape[::-1]).astype(int).T
        np.add.at(self._counts, (rows, columns), 1.0)

    def density(self) -> Floats:
        """From 0 to 1 at the peak."""
        blurred = self._blur_y @ self._counts @ self._blur_x
        scaled: Floats = blurred / max(blurred.max(), 1e-9)
        return scaled


def warm_up() -> None:
    """Compile before there is a window that it would freeze."""
    Clusters(Config()).hulls(np.zeros((3, 200)), 0.001)
    from_plane(0.0, 0.0, 0.0, 0.0, 1)
