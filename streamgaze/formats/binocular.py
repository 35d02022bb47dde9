"""Two files of one eye each, as one stream of samples."""

from collections.abc import Iterable, Iterator

import numpy as np

from streamgaze.compiled import Floats, lean_kernel
from streamgaze.inputs import Input
from streamgaze.samples import LEFT, ONE_EYE, RIGHT, TIME, TWO_EYES, Samples
from streamgaze.source import Chunk

# Of a period. Over a half, so that cameras which take turns are paired; under one, so that a missing row is not.
_SAME_MOMENT = 0.75


@lean_kernel
def _pair(left: Floats, right: Floats, tolerance: float, out: Floats) -> tuple[int, int, int]:
    """Fill `out` until either eye runs out. Returns the rows used of each, and written."""
    i = j = count = 0
    while i < len(left) and j < len(right):
        lag = right[j, TIME] - left[i, TIME]
        if lag <= tolerance:
            out[count, TIME] = right[j, TIME]
            for column in range(ONE_EYE - LEFT):
                out[count, RIGHT + column] = right[j, LEFT + column]
            j += 1
        if not lag < -tolerance:
            for column in range(ONE_EYE):
                out[count, column] = left[i, column]
            i += 1
        count += 1
    return i, j, count


def _rows(chunks: Iterable[Chunk], inputs: list[Input] | None) -> Iterator[Floats]:
    for chunk in chunks:
        if inputs is not None:
            inputs += chunk.inputs
        if chunk.samples:
            yield chunk.samples.data


def both_eyes(left: Iterable[Chunk], right: Iterable[Chunk], period_s: float) -> Iterator[Chunk]:
    """Samples of the same moment share a row, with the left one's time. Any other keeps a row of its own.

    Both files tell of the same targets, so only the left one's are kept.
    """
    inputs: list[Input] = []
    ended = np.full((1, ONE_EYE), np.inf)  # later than any sample, so that the other eye's are all taken
    sources = [_rows(left, inputs), _rows(right, None)]
    rows = [ended[:0], ended[:0]]
    while True:
        rows = [held if len(held) else next(source, ended) for held, source in zip(rows, sources, strict=True)]
        if rows[0][0, TIME] == rows[1][0, TIME] == np.inf:
            return
        out = np.full((len(rows[0]) + len(rows[1]), TWO_EYES), np.nan)
        i, j, count = _pair(rows[0], rows[1], _SAME_MOMENT * period_s, out)
        rows = [rows[0][i:], rows[1][j:]]
        yield Chunk(Samples(out[:count]), inputs.copy())
        inputs.clear()
