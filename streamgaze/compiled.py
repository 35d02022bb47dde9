"""The one way in which functions are compiled, and the array types that they take."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]
# One element of a structured array: named settings and state that a kernel takes as a single argument.
Record = Any

_Function = TypeVar("_Function", bound=Callable[..., Any])


def kernel(function: _Function) -> _Function:
    """Compile on first use and cache on disk. There is no fast-math, since it breaks tests for NaN."""
    return cast(_Function, numba.njit(cache=True, error_model="numpy")(function))


def record(floats: str = "", ints: str = "") -> NDArray[np.void]:
    """A one-element structured array of zeros with the named fields; kernels read it as `state[0].name`."""
    fields = [(name, "f8") for name in floats.split()] + [(name, "i8") for name in ints.split()]
    return np.zeros(1, np.dtype(fields, align=True))
