"""One window's figures on the four levels."""

import math

from streamgaze.cluster.counts import append, recount
from streamgaze.cluster.link import link
from streamgaze.cluster.points import embed, mean_position
from streamgaze.cluster.shape import find_centres, in_a_hull
from streamgaze.compiled import Floats, Ints, Record, inner_kernel, lean_kernel
from streamgaze.gct.windows import min_points
from streamgaze.ring import TIME_SLACK

UNKNOWN = -1


@inner_kernel
def _count_lost(s: Record, history: Floats, first: int, valid: int, duration: float) -> int:
    """Lost rows; or, where rows are absent, what the time would have held."""
    lost = s.newest - first - valid
    absent = s.newest == first
    for i in range(first, s.newest if lost else first):
        absent |= history[i & (len(history) - 1), 3] > 0
    return max(0, math.floor(duration / s.period + 0.5) - valid) if absent else int(lost)


@lean_kernel
def load(
    state: Record, history: Floats, closed: bool, duration: float, clusters: Record, points: Floats, tags: Ints
) -> tuple[int, int, int]:
    """Put a window's samples in an empty set. Returns how many are valid, lost, and outside the frame."""
    s, d = state[0], clusters[0]
    first = max(s.oldest, s.closed_from) if closed else s.oldest
    d.first = d.end = d.n_clusters = outside = 0
    sum_x = sum_y = sum_z = 0.0
    for i in range(first, s.newest):
        row = history[i & (len(history) - 1)]
        if row[1] == row[1]:
            outside += abs(row[1]) > s.frame_x or abs(row[2]) > s.frame_y
            x, y, z = embed(d, row[1], row[2])
            append(d, points, tags, x, y, z)
            sum_x, sum_y, sum_z = sum_x + x, sum_y + y, sum_z + z
    valid = d.end
    lost = _count_lost(s, history, first, valid, duration)
    if s.impute and valid:
        mean_x, mean_y = mean_position(d, sum_x, sum_y, sum_z, float(valid))
        x, y, z = embed(d, mean_x, mean_y)
        for _ in range(min(lost, points.shape[1] - valid)):
            append(d, points, tags, x, y, z)
    recount(d, points, tags, min_points(s, s.max_fraction))
    return valid, lost, outside


@lean_kernel
def judge(
    state: Record, history: Floats, fraction: float, since: float, clusters: Record, points: Floats, tags: Ints
) -> tuple[int, int, int, int, int, int, int, float, float, float, bool]:
    """Cluster a set, and hold it against the target; and against the one before, if that jumped at `since` or later.

    Returns the clusters, the densest, whether they were regrouped, inside and delayed (1, 0 or UNKNOWN), the
    sliding window's valid and lost samples, the target, the deciding stamp, and whether the stream has just begun.
    """
    s, d = state[0], clusters[0]
    needed = min_points(s, fraction)
    d.stale |= needed != d.min_points
    d.min_points = needed
    link(d, points, tags)
    densest = find_centres(d, points, tags)
    inside = delayed = UNKNOWN
    if d.n_clusters and s.target_x == s.target_x:
        inside = int(in_a_hull(d, points, tags, s.target_x, s.target_y))
        if s.jump_t >= since - TIME_SLACK:
            delayed = int(in_a_hull(d, points, tags, s.before_x, s.before_y))
    valid, elapsed = d.end - d.first, s.last_t - s.first_t + s.period
    lost = _count_lost(s, history, s.oldest, valid, min(elapsed, s.window_s))
    young = elapsed < s.window_s - 0.5 * s.period
    return d.n_clusters, densest, d.regrouped, inside, delayed, valid, lost, s.target_x, s.target_y, s.decided, young
