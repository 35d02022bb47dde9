"""`streamgaze devices`: the LSL streams and cameras that can be seen."""

import dataclasses
import json
import time
from typing import TYPE_CHECKING, Annotated, Any

import typer

from streamgaze.cli.options import with_settings
from streamgaze.errors import StreamgazeError

if TYPE_CHECKING:
    from streamgaze.config import Config
    from streamgaze.drivers.lsl.listing import Entry

_LOOK_S = 1.5
_CAMERAS = 8  # Linux gives each camera two numbers
_CAMERA_WAIT_S = 4.0


def _streams(config: "Config") -> "list[Entry]":
    from streamgaze.drivers.lsl.discovery import Survey

    survey = Survey(config.lsl.peers)
    # numba loads while the survey runs.
    from streamgaze.drivers.lsl.listing import list_entries

    return list_entries(survey.streams(_LOOK_S), config)


def _cameras() -> list[dict[str, Any]]:
    """Those that give a frame."""
    from streamgaze.drivers.webcam.capture import Camera

    found = []
    for index in range(_CAMERAS):
        camera, deadline = Camera(index, (640, 480), 30.0), time.monotonic() + _CAMERA_WAIT_S
        while not (frame := camera.read(0.01)) and not camera.problem and time.monotonic() < deadline:
            pass
        camera.close()
        if frame:
            found.append({"use": f"webcam:{index}", "size_px": frame.size_px})
    return found


def _say(line: str) -> None:
    """Names come from the network, so they are kept from steering the terminal."""
    print("".join(letter if letter.isprintable() else "?" for letter in line))


def _show(entry: "Entry") -> None:
    rate = f"{entry.rate_hz:g} Hz" if entry.rate_hz else "irregular"
    channels = f"{entry.channel_count} channel{'s' * (entry.channel_count != 1)}"
    profile = f", profile {entry.profile}" if entry.profile else ""
    _say(f"  {entry.name} on {entry.host}: {entry.type or 'no type'}, {channels}, {rate}{profile}")
    if entry.use:
        _say(f"    use: streamgaze run {'SOURCE ' * entry.use.startswith('--')}{entry.use}")
    if entry.problem:
        _say(f"    {'but: ' * bool(entry.use)}{entry.problem}")


@with_settings
def devices(
    settings: dict[str, Any], as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False
) -> None:
    """List LSL streams and cameras, with the profile that each matches and what it still needs."""
    from streamgaze.config import make_config
    from streamgaze.drivers.lsl import ADVICE

    streams, cameras, no_lsl, no_cameras = [], [], None, "none found"
    try:
        streams = _streams(make_config(settings))
    except StreamgazeError as error:
        no_lsl = error
    try:
        cameras = _cameras()
    except StreamgazeError as error:
        no_cameras = f"not looked for: {error}"
    if as_json:
        print(json.dumps({"streams": [dataclasses.asdict(entry) for entry in streams], "cameras": cameras}))
    else:
        if not no_lsl:
            print("LSL streams:" if streams else f"LSL streams: none found. {ADVICE}.")
        for entry in streams:
            _show(entry)
        print("Cameras:" if cameras else f"Cameras: {no_cameras}.")
        for camera in cameras:
            print("  {} x {} px\n    use: streamgaze run {}".format(*camera["size_px"], camera["use"]))
    if no_lsl:
        raise no_lsl


def register(app: typer.Typer) -> None:
    app.command()(devices)
