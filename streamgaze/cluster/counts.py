"""Neighbour counts: kept up as points come and go, or taken for a whole set at once.

An insertion or expiry also mends the labels when it provably changes no other cluster. Otherwise it marks them stale.
"""

from streamgaze.cluster.points import COUNT, LABEL, NOISE, OLD, PAIR_OLD, PX, PY, PZ, WORK, box, norm2, outside
from streamgaze.compiled import Floats, Ints, Record, inline_kernel, inner_kernel

_BLOCK = 32
_NO_LABEL = 1 << 40

type _Corner = tuple[float, float, float]


@inner_kernel
def _touch(s: Record, points: Floats, tags: Ints, at: int, first: int, end: int, change: int) -> int:
    """Add `change` to the count of each point from `first` to `end` that is near point `at`; returns how many."""
    xs, ys, zs, counts = points[PX, first:end], points[PY, first:end], points[PZ, first:end], tags[COUNT, first:end]
    x, y, z, eps2 = points[PX, at], points[PY, at], points[PZ, at], s.eps2
    edge = s.min_points if change < 0 else s.min_points - 1
    total = crossed = 0
    for i in range(len(xs)):
        near = norm2(xs[i] - x, ys[i] - y, zs[i] - z) <= eps2
        total += near
        crossed += near & (counts[i] == edge)
        counts[i] += change if near else 0
    s.stale |= crossed > 0
    return total


@inner_kernel
def _label_newest(s: Record, points: Floats, tags: Ints) -> None:
    first, at = s.first, s.end - 1
    xs, ys, zs = points[PX, first:at], points[PY, first:at], points[PZ, first:at]
    counts, labels = tags[COUNT, first:at], tags[LABEL, first:at]
    x, y, z, eps2, min_points = points[PX, at], points[PY, at], points[PZ, at], s.eps2, s.min_points
    lowest, highest, noise = _NO_LABEL, NOISE, 0
    for i in range(len(xs)):
        near = norm2(xs[i] - x, ys[i] - y, zs[i] - z) <= eps2
        lowest = min(lowest, labels[i] if near & (counts[i] >= min_points) else _NO_LABEL)
        highest = max(highest, labels[i] if near else NOISE)
        noise += near & (labels[i] == NOISE)
    tags[LABEL, at] = NOISE if lowest == _NO_LABEL else lowest
    if tags[COUNT, at] >= min_points:
        # A core point may found a cluster, join two, or reach a point that was not yet its cluster's.
        s.stale = lowest != highest or noise > 0
        tags[OLD, at] = tags[LABEL, at]


@inner_kernel
def _move_to_start(s: Record, points: Floats, tags: Ints) -> None:
    for i in range(s.first, s.end):
        for row in range(3):
            points[row, i - s.first], tags[row, i - s.first] = points[row, i], tags[row, i]
    s.first, s.end = 0, s.end - s.first


@inline_kernel
def append(s: Record, points: Floats, tags: Ints, x: float, y: float, z: float) -> None:
    """Store a point without counting its neighbours."""
    if s.end == points.shape[1]:
        _move_to_start(s, points, tags)
    at = s.end
    points[PX, at], points[PY, at], points[PZ, at] = x, y, z
    tags[COUNT, at], tags[LABEL, at], tags[OLD, at] = 0, NOISE, NOISE
    s.end += 1


@inner_kernel
def insert(s: Record, points: Floats, tags: Ints, x: float, y: float, z: float) -> None:
    append(s, points, tags, x, y, z)
    at = s.end - 1
    tags[COUNT, at] = 1 + _touch(s, points, tags, at, s.first, at, 1)
    if not s.stale:
        _label_newest(s, points, tags)


@inner_kernel
def _succeeded(s: Record, points: Floats, tags: Ints, at: int) -> bool:
    """Whether the next point is a core point of the same cluster that reaches all that point `at` reached."""
    heir, end = at + 1, s.end
    if heir == end or tags[COUNT, heir] < s.min_points or tags[LABEL, heir] != tags[LABEL, at]:
        return False
    xs, ys, zs = points[PX, heir:end], points[PY, heir:end], points[PZ, heir:end]
    x, y, z, hx, hy, hz, eps2 = points[PX, at], points[PY, at], points[PZ, at], xs[0], ys[0], zs[0], s.eps2
    missed = 0
    for i in range(len(xs)):
        missed += (norm2(xs[i] - x, ys[i] - y, zs[i] - z) <= eps2) & (norm2(xs[i] - hx, ys[i] - hy, zs[i] - hz) > eps2)
    return missed == 0 and norm2(hx - x, hy - y, hz - z) <= eps2


@inner_kernel
def expire(s: Record, points: Floats, tags: Ints) -> None:
    """Remove the oldest point."""
    at = s.first
    s.first += 1
    _touch(s, points, tags, at, s.first, s.end, -1)
    if not s.stale and tags[COUNT, at] >= s.min_points:
        s.stale = not _succeeded(s, points, tags, at)


@inline_kernel
def _reach(points: Floats, lows: _Corner, highs: _Corner, block: int) -> tuple[float, float]:
    """The least and the greatest squared distance from a point in a box to a point of a block."""
    least = most = 0.0
    for axis in range(3):
        low, high = points[WORK + 2 * axis, block], points[WORK + 2 * axis + 1, block]
        gap, span = outside(lows[axis], highs[axis], low, high), max(highs[axis] - low, high - lows[axis])
        least += gap * gap
        most += span * span
    return least, most


@inline_kernel
def _count_block(s: Record, points: Floats, at: int, block: int) -> int:
    first, end = block * _BLOCK, min(block * _BLOCK + _BLOCK, s.end)
    x, y, z, eps2, total = points[PX, at], points[PY, at], points[PZ, at], s.eps2, 0
    least, most = _reach(points, (x, y, z), (x, y, z), block)
    if least > eps2 or most <= eps2:
        return 0 if least > eps2 else int(end - first)
    xs, ys, zs = points[PX, first:end], points[PY, first:end], points[PZ, first:end]
    for i in range(len(xs)):
        total += norm2(xs[i] - x, ys[i] - y, zs[i] - z) <= eps2
    return total


@inner_kernel
def recount(s: Record, points: Floats, tags: Ints, enough: int) -> None:
    """Count for points appended from column 0, stopping at `enough`.

    Gaze moves little, so most pairs of blocks are wholly near or wholly far, and need no closer look.
    """
    blocks, unclear = (s.end + _BLOCK - 1) // _BLOCK, tags[PAIR_OLD]
    for a in range(blocks):
        for axis in range(3):
            flat = axis == PZ and not s.headset
            low, high = (0.0, 0.0) if flat else box(points, axis, a * _BLOCK, min(a * _BLOCK + _BLOCK, s.end))
            points[WORK + 2 * axis, a], points[WORK + 2 * axis + 1, a] = low, high
    for a in range(blocks):
        lows = points[WORK, a], points[WORK + 2, a], points[WORK + 4, a]
        highs = points[WORK + 1, a], points[WORK + 3, a], points[WORK + 5, a]
        whole = found = 0
        for step in range(blocks):  # outwards from the block itself, where the neighbours are
            b = a + (step + 1) // 2 if step % 2 else a - step // 2
            b += blocks if b < 0 else -blocks if b >= blocks else 0
            least, most = _reach(points, lows, highs, b)
            if most <= s.eps2:
                whole += min(_BLOCK, s.end - b * _BLOCK)
                if whole >= enough:
                    break
            elif least <= s.eps2:
                unclear[found] = b
                found += 1
        for i in range(a * _BLOCK, min(a * _BLOCK + _BLOCK, s.end)):
            count, k = whole, 0
            while count < enough and k < found:
                count += _count_block(s, points, i, unclear[k])
                k += 1
            tags[COUNT, i] = count
    s.stale = 1
