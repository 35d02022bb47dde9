"""From one ADDRESS to the daemon's three endpoints."""

import ipaddress
import re
import socket
from contextlib import ExitStack, suppress
from random import SystemRandom
from typing import NamedTuple

import zmq

from streamgaze.errors import StreamgazeError
from streamgaze.transport import DEFAULT_ADDRESS as DEFAULT_ADDRESS


class Endpoints(NamedTuple):
    events: str
    control: str
    latest: str
    local: bool  # only this computer can reach them
    host: str | None = None  # None for ipc
    port: int = 0


def endpoints(address: str | int) -> Endpoints:
    address = str(address)  # a bare port
    if address.startswith("ipc://"):
        if not zmq.has("ipc"):
            raise StreamgazeError(f"ipc addresses are not supported here; use tcp, such as {DEFAULT_ADDRESS}")
        return Endpoints(address, f"{address}-control", f"{address}-latest", True)
    match = re.fullmatch(r"(?:tcp://)?(?:(\[[0-9a-fA-F:]+\]|[\w.*-]+):)?([0-9]{1,5})", address.strip())
    if not match or not 0 < int(match[2]) < 65534:
        raise StreamgazeError(f"{address!r} is not an address; write it like {DEFAULT_ADDRESS}, with a port to 65533")
    host, port = match[1] if match[1] not in (None, "localhost") else "127.0.0.1", int(match[2])
    try:
        local = ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        local = False
    events, control, latest = (f"tcp://{host}:{port + offset}" for offset in range(3))
    return Endpoints(events, control, latest, local, host.strip("[]"), port)


def free_address() -> str:
    """A loopback address whose three ports are free, below the range that outgoing connections take theirs from."""
    for port in SystemRandom().sample(range(20000, 32000, 3), 100):
        with suppress(OSError), ExitStack() as stack:
            for offset in range(3):
                stack.enter_context(socket.socket()).bind(("127.0.0.1", port + offset))
            return f"tcp://127.0.0.1:{port}"
    raise StreamgazeError("no port on 127.0.0.1 can be opened; check that the loopback interface is up")
