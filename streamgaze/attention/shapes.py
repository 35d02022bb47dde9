"""Which areas hold a point, and how far it is from their edges."""

import math
from collections.abc import Sequence

import numpy as np

from streamgaze.compiled import Floats, inner_kernel, lean_kernel
from streamgaze.config.areas import Area, Circle, Polygon, Rectangle, problem_with
from streamgaze.config.core import Geometry
from streamgaze.errors import StreamgazeError
from streamgaze.geometry import Projection, projection
from streamgaze.sphere import angles, direction, distance, to_plane

# Columns of the table. An outline is kept in the plane in which it was drawn, relative to its centre: pixels for an
# area in pixels (so that a circle stays a circle), the tangent plane at the centre for a headset.
CENTRE_X, CENTRE_Y = 0, 1  # degrees
REACH = 2  # degrees from the centre beyond which there is no part of the area
RADIUS = 3  # 0 unless it is a circle
FIRST, STOP = 4, 5  # its rows among the corners
PIXEL_X, PIXEL_Y = 6, 7  # the centre, in pixels from the middle of the screen
SCALE_X, SCALE_Y = 8, 9  # the tangent of one pixel; 0 for an area in degrees
_WIDTH = 10


class Shapes:
    """Areas made ready for queries. Points are in degrees, and areas are known by their index."""

    def __init__(self, areas: Sequence[Area], geometry: Geometry) -> None:
        if problem := problem_with(areas):
            raise StreamgazeError(problem)
        self.areas = tuple(areas)
        self.names = [area.name for area in areas]
        self.headset = int(geometry.headset)
        corners: list[tuple[float, float]] = []
        self.table: Floats = np.array([_row(area, geometry, corners) for area in areas], np.float64).reshape(-1, _WIDTH)
        self.corners: Floats = np.array(corners, np.float64).reshape(-1, 2)

    def __len__(self) -> int:
        return len(self.names)

    @property
    def centres(self) -> Floats:
        """One row of x and y for each area; a polygon's is the mean of its points."""
        return self.table[:, :2].copy()

    def distances(self, x: float, y: float) -> Floats:
        """Degrees from each area's edge: negative inside, NaN for no gaze."""
        out = np.empty(len(self))
        _distances(self.table, self.corners, self.headset, float(x), float(y), out)
        return out

    def containing(self, x: float, y: float) -> list[int]:
        """Every area that holds the point; the edge counts as inside."""
        return np.flatnonzero(self.distances(x, y) <= 0).tolist()

    def at(self, x: float, y: float, tolerance_deg: float = 0.0) -> int | None:
        """The area that holds the point (of several, the one with the nearest centre), else the nearest in reach."""
        x, y = float(x), float(y)
        gaps = self.distances(x, y)
        holding: list[int] = np.flatnonzero(gaps <= 0).tolist()
        if len(holding) == 1:
            return holding[0]
        if holding:
            return min(holding, key=lambda i: distance(self.table[i, 0], self.table[i, 1], x, y, self.headset))
        return int(gaps.argmin()) if len(gaps) and gaps.min() <= tolerance_deg else None

    def name_at(self, x: float, y: float, tolerance_deg: float = 0.0) -> str | None:
        index = self.at(x, y, tolerance_deg)
        return None if index is None else self.names[index]


def pixel_projection(geometry: Geometry, origin: str, what: str) -> Projection:
    """The projection for something that is given in pixels."""
    if geometry.headset:
        raise StreamgazeError(f"{what} is in pixels, but a headset has no screen; give it in degrees")
    try:
        return projection(geometry, "px", origin)  # type: ignore[arg-type]
    except StreamgazeError as error:
        raise StreamgazeError(f"{what}: {error}") from error


def check_degrees(x: float, y: float, geometry: Geometry, what: str) -> None:
    """Pixels that are taken for degrees would never be looked at, and nothing would say so."""
    if abs(x) > (360.0 if geometry.headset else 90.0) or abs(y) > 90.0:
        raise StreamgazeError(
            f'{what} is at ({x:g}, {y:g}) degrees, where no gaze can be; for pixels give units = "px"'
        )


def _row(area: Area, geometry: Geometry, corners: list[tuple[float, float]]) -> list[float]:
    """The area's row of the table. Its outline is added to `corners`."""
    screen = pixel_projection(geometry, area.origin, f"the area {area.name!r}") if area.units == "px" else None
    outline: list[tuple[float, float]] = []
    if isinstance(area, Polygon):
        points = [(float(x), float(y)) for x, y in area.points]
        if geometry.headset:
            x, y = angles(*np.sum([direction(*point) for point in points], axis=0))
            outline = [to_plane(x, y, *point, 1) for point in points]
        else:
            x, y = (sum(axis) / len(points) for axis in zip(*points, strict=True))
            outline = [(px - x, py - y) for px, py in points]
    else:
        x, y = area.x, area.y
    if isinstance(area, Rectangle):
        dx, dy = area.width / 2, area.height / 2
        outline = [(dx, dy), (-dx, dy), (-dx, -dy), (dx, -dy)]
    radius = area.radius if isinstance(area, Circle) else 0.0
    reach = radius or max(math.hypot(*corner) for corner in outline)
    span = [len(corners), len(corners) + len(outline)]
    corners += outline
    if screen is None:
        check_degrees(x, y, geometry, f"the area {area.name!r}")
        if radius >= 90.0 and not geometry.headset:
            raise StreamgazeError(
                f'the area {area.name!r} has a radius of {radius:g} degrees; for pixels give units = "px"'
            )
        return [x, y, reach, radius, *span, 0, 0, 0, 0]
    x, y, scale_x, scale_y = x - screen.centre_x, y - screen.centre_y, screen.scale_x, screen.scale_y
    # A pixel is at its largest, in degrees, in the middle of the screen.
    reach = math.degrees(reach * max(abs(scale_x), abs(scale_y)))
    centre = math.degrees(math.atan(x * scale_x)), math.degrees(math.atan(y * scale_y))
    return [*centre, reach, radius, *span, x, y, scale_x, scale_y]


@inner_kernel
def _nearest_on_outline(corners: Floats, first: int, stop: int, x: float, y: float) -> tuple[float, float, bool]:
    """The nearest point of a closed outline, and whether (x, y) is inside it by the even-odd rule."""
    best, near_x, near_y, inside = math.inf, 0.0, 0.0, False
    ax, ay = corners[stop - 1, 0], corners[stop - 1, 1]
    for i in range(first, stop):
        bx, by = corners[i, 0], corners[i, 1]
        dx, dy = bx - ax, by - ay
        along = min(max(((x - ax) * dx + (y - ay) * dy) / max(dx * dx + dy * dy, 1e-300), 0.0), 1.0)
        px, py = ax + along * dx, ay + along * dy
        gap = (x - px) * (x - px) + (y - py) * (y - py)
        if gap < best:
            best, near_x, near_y = gap, px, py
        if (ay > y) != (by > y) and x < ax + (y - ay) * dx / dy:
            inside = not inside
        ax, ay = bx, by
    return near_x, near_y, inside


@lean_kernel
def edge_distance(table: Floats, corners: Floats, headset: int, index: int, x: float, y: float) -> float:
    """Degrees from (x, y) to the edge of one area, negative inside."""
    area = table[index]
    if area[SCALE_X]:
        u = math.tan(math.radians(min(max(x, -89.0), 89.0))) / area[SCALE_X] - area[PIXEL_X]
        v = math.tan(math.radians(min(max(y, -89.0), 89.0))) / area[SCALE_Y] - area[PIXEL_Y]
    else:
        u, v = to_plane(area[CENTRE_X], area[CENTRE_Y], x, y, headset)
    if area[RADIUS]:
        length = math.hypot(u, v)
        inside = length < area[RADIUS]
        near_u, near_v = (u * area[RADIUS] / length, v * area[RADIUS] / length) if length else (area[RADIUS], 0.0)
    else:
        near_u, near_v, inside = _nearest_on_outline(corners, int(area[FIRST]), int(area[STOP]), u, v)
    if area[SCALE_X]:
        gap = math.hypot(
            math.degrees(math.atan((near_u + area[PIXEL_X]) * area[SCALE_X])) - x,
            math.degrees(math.atan((near_v + area[PIXEL_Y]) * area[SCALE_Y])) - y,
        )
    else:
        gap = math.hypot(near_u - u, near_v - v)
    if gap < 1e-9:  # on the edge, but for rounding
        return 0.0
    return -gap if inside else gap


@lean_kernel
def _distances(table: Floats, corners: Floats, headset: int, x: float, y: float, out: Floats) -> None:
    for index in range(len(table)):
        out[index] = edge_distance(table, corners, headset, index, x, y) if math.isfinite(x + y) else math.nan
