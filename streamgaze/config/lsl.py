"""Settings of LSL inlets and device profiles."""

import re
from typing import Annotated, Any, Literal

from msgspec import Meta, field

from streamgaze.config.base import Count, Section
from streamgaze.config.core import Origin

# What a channel can hold. The parts of an eye take the prefix left_ or right_, or none for a single signal.
EYE_PARTS = ("x", "y", "z", "qw", "qx", "qy", "qz", "pupil", "confidence", "valid", "blink")
OTHER_ROLES = ("t", "head_qw", "head_qx", "head_qy", "head_qz", "px_per_deg_x", "px_per_deg_y", "row_type")
ROLES = (*(eye + part for eye in ("", "left_", "right_") for part in EYE_PARTS), *OTHER_ROLES)

# Role: a channel's label, or its number from 0.
Channels = dict[str, str | int]
Sign = Literal[-1, 1]


def _check_roles(channels: Channels) -> None:
    for role in channels:
        if role not in ROLES:
            raise ValueError(
                f"a channel cannot have the role {role!r}; choose from {', '.join(EYE_PARTS)} "
                f"(each also as left_... or right_...), {', '.join(OTHER_ROLES)}"
            )


class Match(Section, frozen=True):
    """Conditions that must all hold. Texts are patterns with * and ?, in any letter case."""

    name: str = "*"
    type: str = "*"
    source_id: str = "*"
    labels: str = "*"  # joined by commas
    unit: str = "*"  # of the first channel
    channel_type: str = "*"  # of the first channel
    channel_count: Count | None = None


class Profile(Section, frozen=True):
    """How to recognise a device's stream and read its channels. One without channels marks a stream as not gaze."""

    match: tuple[Match, ...] = ()  # any of them
    channels: Channels = field(default_factory=dict)
    units: Literal["deg", "rad", "px", "norm"] | None = None
    origin: Origin | None = None
    lens: Literal["flat", "fisheye"] = "flat"
    zero_is_lost: bool = False
    # Of vectors and quaternions: the signs that make x point right, y up and z forward, and what the eyes turn in.
    axes: tuple[Sign, Sign, Sign] = (1, 1, 1)
    frame: Literal["head", "world"] = "head"
    time_unit: Literal["s", "ms", "us", "ns"] | None = None
    sample_type: int = 0  # what the channel for row_type holds in the rows that are samples
    settings: dict[str, Any] = field(default_factory=dict)  # defaults under the user's
    note: str = ""
    advice: str = ""  # for when the stream is not found

    def __post_init__(self) -> None:
        _check_roles(self.channels)


class LslSettings(Section, frozen=True):
    stream: str | None = None
    profile: str | None = None
    channels: Channels = field(default_factory=dict)
    markers: str | None = None
    peers: tuple[str, ...] = ()
    buffer_s: Annotated[float, Meta(gt=0, le=3600)] = 360.0
    events_outlet: Annotated[str, Meta(min_length=1)] | None = None
    profiles: dict[str, Profile] = field(default_factory=dict)

    def __post_init__(self) -> None:
        _check_roles(self.channels)
        for peer in self.peers:
            if not re.fullmatch(r"[\w.-]+|[0-9a-f]*:[0-9a-f]*:[\w:.%]+", peer, re.ASCII | re.IGNORECASE):
                raise ValueError(f"the peer {peer!r} is not an address; give a host name or IP address with no port")
