"""The daemon's loop on a thread of the user's own process, behind the methods of a Connection."""

import atexit
import threading
from collections import deque
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Self

from streamgaze.config import Settings
from streamgaze.daemon.commands import Commands
from streamgaze.daemon.loop import Loop
from streamgaze.daemon.recordings import Recordings
from streamgaze.daemon.start import open_warm
from streamgaze.errors import StreamgazeError
from streamgaze.events import Event
from streamgaze.events.movements import Gaze
from streamgaze.source import Source
from streamgaze.transport.subscription import wanted_types

_QUEUE = 100_000  # of events, and as many of gaze


class LocalConnection:
    def __init__(
        self,
        source: str | Source,
        settings: Settings | None = None,
        events: Iterable[str] | None = None,
        gaze: bool = False,
        record: Path | str | None = None,
    ) -> None:
        self.missed = 0
        self.ended = False  # the source has no more samples; `poll` no longer waits
        self._wanted = wanted_types(events, gaze)
        self._events: deque[Event] = deque()
        self._gaze: deque[Event] = deque()
        self._arrived = threading.Event()
        self._newest: Gaze | None = None
        self._failure: Exception | None = None
        self._source, config = open_warm(source, settings or {})
        try:
            self._loop = Loop(self._source, config, self)
            self._recordings = Recordings(self._loop, None if record is None else Path(record))
        except BaseException:
            self._source.close()
            raise
        self.run_id: str | None = self._loop.run_id
        self._commands = Commands(self._loop, self._recordings)
        self._thread = threading.Thread(target=self._run, name="streamgaze", daemon=True)
        self._thread.start()
        atexit.register(self.close)  # a script that just ends, as with PsychoPy's core.quit(), keeps its recording

    def _run(self) -> None:
        try:
            with self._source:
                self._loop.run()
        except Exception as error:  # raised again in the user's thread
            self._failure = error
        finally:
            self._recordings.close()
            self.ended = True
            self._arrived.set()

    def gaze(self, messages: list[Gaze]) -> None:
        self._newest = messages[-1]
        if "gaze" in self._wanted:
            self._keep(self._gaze, list(messages))

    def events(self, events: list[Event]) -> None:
        self._keep(self._events, [event for event in events if event.type in self._wanted])

    def _keep(self, queue: deque[Event], events: list[Event]) -> None:
        room = _QUEUE - len(queue)
        queue.extend(events[:room])
        self.missed += len(events[room:])
        if events:
            self._arrived.set()

    def poll(self, timeout_s: float = 0.0) -> list[Event]:
        self._arrived.clear()
        if timeout_s > 0 and not (self._events or self._gaze or self._failure or self.ended):
            self._arrived.wait(min(timeout_s, threading.TIMEOUT_MAX))
        events = [queue.popleft() for queue in (self._events, self._gaze) for _ in range(len(queue))]
        if self._failure and not events:
            raise self._failure
        return sorted(events, key=lambda event: event.t_decided) if "gaze" in self._wanted else events

    def newest_gaze(self) -> Gaze | None:
        return self._newest

    def request(self, type: str, **fields: Any) -> dict[str, Any]:
        if self.ended:
            raise self._failure or StreamgazeError("the source has ended; open it again to send commands")
        return self._commands.handle({"type": type, **fields})

    def close(self) -> None:
        atexit.unregister(self.close)
        self._loop.stop()
        self._thread.join()
        if not self._recordings.complete:
            self._recordings.complete = True
            raise StreamgazeError("part of the recording could not be written; check the disk")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
