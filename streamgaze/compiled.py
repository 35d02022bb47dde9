"""The one way in which functions are compiled, and the array types that they take."""

import hashlib
import inspect
import logging
import sys
from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import cache
from pathlib import Path
from typing import Any, cast

import numba
import numpy as np
from numba.core import event
from numba.core.dispatcher import Dispatcher
from numpy.typing import NDArray

type Floats = NDArray[np.float64]
type Ints = NDArray[np.int64]
type Bools = NDArray[np.bool_]
# One element of a structured array: named settings and state that a kernel takes as a single argument.
type Record = Any


@cache
def _fingerprint(module: str) -> str:
    """Changes with a module's text, the numbers that it imports, and the modules whose kernels it imports."""
    parts = [Path(sys.modules[module].__file__ or "").read_text(encoding="utf-8")]
    for name, value in vars(sys.modules[module]).items():
        if isinstance(value, int | float):
            parts.append(f"{name}={value}")
        elif isinstance(value, Dispatcher) and value.py_func.__module__ != module:
            parts.append(_fingerprint(value.py_func.__module__))
        elif (
            inspect.ismodule(value) and value.__name__.startswith(f"{__package__}.") and not hasattr(value, "__path__")
        ):
            parts.append(_fingerprint(value.__name__))
    return hashlib.sha256("".join(parts).encode()).hexdigest()


def _compile[F: Callable[..., Any]](function: F, **options: bool) -> F:
    # There is no fast-math, since it breaks tests for NaN.
    dispatcher = numba.njit(error_model="numpy", **options)(function)
    # Left alone, numba compiles a function again for each constant that another kernel passes to it.
    template = dispatcher.get_call_template
    dispatcher.get_call_template = lambda args, kws: template(tuple(map(numba.types.unliteral, args)), kws)
    # numba's cache looks only at the kernel's own file, so after an upgrade it would run old code from the others.
    fingerprint = _fingerprint(function.__module__)
    if options.get("cache"):
        dispatcher._cache._cache_file._source_stamp = fingerprint
    return cast(F, dispatcher)


def kernel[F: Callable[..., Any]](function: F) -> F:
    """Compile on first use, and cache on disk."""
    return _compile(function, cache=True)


def lean_kernel[F: Callable[..., Any]](function: F) -> F:
    """A kernel that allocates nothing, and so need not count references to the arrays that it passes around."""
    return _compile(function, cache=True, _nrt=False)


def inner_kernel[F: Callable[..., Any]](function: F) -> F:
    """A lean kernel that only other kernels may call. With no entry for Python, it compiles in half the time."""
    return _compile(function, _nrt=False, no_cpython_wrapper=True, no_cfunc_wrapper=True)


def inline_kernel[F: Callable[..., Any]](function: F) -> F:
    """An inner kernel that runs for every sample, where passing its arrays would cost more than its work."""
    return _compile(function, _nrt=False, no_cpython_wrapper=True, no_cfunc_wrapper=True, forceinline=True)


class _Once(event.Listener):  # type: ignore[misc]
    def __init__(self, action: Callable[[], None]) -> None:
        self._actions = [action]

    def on_start(self, _: object) -> None:
        if self._actions:
            self._actions.pop()()

    def on_end(self, _: object) -> None:
        pass


def when_compiling(action: Callable[[], None]) -> AbstractContextManager[object]:
    """Within this, the first kernel that is not in the cache sets off the action."""
    return cast(AbstractContextManager[object], event.install_listener("numba:compile", _Once(action)))


def announce_compiling() -> AbstractContextManager[object]:
    log = logging.getLogger("streamgaze")
    return when_compiling(lambda: log.warning("compiling for this computer; only the first run waits for that"))


@cache
def _record_type(floats: str, ints: str) -> np.dtype[np.void]:
    # The very same object each time: numba compares an equal one field by field, on every call.
    return np.dtype([(name, "f8") for name in floats.split()] + [(name, "i8") for name in ints.split()], align=True)


def record(floats: str = "", ints: str = "") -> NDArray[np.void]:
    """A one-element structured array of zeros with the named fields; kernels read it as `state[0].name`."""
    return np.zeros(1, _record_type(floats, ints))
