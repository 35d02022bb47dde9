"""A recording played as a live source."""

import bisect
import math
import time
from collections.abc import Iterable, Iterator

import msgspec
import numpy as np

from streamgaze.clock import now
from streamgaze.inputs import Input, Tick
from streamgaze.ring import TIME_SLACK
from streamgaze.samples import TIME, Samples
from streamgaze.source import Chunk, Recording, Source

_MAX_SAMPLES = 1024  # at a time, so that the loop stays responsive when playing flat out


def until(chunks: Iterable[Chunk], duration_s: float) -> Iterator[Chunk]:
    """The first `duration_s` of a recording."""
    end = math.inf
    for chunk in chunks:
        if chunk.samples:
            end = chunk.samples.t[0] + duration_s - 1e-9 if end == math.inf else end
            late = np.flatnonzero(chunk.samples.t >= end)
            if len(late):
                yield Chunk(chunk.samples[: late[0]], [item for item in chunk.inputs if item.t < end])
                return
        yield chunk


def _due_at(item: Input) -> float:
    return -math.inf if isinstance(item, Tick) else item.t


class Replay(Source):
    """Hands over each sample when it is due, with the recording's times shifted to start now.

    At another `speed` the intervals between stamps stay as they were, so the events do too; inf is flat out.
    Inputs come with their samples, or `lead_s` earlier, so that a run which is stopped knows nothing of its future.
    """

    can_stall = False

    def __init__(self, recording: Recording, speed: float = 1.0, lead_s: float = 0.0) -> None:
        self.name, self.settings, self.notes = recording.name, recording.settings, recording.notes
        self.clock_offset_s = 0.0 if speed == 1 else None
        self._chunks = iter(recording.chunks)
        self._speed, self._lead_s = speed, lead_s + 2 * TIME_SLACK
        self._data = np.empty((0, 0))
        self._due = np.empty(0)  # for each sample, the recording's time since its start
        self._next = 0
        self._inputs: list[Input] = []
        self._first_stamp = self._last_stamp = self._started = math.nan
        # A file that cannot be read fails here, before anything is published.
        self._more = self._load()

    def _load(self) -> bool:
        for chunk in self._chunks:
            if chunk.inputs:
                self._inputs = sorted([*self._inputs, *chunk.inputs], key=_due_at)
            if chunk.samples:
                t = chunk.samples.t
                if math.isnan(self._first_stamp):
                    self._first_stamp = self._last_stamp = float(t[0])
                # Neither a stray stamp nor a clock that steps back costs any waiting.
                before, after = np.r_[self._last_stamp, t[:-1]], np.r_[t[1:], t[-1]]
                t = np.clip(t, np.fmin(before, after), np.fmax(before, after))
                steps = np.fmax(np.diff(t, prepend=self._last_stamp), 0)
                self._due = np.cumsum(steps) + (self._due[-1] if len(self._due) else 0.0)
                self._data, self._next, self._last_stamp = chunk.samples.data, 0, float(t[-1])
                return True
        return False

    def _take_inputs(self, until_t: float, shift: float) -> list[Input]:
        count = bisect.bisect_right(self._inputs, until_t + self._lead_s, key=_due_at)
        taken = [msgspec.structs.replace(item, t=item.t + shift) for item in self._inputs[:count]]
        del self._inputs[:count]
        return taken

    def read(self, timeout_s: float) -> Chunk | None:
        if self._more and self._next == len(self._data):
            self._more = self._load()
        if math.isnan(self._started):
            self._started = now()
        shift = self._started - (0.0 if math.isnan(self._first_stamp) else self._first_stamp)
        if not self._more:
            return Chunk(inputs=self._take_inputs(math.inf, shift)) if self._inputs else None
        start, stop = self._next, self._next + _MAX_SAMPLES
        if self._speed < math.inf:
            wait = self._started + self._due[start] / self._speed - now()
            time.sleep(max(0.0, min(wait, timeout_s)))
            if wait > timeout_s:
                return Chunk()
            due = int(self._due.searchsorted((now() - self._started) * self._speed, "right"))
            stop = min(stop, max(due, start + 1))
        data = self._data[start:stop].copy()
        inputs = self._take_inputs(max(data[:, TIME].tolist()), shift) if self._inputs else []
        data[:, TIME] += shift
        self._next += len(data)
        return Chunk(Samples(data), inputs)
