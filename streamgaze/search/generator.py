"""The layouts of the paper's appendix. It gives no sizes in degrees; these fit a 24-inch screen at 60 cm."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from streamgaze.compiled import kernel
from streamgaze.errors import StreamgazeError
from streamgaze.search.layout import Layout, numbered

FIELD_DEG = (32.0, 20.0)  # every element's centre lies within it
ELEMENT_WIDTH_DEG = 1.0
GROUP_SIZE = 4
GRIDS = {16: (2, 2), 24: (3, 2), 36: (3, 3), 48: (4, 3)}  # columns and rows of groups, by set size
STRUCTURED_SPACING_DEG = 1.7 * ELEMENT_WIDTH_DEG
UNSTRUCTURED_SPACING_DEG = 2.6 * ELEMENT_WIDTH_DEG
STRUCTURED_AREA_DEG = 3.0
UNSTRUCTURED_AREA_TILES = 1.2  # each area is its tile of the field, enlarged so that neighbours overlap
CONDITIONS = tuple((structured, set_size) for structured in (True, False) for set_size in GRIDS)

_DRAWS = 200


def generate(set_size: int, structured: bool, rng: np.random.Generator) -> Layout:
    """A random layout: four elements are drawn in each group's area, and belong to every area that they lie in."""
    if set_size not in GRIDS:
        raise StreamgazeError(
            f"the generator makes layouts of 16, 24, 36 or 48 elements, not {set_size}; "
            "for another size, give a layout file"
        )
    low, high = _group_areas(set_size, structured)
    xy = np.empty((set_size, 2))
    while not _place(low, high, STRUCTURED_SPACING_DEG if structured else UNSTRUCTURED_SPACING_DEG, rng, xy):
        pass
    inside = ((xy[:, None] >= low) & (xy[:, None] <= high)).all(axis=2)
    return Layout(xy, np.ascontiguousarray(np.argwhere(inside)), numbered(set_size), numbered(len(low), "g"))


@cache
def _group_areas(set_size: int, structured: bool) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The lower left and upper right corner of each group's area."""
    columns, rows = GRIDS[set_size]
    field = np.array(FIELD_DEG)
    tile = field / (columns, rows)
    size = np.full(2, STRUCTURED_AREA_DEG) if structured else UNSTRUCTURED_AREA_TILES * tile
    # Structured groups reach to the field's edges, so that their elements are further apart on average.
    reach = (field - (size if structured else tile)) / 2
    centres = reach * [(x, y) for y in np.linspace(1, -1, rows) for x in np.linspace(-1, 1, columns)]
    return np.maximum(centres - size / 2, -field / 2), np.minimum(centres + size / 2, field / 2)


@kernel
def _place(
    low: NDArray[np.float64],
    high: NDArray[np.float64],
    spacing: float,
    rng: np.random.Generator,
    xy: NDArray[np.float64],
) -> bool:
    """Draw each position until it keeps its distance. False if the earlier groups left no room for one."""
    element = draws = dead_ends = 0
    while element < len(xy):
        group = element // GROUP_SIZE
        for axis in range(2):
            xy[element, axis] = low[group, axis] + rng.random() * (high[group, axis] - low[group, axis])
        free = True
        for other in range(element):
            free &= (xy[element, 0] - xy[other, 0]) ** 2 + (xy[element, 1] - xy[other, 1]) ** 2 >= spacing**2
        draws += 1
        if free:
            element, draws = element + 1, 0
        elif draws == _DRAWS:
            element, draws, dead_ends = group * GROUP_SIZE, 0, dead_ends + 1
            if dead_ends == _DRAWS:
                return False
    return True
