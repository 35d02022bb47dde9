"""Where clusters lie: their centres, and whether a convex hull holds a point."""

from streamgaze.cluster.points import LABEL, NOISE, PX, PY, PZ, WORK, embed, mean_position, norm2
from streamgaze.compiled import Floats, Ints, Record, inner_kernel
from streamgaze.sphere import direction

# Rows of `points` that hold, for each cluster, its x, y and size.
CENTRES = WORK + 7


@inner_kernel
def find_centres(s: Record, points: Floats, tags: Ints) -> int:
    """Fill the CENTRES rows, and return the densest cluster: the one with most points, or the later of equals."""
    xs, ys, zs = points[PX, s.first : s.end], points[PY, s.first : s.end], points[PZ, s.first : s.end]
    labels = tags[LABEL, s.first : s.end]
    sums = points[WORK : WORK + 4]
    for label in range(s.n_clusters):
        sums[0, label] = sums[1, label] = sums[2, label] = sums[3, label] = 0.0
    i = 0
    while i < len(labels):
        start, label, x, y, z = i, labels[i], 0.0, 0.0, 0.0
        while i < len(labels) and labels[i] == label:
            x, y, z, i = x + xs[i], y + ys[i], z + zs[i], i + 1
        if label != NOISE:
            sums[0, label] += x
            sums[1, label] += y
            sums[2, label] += z
            sums[3, label] += i - start
    densest = 0
    for label in range(s.n_clusters):
        x, y = mean_position(s, sums[0, label], sums[1, label], sums[2, label], sums[3, label])
        points[CENTRES, label], points[CENTRES + 1, label], points[CENTRES + 2, label] = x, y, sums[3, label]
        densest = label if sums[3, label] >= sums[3, densest] else densest
    return densest


@inner_kernel
def in_a_hull(s: Record, points: Floats, tags: Ints, x: float, y: float) -> bool:
    """Whether (x, y) is in or on some cluster's convex hull, be that a polygon, a line or a point.

    Seen from outside a hull, all its points fit in a wedge of under half a turn. So no hull needs to be built.
    """
    tx, ty, tz = embed(s, x, y)
    east = direction(x + 90.0, 0.0) if s.headset else (1.0, 0.0, 0.0)
    north = direction(x, y + 90.0) if s.headset else (0.0, 1.0, 0.0)
    wedges = points[WORK : WORK + 4]  # each cluster's right and left edge; zero before its first point
    for label in range(s.n_clusters):
        wedges[0, label] = wedges[1, label] = 0.0
    for i in range(s.first, s.end):
        label, dx, dy, dz = tags[LABEL, i], points[PX, i] - tx, points[PY, i] - ty, points[PZ, i] - tz
        if label == NOISE or (s.headset and norm2(dx, dy, dz) >= 2.0):  # the far hemisphere
            continue
        u, v = dx * east[0] + dy * east[1] + dz * east[2], dx * north[0] + dy * north[1] + dz * north[2]
        right_u, right_v = wedges[0, label], wedges[1, label]
        if u == 0.0 and v == 0.0:
            return True
        if right_u == 0.0 and right_v == 0.0:
            wedges[0, label], wedges[1, label], wedges[2, label], wedges[3, label] = u, v, u, v
            continue
        past_right, past_left = right_v * u - right_u * v, wedges[2, label] * v - wedges[3, label] * u
        if past_left > 0.0 and past_right < 0.0:
            wedges[2, label], wedges[3, label] = u, v
        elif past_right > 0.0 and past_left < 0.0:
            wedges[0, label], wedges[1, label] = u, v
        elif past_left > 0.0 or past_right > 0.0 or (past_left == past_right == 0.0 and right_u * u + right_v * v < 0):
            return True
    return False
