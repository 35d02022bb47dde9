"""From the command line's addresses and sources to links, with a daemon started for each source."""

import re
import socket
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from streamgaze.config import Settings
from streamgaze.daemon.spawn import spawn
from streamgaze.errors import StreamgazeError
from streamgaze.monitor.link import Link
from streamgaze.transport import DEFAULT_ADDRESS
from streamgaze.transport.address import endpoints

MAX_STATIONS = 9  # each has a key
_PORTS = 3  # of one daemon


def is_address(target: str) -> bool:
    """`lab2:5591` is an address, and `webcam:1` is not."""
    if Path(target).is_file() or target.partition(":")[0] in ("lsl", "webcam", "mouse", "sim", "python"):
        return False
    return "://" in target or re.fullmatch(r"(.+:)?[0-9]{4,5}", target) is not None


def _free_addresses(taken: Sequence[str]) -> Iterator[str]:
    """The default address first, since that is where a stimulus program looks."""
    first = endpoints(DEFAULT_ADDRESS).port
    for port in range(first, first + 100 * _PORTS, _PORTS):
        try:
            for offset in range(_PORTS):
                socket.create_server(("127.0.0.1", port + offset)).close()
        except OSError:
            continue
        if (address := f"tcp://127.0.0.1:{port}") not in taken:
            yield address
    raise StreamgazeError(f"no port from {first} on is free; choose one with --publish")


def _stop(daemons: Sequence[subprocess.Popen[bytes]]) -> None:
    """They get all the time they need, because each may be finishing a recording."""
    for daemon in daemons:
        if daemon.stdin:
            daemon.stdin.close()
    for daemon in daemons:
        daemon.wait()


@contextmanager
def open_links(
    targets: Sequence[str],
    settings: Settings,
    *,
    keys: Path | None = None,
    publish: str | None = None,
    record: Path | None = None,
    gaze: bool = True,
) -> Iterator[list[Link]]:
    """A daemon that fails by itself has said why, so this process then only takes on its exit code."""
    targets = list(targets) or [DEFAULT_ADDRESS]
    sources = [target for target in targets if not is_address(target)]
    attached = [endpoints(target).events for target in targets if target not in sources]
    if len(targets) > MAX_STATIONS:
        raise StreamgazeError(f"there are {len(targets)} stations; give at most {MAX_STATIONS} to each monitor")
    if not sources and (settings or publish or record):
        raise StreamgazeError(
            "a running daemon keeps its own settings, address and recording; "
            "pass these options to its `streamgaze run`, or give a SOURCE to start one"
        )
    if len(sources) > 1 and (publish or (record and record.suffix.lower() == ".xdf")):
        raise StreamgazeError(
            "several sources cannot share an address or a file; drop --publish, and record to a folder"
        )
    addresses = iter([endpoints(publish).events]) if publish else _free_addresses(attached)
    daemons: list[subprocess.Popen[bytes]] = []
    with ExitStack() as stack:
        stack.callback(_stop, daemons)
        links = []
        for target in targets:
            if target in sources:
                address = next(addresses)
                daemons.append(spawn(target, settings, address, record))
                link = Link(address, gaze=gaze, source=target, daemon=daemons[-1])
            else:
                link = Link(target, keys, gaze=gaze)
            links.append(stack.enter_context(closing(link)))
        yield links
    # A negative code is the signal that stopped a daemon which was still starting.
    if (code := max((daemon.returncode for daemon in daemons), default=0)) > 0:
        sys.exit(code)
