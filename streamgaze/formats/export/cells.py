"""What the exported tables share."""

import re
from collections.abc import Iterable
from typing import Any

from streamgaze.events import Event
from streamgaze.events.movements import End
from streamgaze.events.session import MarkerEvent
from streamgaze.inputs import Input, Pause

BLOCK_ROWS = 65_536  # samples written at a time
# Settings of clean-up without which a tracker's samples are misread. If on, each is a column of a table of samples.
QUIRKS = ("stale_repeats", "jump_blinks")
HEADSET = "headset"  # so is this, if the angles are azimuth and elevation

_FORMULA = re.compile(r"\s*[=+\-@\uff1d\uff0b\uff0d\uff20]|[\t\r\n]")


def as_text(text: str) -> str:
    """An apostrophe keeps a spreadsheet from running a cell as a formula."""
    text = text.encode(errors="replace").decode()
    return f"'{text}" if _FORMULA.match(text) else text


def pause_rows(inputs: Iterable[Input]) -> list[dict[str, Any]]:
    """A row for the end of each pause, without which its absent samples would pass for a loss."""
    return [{"type": "pause", "t_start": item.t, "duration": 0.0} for item in inputs if isinstance(item, Pause)]


def event_rows(events: Iterable[Event]) -> list[dict[str, Any]]:
    """A row for each finished eye movement and each marker; other events have none."""
    rows = []
    for event in events:
        if isinstance(event, End):
            rows.append(event.to_dict() | {"type": event.type.partition(".")[0], "duration": event.duration})
        elif isinstance(event, MarkerEvent):
            rows.append({"type": "marker", "t_start": event.t, "duration": 0.0, "text": as_text(event.text)})
    return rows
