"""The control socket's thread. It sleeps unless it is asked something, and answers every request."""

import logging
import threading
from collections.abc import Callable
from typing import Any, Self

import msgspec
import zmq

from streamgaze.errors import StreamgazeError
from streamgaze.transport.server import MAX_REQUEST_BYTES

log = logging.getLogger("streamgaze")

Handler = Callable[[dict[str, Any]], dict[str, Any]]


def _not_ready(request: dict[str, Any]) -> dict[str, Any]:
    return {"ok": False, "starting": True, "error": "the daemon is still starting; try again in a moment"}


def reply_to(payload: bytes, handle: Handler) -> bytes:
    try:
        if len(payload) > MAX_REQUEST_BYTES:
            raise StreamgazeError(f"the request is over {MAX_REQUEST_BYTES >> 20} MB; send less at once")
        try:
            request = msgspec.msgpack.decode(payload, type=dict[str, Any])
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError, TypeError, OverflowError) as error:
            raise StreamgazeError("a request is one msgpack map with a `type`") from error
        return msgspec.msgpack.encode({"ok": True, **handle(request)})
    except Exception as error:  # whatever went wrong, the asker must hear of it and the daemon must go on
        if not isinstance(error, StreamgazeError):
            log.exception("a request failed")
        return msgspec.msgpack.encode({"ok": False, "error": str(error)})


class ControlThread:
    def __init__(self, socket: zmq.Socket[bytes]) -> None:
        self.handle: Handler = _not_ready
        self._socket = socket
        self._stopping = False
        self._thread = threading.Thread(target=self._serve, name="control")

    def _serve(self) -> None:
        while not self._stopping:
            if self._socket.poll(250):
                *envelope, payload = self._socket.recv_multipart()
                # A REQ socket's envelope ends at the empty frame; whatever follows that is the request.
                if b"" in envelope:
                    envelope = envelope[: envelope.index(b"") + 1]
                self._socket.send_multipart([*envelope, reply_to(payload, self.handle)])

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopping = True
        self._thread.join()
