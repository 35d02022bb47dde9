"""DBSCAN's labels from neighbour counts.

Clusters are numbered in the order of their oldest core points, and a border point joins the lowest-numbered cluster
that reaches it. Those are scikit-learn's labels for points given oldest first.
"""

from streamgaze.cluster.points import (
    COUNT,
    LABEL,
    NOISE,
    OLD,
    PAIR_NEW,
    PAIR_OLD,
    PAIR_SIZE,
    PX,
    PY,
    PZ,
    WORK,
    box,
    norm2,
    outside,
)
from streamgaze.compiled import Floats, Ints, Record, inline_kernel, inner_kernel

_STRIDE = 64
_NONE = -1


@inline_kernel
def _reacher(s: Record, points: Floats, first: int, end: int, guess: int, x: float, y: float, z: float) -> int:
    """A point of the front within eps, or _NONE. The one that reached the last point usually reaches this one too."""
    if norm2(points[WORK, guess] - x, points[WORK + 1, guess] - y, points[WORK + 2, guess] - z) <= s.eps2:
        return guess
    eps2 = s.eps2
    for start in range(first, end, _STRIDE):
        stop = min(start + _STRIDE, end)
        xs, ys, zs = points[WORK, start:stop], points[WORK + 1, start:stop], points[WORK + 2, start:stop]
        near = 0
        for i in range(len(xs)):
            near += norm2(xs[i] - x, ys[i] - y, zs[i] - z) <= eps2
        for i in range(len(xs) if near else 0):
            if norm2(xs[i] - x, ys[i] - y, zs[i] - z) <= eps2:
                return start + i
    return _NONE


@inner_kernel
def _grow(s: Record, points: Floats, tags: Ints, seed: int) -> None:
    """Spread a cluster from its seed in waves. Each wave tests only the unlabelled points near the front's box."""
    xs, ys, zs = points[PX, s.first : s.end], points[PY, s.first : s.end], points[PZ, s.first : s.end]
    counts, labels = tags[COUNT, s.first : s.end], tags[LABEL, s.first : s.end]
    wanted = tags[PAIR_OLD, s.first : s.end]  # free until the clusters are paired up
    eps2, min_points, label = s.eps2, s.min_points, s.n_clusters
    labels[seed] = label
    points[WORK, 0], points[WORK + 1, 0], points[WORK + 2, 0] = xs[seed], ys[seed], zs[seed]
    first, end = 0, 1
    while first < end:
        x0, x1 = box(points, WORK, first, end)
        y0, y1 = box(points, WORK + 1, first, end)
        z0, z1 = box(points, WORK + 2, first, end) if s.headset else (0.0, 0.0)
        for i in range(len(xs)):  # with no branch, so that it is vectorised
            x, y, z = xs[i], ys[i], zs[i]
            near = norm2(outside(x0, x1, x, x), outside(y0, y1, y, y), outside(z0, z1, z, z)) <= eps2
            wanted[i] = near & (labels[i] == NOISE)
        grown, guess = end, first
        for i in range(len(xs)):
            reacher = _reacher(s, points, first, end, guess, xs[i], ys[i], zs[i]) if wanted[i] else _NONE
            if reacher != _NONE:
                labels[i], guess = label, reacher
                if counts[i] >= min_points:
                    points[WORK, grown], points[WORK + 1, grown], points[WORK + 2, grown] = xs[i], ys[i], zs[i]
                    grown += 1
        first, end = end, grown


@inner_kernel
def _pair_up(s: Record, tags: Ints, old_clusters: int) -> None:
    """Note which old clusters the core points of each new one came from."""
    pairs = pair = 0
    for i in range(s.first, s.end):
        old, new = tags[OLD, i], tags[LABEL, i] if tags[COUNT, i] >= s.min_points else NOISE
        tags[OLD, i] = new
        if old == NOISE or new == NOISE:
            continue
        if not pairs or tags[PAIR_OLD, pair] != old or tags[PAIR_NEW, pair] != new:
            pair = 0
            while pair < pairs and (tags[PAIR_OLD, pair] != old or tags[PAIR_NEW, pair] != new):
                pair += 1
            if pair == pairs:
                tags[PAIR_OLD, pair], tags[PAIR_NEW, pair], tags[PAIR_SIZE, pair] = old, new, 0
                pairs += 1
        tags[PAIR_SIZE, pair] += 1
    s.n_pairs, s.regrouped = pairs, pairs != old_clusters or pairs != s.n_clusters
    for pair in range(pairs):
        s.regrouped |= tags[PAIR_OLD, pair] != tags[PAIR_NEW, pair]


@inner_kernel
def link(s: Record, points: Floats, tags: Ints) -> None:
    """Bring the labels up to date, if a change could not be mended where it happened."""
    s.regrouped = 0
    if not s.stale:
        return
    old_clusters, s.n_clusters, s.stale = s.n_clusters, 0, 0
    counts, labels = tags[COUNT, s.first : s.end], tags[LABEL, s.first : s.end]
    for i in range(len(labels)):
        labels[i] = NOISE
    for i in range(len(labels)):
        if labels[i] == NOISE and counts[i] >= s.min_points:
            _grow(s, points, tags, i)
            s.n_clusters += 1
    _pair_up(s, tags, old_clusters)
