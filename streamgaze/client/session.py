"""Keeping in step with a daemon, without a thread: its events, its clock, and its restarts."""

import math
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, Any
from weakref import WeakValueDictionary

import msgspec

from streamgaze.client.state import Restart, State
from streamgaze.client.trigger import Trigger
from streamgaze.clock import now
from streamgaze.errors import StreamgazeError
from streamgaze.events import Event
from streamgaze.events.movements import Gaze
from streamgaze.events.status import Status
from streamgaze.events.triggers import TriggerEvent
from streamgaze.transport.connection import Connection, NoReply

if TYPE_CHECKING:
    from streamgaze.daemon.local import LocalConnection


OWN_EVENTS = ("status", "trigger")  # taken whatever the user subscribes to
FRESH_S = 0.1

_QUEUE = 100_000
_PINGS = 5
_REALIGN_S = 5.0  # two computers' clocks part by up to 0.1 ms a second
_JOIN_S = 0.25  # for each question to a daemon that has just been heard
_SILENT_S = 5.0  # heartbeats come once a second
_LONGEST_LAG_S = 0.25
_IN_USE = "another thread is taking this client's gaze or events; open a client for each thread"


def _plain(value: Any) -> Any:
    """numpy's numbers and arrays, without importing it."""
    if not hasattr(value, "tolist"):
        raise TypeError(f"it holds a {type(value).__name__}")
    return value.tolist()


class Session:
    def __init__(self, link: "Connection | LocalConnection", wanted: set[str]) -> None:
        self.link, self.wanted = link, wanted
        self.inbox: deque[Event] = deque(maxlen=_QUEUE)
        self.dropped = 0
        self.triggers: WeakValueDictionary[str, Trigger] = WeakValueDictionary()
        self.state: State | None = None  # as it was on joining
        self.offset_s = 0.0
        self.max_age_s = FRESH_S
        self.closed = False
        self._runs: set[str] = set()
        # Two threads on one socket would get each other's messages. Commands take turns; a read must never wait.
        self._asking, self._reading = threading.RLock(), threading.RLock()
        self._heard = self._aligned = now()

    def now(self) -> float:
        return now() + self.offset_s

    def request(self, type: str, **fields: Any) -> dict[str, Any]:
        try:  # as on the wire, so that a source in this process takes just what a daemon does
            fields = msgspec.msgpack.decode(msgspec.msgpack.encode(fields, enc_hook=_plain))
        except (TypeError, ValueError, OverflowError) as error:
            raise StreamgazeError(f"bad `{type}` command: {error}; give numbers, text, lists and maps") from error
        with self._asking:
            self.check_open()
            reply = self.link.request(type, **fields)
        self._heard = now()
        return reply

    def check_open(self) -> None:
        if self.closed:
            raise StreamgazeError("this client is closed; open another")

    def ask_state(self) -> State:
        return msgspec.convert(self.request("state"), State)

    def close(self) -> None:
        if not self.closed:
            self.closed = True  # first, so that another thread's wait ends
            with self._reading, self._asking:
                self.link.close()

    def newest_gaze(self) -> Gaze | None:
        if not self._reading.acquire(False):
            raise StreamgazeError(_IN_USE)
        try:
            self.check_open()
            return self.link.newest_gaze()
        finally:
            self._reading.release()

    def pump(self, timeout_s: float = 0.0) -> list[Event]:
        """Move what has arrived to the inbox, and return it."""
        if not self._reading.acquire(False):
            raise StreamgazeError(_IN_USE)
        try:
            self.check_open()
            return self._pump(timeout_s)
        finally:
            self._reading.release()

    def _pump(self, timeout_s: float) -> list[Event]:
        events = self.link.poll(timeout_s)
        if not events:
            if self.triggers and self._gone():
                events = self._abandon(math.inf)
            return self._deliver(events) if events else events
        self._heard = now()
        events = self._deliver(events)
        status = next((event for event in reversed(events) if isinstance(event, Status)), None)
        if status and status.run_id in self._runs:
            self._note_status(status)
            if "stalled" in status.alerts:
                events += self._deliver(event for held in self.triggers.values() for event in held.expire(status.t))
        elif status or self.state is None:  # the next heartbeat may be a second away
            events += self._deliver(self.try_joining())
        return events

    def arrivals(self, timeout_s: float | None, step_s: float = 0.25) -> Iterator[list[Event]]:
        """What has arrived, then whatever does until the time is up. With no time-out, a daemon's end is an error."""
        if timeout_s is not None and not timeout_s >= 0:
            raise StreamgazeError(f"the time-out is {timeout_s}; give seconds from 0 up, or None to wait without end")
        deadline = math.inf if timeout_s is None else now() + timeout_s
        yield self.pump()
        while (left := deadline - now()) > 0:
            gone = self._gone()
            yield self.pump(min(left, step_s))
            if gone and self._gone():
                if timeout_s is None:
                    raise NoReply("no daemon is publishing, or the source has ended; start it, or give a time-out")
                if not isinstance(self.link, Connection):  # a daemon may come back, but a source will not
                    return

    def wait_until[Result](self, found: Callable[[], Result | None], timeout_s: float | None) -> Result | None:
        return next((result for _ in self.arrivals(timeout_s) if (result := found()) is not None), None)

    def join(self) -> list[Event]:
        """Learn the daemon's clock and state. Gives the events that tell of a restart, if there was one."""
        status = msgspec.convert(self.request("status"), Status)
        started_at = now() - status.uptime_s
        self._measure_offset()
        before, self.state = self.state, self.ask_state()
        self._runs.add(self.state.run_id)
        self._note_status(status)
        # What this run decided before our subscription reached it.
        for outcome in self.state.outcomes:
            self._tell_trigger(outcome)
        if before is None or before.run_id == self.state.run_id:
            return []
        return [*self._abandon(started_at), Restart(status.t, status.t, self.state)]

    def align(self) -> None:
        """Make sure that `now` is right, before a time is sent."""
        self.pump()
        if self.state is None:
            self.join()
        elif self.offset_s and now() - self._aligned > _REALIGN_S:
            self._measure_offset()

    def try_joining(self) -> list[Event]:
        """The heartbeat may be an old one, so a failure is left for the next to mend."""
        if not isinstance(self.link, Connection):
            with suppress(StreamgazeError):  # a short file may be over already
                self.join()
            return []
        patience_s, self.link.timeout_s = self.link.timeout_s, _JOIN_S
        try:
            with suppress(StreamgazeError):
                return self.join()
            return []
        finally:
            self.link.timeout_s = patience_s

    def _measure_offset(self) -> None:
        """From the quickest of a few exchanges. An offset within that one's uncertainty is the same clock."""
        exchanges = []
        for _ in range(_PINGS):
            sent = now()
            theirs = self.request("time")["t"]
            self._aligned = now()
            exchanges.append((self._aligned - sent, theirs - (sent + self._aligned) / 2))
        took, offset = min(exchanges)
        self.offset_s = 0.0 if abs(offset) <= took / 2 else offset

    def _note_status(self, status: Status) -> None:
        """Gaze from a slow or distant tracker is fresh for longer."""
        lag_s = status.latency_ms["p50"] / 1000 if status.latency_ms else 0.0
        self.max_age_s = max(FRESH_S, 3 / (status.latched_rate_hz or math.inf)) + min(max(lag_s, 0.0), _LONGEST_LAG_S)

    def _gone(self) -> bool:
        return now() - self._heard > _SILENT_S if isinstance(self.link, Connection) else self.link.ended

    def _abandon(self, armed_before: float) -> list[Event]:
        t = self.now()
        return [event for held in self.triggers.values() if held.armed_at < armed_before for event in held.abandon(t)]

    def _tell_trigger(self, event: TriggerEvent) -> None:
        if trigger := self.triggers.get(event.id):
            trigger.note(event)

    def _deliver(self, events: Iterable[Event]) -> list[Event]:
        events, inbox = list(events), self.inbox
        for event in events:
            if isinstance(event, TriggerEvent):
                self._tell_trigger(event)
            if event.type in self.wanted:
                self.dropped += len(inbox) == _QUEUE
                inbox.append(event)
        return events
