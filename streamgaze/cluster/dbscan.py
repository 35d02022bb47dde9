"""Exact DBSCAN over points that arrive and expire in order."""

import math

import numpy as np
from numpy.typing import ArrayLike

from streamgaze.cluster import points as layout
from streamgaze.cluster.counts import append, expire, insert, recount
from streamgaze.cluster.link import link
from streamgaze.cluster.points import COUNT, LABEL, PAIR_OLD, PX, embed
from streamgaze.cluster.shape import CENTRES
from streamgaze.compiled import Bools, Floats, Ints, Record, lean_kernel, record
from streamgaze.errors import StreamgazeError

_STAGGER = 24  # rows that lie a power of two apart would compete for the same cache lines


@lean_kernel
def _add(state: Record, points: Floats, tags: Ints, xs: Floats, ys: Floats) -> None:
    s = state[0]
    at_once = s.end == 0
    for i in range(len(xs)):
        x, y, z = embed(s, xs[i], ys[i])
        if at_once:
            append(s, points, tags, x, y, z)
        else:
            insert(s, points, tags, x, y, z)
    if at_once:
        recount(s, points, tags, s.end)


@lean_kernel
def _settle(state: Record, points: Floats, tags: Ints, expired: int) -> None:
    for _ in range(expired):
        expire(state[0], points, tags)
    link(state[0], points, tags)


class Dbscan:
    """Kernels work on `arrays` directly; the methods serve Python."""

    def __init__(self, eps_deg: float, min_points: int, capacity: int, headset: bool = False) -> None:
        self.capacity = capacity
        state = record(layout.FLOATS, layout.INTS)
        self.state = state[0]
        eps = 2 * math.sin(math.radians(eps_deg) / 2) if headset else eps_deg  # the chord of that arc
        self.state["eps2"], self.state["min_points"], self.state["headset"] = eps * eps, min_points, headset
        # Twice the room, so that moving the points back to the start costs a constant time per point.
        self._points = np.empty((layout.POINT_ROWS, 2 * capacity + _STAGGER))
        self._tags = np.empty((layout.TAG_ROWS, 2 * capacity + _STAGGER), np.int64)
        self.arrays = (state, self._points, self._tags)

    def __len__(self) -> int:
        return int(self.state["end"] - self.state["first"])

    def insert(self, x: ArrayLike, y: ArrayLike) -> None:
        xs, ys = np.array(x, np.float64, ndmin=1), np.array(y, np.float64, ndmin=1)
        if len(xs) != len(ys) or len(self) + len(xs) > self.capacity:
            raise StreamgazeError(f"give as many x as y, and expire points to stay within {self.capacity}")
        _add(*self.arrays, xs, ys)

    def expire(self, count: int = 1) -> None:
        """Remove the oldest points."""
        _settle(*self.arrays, min(count, len(self)))

    def clear(self) -> None:
        self.state["first"] = self.state["end"] = self.state["n_clusters"] = 0

    def labels(self) -> Ints:
        """For each point, oldest first, its cluster from 0 up, or -1 for noise."""
        _settle(*self.arrays, 0)
        return self._tags[LABEL, self._held()].copy()

    def core(self) -> Bools:
        core: Bools = self._tags[COUNT, self._held()] >= self.state["min_points"]
        return core

    def positions(self) -> Floats:
        """Three rows, in the space that `cluster.points` describes."""
        return np.ascontiguousarray(self._points[PX : PX + 3, self._held()])

    def centres(self, count: int) -> list[list[float]]:
        """x, y and size of each cluster, as `find_centres` last left them."""
        centres: list[list[float]] = self._points[CENTRES:, :count].T.tolist()
        return centres

    def pairs(self) -> list[list[int]]:
        """Old label, new label and the core points that they share, from the last linking."""
        pairs: list[list[int]] = self._tags[PAIR_OLD:, : self.state["n_pairs"]].T.tolist()
        return pairs

    def _held(self) -> slice:
        return slice(self.state["first"], self.state["end"])
