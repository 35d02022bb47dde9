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


def _compile(function: _Function, **options: bool) -> _Function:
    # There is no fast-math, since it breaks tests for NaN.
    dispatcher = numba.njit(error_model="numpy", **options)(function)
    # Left alone, numba compiles a function again for each constant that another kernel passes to it.
    template = dispatcher.get_call_template
    dispatcher.get_call_template = lambda args, kws: template(tuple(map(numba.types.unliteral, args)), kws)
    return cast(_Function, dispatcher)


def kernel(function: _Function) -> _Function:
    """Compile on first use, and cache on disk."""
    return _compile(function, cache=True)


def lean_kernel(function: _Function) -> _Function:
    """A kernel that allocates nothing, and so need not count references to the arrays that it passes around."""
    return _compile(function, cache=True, _nrt=False)


def inner_kernel(function: _Function) -> _Function:
    """A lean kernel that only other kernels may call. With no entry for Python, it compiles in half the time."""
    return _compile(function, _nrt=False, no_cpython_wrapper=True, no_cfunc_wrapper=True)


def record(floats: str = "", ints: str = "") -> NDArray[np.void]:
    """A one-element structured array of zeros with the named fields; kernels read it as `state[0].name`."""
    fields = [(name, "f8") for name in floats.split()] + [(name, "i8") for name in ints.split()]
    return np.zeros(1, np.dtype(fields, align=True))
