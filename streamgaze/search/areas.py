"""Between a layout and the pipeline's named areas."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from streamgaze.config.areas import Area, Circle, Rectangle
from streamgaze.config.core import Geometry
from streamgaze.config.search import SearchSettings
from streamgaze.errors import StreamgazeError
from streamgaze.geometry import projection
from streamgaze.search.layout import Layout, split_groups

RADIUS_DEG = 0.8  # of an element's area, unless a neighbour is in the way

_Points = NDArray[np.complexfloating[Any, Any]]
_CIRCLE = np.exp(2j * np.pi * np.arange(32) / 32)
_SQUARE = np.array([1 + 1j, -1 + 1j, -1 - 1j, 1 - 1j]) / 2


class Display:
    """A layout whose elements have outlines, so that a fixation can be given to one."""

    def __init__(self, areas: tuple[Area, ...], geometry: Geometry) -> None:
        outlines = [_outline(area, geometry) for area in areas]
        sizes = np.array([len(outline) for outline in outlines], dtype=np.int64)
        self._first = np.cumsum(sizes) - sizes
        self._centres = np.array([_centre(area, geometry) for area in areas], dtype=np.complex128)
        self.layout = Layout.of(
            np.column_stack([self._centres.real, self._centres.imag]),
            [split_groups(area.group or "") for area in areas],
            [area.name for area in areas],
        )
        self._corners = np.concatenate(outlines)
        following = np.arange(1, len(self._corners) + 1)
        following[self._first + sizes - 1] = self._first
        self._edges = self._corners[following] - self._corners

    def element_at(self, x: float, y: float, tolerance_deg: float) -> int | None:
        """The area that holds the point (of several, the one with the nearest centre), else the nearest in reach."""
        point, edges = complex(x, y), self._edges
        offsets = point - self._corners
        along = np.clip((offsets * edges.conj()).real / np.maximum(np.abs(edges) ** 2, 1e-18), 0, 1)
        gaps = np.minimum.reduceat(np.abs(offsets - along * edges), self._first)
        # An outline goes once round a point that it holds, and not at all round any other.
        turned = np.add.reduceat(np.angle((offsets - edges) * offsets.conj()), self._first)
        holding = np.flatnonzero(np.abs(turned) > np.pi)
        if holding.size:
            return int(holding[np.abs(self._centres[holding] - point).argmin()])
        return int(gaps.argmin()) if gaps.min() <= tolerance_deg else None


def elements_among(areas: tuple[Area, ...], settings: SearchSettings) -> tuple[Area, ...]:
    return tuple(area for area in areas if area.name not in settings.ignore)


def layout_of(areas: tuple[Area, ...], geometry: Geometry) -> Layout:
    return Display(areas, geometry).layout


def areas_of(layout: Layout) -> tuple[Area, ...]:
    """A circle for each element."""
    distances = np.linalg.norm(layout.xy[:, None] - layout.xy, axis=2)
    np.fill_diagonal(distances, np.inf)
    radii = np.minimum(distances.min(axis=1) / 2, RADIUS_DEG).tolist()
    return tuple(
        Circle(name=name, x=x, y=y, radius=radius, group=group)
        for name, (x, y), radius, group in zip(layout.names, layout.xy.tolist(), radii, layout.groups(), strict=True)
    )


def _outline(area: Area, geometry: Geometry) -> _Points:
    if isinstance(area, Circle):
        points = complex(area.x, area.y) + area.radius * _CIRCLE
    elif isinstance(area, Rectangle):
        points = complex(area.x, area.y) + area.width * _SQUARE.real + 1j * area.height * _SQUARE.imag
    elif len(area.points) < 3:
        raise StreamgazeError(f"the polygon {area.name!r} has {len(area.points)} points; give at least three")
    else:
        points = np.array([complex(*point) for point in area.points])
    return _in_degrees(points, area, geometry)


def _centre(area: Area, geometry: Geometry) -> complex:
    centre = (area.x, area.y) if isinstance(area, Circle | Rectangle) else np.mean(area.points, axis=0)
    return complex(_in_degrees(np.array(complex(*centre)), area, geometry))


def _in_degrees(points: _Points, area: Area, geometry: Geometry) -> _Points:
    if area.units == "deg":
        return points
    x, y = projection(geometry).to_degrees(points.real, points.imag)
    return x + 1j * y
