"""The numbers on the sample lines of an .asc file."""

import math

import numpy as np
from numpy.typing import NDArray

from streamgaze.compiled import Floats, Ints, lean_kernel

KEPT = 7  # time, then x, y and pupil of up to two eyes

_NEWLINE, _SPACE, _PLUS, _COMMA, _MINUS, _POINT, _ZERO, _NINE, _E, _A, _N = b"\n +,-.09ean"
_LOWER = 0x20


def line_starts(data: bytes) -> tuple[Ints, NDArray[np.bool_]]:
    """Where each line starts, followed by the end of the last; and which lines start with a digit."""
    text = np.frombuffer(data, np.uint8)
    starts = np.concatenate(([0], np.flatnonzero(text == _NEWLINE) + 1))
    first = text[starts[:-1]]
    return starts, (first >= _ZERO) & (first <= _NINE)


def read_numbers(data: bytes, starts: Ints, kept: int = KEPT) -> tuple[Floats, Ints]:
    """The first `kept` numbers of the lines at `starts`, and how many stand before each line's first other word."""
    values, counts = np.full((len(starts), kept), np.nan), np.empty(len(starts), np.int64)
    _scan(np.frombuffer(data, np.uint8), starts, values, counts)
    return values, counts


@lean_kernel
def _scan(text: NDArray[np.uint8], starts: Ints, values: Floats, counts: Ints) -> None:
    # Every loop stops at a line feed, and the text ends with one.
    for row in range(len(starts)):
        i, count = starts[row], 0
        while True:
            while text[i] <= _SPACE and text[i] != _NEWLINE:
                i += 1
            first = i
            sign = -1.0 if text[i] == _MINUS else 1.0
            if text[i] == _MINUS:
                i += 1
            value, scale, digits = 0.0, 1.0, 0
            while _ZERO <= text[i] <= _NINE:
                value = value * 10.0 + (text[i] - _ZERO)
                digits += 1
                i += 1
            if text[i] == _POINT or text[i] == _COMMA:
                i += 1
                while _ZERO <= text[i] <= _NINE:
                    value = value * 10.0 + (text[i] - _ZERO)
                    scale *= 10.0
                    digits += 1
                    i += 1
            if not digits:
                # Missing is a lone point, or NaN if edf2asc was told so.
                value = math.nan
                if text[i] | _LOWER == _N and text[i + 1] | _LOWER == _A and text[i + 2] | _LOWER == _N:
                    i += 3
                elif i != first + 1 or text[first] != _POINT:
                    break
            elif text[i] | _LOWER == _E and (text[i + 1] == _PLUS or text[i + 1] == _MINUS):
                step, power = (-1.0 if text[i + 1] == _PLUS else 1.0), 0.0
                i += 2
                while _ZERO <= text[i] <= _NINE:
                    power = power * 10.0 + step * (text[i] - _ZERO)
                    i += 1
                scale *= 10.0**power
            if text[i] > _SPACE:
                break
            if count < values.shape[1]:
                values[row, count] = sign * value / scale
            count += 1
        counts[row] = count
