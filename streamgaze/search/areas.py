"""Between a layout and the pipeline's named areas."""

import numpy as np

from streamgaze.attention.shapes import Shapes
from streamgaze.config.areas import Area, Circle
from streamgaze.config.search import SearchSettings
from streamgaze.search.layout import Layout, split_groups

RADIUS_DEG = 0.8  # of an element's area, unless a neighbour is in the way


def elements_among(areas: tuple[Area, ...], settings: SearchSettings) -> tuple[Area, ...]:
    return tuple(area for area in areas if area.name not in settings.ignore)


def layout_of(shapes: Shapes) -> Layout:
    return Layout.of(shapes.centres, [split_groups(area.group or "") for area in shapes.areas], shapes.names)


def areas_of(layout: Layout) -> tuple[Area, ...]:
    """A circle for each element."""
    distances = np.linalg.norm(layout.xy[:, None] - layout.xy, axis=2)
    np.fill_diagonal(distances, np.inf)
    radii = np.minimum(distances.min(axis=1) / 2, RADIUS_DEG).tolist()
    return tuple(
        Circle(name=name, x=x, y=y, radius=radius, group=group)
        for name, (x, y), radius, group in zip(layout.names, layout.xy.tolist(), radii, layout.groups(), strict=True)
    )
