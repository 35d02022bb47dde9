"""The daemon's sockets."""

import socket as plain_sockets
from contextlib import suppress
from pathlib import Path
from typing import Self

import zmq

from streamgaze.errors import StreamgazeError
from streamgaze.transport.address import endpoints
from streamgaze.transport.keys import read_key

MAX_REQUEST_BYTES = 1 << 20
_CUT_OFF_BYTES = 64 << 20  # a longer request is not even read
_QUEUE = 20_000  # messages that wait for one subscriber before newer ones are dropped
_LINGER_MS = 500  # for the last events to leave


def _check_ipc_path(path: Path) -> None:
    """ZeroMQ would delete whatever is there, be it a file or another daemon's socket."""
    if not path.exists():
        return
    with plain_sockets.socket(plain_sockets.AF_UNIX) as probe, suppress(ConnectionRefusedError):
        if path.is_socket():
            probe.connect(str(path))
        raise StreamgazeError(f"{path} is in use; stop the other daemon, or choose another address with --publish")


class Server:
    """Binds at once, so that a taken port is found before anything slow."""

    def __init__(self, address: str, keys: Path | None = None, insecure: bool = False) -> None:
        where = self.endpoints = endpoints(address)
        if not (where.local or keys or insecure):
            raise StreamgazeError(
                f"{address} can be reached from other computers, and gaze identifies people; "
                "pass --keys FOLDER (made by `streamgaze keys`), or --insecure"
            )
        self._pair = read_key(keys / "server.key_secret") if keys else None
        self._context: zmq.Context[zmq.Socket[bytes]] = zmq.Context()
        self._guard = None
        try:
            if keys:
                from zmq.auth.thread import ThreadAuthenticator

                if not any((keys / "allowed").glob("*.key")):
                    raise StreamgazeError(f"{keys} allows no client; add one with `streamgaze keys {keys}`")
                # Without this, CURVE would admit anyone who knows the daemon's public key.
                self._guard = ThreadAuthenticator(self._context)
                self._guard.start()
                self._guard.configure_curve(location=keys / "allowed")
            self.events = self._bind(zmq.PUB, where.events)
            self.control = self._bind(zmq.ROUTER, where.control)
            self.latest = self._bind(zmq.PUB, where.latest)
        except BaseException:
            self.close()
            raise

    def _bind(self, kind: int, endpoint: str) -> zmq.Socket[bytes]:
        socket = self._context.socket(kind)
        socket.linger, socket.ipv6 = _LINGER_MS, "[" in endpoint
        socket.sndhwm, socket.rcvhwm = (_QUEUE, 1000) if kind == zmq.PUB else (100, 8)
        socket.maxmsgsize = _CUT_OFF_BYTES if kind == zmq.ROUTER else 4096
        if self._pair:
            socket.curve_publickey, socket.curve_secretkey = self._pair
            socket.curve_server = True
        if self.endpoints.host is None:
            _check_ipc_path(Path(endpoint.removeprefix("ipc://")))
        try:
            socket.bind(endpoint)
        except zmq.ZMQError as error:
            socket.close()
            raise StreamgazeError(
                f"cannot publish on {endpoint}: {zmq.strerror(error.errno or 0)}; stop what holds it, or choose "
                "another address with --publish (its port and the next two are used)"
            ) from error
        return socket

    def close(self) -> None:
        if self._guard:
            self._guard.stop()
        self._context.destroy()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
