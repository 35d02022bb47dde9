"""A marker stream, read on a thread of its own so that neither looking for it nor losing it holds up gaze."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from streamgaze.clock import now
from streamgaze.config.core import Geometry
from streamgaze.drivers.lsl.discovery import Found, find_called
from streamgaze.drivers.lsl.inlet import OPEN_S, clock_offset
from streamgaze.drivers.lsl.library import load_pylsl
from streamgaze.drivers.lsl.watch import Notice
from streamgaze.profiles.markers import MarkerReader, Told
from streamgaze.profiles.matching import is_called

_PULL_S = 0.25
_REST_S = 0.05


@dataclass(frozen=True)
class Heard:
    """A marker, target or pause under its sender's own stamp."""

    item: Told
    offset_s: float | None
    arrival: float


class MarkerInlet(threading.Thread):
    """A stimulus program often starts later than we do, and again for each block; so this keeps looking."""

    def __init__(self, name: str, geometry: Geometry, tell: Callable[[Heard | Notice], None]) -> None:
        super().__init__(name="lsl-markers", daemon=True)
        self._wanted, self._geometry, self._tell = name, geometry, tell
        self._inlet: Any = None
        self._missing = self._ambiguous = False
        self._closed = threading.Event()

    def close(self) -> None:
        self._closed.set()

    def connect(self, seen: list[Found]) -> None:
        """Subscribe to the wanted stream if there is exactly one, looking for it unless it has been seen."""
        matches = [found for found in seen if is_called(found.stream, self._wanted)]
        matches = [found for found in matches or find_called(self._wanted, 1 + self._ambiguous) if found.answered]
        self._ambiguous = len(matches) > 1
        if len(matches) != 1:
            several = "is the name of several streams; pass --markers NAME@HOST or a source id"
            self._announce(True, several if matches else "is not there; still looking for it")
            return
        self._found = matches[0]
        inlet = load_pylsl().StreamInlet(self._found.info, max_chunklen=1, recover=False, as_numpy=True)
        try:
            inlet.open_stream(OPEN_S)
        except RuntimeError:
            return
        # The first estimate takes a moment; later ones are there at once.
        clock_offset(inlet, OPEN_S)
        self._inlet = inlet
        self._announce(False, "is connected")

    def _announce(self, missing: bool, news: str) -> None:
        if missing != self._missing:
            self._missing = missing
            self._tell(Notice("markers_missing", missing, f"the marker stream {self._wanted!r} {news}"))

    def run(self) -> None:
        while not self._closed.is_set():
            if self._inlet is None:
                self._closed.wait(_REST_S)
                self.connect([])
                continue
            try:
                self._listen()
            except RuntimeError:
                self._announce(True, "is gone; waiting for it to return")
            self._inlet = None

    def _listen(self) -> None:
        reader = MarkerReader(self._found.stream, self._geometry)
        while not self._closed.is_set():
            values, stamp = self._inlet.pull_sample(_PULL_S)
            if stamp is not None and (item := reader.read(stamp, values)):
                self._tell(Heard(item, clock_offset(self._inlet, 0.0), now()))
