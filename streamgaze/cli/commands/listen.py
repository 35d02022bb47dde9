"""`listen`: print a daemon's events."""

import math
import sys
import time
from contextlib import suppress
from typing import TYPE_CHECKING, Annotated

import typer

from streamgaze.cli.options import DEFAULT_ADDRESS, Duration, Keys
from streamgaze.errors import StreamgazeError

if TYPE_CHECKING:
    from streamgaze.events import Event

_HINT_AFTER_S = 3.0


def describe(event: "Event") -> str:
    """One line, without the fields that hold tables."""
    fields = event.to_dict()
    shown = (
        f"{name}={value:.3f}" if isinstance(value, float) else f"{name}={value!r}"
        for name, value in fields.items()
        if name not in ("type", "t", "t_decided", "seq") and not isinstance(value, list | dict | None)
    )
    return f"{event.t:12.3f}  {event.type:<16} {' '.join(shown)}"


def listen(
    address: Annotated[str, typer.Argument()] = DEFAULT_ADDRESS,
    json: Annotated[bool, typer.Option("--json", help="JSON Lines, with the same maps as on the wire.")] = False,
    only: Annotated[
        list[str] | None, typer.Option(metavar="TYPE", help="Only these, such as saccade.end, fixation or gaze.")
    ] = None,
    gaze: Annotated[bool, typer.Option("--gaze", help="Also every sample.")] = False,
    duration: Duration = None,
    keys: Keys = None,
) -> None:
    """Print the events of a running daemon."""
    import msgspec

    from streamgaze.transport.connection import Connection

    with Connection(address, only or None, gaze, keys) as connection, suppress(KeyboardInterrupt):
        started, missed, hinted = time.monotonic(), 0, False
        while (left := started + (math.inf if duration is None else duration) - time.monotonic()) > 0:
            events = connection.poll(min(left, 1.0))
            if json:
                sys.stdout.buffer.write(msgspec.json.Encoder().encode_lines(events))
            else:
                sys.stdout.writelines(f"{describe(event)}\n" for event in events)
            sys.stdout.flush()
            if connection.missed > missed:
                print(f"streamgaze: {connection.missed - missed} messages were lost on the way", file=sys.stderr)
                missed = connection.missed
            if not (connection.run_id or hinted) and time.monotonic() > started + _HINT_AFTER_S:
                print(f"streamgaze: nothing from {address} yet; waiting for `streamgaze run` there", file=sys.stderr)
                hinted = True
        if not connection.run_id:
            raise StreamgazeError(f"no daemon was heard at {address}; start `streamgaze run`, or check the address")


def register(app: typer.Typer) -> None:
    app.command()(listen)
