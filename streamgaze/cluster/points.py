"""The arrays of a set of clustered points, and the distance between two of them.

Points lie in a space where plain distance is the right one: (x, y, 0) for a screen, unit vectors for a headset.
They fill the columns `first` to `end`, oldest first. Loops run over slices from 0, which lets them be vectorised.
"""

from streamgaze.compiled import Floats, Record, inline_kernel, inner_kernel
from streamgaze.sphere import angles, direction

# Rows of `points`: the position, then working space of the same length.
PX, PY, PZ = 0, 1, 2
WORK = 3
POINT_ROWS = 13
# Rows of `tags`. COUNT is the neighbours, itself included. OLD is a core point's label before the last linking.
COUNT, LABEL, OLD = 0, 1, 2
# Then, for each pair of an old and a new cluster that share core points: the two labels and how many they share.
PAIR_OLD, PAIR_NEW, PAIR_SIZE = 3, 4, 5
TAG_ROWS = 6
NOISE = -1

FLOATS = "eps2"
# Labels are out of date while `stale`; `regrouped` says that a linking changed which clusters there are.
INTS = "headset first end min_points stale n_clusters n_pairs regrouped"


@inline_kernel
def embed(s: Record, x: float, y: float) -> tuple[float, float, float]:
    return direction(x, y) if s.headset else (x, y, 0.0)


@inner_kernel
def mean_position(s: Record, sum_x: float, sum_y: float, sum_z: float, count: float) -> tuple[float, float]:
    return angles(sum_x, sum_y, sum_z) if s.headset else (sum_x / count, sum_y / count)


@inner_kernel
def norm2(dx: float, dy: float, dz: float) -> float:
    return dx * dx + dy * dy + dz * dz


@inner_kernel
def box(points: Floats, row: int, first: int, end: int) -> tuple[float, float]:
    """The least and the greatest value in part of a row."""
    values = points[row, first:end]
    low = high = values[0]
    for i in range(len(values)):
        low = values[i] if values[i] < low else low
        high = values[i] if values[i] > high else high
    return low, high


@inner_kernel
def outside(low: float, high: float, other_low: float, other_high: float) -> float:
    """The distance between two ranges."""
    gap = other_low - high if other_low - high > low - other_high else low - other_high
    return gap if gap > 0.0 else 0.0
