"""From one sample's eyes and head pose to one gaze position."""

import math

from streamgaze.compiled import Floats, Record, inline_kernel, inner_kernel
from streamgaze.ring import EYES, LEFT_X, LEFT_Y, PUPIL, RIGHT_X, RIGHT_Y, U, V, X, Y
from streamgaze.samples import HEAD, LEFT, RIGHT, TWO_EYES, WITH_HEAD
from streamgaze.sphere import angles, direction, from_plane, rotate, to_plane

FLOATS = (
    "min_confidence drift_x drift_y half_x half_y half_pupil bias_x bias_y head_x head_y "
    "chart_x chart_y chart_u chart_v"
)
INTS = "headset use_left use_right corrected seen out_of_range"

MAX_DEG = 360.0  # beyond it a value is a loss code
_SETTLE_S = 0.25  # time constant of the offset between the eyes
_CHART_DEG = 5.0  # how far gaze may leave the centre of the local plane
_LEFT, _RIGHT, _BOTH = 1, 2, 3


@inline_kernel
def _eye(s: Record, data: Floats, i: int, first: int) -> tuple[float, float, float]:
    x, y, pupil = data[i, first], data[i, first + 1], data[i, first + 2]
    if abs(x) <= MAX_DEG and abs(y) <= MAX_DEG and not data[i, first + 3] < s.min_confidence:
        return x, y, pupil if 0.0 < pupil < math.inf else math.nan
    s.out_of_range += abs(x) > MAX_DEG or abs(y) > MAX_DEG
    return math.nan, math.nan, math.nan


@inner_kernel
def _combine(s: Record, row: Floats, left_pupil: float, right_pupil: float) -> tuple[float, float, float]:
    """The point between the eyes. One eye alone is shifted by their recent offset, so that a drop-out is no jump."""
    lx, ly, rx, ry = row[LEFT_X], row[LEFT_Y], row[RIGHT_X], row[RIGHT_Y]
    before = s.seen
    s.seen = _LEFT * (lx == lx) + _RIGHT * (rx == rx)
    weight = min(1.0, s.period / _SETTLE_S)
    if s.seen == _BOTH:
        dx, dy = to_plane(lx, ly, rx, ry, s.headset)
        dx, dy, dp = dx / 2, dy / 2, (right_pupil - left_pupil) / 2
        if 0 < before < _BOTH:
            # The returning eye is faded in from where the other alone would have put the gaze.
            sign = 1.0 if before == _LEFT else -1.0
            s.bias_x += sign * (s.half_x - dx)
            s.bias_y += sign * (s.half_y - dy)
        share = weight if before == _BOTH else 1.0
        s.half_x += share * (dx - s.half_x)
        s.half_y += share * (dy - s.half_y)
        if dp == dp:
            s.half_pupil += share * (dp - s.half_pupil)
        x, y = lx, ly
    elif s.seen == _LEFT:
        x, y, dx, dy = lx, ly, s.half_x, s.half_y
    else:
        x, y, dx, dy = rx, ry, -s.half_x, -s.half_y
    keep = 1.0 - weight if s.seen and abs(s.bias_x) + abs(s.bias_y) > 1e-9 else 0.0
    s.bias_x *= keep
    s.bias_y *= keep
    x, y = from_plane(x, y, dx + s.bias_x, dy + s.bias_y, s.headset)
    if left_pupil != left_pupil:
        return x, y, right_pupil - s.half_pupil
    return x, y, (left_pupil + right_pupil) / 2 if right_pupil == right_pupil else left_pupil + s.half_pupil


@inner_kernel
def _correct(s: Record, weights: Floats, x: float, y: float) -> tuple[float, float]:
    dx = weights[0] + weights[1] * x + weights[2] * y + weights[3] * x * x + weights[4] * x * y + weights[5] * y * y
    dy = weights[6] + weights[7] * x + weights[8] * y + weights[9] * x * x + weights[10] * x * y + weights[11] * y * y
    return x + dx + s.drift_x, y + dy + s.drift_y


@inner_kernel
def _to_world(data: Floats, i: int, x: float, y: float) -> tuple[float, float]:
    dx, dy, dz = direction(x, y)
    dx, dy, dz = rotate(data[i, HEAD], data[i, HEAD + 1], data[i, HEAD + 2], data[i, HEAD + 3], dx, dy, dz)
    return angles(dx, dy, dz)


@inner_kernel
def _flatten(s: Record, x: float, y: float) -> tuple[float, float]:
    """Coordinates in a tangent plane that follows the gaze, and that stay continuous when the plane moves."""
    if s.chart_x != s.chart_x and x == x:
        s.chart_x, s.chart_y, s.chart_u, s.chart_v = x, y, x, y
    dx, dy = to_plane(s.chart_x, s.chart_y, x, y, 1)
    u, v = s.chart_u + dx, s.chart_v + dy
    if math.hypot(dx, dy) > _CHART_DEG:
        s.chart_x, s.chart_y, s.chart_u, s.chart_v = x, y, u, v
    return u, v


@inner_kernel
def _refine(s: Record, data: Floats, i: int, weights: Floats, row: Floats) -> None:
    """Everything that a single, uncorrected screen signal does not need."""
    if data.shape[1] >= TWO_EYES:
        right_pupil = math.nan
        if not s.use_left:
            row[LEFT_X] = row[LEFT_Y] = row[PUPIL] = math.nan
        if s.use_right:
            row[RIGHT_X], row[RIGHT_Y], right_pupil = _eye(s, data, i, RIGHT)
        row[EYES] = s.use_left + s.use_right
        row[X], row[Y], row[PUPIL] = _combine(s, row, row[PUPIL], right_pupil)
    posed = data.shape[1] == WITH_HEAD
    for column in (X, LEFT_X, RIGHT_X):
        if s.corrected:
            row[column], row[column + 1] = _correct(s, weights, row[column], row[column + 1])
        if posed:
            if column == X:
                s.head_x, s.head_y = row[X], row[Y]
            row[column], row[column + 1] = _to_world(data, i, row[column], row[column + 1])
    row[U], row[V] = _flatten(s, row[X], row[Y]) if s.headset else (row[X], row[Y])


@inline_kernel
def locate(s: Record, data: Floats, i: int, weights: Floats, row: Floats) -> None:
    """Fill a row's positions and pupil from sample `i`."""
    x, y, row[PUPIL] = _eye(s, data, i, LEFT)
    row[X] = row[U] = row[LEFT_X] = x
    row[Y] = row[V] = row[LEFT_Y] = y
    row[RIGHT_X] = row[RIGHT_Y] = math.nan
    row[EYES] = 1.0
    if data.shape[1] >= TWO_EYES or s.corrected or s.headset:
        _refine(s, data, i, weights, row)
