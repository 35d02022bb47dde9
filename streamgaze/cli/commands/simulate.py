"""`streamgaze simulate`: the simulator or a file as a real LSL outlet."""

import contextlib
import sys
from typing import Annotated, Any

import typer

from streamgaze.cli.options import with_settings
from streamgaze.errors import StreamgazeError


@with_settings
def simulate(
    settings: dict[str, Any],
    source: Annotated[str, typer.Argument(metavar="[SOURCE]", help="sim, sim:search or a file.")] = "sim",
    name: Annotated[str, typer.Option(help="The stream's name.")] = "streamgaze",
    duration: Annotated[float | None, typer.Option(metavar="S", help="Stop after this much of the recording.")] = None,
    wait: Annotated[
        bool, typer.Option("--wait", help="Start when a reader has connected, so that it misses nothing.")
    ] = False,
) -> None:
    """Play the simulator or a file as a real LSL outlet, with its markers and targets on a second one."""
    from streamgaze.config import make_config, merge
    from streamgaze.drivers import open_recording
    from streamgaze.drivers.lsl.library import load_pylsl
    from streamgaze.drivers.lsl.playing import Player

    if duration is not None and not duration > 0:
        raise StreamgazeError(f"--duration is {duration:g}; give a number of seconds above 0")
    config = make_config(settings)
    load_pylsl(config.lsl.peers)
    recording = open_recording(source, config)
    if recording is None:
        raise StreamgazeError(f"{source!r} is neither a file nor the simulator; give sim or a recording's path")
    recording.settings = merge(recording.settings, {"geometry": settings.get("geometry", {})})
    with contextlib.closing(Player(recording, name, duration)) as player, contextlib.suppress(KeyboardInterrupt):
        for note in recording.notes:
            print(f"note: {note}", file=sys.stderr)
        print(
            f"ready: {recording.name} is the LSL stream {name!r} ({player.rate_hz:g} Hz), "
            f"with markers on {player.outlet.markers_name!r}",
            file=sys.stderr,
            flush=True,
        )
        if wait:
            player.outlet.wait_for_reader()
        player.play(config.source.speed)


def register(app: typer.Typer) -> None:
    app.command()(simulate)
