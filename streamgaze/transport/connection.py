"""A subscriber's side of a daemon. It needs no thread of its own, and belongs to one thread.

Only `request` may be called from a second one.
"""

import socket as plain_sockets
import time
from collections.abc import Iterable
from operator import attrgetter
from pathlib import Path
from typing import Any, Self

import msgspec
import zmq

from streamgaze.errors import StreamgazeError
from streamgaze.events import Event, event_types
from streamgaze.events.movements import Gaze
from streamgaze.events.status import Status
from streamgaze.transport.address import DEFAULT_ADDRESS, endpoints
from streamgaze.transport.keys import as_client
from streamgaze.transport.subscription import wanted_types

_QUEUE = 100_000  # events that wait for `poll` before newer ones are dropped
_GREETING_S = 2.0
_EVENTS, _POLLIN, _NOBLOCK = int(zmq.EVENTS), int(zmq.POLLIN), int(zmq.NOBLOCK)


class NoReply(StreamgazeError):
    """The daemon is not there, or did not admit us."""


class Connection:
    """The daemon may start later, or restart; ZeroMQ reconnects by itself."""

    def __init__(
        self,
        address: str = DEFAULT_ADDRESS,
        events: Iterable[str] | None = None,
        gaze: bool = False,
        keys: Path | str | None = None,
        timeout_s: float = 5.0,
    ) -> None:
        self.address, self.timeout_s = address, timeout_s
        self.missed = 0  # messages that gaps in `seq` show to be lost
        self.run_id: str | None = None  # from the last status; it changes when the daemon restarts
        self._where, self._keys = endpoints(address), keys
        self._wanted = wanted_types(events, gaze)
        # The status is always taken: it shows that the subscription has arrived, and when the daemon restarts.
        topics = self._wanted | {"status"}
        self._decoders = {name.encode(): msgspec.msgpack.Decoder(event_types()[name]).decode for name in topics}
        self._decode_gaze = msgspec.msgpack.Decoder(Gaze).decode
        self._next_seq: dict[bytes, int] = {}
        self._newest: Gaze | None = None
        self._context: zmq.Context[zmq.Socket[bytes]] = zmq.Context()
        try:
            # Queues are per connection, so gaze on one of its own cannot push out events.
            groups = [topics - {"gaze"}, *([{"gaze"}] if "gaze" in topics else [])]
            self._feeds = [self._subscribe(self._where.events, group, rcvhwm=_QUEUE) for group in groups]
            self._latest = self._subscribe(self._where.latest, [""], conflate=1)
            self._control = self._requester(self._where.control)
            self._poller = zmq.Poller()
            for feed in self._feeds:
                self._poller.register(feed, zmq.POLLIN)
            self._greet()
        except BaseException:
            self.close()
            raise

    def _connect(self, kind: int, endpoint: str, **options: int) -> zmq.Socket[bytes]:
        socket = self._context.socket(kind)
        for name, value in {"linger": 0, "ipv6": "[" in endpoint, "reconnect_ivl": 50, **options}.items():
            setattr(socket, name, value)
        if self._keys:
            as_client(socket, Path(self._keys))
        try:
            socket.connect(endpoint)
        except zmq.ZMQError as error:
            raise StreamgazeError(f"cannot connect to {endpoint}; give the daemon's own host and port") from error
        return socket

    def _subscribe(self, endpoint: str, topics: Iterable[str], **options: int) -> zmq.Socket[bytes]:
        socket = self._connect(zmq.SUB, endpoint, **options)
        for topic in sorted(topics, key=lambda name: name == "status"):  # last, to prove that all have arrived
            socket.subscribe(topic)
        return socket

    def _requester(self, endpoint: str) -> zmq.Socket[bytes]:
        # `immediate`: a request that nobody could take must not reach a daemon that starts later.
        return self._connect(zmq.REQ, endpoint, req_relaxed=1, req_correlate=1, immediate=1)

    def _is_open(self) -> bool:
        if self._where.host is None:
            return Path(self._where.events.removeprefix("ipc://")).exists()
        try:
            plain_sockets.create_connection((self._where.host, self._where.port), _GREETING_S).close()
        except OSError:
            return False
        return True

    def _greet(self) -> None:
        """If a daemon is there, wait until it has our subscription, so that nothing from now on is missed."""
        deadline = time.monotonic() + _GREETING_S * self._is_open()
        with self._requester(self._where.events) as probe:
            while time.monotonic() < deadline and not self._feeds[0].poll(20):
                if self._ask(probe, {"type": "time"}, 0.02 if probe.poll(0, zmq.POLLOUT) else 0):
                    raise StreamgazeError(
                        f"{self.address} is the daemon's control port; give the address that it publishes on, "
                        "which is one port lower"
                    )
                self._ask(self._control, {"type": "status"}, 0.1)

    def _ask(self, socket: zmq.Socket[bytes], message: dict[str, Any], timeout_s: float) -> bytes | None:
        payload = msgspec.msgpack.encode(message, enc_hook=lambda value: value.tolist())
        if not socket.poll(round(1000 * timeout_s), zmq.POLLOUT):
            return None
        socket.send(payload)
        return socket.recv() if socket.poll(round(1000 * timeout_s)) else None

    def request(self, type: str, **fields: Any) -> dict[str, Any]:
        """Send a command and return its reply. A refusal is raised as StreamgazeError, and silence as NoReply."""
        deadline = time.monotonic() + self.timeout_s
        while payload := self._ask(self._control, {"type": type, **fields}, self.timeout_s):
            reply: dict[str, Any] = msgspec.msgpack.decode(payload)
            if reply.pop("ok"):
                return reply
            if not reply.get("starting") or time.monotonic() > deadline:
                raise StreamgazeError(reply["error"])
            time.sleep(0.05)
        raise NoReply(
            f"no reply from {self.address} in {self.timeout_s:g} s; start `streamgaze run` there, "
            "and check the address and, if it uses them, the keys"
        )

    def poll(self, timeout_s: float = 0.0) -> list[Event]:
        """What has arrived; if nothing has, wait up to `timeout_s` for something."""
        events = self._take()
        if events or timeout_s <= 0:
            return events
        deadline = time.monotonic() + timeout_s
        while not events and (left := deadline - time.monotonic()) > 0:
            if self._poller.poll(max(1, round(1000 * min(left, 3600)))):
                events = self._take()
        return events

    def _take(self) -> list[Event]:
        events: list[Event] = []
        self.newest_gaze()  # ZeroMQ's notices to that socket pile up until it is next used
        for feed in self._feeds:
            for _ in range(_QUEUE):
                if not feed.get(_EVENTS) & _POLLIN:  # type: ignore[operator]
                    break
                topic, payload = feed.recv(), feed.recv()
                if decode := self._decoders.get(topic):  # ZeroMQ also passes longer names that begin alike
                    self._note(topic, decode(payload), events)
        if len(self._feeds) > 1:
            events.sort(key=attrgetter("t_decided"))
        return events

    def _note(self, topic: bytes, event: Event, events: list[Event]) -> None:
        if isinstance(event, Status) and event.run_id != self.run_id:
            if self.run_id:
                self._next_seq.clear()
            self.run_id = event.run_id
        seq = event.seq or 0
        self.missed += max(0, seq - self._next_seq.get(topic, seq))
        self._next_seq[topic] = seq + 1
        if event.type in self._wanted:
            events.append(event)

    def newest_gaze(self) -> Gaze | None:
        """The last sample that was published, however old."""
        try:  # noqa: SIM105 (asking first, or `suppress`, would double the cost)
            self._newest = self._decode_gaze(self._latest.recv(_NOBLOCK))
        except zmq.Again:
            pass
        return self._newest

    def close(self) -> None:
        self._context.destroy(linger=0)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
