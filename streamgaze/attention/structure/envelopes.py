"""A region's outline: by its four extremum points, and by its convex hull."""

from collections.abc import Sequence

from streamgaze.compiled import Floats, Ints, inner_kernel
from streamgaze.events.structure import Point


def limit_x(p1: Point, p2: Point, y: float) -> float:
    """LimitX: where the line through two points is at height `y`. A level line gives the first point's x."""
    return p1[0] + (p2[0] - p1[0]) * (y - p1[1]) / (p2[1] - p1[1]) if p2[1] != p1[1] else p1[0]


def limit_y(p1: Point, p2: Point, x: float) -> float:
    """LimitY: the height of the line through two points at `x`. An upright line gives the first point's y."""
    return limit_x((p1[1], p1[0]), (p2[1], p2[0]), x)


def within_extremes(extremes: Sequence[Point], x: float, y: float) -> bool:
    """Whether a point is in the quadrilateral through a region's leftmost, lowest, rightmost and highest fixation."""
    left, low, right, high = extremes
    x_min, x_max = (limit_x(side, high if y > side[1] else low, y) for side in (left, right))
    y_min, y_max = (limit_y(side, right if x > side[0] else left, x) for side in (low, high))
    return x_min - 1e-9 <= x <= x_max + 1e-9 and y_min - 1e-9 <= y <= y_max + 1e-9


def box(extremes: Sequence[Point]) -> tuple[Point, ...]:
    """The closed envelope of the extremum points."""
    (x_min, _), (_, y_min), (x_max, _), (_, y_max) = extremes
    return (x_min, y_min), (x_max, y_min), (x_max, y_max), (x_min, y_max)


def area(outline: Sequence[Point]) -> float:
    return abs(sum(outline[i - 1][0] * y - x * outline[i - 1][1] for i, (x, y) in enumerate(outline))) / 2


@inner_kernel
def outline(x: Floats, y: Floats, members: Ints, out: Floats, first: int) -> int:
    """Write four extremum points and then the hull into `out` from column `first`; return the next free column.

    `members` are sorted by x and then y, which makes the hull one pass each way (Andrew's monotone chain).
    """
    count = len(members)
    left, right = members[0], members[count - 1]
    low = high = left
    for i in members:
        low = i if y[i] < y[low] else low
        high = i if y[i] > y[high] else high
    for column, i in enumerate((left, low, right, high)):
        out[0, first + column], out[1, first + column] = x[i], y[i]
    top = first + 4
    for side in range(2):
        base = top
        # Only points beyond the edges through the extremum points can be corners of the hull.
        start, far, stop = (left, low, right) if side == 0 else (right, high, left)
        for step in range(count):
            i = members[count - 1 - step if side else step]
            px, py = x[i], y[i]
            if (x[far] - x[start]) * (py - y[start]) > (y[far] - y[start]) * (px - x[start]) and (x[stop] - x[far]) * (
                py - y[far]
            ) > (y[stop] - y[far]) * (px - x[far]):
                continue
            while top - base >= 2:
                ax, ay = out[0, top - 2], out[1, top - 2]
                if (out[0, top - 1] - ax) * (py - ay) > (out[1, top - 1] - ay) * (px - ax):
                    break
                top -= 1
            out[0, top], out[1, top] = px, py
            top += 1
        top -= 1  # each chain ends where the other begins
    return first + 5 if x[left] == x[right] and y[left] == y[right] else top
