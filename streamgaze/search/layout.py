"""A search display: where its elements are, and which of them are seen as a group."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress

import numpy as np
from numpy.typing import ArrayLike, NDArray

from streamgaze.errors import StreamgazeError
from streamgaze.search.grouping import group_by_proximity

ABSENT = -1  # as a target: search until every element has been seen
GROUP_SEPARATOR = "|"  # between the groups of one element, in files and areas
MAX_ELEMENTS = 400
MAX_GROUPS_PER_ELEMENT = 16
MAX_ECCENTRICITY_DEG = 90.0


@dataclass(frozen=True, eq=False)
class Layout:
    """Build one with `Layout.of` or `generator.generate`."""

    xy: NDArray[np.float64]  # (elements, 2), degrees
    links: NDArray[np.int64]  # one row (element, group) for each membership
    names: tuple[str, ...]
    group_names: tuple[str, ...]
    by_proximity: int = 0  # how many elements named no group

    @classmethod
    def of(
        cls, xy: ArrayLike, groups: Sequence[Sequence[str]] | None = None, names: Sequence[str] | None = None
    ) -> "Layout":
        """`groups` lists each element's group names. Elements that name none are grouped by proximity."""
        points = np.array(xy, dtype=np.float64, order="C")
        _check_points(points)
        count = len(points)
        labels = numbered(count) if names is None else tuple(names)
        named = [()] * count if groups is None else groups
        if len(labels) != count or len(named) != count:
            raise StreamgazeError(f"the layout has {count} positions, so give {count} names and lists of groups")
        if len(set(labels)) < count:
            repeated = next(name for name in labels if labels.count(name) > 1)
            raise StreamgazeError(f"two elements are named {repeated!r}; give each its own name")

        known: dict[str, tuple[int, str]] = {}  # number and first spelling: "File" and "file" are one group
        links = []
        for element, own in enumerate(named):
            if isinstance(own, str) or len(own) > MAX_GROUPS_PER_ELEMENT:
                raise StreamgazeError(
                    f"the groups of {labels[element]!r} must be a list of at most {MAX_GROUPS_PER_ELEMENT} names"
                )
            numbers = {known.setdefault(name.casefold(), (len(known), name))[0] for name in own}
            links += [(element, number) for number in sorted(numbers)]
        group_names = [name for _, name in known.values()]
        loose = [element for element, own in enumerate(named) if not own]
        for members in group_by_proximity(points[loose]):
            links += [(loose[member], len(group_names)) for member in members]
            group_names.append(f"near {labels[loose[members[0]]]}")
        return cls(points, np.array(links, dtype=np.int64), labels, tuple(group_names), len(loose))

    def __len__(self) -> int:
        return len(self.xy)

    @cached_property
    def membership(self) -> NDArray[np.bool_]:
        """(elements, groups): whether the element is in the group."""
        table = np.zeros((len(self), len(self.group_names)), dtype=np.bool_)
        table[self.links[:, 0], self.links[:, 1]] = True
        return table

    @cached_property
    def related(self) -> NDArray[np.bool_]:
        """(elements, elements): whether the two share a group."""
        return self.membership @ self.membership.T

    def groups(self) -> list[str]:
        """Each element's groups, as one text."""
        return [GROUP_SEPARATOR.join(compress(self.group_names, own)) for own in self.membership.tolist()]

    def check_target(self, target: int | None) -> None:
        if target is not None and not ABSENT <= target < len(self):
            raise StreamgazeError(f"the target must be an element from 0 to {len(self) - 1}, not {target}")

    def index(self, name: str) -> int:
        if name not in self.names:
            shown = ", ".join(map(repr, self.names[:8])) + (", ..." if len(self) > 8 else "")
            raise StreamgazeError(f"the layout has no element named {name!r}; choose from {shown}")
        return self.names.index(name)


def split_groups(text: str) -> list[str]:
    return [name for part in text.split(GROUP_SEPARATOR) if (name := part.strip())]


def numbered(count: int, prefix: str = "e") -> tuple[str, ...]:
    return tuple(f"{prefix}{number}" for number in range(1, count + 1))


def _check_points(points: NDArray[np.float64]) -> None:
    if points.size and (points.ndim != 2 or points.shape[1] != 2):
        raise StreamgazeError(f"a layout takes one (x, y) for each element, but got an array of shape {points.shape}")
    if not 2 <= len(points) <= MAX_ELEMENTS:
        raise StreamgazeError(f"a search layout needs 2 to {MAX_ELEMENTS} elements, but this one has {len(points)}")
    outside = np.flatnonzero(~(np.abs(points) <= MAX_ECCENTRICITY_DEG).all(axis=1))
    if outside.size:
        x, y = points[outside[0]]
        raise StreamgazeError(
            f"element {outside[0] + 1} lies at ({x:g}, {y:g}), which is not within {MAX_ECCENTRICITY_DEG:g} degrees "
            "of the centre; give degrees, or name the units and the screen (--units, --screen-px, --screen-mm, "
            "--distance-mm)"
        )
    if len(np.unique(points, axis=0)) < len(points):
        raise StreamgazeError(
            "two elements of the layout have the same position; list an element once, with all its groups"
        )
