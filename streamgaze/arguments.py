"""Checking the numbers and arrays that users push."""

import numpy as np
from numpy.typing import ArrayLike

from streamgaze.compiled import Floats
from streamgaze.errors import StreamgazeError

UNIT_STAMPS = 9  # enough to show their unit
_SLOWEST_S = 0.45  # 2000 Hz in milliseconds is a step of 0.5


def in_seconds(first: list[float]) -> list[float]:
    """The first stamps, unless they are too far apart to be seconds."""
    if len(first) >= UNIT_STAMPS:
        step = float(np.median(np.subtract(first[2:], first[:-2]))) / 2  # over two, since stamps may come in pairs
        if step > _SLOWEST_S:
            raise StreamgazeError(f"samples are {step:g} apart, which cannot be seconds; divide t to give seconds")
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
