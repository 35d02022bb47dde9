"""Gaze in a scene camera's image, mapped onto the stimulus from its corners."""

import math
from bisect import bisect_right
from collections.abc import Sequence

from streamgaze.config import Config
from streamgaze.config.structure import StimulusCorners
from streamgaze.errors import StreamgazeError
from streamgaze.geometry import half_tangents, projection
from streamgaze.inputs.structure import Corners

Point = tuple[float, float]
# Top left, top right, bottom right, bottom left.
Quad = Sequence[Point | None]

_UNIT_SQUARE = ((0.0, 0.0), (1.0, 0.0), (1.0, 1.0), (0.0, 1.0))
_MIN_SINE = 1e-3  # of the angle at a corner
_BAD_CORNERS = (
    "the stimulus's corners lie on a line or cross over; give top left, top right, bottom right and bottom left"
)


def _cross(a: Point, b: Point, c: Point) -> float:
    """The signed distance of c from the line through a and b, times the distance from a to b."""
    return (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0])


def is_convex(corners: Quad) -> bool:
    """Whether the known corners, at least three, could be those of a rectangle seen in perspective."""
    known = [corner for corner in corners if corner]
    if len(known) < 3:
        return False
    turns = [(known[i - 2], known[i - 1], known[i]) for i in range(len(known))]
    sines = [_cross(a, b, c) / (math.dist(a, b) * math.dist(b, c) or math.inf) for a, b, c in turns]
    return min(sines) > _MIN_SINE or max(sines) < -_MIN_SINE


def to_stimulus(corners: Quad, point: Point) -> Point:
    """A point as fractions of the stimulus from its top left. One outside it comes out below 0 or above 1."""
    if not is_convex(corners):
        raise StreamgazeError(_BAD_CORNERS)
    known = [corner for corner in corners if corner]
    return _by_homography(known, point) if len(known) == 4 else _by_edges(corners, point)


def _by_homography(corners: Sequence[Point], point: Point) -> Point:
    # A homography keeps cross-ratios, so u / (1 - u) is the ratio of the distances from the left and the right edge,
    # up to a factor. The diagonals cross at u = 1/2, which fixes it.
    a, b, c, d = corners
    share = _cross(b, d, a) / (_cross(b, d, a) - _cross(b, d, c))
    middle = a[0] + share * (c[0] - a[0]), a[1] + share * (c[1] - a[1])
    left, right, top, bottom = (
        _cross(*edge, point) / _cross(*edge, middle) for edge in ((a, d), (b, c), (a, b), (d, c))
    )
    if left + right == 0 or top + bottom == 0:  # on the horizon
        return math.inf, math.inf
    return left / (left + right), top / (top + bottom)


def _by_edges(corners: Quad, point: Point) -> Point:
    """The distance from each of the two known edges, over that of the corner which is not on the edge."""
    pivot = (list(corners).index(None) + 2) % 4
    origin, across, down = corners[pivot], corners[pivot ^ 1], corners[3 - pivot]
    assert origin and across and down
    u = _cross(origin, down, point) / _cross(origin, down, across)
    v = _cross(origin, across, point) / _cross(origin, across, down)
    right, bottom = _UNIT_SQUARE[pivot]
    return 1 - u if right else u, 1 - v if bottom else v


def _tangent(degrees: float) -> float:
    return math.tan(math.radians(degrees))


class Scene:
    """Places gaze on the stimulus: as it is on a screen, and by the corners once there are any."""

    def __init__(self, config: Config, frames: int | None = 2048) -> None:
        """`frames` is how many sets of corners to remember, at least."""
        self._config = config
        self._frames = frames
        self._times: list[float] = []
        self._quads: list[Quad | None] = []
        self.size_deg: Point | None = config.structure.stimulus_deg
        if corners := config.structure.corners:
            if self._quad(corners) is None:
                raise StreamgazeError("structure.corners has fewer than three corners; give three or four")
            self.set(-math.inf, corners)
        elif not self.size_deg and not config.geometry.headset and (half := half_tangents(config.geometry)):
            self.size_deg = 2 * math.degrees(math.atan(half[0])), 2 * math.degrees(math.atan(half[1]))

    @property
    def mapped(self) -> bool:
        return bool(self._times)

    def check(self, corners: Corners) -> None:
        self._quad(corners)

    def set(self, t: float, corners: Corners | StimulusCorners) -> None:
        quad = self._quad(corners)
        if not self._times:
            self.size_deg = self._config.structure.stimulus_deg
        if quad and not self.size_deg:
            self.size_deg = _apparent_size(quad)
        self._times.append(max(t, self._times[-1]) if self._times else t)
        self._quads.append(quad)
        if self._frames and len(self._times) > 2 * self._frames:
            del self._times[: self._frames], self._quads[: self._frames]

    def restart(self) -> None:
        """Times start afresh; the last corners stay."""
        if self._times:
            self._times, self._quads = [-math.inf], self._quads[-1:]

    def place(self, t: float, x: float, y: float) -> Point | None:
        """Degrees from the centre of the stimulus, or None if it was out of view."""
        if not self._times:
            return x, y
        frame = bisect_right(self._times, t) - 1
        quad = self._quads[frame] if frame >= 0 else None
        if not quad or not self.size_deg or max(abs(x), abs(y)) >= 90:
            return None
        u, v = to_stimulus(quad, (_tangent(x), _tangent(y)))
        return ((u - 0.5) * self.size_deg[0], (0.5 - v) * self.size_deg[1]) if math.isfinite(u + v) else None

    def holds(self, x: float, y: float) -> bool:
        """Whether a placed point is on the stimulus, as any is if its size is unknown."""
        size = self.size_deg
        return not size or (abs(x) <= size[0] / 2 + 1e-9 and abs(y) <= size[1] / 2 + 1e-9)

    def _quad(self, corners: Corners | StimulusCorners) -> Quad | None:
        """The corners in the image plane at unit distance."""
        given = (corners.top_left, corners.top_right, corners.bottom_right, corners.bottom_left)
        units, geometry = self._config.structure.corner_units, self._config.geometry
        if geometry.headset:
            raise StreamgazeError(
                "corners need gaze in a scene image, and this is a headset's direction; for glasses with a scene "
                "camera pass --screen-px and --fov-deg, or else leave the corners out"
            )
        if units == "deg":
            quad = [corner and (_tangent(corner[0]), _tangent(corner[1])) for corner in given]
        else:
            try:
                x0, y0, scale_x, scale_y = projection(geometry, units)
            except StreamgazeError as error:
                raise StreamgazeError(f"the stimulus's corners: {error}") from error
            quad = [corner and ((corner[0] - x0) * scale_x, (corner[1] - y0) * scale_y) for corner in given]
        if quad.count(None) > 1:
            return None
        if not is_convex(quad):
            raise StreamgazeError(_BAD_CORNERS)
        # Pupil Core's gaze counts from the bottom, but its video's pixels from the top. No camera sees a mirror image.
        if units == "px" and geometry.origin == "bottom-left" and _cross(*[c for c in quad if c][:3]) > 0:
            return [corner and (corner[0], -corner[1]) for corner in quad]
        return quad


def _apparent_size(quad: Quad) -> Point:
    """The mean angle that the known horizontal edges span, and the vertical ones."""

    def spanned(*edges: tuple[int, int]) -> float:
        ends = [(a, b) for i, j in edges if (a := quad[i]) and (b := quad[j])]
        rays = [[[part / math.hypot(*end, 1) for part in (*end, 1)] for end in pair] for pair in ends]
        return sum(2 * math.degrees(math.asin(math.dist(*pair) / 2)) for pair in rays) / len(rays)

    return spanned((0, 1), (3, 2)), spanned((0, 3), (1, 2))
