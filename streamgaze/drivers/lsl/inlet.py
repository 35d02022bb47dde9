"""One subscription to a numeric stream, read with as little work a sample as liblsl allows."""

import ctypes
import math
from typing import Any

import numpy as np

from streamgaze.compiled import Floats
from streamgaze.drivers.lsl.discovery import Found
from streamgaze.drivers.lsl.library import load_pylsl

OPEN_S = 2.0
_MAX_BUFFERED = 1 << 20
_MAX_ROWS = 1024
_LOST = -2  # liblsl's error code


def clock_offset(inlet: Any, timeout_s: float) -> float | None:
    """What to add to the sender's stamps, or None if clock correction gives no answer in time."""
    try:
        return float(inlet.time_correction(timeout_s))
    except RuntimeError:
        return None


class Inlet:
    """Calls liblsl through pylsl's own handle, because `pull_sample` spends several microseconds on making a list."""

    def __init__(self, found: Found, buffer_s: float, packet: int) -> None:
        """The sender is asked for at most `packet` samples at a time; 0 leaves that to it."""
        pylsl, width = load_pylsl(), found.stream.channel_count
        # liblsl sizes its queue by the declared rate, which may be far too low or absent.
        per_second = found.stream.rate_hz or 100.0
        wanted = min(buffer_s * max(found.stream.rate_hz, 1000.0), _MAX_BUFFERED)
        seconds = min(math.ceil(wanted / per_second), _MAX_BUFFERED)
        self._capacity = int(seconds * per_second)
        # Without `recover`, the queue would die with the sender.
        self.lsl = pylsl.StreamInlet(found.info, max_buflen=seconds, max_chunklen=packet, recover=True)
        self.broken = False
        self.was_full = False  # at the last pull that gave several rows
        self.synchronised = False

        self._lib = pylsl.lib.lib
        self._pull_sample, self._available = self._lib.lsl_pull_sample_d, self._lib.lsl_samples_available
        self._handle, self._row = self.lsl.obj, np.zeros((1, 1 + width))
        self._timeout, self._error = ctypes.c_double(), ctypes.c_int()
        channels = ctypes.c_void_p(self._row.ctypes.data + self._row.itemsize)
        self._arguments = (self._handle, channels, width, self._timeout, ctypes.byref(self._error))

    def open(self) -> bool:
        """Subscribe. Samples pushed before this are never delivered."""
        try:
            # Otherwise the first chunk pull fetches the metadata, and waits for ever if the sender has died.
            self.lsl.info(OPEN_S)
            self.lsl.open_stream(OPEN_S)
        except RuntimeError:
            self.broken = True
        return not self.broken

    def pull(self, timeout_s: float) -> Floats | None:
        """Rows of stamp and channels: the next sample as soon as it is there, with any that wait behind it."""
        self._timeout.value = timeout_s
        stamp = self._pull_sample(*self._arguments)
        if not stamp:
            self.broken = self._error.value == _LOST
            return None
        row = self._row
        row[0, 0] = stamp
        waiting = self._available(self._handle)
        return self._backlog(waiting) if waiting else row.copy()

    def _backlog(self, waiting: int) -> Floats:
        room, width = min(waiting, _MAX_ROWS - 1), self._row.shape[1] - 1
        values, stamps = np.empty((room, width)), np.empty(room)
        pointers = (ctypes.c_void_p(array.ctypes.data) for array in (values, stamps))
        sizes = (ctypes.c_ulong(array.size) for array in (values, stamps))
        count = (
            self._lib.lsl_pull_chunk_d(self._handle, *pointers, *sizes, ctypes.c_double(), self._arguments[-1]) // width
        )
        raw = np.empty((1 + count, 1 + width))
        raw[0], raw[1:, 0], raw[1:, 1:] = self._row[0], stamps[:count], values[:count]
        self.was_full = waiting >= self._capacity - 2
        return raw
