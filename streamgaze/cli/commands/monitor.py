"""`streamgaze monitor`."""

import re
from pathlib import Path
from typing import Annotated, Any

import typer

from streamgaze.cli.options import DEFAULT_ADDRESS, Duration, with_settings
from streamgaze.errors import StreamgazeError

Targets = Annotated[
    list[str] | None,
    typer.Argument(metavar="[ADDRESS|SOURCE]...", help=f"Daemons to watch, or sources to start. [{DEFAULT_ADDRESS}]"),
]
Stimulus = Annotated[
    Path | None,
    typer.Option(metavar="IMAGE|FOLDER", help="Drawn under the gaze. From a folder, the picture that markers name."),
]


def _window_size(text: str | None) -> tuple[int, int] | None:
    if text is None:
        return None
    match = re.fullmatch(r"([1-9][0-9]{2,3})x([1-9][0-9]{2,3})", text.lower())
    if not match:
        raise StreamgazeError(f"{text!r} is not a window's size; write it in pixels, such as 1366x768")
    return int(match[1]), int(match[2])


@with_settings
def monitor(
    settings: dict[str, Any],
    targets: Targets = None,
    stimulus: Stimulus = None,
    screenshot: Annotated[Path | None, typer.Option(metavar="OUT.png", help="Save the window as it closes.")] = None,
    duration: Duration = None,
    size: Annotated[str | None, typer.Option(metavar="WxH", help="The window in pixels.")] = None,
    terminal: Annotated[bool, typer.Option("--terminal", help="Draw on this terminal, with no window.")] = False,
    keys: Annotated[Path | None, typer.Option(metavar="FOLDER", help="This client's keys to the daemons.")] = None,
    publish: Annotated[str | None, typer.Option(metavar="ADDRESS", help="Where a SOURCE's events leave.")] = None,
    record: Annotated[Path | None, typer.Option(metavar="FILE.xdf|FOLDER", help="Record a SOURCE at once.")] = None,
) -> None:
    """Watch participants and their data, live."""
    if terminal:
        from streamgaze.monitor.launch import open_links
        from streamgaze.terminal import watch

        if stimulus or screenshot or size:
            raise StreamgazeError("--stimulus, --screenshot and --size need the window; leave out --terminal")
        with open_links(targets or (), settings, keys=keys, publish=publish, record=record, gaze=False) as links:
            watch(links, duration)
        return
    from streamgaze.monitor import open_monitor

    open_monitor(
        targets or (),
        settings,
        screenshot=screenshot,
        duration_s=duration,
        stimulus=stimulus,
        keys=keys,
        publish=publish,
        record=record,
        size=_window_size(size),
    )


def register(app: typer.Typer) -> None:
    app.command()(monitor)
