"""Markers and targets that are known beforehand, handed over with the samples that they belong to."""

import math
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from operator import attrgetter

from streamgaze.inputs import Input
from streamgaze.source import Chunk

_time = attrgetter("t")


class MarkerQueue:
    def __init__(self, markers: Iterable[Input]) -> None:
        self._markers = sorted(markers, key=_time)
        self._next = 0

    def until(self, t: float) -> list[Input]:
        """Those up to `t` that have not been given yet."""
        start, self._next = self._next, bisect_right(self._markers, t, self._next, key=_time)
        return self._markers[start : self._next]


def with_markers(chunks: Iterable[Chunk], markers: Iterable[Input]) -> Iterator[Chunk]:
    queue = MarkerQueue(markers)
    for chunk in chunks:
        due = queue.until(chunk.samples.t[-1]) if chunk.samples else []
        yield Chunk(chunk.samples, [*chunk.inputs, *due])
    if rest := queue.until(math.inf):
        yield Chunk(inputs=rest)
