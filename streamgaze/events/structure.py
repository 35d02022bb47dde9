"""The viewing structure: regions, their relations and weights, and their order in time."""

from typing import Literal

import msgspec

from streamgaze.events.base import Event

Point = tuple[float, float]


class Region(msgspec.Struct, gc=False):
    id: int  # from 1; stays with the region that keeps most of its fixations
    x: float
    y: float
    fixations: int
    share: float
    dwell_s: float
    extremes: tuple[Point, ...]  # the leftmost, lowest, rightmost and highest fixation; their box is the envelope
    hull: tuple[Point, ...]  # anticlockwise


class Link(msgspec.Struct, gc=False):
    """`strength` counts the fixations in the buffer zone between two centroids. It is not a count of transitions."""

    a: int
    b: int
    strength: int
    width: float  # of the line to draw, 0.5 to 5
    a_to_b: int
    b_to_a: int


class PhaseSequence(msgspec.Struct, gc=False):
    name: str | None  # null outside phases
    t_start: float
    t_end: float
    fixations: int
    regions: tuple[int, ...]  # in the order visited


class ClusterCount(msgspec.Struct, gc=False):
    """A row of the table from which k is chosen."""

    k: int
    silhouette: float
    wcss: float  # square degrees


class StructureEvent(Event, tag="structure"):
    """The whole picture, after each fixation and once more, as `final`. Each event replaces the one before.

    With no regions, `empty` says why. Positions are degrees of gaze or, if `mapped`, degrees on the stimulus from
    its centre.
    """

    name: str | None  # of the trial or stimulus
    final: bool
    fixations: int  # held, and so described here
    dropped: int  # older ones that the cap pushed out
    outside: int  # off the stimulus, or made while its corners were unknown
    mapped: bool
    size_deg: Point | None  # of the stimulus, if known
    empty: Literal["no fixations", "too few fixations", "one spot"] | None = None
    regions: tuple[Region, ...] = ()
    links: tuple[Link, ...] = ()
    buffer_deg: float | None = None  # the zone's full width
    wcss: float | None = None
    centre: Point | None = None  # of gravity
    hub: int | None = None  # this and the next two are null in a tie
    strongest: tuple[int, int] | None = None
    weakest: tuple[int, int] | None = None
    phases: tuple[PhaseSequence, ...] = ()  # the current one, with its latest visits; all of them when final
    choices: tuple[ClusterCount, ...] = ()  # only if k is "auto"


class LockedEvent(Event, tag="structure.locked"):
    """Gaze around the marker or phase onset at `t`, in bins from a second before it to a second after.

    A bin with too little gaze is null.
    """

    text: str
    phase: bool
    offsets_s: tuple[float, ...]  # the middle of each bin
    saccade_rate_hz: tuple[float | None, ...]
    stability: tuple[float | None, ...]  # 1 / (variance of x + variance of y), per square degree
    dispersion_deg: tuple[float | None, ...]  # mean distance from the bin's centroid
