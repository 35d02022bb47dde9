"""What a row of a marker stream means. `target X Y` and `target none` move the target; most else is a marker."""

import re
from collections.abc import Sequence
from typing import Any

from streamgaze.config.core import Geometry
from streamgaze.errors import StreamgazeError
from streamgaze.geometry import projection
from streamgaze.inputs import Marker, Pause, Target
from streamgaze.profiles.description import Description

EVENTS_SOURCE = "streamgaze-events-"  # how the source id of our own outlet of events starts

# What a marker stream can tell.
Told = Marker | Target | Pause

_PAUSE = "tracker paused"
_NUMBER = r"([-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?)"
_TARGET = re.compile(rf"target\s+(?:none|{_NUMBER}[\s,]+{_NUMBER}(?:\s+(deg|px|norm))?)", re.IGNORECASE)
_MAX_DEG = 360.0


def marker_text(item: Told) -> str:
    if isinstance(item, Marker):
        return item.text
    if isinstance(item, Pause):
        return _PAUSE
    return "target none" if item.x is None or item.y is None else f"target {float(item.x)!r} {float(item.y)!r}"


def _target_channels(stream: Description) -> list[int]:
    labels = [label.lower() for label in stream.labels]
    found = [labels.index(name) for name in ("target_x", "target_y") if name in labels]
    return found if stream.numeric and len(found) == 2 else []


def holds_markers(stream: Description) -> bool:
    """Text, occasional codes or targets; but not our own events, which would come back as markers."""
    coded = stream.type.lower() in ("marker", "markers", "event", "events") and not stream.rate_hz
    return (coded or not stream.numeric or bool(_target_channels(stream))) and EVENTS_SOURCE not in stream.source_id


class MarkerReader:
    def __init__(self, stream: Description, geometry: Geometry) -> None:
        self._geometry, self._targets = geometry, _target_channels(stream)
        self._last_target: tuple[float | None, float | None] | None = None

    def read(self, t: float, values: Sequence[Any]) -> Told | None:
        """None for a row of a target stream that repeats the one before."""
        if self._targets:
            x, y = (float(values[channel]) for channel in self._targets)
            target = Target(t, x, y) if abs(x) <= _MAX_DEG and abs(y) <= _MAX_DEG else Target(t)
            before, self._last_target = self._last_target, (target.x, target.y)
            return None if before == self._last_target else target
        text = " ".join(map(_as_text, values))
        return Pause(t) if text == _PAUSE else self._target(t, text) or Marker(t, text)

    def _target(self, t: float, text: str) -> Target | None:
        match = _TARGET.fullmatch(text.strip())
        if not match:
            return None
        if not match[1]:
            return Target(t)
        x, y, units = float(match[1]), float(match[2]), (match[3] or "deg").lower()
        if units != "deg":
            try:
                x, y = map(float, projection(self._geometry, "px" if units == "px" else "norm").to_degrees(x, y))
            except StreamgazeError:
                # A run is not ended by a marker. Without a geometry it is kept as the text that it is.
                return None
        return Target(t, x, y) if abs(x) <= _MAX_DEG and abs(y) <= _MAX_DEG else None


def _as_text(value: Any) -> str:
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    return value if isinstance(value, str) else str(value).removesuffix(".0")
