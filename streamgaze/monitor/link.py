"""The way to one daemon. Nothing here waits, so a slow or absent daemon cannot hold up the display."""

import math
import queue
import subprocess
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal, NamedTuple

import msgspec

from streamgaze.errors import StreamgazeError
from streamgaze.events.movements import Gaze
from streamgaze.events.status import Status
from streamgaze.monitor.session import Session
from streamgaze.transport.address import endpoints
from streamgaze.transport.connection import Connection

State = Literal["waiting", "connected", "lost", "ended"]
Reply = dict[str, Any]

LOST_AFTER_S = 2.5  # the daemon sends its status once a second
# No event says that the areas have changed, so they are asked for. Each one costs the daemon a little.
_STATE_EVERY_S, _STATE_S_PER_AREA = 1.0, 0.005
_MAX_COMMANDS = 32


class _Command(NamedTuple):
    name: str
    fields: dict[str, Any]
    done: Callable[[Reply | StreamgazeError], None]


class Link:
    """Call `poll` often. A thread connects and waits for replies, on a socket that `poll` does not touch."""

    def __init__(
        self,
        address: str,
        keys: Path | str | None = None,
        *,
        gaze: bool = True,
        source: str | None = None,
        daemon: subprocess.Popen[bytes] | None = None,
    ) -> None:
        """`daemon` is the process of a `source` that was started for this link."""
        self.address, self.source, self.daemon = endpoints(address).events, source, daemon
        self.session = Session()
        self.state: State = "waiting"
        self.missed = 0  # messages that this display did not get; the daemon and its recording have them
        self.heard = -math.inf  # on time.monotonic
        self.newest: Gaze | None = None
        self._connection: Connection | None = None
        self._failure: StreamgazeError | None = None
        self._commands: queue.SimpleQueue[_Command | None] = queue.SimpleQueue()
        self._replies: queue.SimpleQueue[tuple[_Command, Reply | StreamgazeError]] = queue.SimpleQueue()
        self._state_due = -math.inf
        self._missed_before = 0
        self._thread = threading.Thread(target=self._serve, args=(address, keys, gaze), name="link", daemon=True)
        self._thread.start()

    def poll(self) -> list[Gaze]:
        """Bring `session` and `state` up to date, and return the new gaze. A restart gives a new `session`."""
        if self._failure:
            raise self._failure
        gaze: list[Gaze] = []
        connection = self._connection
        events = connection.poll() if connection else []
        self.newest = connection.newest_gaze() if connection else None
        for event in events:
            if isinstance(event, Gaze):
                gaze.append(event)
                continue
            if isinstance(event, Status) and (status := self.session.status) and status.run_id != event.run_id:
                self.session, self._state_due, self.missed = Session(self.session), -math.inf, 0
                self.session.write("done", "The daemon has restarted.")
                gaze.clear()
            self.session.take(event)
        if self.newest:
            self.session.glance(self.newest)
        now = time.monotonic()
        if connection and connection.missed != self._missed_before:
            self.missed += connection.missed - self._missed_before
            self._missed_before = connection.missed
            self.session.forget_open()
            self._state_due = min(self._state_due, now) if self._state_due < math.inf else math.inf
        if events:
            self.heard = now
        self._judge(now)
        while not self._replies.empty():
            command, reply = self._replies.get()
            command.done(reply)
        if self.state == "connected" and now >= self._state_due:
            self._state_due = math.inf
            self.send("state", self._take_state)
        return gaze

    def send(self, name: str, done: Callable[[Reply | StreamgazeError], None], **fields: Any) -> None:
        """A later `poll` calls `done` with the reply, or with the reason why there is none."""
        if self.state != "connected" or self._commands.qsize() >= _MAX_COMMANDS:
            # Kept for later, a marker would get the wrong time.
            done(StreamgazeError("the daemon does not answer, so nothing was sent"))
        else:
            self._commands.put(_Command(name, fields, done))

    def close(self) -> None:
        self._commands.put(None)
        self._thread.join(0.5)

    def _judge(self, now: float) -> None:
        before = self.state
        if self.daemon and self.daemon.poll() is not None:
            self.state = "ended"
        elif self.session.status:
            self.state = "connected" if now - self.heard < LOST_AFTER_S else "lost"
        if self.state == "lost" and before != "lost":
            self.session.write("failed", "The connection was lost.")
        elif self.state == "connected" and before == "lost":
            self.session.write("done", "Connected again.")

    def _take_state(self, reply: Reply | StreamgazeError) -> None:
        session = self.session
        if isinstance(reply, dict) and session.status and reply["run_id"] == session.status.run_id:
            try:
                session.take_state(reply)
            except msgspec.ValidationError as error:
                raise StreamgazeError(
                    f"cannot follow the daemon on {self.address} ({error}); install the same version on both computers"
                ) from error
        self._state_due = time.monotonic() + max(_STATE_EVERY_S, _STATE_S_PER_AREA * len(session.areas))

    def _serve(self, address: str, keys: Path | str | None, gaze: bool) -> None:
        try:
            connection = self._connection = Connection(address, gaze=gaze, keys=keys)
        except StreamgazeError as error:
            self._failure = error
            return
        with connection:
            while command := self._commands.get():
                try:
                    self._replies.put((command, connection.request(command.name, **command.fields)))
                except StreamgazeError as error:
                    self._replies.put((command, error))
                    continue
                if command.name.startswith("record."):
                    with suppress(StreamgazeError):
                        connection.request("status")  # published at once, so the display need not wait a second
