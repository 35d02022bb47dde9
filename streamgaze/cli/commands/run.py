"""`run` and `demo`: the daemon."""

import logging
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Annotated, Any

import typer

from streamgaze.cli.options import DEFAULT_ADDRESS, Duration, with_settings

EXIT_RECORDING_INCOMPLETE = 3

Publish = Annotated[str, typer.Option(metavar="ADDRESS", help="Where events leave. The next two ports are used too.")]


@contextmanager
def _terminal_view(address: str) -> Iterator[None]:
    """Drawn by another process, so that it never holds up the hot thread."""
    script = "import sys; from streamgaze.terminal import show; show(sys.argv[1])"
    with subprocess.Popen([sys.executable, "-c", script, address]) as process:
        logging.disable(logging.WARNING)  # the view shows the alerts
        try:
            yield
        finally:
            process.terminate()
            logging.disable(logging.NOTSET)


def run_daemon(
    source: str,
    settings: dict[str, Any],
    address: str,
    record: Path | None = None,
    duration_s: float | None = None,
    keys: Path | None = None,
    insecure: bool = False,
    live_view: bool = True,
) -> None:
    from streamgaze.daemon.logs import background_logs
    from streamgaze.daemon.serve import serve
    from streamgaze.transport.server import Server

    live_view = live_view and sys.stdout.isatty() and not keys
    own_address = address.replace("*", "127.0.0.1").replace("0.0.0.0", "127.0.0.1")
    with Server(address, keys, insecure) as server, background_logs():
        view = (lambda: _terminal_view(own_address)) if live_view else nullcontext
        complete = serve(source, settings, server, record, duration_s, view)
    if not complete:
        message = "the recording was held up or harmed, and the log says whether any is missing; check the disk"
        print(f"streamgaze: {message}", file=sys.stderr)
        sys.exit(EXIT_RECORDING_INCOMPLETE)


@with_settings
def run(
    source: Annotated[
        str, typer.Argument(help="sim, lsl, lsl:NAME, a device such as eyelink or questpro, webcam, mouse, or a file.")
    ],
    settings: dict[str, Any],
    publish: Publish = DEFAULT_ADDRESS,
    record: Annotated[Path | None, typer.Option(metavar="FILE.xdf|FOLDER", help="Record everything.")] = None,
    duration: Duration = None,
    speed: Annotated[float | None, typer.Option(help="For a file: times real time; inf is flat out.")] = None,
    keys: Annotated[Path | None, typer.Option(metavar="FOLDER", help="Encrypt, and admit only its clients.")] = None,
    insecure: Annotated[bool, typer.Option("--insecure", help="Publish beyond this computer without keys.")] = False,
    plain: Annotated[bool, typer.Option("--plain", help="Log lines instead of the live view.")] = False,
) -> None:
    """Process a source live and publish its events."""
    if speed is not None:
        settings.setdefault("source", {})["speed"] = speed
    run_daemon(source, settings, publish, record, duration, keys, insecure, not plain)


@with_settings
def demo(
    settings: dict[str, Any],
    duration: Duration = None,
    publish: Publish = DEFAULT_ADDRESS,
    gui: Annotated[bool, typer.Option("--gui", help="Open the monitor window.")] = False,
) -> None:
    """Run the whole chain on simulated gaze, and watch it."""
    if gui:
        from streamgaze.monitor import open_monitor

        open_monitor(["sim"], settings, publish=publish, duration_s=duration)
    else:
        run_daemon("sim", settings, publish, duration_s=duration)


def register(app: typer.Typer) -> None:
    app.command()(demo)
    app.command()(run)
