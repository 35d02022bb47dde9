"""The sums over one span of rows from which precision, loss and noise follow."""

import math

import numpy as np

from streamgaze.compiled import Floats, inner_kernel, lean_kernel
from streamgaze.ring import ABSENT, LEFT_X, LEFT_Y, PERIOD, RIGHT_X, RIGHT_Y, TIME_SLACK, T, U, V, X, Y
from streamgaze.sphere import distance, to_plane

FIXATION, BLINK = 1.0, 2.0  # the kinds of stretch

# For each signal. Squares are taken about each fixation's own mean; `lost` counts samples outside blinks.
VALID, LOST, FIXATED, FIXATIONS, STEPS, STEP_SQUARES, XX, XY, YY = range(9)
# For the span, in the last row of the sums. Rows that stand for absent samples count for as many as they do.
ARRIVED, EXPECTED, FIXATION_S, BLINK_S, JITTERS = range(5)
COMBINED, LEFT, RIGHT, SPAN = range(4)

# Since when and until when the gaze has not changed, and what it is compared with; the eyes take four places.
STILL_SINCE, STILL_UNTIL, _VERGENCE_STEPS, _VERGENCE, _EYES = range(5)

MAX_JITTERS = 255
_SAME_DEG = 1e-4  # a repeated pose differs by rounding once it has been through the head's frame
_STEP_DEG, _ENOUGH_STEPS = 0.02, 20  # such changes show that a tracker measures vergence


def new_sums() -> Floats:
    return np.zeros((4, 9))


def new_stillness() -> Floats:
    still = np.full(_EYES + 4, np.nan)
    still[_VERGENCE_STEPS] = 0.0
    return still


@inner_kernel
def _add_fixation(rows: Floats, start: int, stop: int, column: int, headset: int, out: Floats) -> None:
    count, x0, y0, last_x, last_y = 0, 0.0, 0.0, math.nan, math.nan
    sum_x = sum_y = xx = xy = yy = squares = steps = 0.0
    for i in range(start, stop):
        x, y = rows[i, column], rows[i, column + 1]
        if x == x:
            if not count:
                x0, y0 = x, y
            x, y = to_plane(x0, y0, x, y, headset)
            count += 1
            sum_x, sum_y, xx, xy, yy = sum_x + x, sum_y + y, xx + x * x, xy + x * y, yy + y * y
            if last_x == last_x:
                steps += 1.0
                squares += (x - last_x) ** 2 + (y - last_y) ** 2
        last_x, last_y = x, y
    if count > 2:
        out[FIXATED] += count
        out[FIXATIONS] += 1.0
        out[STEPS] += steps
        out[STEP_SQUARES] += squares
        out[XX] += xx - sum_x * sum_x / count
        out[XY] += xy - sum_x * sum_y / count
        out[YY] += yy - sum_y * sum_y / count


@inner_kernel
def _add_rows(rows: Floats, start: int, stop: int, kind: float, signals: int, sums: Floats) -> None:
    for i in range(start, stop):
        lasts = rows[i + 1, T] - rows[i, T] if i + 1 < len(rows) else rows[i, PERIOD]
        weight = lasts / rows[i, PERIOD] if rows[i, ABSENT] else 1.0
        sums[SPAN, ARRIVED] += not rows[i, ABSENT]
        if kind == BLINK:
            sums[SPAN, BLINK_S] += lasts
        else:
            sums[SPAN, EXPECTED] += weight
            sums[SPAN, FIXATION_S] += lasts if kind == FIXATION else 0.0
        for signal in range(signals):
            x = rows[i, (X, LEFT_X, RIGHT_X)[signal]]
            if x == x:
                sums[signal, VALID] += 1.0
            elif kind != BLINK:
                sums[signal, LOST] += weight


@inner_kernel
def _sample_jitter(rows: Floats, count: int, jitters: Floats) -> int:
    """Second differences, which steady movement does not enter, from evenly spread rows."""
    found = 0
    for i in range(2, count, count // MAX_JITTERS + 1):
        du = rows[i, U] - 2.0 * rows[i - 1, U] + rows[i - 2, U]
        dv = rows[i, V] - 2.0 * rows[i - 1, V] + rows[i - 2, V]
        if du == du:
            jitters[found] = du * du + dv * dv
            found += 1
    return found


@inner_kernel
def _vergence_holds(row: Floats, still: Floats) -> bool:
    """Frozen eyes turn with a moving head, but the angle between them stays. Some trackers never vary it at all."""
    vergence = distance(row[LEFT_X], row[LEFT_Y], row[RIGHT_X], row[RIGHT_Y], 1)
    change = abs(vergence - still[_VERGENCE])
    if change < _SAME_DEG:
        return bool(still[_VERGENCE_STEPS] >= _ENOUGH_STEPS)
    still[_VERGENCE_STEPS] += change > _STEP_DEG
    still[_VERGENCE] = vergence
    return False


@inner_kernel
def _follow_stillness(rows: Floats, count: int, headset: int, still: Floats) -> None:
    for i in range(count):
        row = rows[i]
        if row[ABSENT]:  # repeats that clean-up has dropped leave gaps, which are no movement
            continue
        moved = row[Y] != row[Y]
        for k, column in enumerate((LEFT_X, LEFT_Y, RIGHT_X, RIGHT_Y)):
            value, before = row[column], still[_EYES + k]
            if not abs(value - before) < _SAME_DEG and (value == value or before == before):
                moved, still[_EYES + k] = True, value
        if not (headset and _vergence_holds(row, still)) and moved:
            still[STILL_SINCE] = row[T]
        still[STILL_UNTIL] = row[T]


@lean_kernel
def tally(
    rows: Floats,
    count: int,
    stretches: Floats,
    signals: int,
    headset: int,
    sums: Floats,
    jitters: Floats,
    still: Floats,
) -> None:
    """Sum up the first `count` rows. `stretches` has the start, end and kind of fixations and blinks, in order."""
    for k in range(sums.size):
        sums.flat[k] = 0.0
    i = 0
    for k in range(len(stretches)):
        before = i
        while i < count and rows[i, T] < stretches[k, 0] - TIME_SLACK:
            i += 1
        start, end = i, stretches[k, 1] + TIME_SLACK
        if k + 1 < len(stretches):
            end = min(end, stretches[k + 1, 0] - TIME_SLACK)  # an open one has no end of its own
        while i < count and rows[i, T] < end:
            i += 1
        _add_rows(rows, before, start, 0.0, signals, sums)
        _add_rows(rows, start, i, stretches[k, 2], signals, sums)
        if stretches[k, 2] == FIXATION:
            for signal in range(signals):
                _add_fixation(rows, start, i, (X, LEFT_X, RIGHT_X)[signal], headset, sums[signal])
    _add_rows(rows, i, count, 0.0, signals, sums)
    sums[SPAN, JITTERS] = _sample_jitter(rows, count, jitters)
    _follow_stillness(rows, count, headset, still)
