"""What may block, kept off the sample path: clock correction, checking on a silent sender, and finding it again."""

import threading
from collections.abc import Callable
from dataclasses import dataclass

from streamgaze.drivers.lsl.discovery import ask, find_successor
from streamgaze.drivers.lsl.inlet import OPEN_S
from streamgaze.drivers.lsl.link import Link

_CLOCK_INTERVAL_S = 2.0
_ALIVE_S = 0.5  # with the silence before the question, a dead sender is announced within a second
_REST_S = 0.1


@dataclass(frozen=True)
class Notice:
    """An alert that has yet to be given its time."""

    name: str
    active: bool
    message: str


@dataclass(frozen=True)
class Offset:
    link: Link
    seconds: float | None


@dataclass(frozen=True)
class Reconnected:
    link: Link
    offset_s: float | None


class Watcher(threading.Thread):
    """Sleeps while samples flow, apart from a glance at the clock offset. The reader sets `silence` to wake it."""

    def __init__(
        self,
        link: Link,
        buffer_s: float,
        strangers: frozenset[str],
        tell: Callable[[Notice | Offset | Reconnected], None],
    ) -> None:
        super().__init__(name="lsl-watcher", daemon=True)
        self._link, self._buffer_s, self._strangers, self._tell = link, buffer_s, strangers, tell
        self.silence = threading.Event()
        self._closed = threading.Event()

    def close(self) -> None:
        self._closed.set()
        self.silence.set()

    def run(self) -> None:
        while True:
            silent = self.silence.wait(_CLOCK_INTERVAL_S)
            if self._closed.is_set():
                return
            link = self._link
            if silent and (link.broken or not ask(link.found.info, _ALIVE_S).answered):
                self._reconnect()
            elif (offset_s := link.clock_offset(0.0)) is not None:
                self._tell(Offset(link, offset_s))
            if silent:
                self._closed.wait(_REST_S)
                self.silence.clear()
                if self._closed.is_set():
                    return

    def _reconnect(self) -> None:
        lost = self._link.found.stream
        self._tell(Notice("sender_lost", True, f"the sender of {lost.title} is gone; waiting for it to return"))
        while not self._closed.wait(_REST_S):
            found = find_successor(lost, self._strangers)
            if not found:
                continue
            stream = found.stream
            if (stream.channel_count, stream.channels, stream.settings) != (
                lost.channel_count,
                lost.channels,
                lost.settings,
            ):
                self._strangers |= {stream.uid}
                changed = f"{lost.title} is back with other channels or settings, and is not read; start a new run"
                self._tell(Notice("sender_changed", True, changed))
                continue
            # After a mere break in the network, the old connection still delivers what was sent meanwhile.
            mended = stream.uid == lost.uid and not self._link.broken
            link = self._link if mended else Link(found, self._buffer_s)
            if mended or link.open():
                self._link = link
                self._tell(Reconnected(link, link.clock_offset(OPEN_S)))
                return
