"""Events onto the wire: the type, then a msgpack map."""

from functools import partial

import msgspec
import zmq
from zmq.backend import Socket as BareSocket

from streamgaze.events import Event
from streamgaze.events.movements import Gaze
from streamgaze.transport.server import Server

_MORE = int(zmq.SNDMORE)


class Publisher:
    def __init__(self, server: Server) -> None:
        # The bare method spares each frame a layer of Python.
        self._send, self._send_latest = partial(BareSocket.send, server.events), partial(BareSocket.send, server.latest)
        self._encode = msgspec.msgpack.Encoder().encode

    def gaze(self, messages: list[Gaze]) -> None:
        send, encode = self._send, self._encode
        for message in messages:
            payload = encode(message)
            send(b"gaze", _MORE)
            send(payload)
        self._send_latest(payload)

    def events(self, events: list[Event]) -> None:
        for event in events:
            payload = self._encode(event)  # first, so that a failure cannot leave half a message
            self._send(event.type.encode(), _MORE)
            self._send(payload)
