"""Checking the numbers and arrays that users push."""

import numpy as np
from numpy.typing import ArrayLike

from streamgaze.cleanup.eyes import MAX_DEG
from streamgaze.compiled import Floats
from streamgaze.errors import StreamgazeError

UNIT_SAMPLES = 9  # enough to show their units
_SLOWEST_S = 0.45  # 2000 Hz in milliseconds is a step of 0.5
_LOOKED_AT = 256


def check_units(first: Floats, columns: list[Floats], in_degrees: bool) -> Floats:
    """Add to the rows of t, x and y that were pushed first, unless they cannot be seconds and degrees."""
    first = np.concatenate((first, np.transpose([column[:_LOOKED_AT] for column in columns[:3]])))
    if len(first) < UNIT_SAMPLES:
        return first
    t = first[:UNIT_SAMPLES, 0]
    step = float(np.median(t[2:] - t[:-2])) / 2  # over two, since stamps may come in pairs
    if step > _SLOWEST_S:
        raise StreamgazeError(f"samples are {step:g} apart, which cannot be seconds; divide t to give seconds")
    if (t[1:] < t[:-1]).all():
        raise StreamgazeError("the samples' times run backwards; sort them by time")
    reach = np.abs(first[:, 1:]).max(axis=1)
    beyond = reach[(reach > MAX_DEG) & (reach < np.inf)].tolist()
    # A loss code lies as far out, but it does not vary.
    if in_degrees and len(set(beyond)) > 2 and len(beyond) > (reach <= MAX_DEG).sum():
        raise StreamgazeError(
            f"positions reach {max(beyond):g}, which cannot be degrees; for pixels, set geometry.units = 'px' with "
            "screen_px, screen_mm and distance_mm"
        )
    return first


def _as_floats(values: ArrayLike | None) -> Floats:
    masked = getattr(values, "mask", None)
    floats = np.asarray(values, np.float64)
    return (np.where(masked, np.nan, floats) if isinstance(masked, np.ndarray) else floats).ravel()


def as_columns(*columns: ArrayLike | None) -> list[Floats]:
    t, x, y, pupil = columns
    try:
        arrays = [_as_floats(column) for column in ((t, x, y) if pupil is None else columns)]
    except (TypeError, ValueError) as error:
        raise StreamgazeError(f"samples must be numbers or arrays of numbers ({error})") from error
    if len(set(map(len, arrays))) > 1:
        raise StreamgazeError(f"t, x, y and pupil have the lengths {[len(a) for a in arrays]}; make them equal")
    if not np.isfinite(arrays[0]).all():
        raise StreamgazeError(
            "a sample's time is not a finite number; a lost sample keeps its time, with NaN in x and y"
        )
    return arrays
