"""Named areas, and the settings of their events."""

from collections import Counter
from collections.abc import Sequence
from typing import Annotated, Literal

from msgspec import Meta

from streamgaze.config.base import NonNegative, Positive, Section
from streamgaze.config.core import Origin

MAX_AREAS = 10_000
MAX_CORNERS = 100_000  # of all polygons together

Name = Annotated[str, Meta(min_length=1, max_length=1000)]
Coordinate = Annotated[float, Meta(ge=-30_000, le=30_000)]


class _Area(Section, frozen=True, kw_only=True, tag_field="shape"):
    name: Name
    units: Literal["deg", "px"] = "deg"
    # Of pixels. It does not follow the source's, so that one set of areas serves every tracker.
    origin: Origin = "top-left"
    group: str | None = None


class Rectangle(_Area, frozen=True, kw_only=True, tag="rectangle"):
    """(x, y) is the centre."""

    x: Coordinate
    y: Coordinate
    width: Positive
    height: Positive


class Circle(_Area, frozen=True, kw_only=True, tag="circle"):
    x: Coordinate
    y: Coordinate
    radius: Positive


class Polygon(_Area, frozen=True, kw_only=True, tag="polygon"):
    points: tuple[tuple[Coordinate, Coordinate], ...]

    def __post_init__(self) -> None:
        if len(set(map(tuple, self.points))) < 3:
            raise ValueError(f"the polygon {self.name!r} has no inside; give it at least three different points")


Area = Rectangle | Circle | Polygon


def problem_with(areas: Sequence[Area]) -> str | None:
    """Why these areas cannot be used together, if they cannot."""
    if len(areas) > MAX_AREAS:
        return f"there are {len(areas)} areas; give at most {MAX_AREAS}"
    corners = sum(len(area.points) for area in areas if isinstance(area, Polygon))
    if corners > MAX_CORNERS:
        return f"the polygons have {corners} points together; simplify them to at most {MAX_CORNERS}"
    for name, count in Counter(area.name for area in areas).most_common(1):
        if count > 1:
            return f"{count} areas are named {name!r}; give each its own name, and join them with `group`"
    return None


class AttentionSettings(Section, frozen=True):
    hysteresis_deg: NonNegative = 0.25  # how far outside an area gaze must be to have left it
    debounce_s: Annotated[float, Meta(ge=0, le=2)] = 0.02  # how long it must stay in, or out, for that to count
    dwell_s: Positive = 0.5
    grace_s: Annotated[float, Meta(ge=0, le=1)] = 0.0  # how long after a saccade's end a flip is still in time
