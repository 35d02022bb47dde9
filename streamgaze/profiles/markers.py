"""What a row of a marker stream means. `target X Y` and `target none` move the target; all else is a marker."""

import re
from collections.abc import Sequence
from typing import Any

from streamgaze.config.core import Geometry
from streamgaze.errors import StreamgazeError
from streamgaze.geometry import projection
from streamgaze.inputs import Marker, Target
from streamgaze.profiles.description import Description

_NUMBER = r"([-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?)"
_TARGET = re.compile(rf"target\s+(?:none|{_NUMBER}[\s,]+{_NUMBER}(?:\s+(deg|px|norm))?)", re.IGNORECASE)
_MAX_DEG = 360.0


def marker_text(item: Marker | Target) -> str:
    if isinstance(item, Marker):
        return item.text
    return "target none" if item.x is None or item.y is None else f"target {float(item.x)!r} {float(item.y)!r}"


class MarkerReader:
    def __init__(self, stream: Description, geometry: Geometry) -> None:
        labels = [label.lower() for label in stream.labels]
        self._geometry = geometry
        self._targets = [labels.index(name) for name in ("target_x", "target_y") if name in labels and stream.numeric]
        self._last_target: tuple[float | None, float | None] | None = None

    @property
    def holds_targets(self) -> bool:
        return len(self._targets) == 2

    def read(self, t: float, values: Sequence[Any]) -> Marker | Target | None:
        """None for a row of a target stream that repeats the one before."""
        if self.holds_targets:
            x, y = (float(values[channel]) for channel in self._targets)
            target = Target(t, x, y) if abs(x) <= _MAX_DEG and abs(y) <= _MAX_DEG else Target(t)
            before, self._last_target = self._last_target, (target.x, target.y)
            return None if before == self._last_target else target
        text = " ".join(map(_as_text, values))
        return self._target(t, text) or Marker(t, text)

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
