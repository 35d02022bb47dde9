"""Watching daemons. `link`, `session` and `readings` need no Qt, and also serve the terminal view."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from streamgaze.errors import require_extra

REMEDY = (
    "run it on a desktop, watch with 'streamgaze monitor --terminal', "
    "or set QT_QPA_PLATFORM=offscreen to take a --screenshot"
)


def open_monitor(
    targets: Sequence[str],
    settings: Mapping[str, Any],
    *,
    screenshot: Path | None = None,
    duration_s: float | None = None,
    stimulus: Path | None = None,
    keys: Path | None = None,
    publish: str | None = None,
    record: Path | None = None,
    size: tuple[int, int] | None = None,
) -> None:
    """Show a station for each address or SOURCE until the window is closed. `settings` are for the sources."""
    from streamgaze.monitor.display import application

    require_extra("gui", "PySide6.QtWidgets", "pyqtgraph")
    app = application(REMEDY)
    from streamgaze.monitor.launch import open_links
    from streamgaze.monitor.pictures import Pictures, check_screenshot
    from streamgaze.monitor.window import watch

    pictures = Pictures(stimulus)
    if screenshot:
        check_screenshot(Path(screenshot))
    with open_links(targets, settings, keys=keys, publish=publish, record=record) as links:
        watch(app, links, pictures, screenshot and Path(screenshot), duration_s, size)
