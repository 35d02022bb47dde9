"""The paper's other two ways to find the looked-at object. Each groups a window, and the largest group is voted in."""

import math

import numpy as np

from streamgaze.cluster.points import mean_position, norm2
from streamgaze.compiled import Floats, Ints, Record, kernel

_MAX_ROUNDS = 100


@kernel
def _distance2(a: Floats, i: int, b: Floats, j: int) -> float:
    return norm2(a[0, i] - b[0, j], a[1, i] - b[1, j], a[2, i] - b[2, j])


@kernel
def _sums(points: Floats, labels: Ints, groups: int) -> Floats:
    """For each group, the sum of its positions and its size."""
    sums = np.zeros((4, groups))
    for i in range(len(labels)):
        for axis in range(3):
            sums[axis, labels[i]] += points[axis, i]
        sums[3, labels[i]] += 1
    return sums


@kernel
def vote(clusters: Record, points: Floats, labels: Ints) -> tuple[float, float]:
    sums = _sums(points, labels, len(labels))
    best = 0
    for group in range(len(labels)):
        best = group if sums[3, group] >= sums[3, best] else best
    return mean_position(clusters[0], sums[0, best], sums[1, best], sums[2, best], sums[3, best])


@kernel
def kmeans_labels(points: Floats, k: int) -> Ints:
    """Lloyd's algorithm from the last sample and then always the farthest one, so that nothing is random."""
    count = points.shape[1]
    k = min(k, count)
    centres, nearest, labels = np.empty((3, k)), np.full(count, math.inf), np.zeros(count, np.int64)
    seed = count - 1
    for group in range(k):
        for axis in range(3):
            centres[axis, group] = points[axis, seed]
        for i in range(count):
            nearest[i] = min(nearest[i], _distance2(points, i, centres, group))
        for i in range(count):
            seed = i if nearest[i] > nearest[seed] else seed
    for round_number in range(_MAX_ROUNDS):
        changed = round_number == 0
        for i in range(count):
            best = 0
            for group in range(1, k):
                if _distance2(points, i, centres, group) < _distance2(points, i, centres, best):
                    best = group
            changed |= labels[i] != best
            labels[i] = best
        if not changed:
            break
        sums = _sums(points, labels, k)
        for group in range(k):
            for axis in range(3 if sums[3, group] else 0):
                centres[axis, group] = sums[axis, group] / sums[3, group]
    return labels


@kernel
def knn_labels(points: Floats, k: int, window: int, eps2: float) -> Ints:
    """A sample takes the commonest label of its k nearest in the `window` before; with none in eps, a new one."""
    labels = np.zeros(points.shape[1], np.int64)
    distances, near = np.empty(k + 1), np.empty(k + 1, np.int64)
    groups = 0
    for i in range(len(labels)):
        found = 0
        for j in range(i - 1, max(i - window, 0) - 1, -1):
            distance, at = _distance2(points, i, points, j), found
            if distance <= eps2:
                while at and distances[at - 1] > distance:
                    distances[at], near[at] = distances[at - 1], near[at - 1]
                    at -= 1
                distances[at], near[at], found = distance, labels[j], min(found + 1, k)
        labels[i], most = groups, 0
        for a in range(found):
            votes = 0
            for b in range(found):
                votes += near[a] == near[b]
            if votes > most:
                labels[i], most = near[a], votes
        groups += found == 0
    return labels
