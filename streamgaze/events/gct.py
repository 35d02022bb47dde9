"""Clusters in the sliding window, and the GCT classes of windows."""

from typing import Literal

from streamgaze.events.base import Event


class ClusterNew(Event, tag="cluster.new"):
    id: int
    x: float
    y: float


class ClusterMerge(Event, tag="cluster.merge"):
    """The clusters in `merged` have become part of `id`."""

    id: int
    merged: list[int]


class ClusterSplit(Event, tag="cluster.split"):
    """The new clusters in `parts` have come away from `id`."""

    id: int
    parts: list[int]


class ClusterGone(Event, tag="cluster.gone"):
    id: int


class GctClasses(Event):
    """A window on all four levels. (`x`, `y`) is the voted object; `clusters` holds each one's x, y and size."""

    t_start: float
    t_end: float
    partial: bool
    n_samples: int
    n_lost: int
    n_clusters: int
    count: Literal["none", "single", "multiple"]
    target_present: bool
    target_inside: bool | None
    delayed: bool | None
    x: float | None
    y: float | None
    target_x: float | None
    target_y: float | None
    target_error: float | None
    clusters: list[list[float]]


class GctUpdate(GctClasses, tag="gct.update"):
    """The sliding window, from its first sample to its last."""

    cluster_ids: list[int]


class GctWindow(GctClasses, tag="gct.window"):
    """A closed window: `t_start` is in it and `t_end` is not. `shares` run over the `n_windows` whole ones so far."""

    n_windows: int
    shares: dict[str, float | None]
