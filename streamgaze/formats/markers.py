"""Markers and targets that are known beforehand, handed over with the samples that they belong to."""

from bisect import bisect_right
from collections.abc import Iterable
from operator import attrgetter

from streamgaze.inputs import Input

_time = attrgetter("t")


class MarkerQueue:
    def __init__(self, markers: Iterable[Input]) -> None:
        self._markers = sorted(markers, key=_time)
        self._next = 0

    def until(self, t: float) -> list[Input]:
        """Those up to `t` that have not been given yet."""
        start, self._next = self._next, bisect_right(self._markers, t, self._next, key=_time)
        return self._markers[start : self._next]
