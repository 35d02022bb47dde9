"""Incremental k-means with a fixed amount of work for each new point.

The clustering in force gets a few of Lloyd's steps. That alone would stay in the optimum that the first points chose,
so the rest of the budget goes to a challenger, started elsewhere, which takes over if it ends up clearly better.
"""

import math

import numpy as np

from streamgaze.compiled import Floats, Ints, Record, inner_kernel, lean_kernel, record

_CONVERGED = 0.999  # a step that leaves more of the WCSS than this is a challenger's last
_BETTER = 0.99  # what a challenger must leave of the WCSS; regions should not jump for nothing
_MAX_STEPS = 20


class KMeans:
    """One value of k, over points that the caller holds."""

    def __init__(self, k: int) -> None:
        self.k = k
        self.wcss = math.inf  # also when there are fewer than k different points
        self.silhouette = -math.inf
        self._centres = np.zeros((2, k, 2))  # in force, and the challenger's
        self._sums = np.zeros((k, 3))
        self._state = record("challenger_wcss", "started challenges random")

    def improve(self, x: Floats, y: Floats, scratch: "Scratch", work: int, challenges: int) -> None:
        """Spend about `work` distances, on at most this many challengers. The labels are left in `scratch`."""
        steps = max(work // (len(x) * self.k), 3)
        self.wcss = _improve(
            self._state, self._centres, self._sums, x, y, scratch.labels, scratch.gaps, steps, challenges
        )

    def score(self, x: Floats, y: Floats, scratch: "Scratch", sample: int) -> None:
        """Find the silhouette of the labels that `improve` left, from at most `sample` evenly spread points."""
        if self.wcss == math.inf:
            self.silhouette = -math.inf
            return
        count = min(sample, len(x))
        self.silhouette = _silhouette(x, y, scratch.labels[0], np.empty((3, count)), np.zeros((self.k + 1, count)))

    @property
    def centres(self) -> Floats:
        """Every centre, the challenger's too, for a caller that moves the points."""
        return self._centres.reshape(-1, 2)


class Scratch:
    def __init__(self, capacity: int) -> None:
        self.labels: Ints = np.empty((2, capacity), np.int64)
        self.gaps: Floats = np.empty(capacity)


@inner_kernel
def _random(s: Record) -> float:
    # The generator is part of the state, so that a recording gives the regions that the live run gave.
    s.random = (s.random * 1103515245 + 12345) & 0x7FFFFFFF
    return float(s.random / 0x80000000)


@inner_kernel
def _assign(centres: Floats, count: int, x: Floats, y: Floats, labels: Ints, gaps: Floats) -> None:
    """Each point's nearest among the first `count` centres, and its squared distance."""
    for i in range(len(x)):
        gaps[i], labels[i] = math.inf, 0
    for c in range(count):
        cx, cy = centres[c, 0], centres[c, 1]
        for i in range(len(x)):
            gap = (x[i] - cx) * (x[i] - cx) + (y[i] - cy) * (y[i] - cy)
            labels[i] = c if gap < gaps[i] else labels[i]
            gaps[i] = min(gap, gaps[i])


@inner_kernel
def _step(centres: Floats, sums: Floats, x: Floats, y: Floats, labels: Ints, gaps: Floats) -> float:
    """One of Lloyd's steps. Returns the WCSS that it leaves, or inf if some cluster cannot be filled."""
    k = len(centres)
    for _ in range(k + 1):
        _assign(centres, k, x, y, labels, gaps)
        for c in range(k):
            sums[c, 0] = sums[c, 1] = sums[c, 2] = 0.0
        wcss = 0.0
        for i in range(len(x)):
            c = labels[i]
            sums[c, 0] += x[i]
            sums[c, 1] += y[i]
            sums[c, 2] += 1.0
            wcss += gaps[i]
        empty = -1
        for c in range(k):
            if sums[c, 2] == 0.0:
                empty = c
        if empty < 0:
            for c in range(k):
                cx, cy = sums[c, 0] / sums[c, 2], sums[c, 1] / sums[c, 2]
                dx, dy = cx - centres[c, 0], cy - centres[c, 1]
                wcss -= sums[c, 2] * (dx * dx + dy * dy)
                centres[c, 0], centres[c, 1] = cx, cy
            return max(wcss, 0.0)
        farthest = 0
        for i in range(len(x)):
            if gaps[i] > gaps[farthest]:
                farthest = i
        if gaps[farthest] < 1e-18:
            break
        centres[empty, 0], centres[empty, 1] = x[farthest], y[farthest]
    return math.inf


@inner_kernel
def _seed(s: Record, centres: Floats, kept: int, x: Floats, y: Floats, labels: Ints, gaps: Floats) -> None:
    """Draw all but the first `kept` centres as k-means++ does."""
    _assign(centres, kept, x, y, labels, gaps)
    for c in range(kept, len(centres)):
        chosen = int(_random(s) * len(x))
        if c:
            total = 0.0
            for i in range(len(x)):
                total += gaps[i]
            total *= _random(s)
            for chosen in range(len(x)):
                total -= gaps[chosen]
                if total <= 0.0:
                    break
        cx, cy = x[chosen], y[chosen]
        centres[c, 0], centres[c, 1] = cx, cy
        for i in range(len(x)):
            gaps[i] = min(gaps[i], (x[i] - cx) * (x[i] - cx) + (y[i] - cy) * (y[i] - cy))


@lean_kernel
def _improve(
    state: Record,
    centres: Floats,
    sums: Floats,
    x: Floats,
    y: Floats,
    labels: Ints,
    gaps: Floats,
    steps: int,
    challenges: int,
) -> float:
    s, best, rival, k = state[0], centres[0], centres[1], centres.shape[1]
    wcss = math.inf
    for _ in range(min(steps // 3, _MAX_STEPS)):
        steps -= 1
        before, wcss = wcss, _step(best, sums, x, y, labels[0], gaps)
        if wcss >= before * (1 - 1e-12):
            break
    if wcss == math.inf:
        return wcss
    s.challenger_wcss = math.inf  # the points have changed since its last step
    while steps > 0:
        if not s.started:
            if challenges == 0:
                break
            challenges -= 1
            steps -= 1
            s.challenges += 1
            # Two in three move a single centre, taking each in turn; the third starts afresh.
            for c in range(k):
                source = (c + s.challenges - s.challenges // 3) % k
                rival[c, 0], rival[c, 1] = best[source, 0], best[source, 1]
            _seed(s, rival, k - 1 if s.challenges % 3 else 0, x, y, labels[1], gaps)
        steps -= 1
        s.started += 1
        before, s.challenger_wcss = s.challenger_wcss, _step(rival, sums, x, y, labels[1], gaps)
        if s.challenger_wcss >= before * _CONVERGED or s.started >= _MAX_STEPS:
            if s.challenger_wcss < wcss * _BETTER:
                wcss = s.challenger_wcss
                for c in range(k):
                    best[c, 0], best[c, 1] = rival[c, 0], rival[c, 1]
                for i in range(len(x)):
                    labels[0, i] = labels[1, i]
            s.started, s.challenger_wcss = 0, math.inf
    return wcss


@lean_kernel
def _silhouette(x: Floats, y: Floats, labels: Ints, sample: Floats, totals: Floats) -> float:
    """`totals[c, i]` gathers the distances from point i to cluster c; the last row holds the clusters' sizes."""
    count, k = sample.shape[1], len(totals) - 1
    sx, sy, own, sizes = sample[0], sample[1], sample[2], totals[k]
    for i in range(count):
        source = i * len(x) // count
        sx[i], sy[i], own[i] = x[source], y[source], labels[source]
        sizes[labels[source]] += 1.0
    for j in range(count):
        row, px, py = totals[int(own[j])], sx[j], sy[j]
        for i in range(count):
            row[i] += math.sqrt((sx[i] - px) * (sx[i] - px) + (sy[i] - py) * (sy[i] - py))
    total = 0.0
    for i in range(count):
        mine, nearest = int(own[i]), math.inf
        for c in range(k):
            if c != mine and sizes[c]:
                nearest = min(nearest, totals[c, i] / sizes[c])
        if sizes[mine] > 1 and 0 < nearest < math.inf:  # a point on its own scores 0
            within = totals[mine, i] / (sizes[mine] - 1)
            total += (nearest - within) / max(nearest, within)
    return float(total / count)
