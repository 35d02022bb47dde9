"""A profile for a stream that no device's profile matches, from XDF's gaze metadata or from labels that are roles."""

import re
from typing import Literal

from streamgaze.config.lsl import ROLES, Channels
from streamgaze.profiles.description import Description

_SCREEN = {"screenx": "x", "screeny": "y"}
_DIRECTION = {"directionx": "x", "directiony": "y", "directionz": "z"}
_EXTRAS = {"diameter": "pupil", "pupilsize": "pupil", "confidence": "confidence"}
_LABELLED_ROLES = frozenset(ROLES) - {"t", "row_type"}  # a label gives neither a time's unit nor a sample's code
_UNITS: dict[str, Literal["deg", "rad", "px", "norm"]] = {
    **dict.fromkeys(("deg", "degree", "degrees", "dva"), "deg"),
    **dict.fromkeys(("rad", "radian", "radians"), "rad"),
    **dict.fromkeys(("px", "pixel", "pixels"), "px"),
    **dict.fromkeys(("norm", "normalized", "normalised"), "norm"),
}


def has_position(channels: Channels) -> bool:
    return any(eye + part in channels for eye in ("", "left_", "right_") for part in ("x", "y", "qx"))


def channels_from_metadata(stream: Description) -> Channels:
    """The role of each channel that says what it is; empty if there is no position, or more than one for an eye."""
    for positions in (_SCREEN, _DIRECTION):
        found = _by_type(stream, positions)
        if has_position(found):
            found |= {label: n for n, label in enumerate(stream.labels) if label in ROLES and label.startswith("head_")}
            break
    else:
        # A motion tracker's x, y and z are no gaze.
        about_eyes = any(word in f"{stream.type} {stream.name}".lower() for word in ("gaze", "eye"))
        roles = (re.sub(r"gaze[_ .]?", "", label.lower()) for label in stream.labels)
        found = {role: n for n, role in enumerate(roles) if about_eyes and role in _LABELLED_ROLES}
    if "left_x" in found and "right_x" in found:
        # Each eye by itself tells more than the device's average.
        found = {role: n for role, n in found.items() if role not in ("x", "y", "z")}
    elif "x" in found:
        found.setdefault("pupil", found.get("left_pupil", found.get("right_pupil", -1)))
        found = {role: n for role, n in found.items() if not role.startswith(("left_", "right_")) and n != -1}
    return found if has_position(found) else {}


def _by_type(stream: Description, positions: dict[str, str]) -> Channels:
    found: Channels = {}
    for number, channel in enumerate(stream.channels):
        kind = channel.get("type", channel.get("metatype", "")).lower()
        part = positions.get(kind) or _EXTRAS.get(kind)
        if part is None or (kind in positions and channel.get("coordinate_system", "").lower().startswith("eye")):
            continue
        eye = channel.get("eye", "").lower()
        role = f"{eye}_{part}" if eye in ("left", "right") else part
        if role in found and kind in positions:
            return {}
        found.setdefault(role, number)
    return found


def units_from_metadata(stream: Description, channel: int) -> Literal["deg", "rad", "px", "norm"] | None:
    return _UNITS.get(stream.channels[channel].get("unit", "").lower()) if channel < len(stream.channels) else None
