"""Which profile reads a stream, and which of several streams the user means."""

from collections.abc import Sequence
from fnmatch import fnmatchcase
from functools import cache
from importlib import resources

import msgspec

from streamgaze.config import Config
from streamgaze.config.lsl import Match, Profile
from streamgaze.errors import StreamgazeError
from streamgaze.profiles.description import Description
from streamgaze.profiles.metadata import channels_from_metadata, has_position

GENERIC = "generic"
_STREAMS_SHOWN = 20


@cache
def built_in() -> dict[str, Profile]:
    text = resources.files("streamgaze.profiles").joinpath("devices.toml").read_bytes()
    return msgspec.toml.decode(text, type=dict[str, Profile])


def catalogue(config: Config) -> dict[str, Profile]:
    """Every profile, the user's first."""
    own = config.lsl.profiles
    return own | {name: profile for name, profile in built_in().items() if name not in own}


def family(word: str, config: Config) -> dict[str, Profile]:
    """The profiles that a source such as `tobii`, `titta` or `tobii-titta` stands for."""
    return {
        name: p for name, p in catalogue(config).items() if f"-{word}-".lower() in f"-{name}-".lower() and p.channels
    }


def _holds(match: Match, stream: Description) -> bool:
    labels = ",".join(stream.labels) if any(stream.labels) else ""
    first = stream.channels[0] if stream.channels else {}
    patterns = (match.name, match.type, match.source_id, match.labels, match.unit, match.channel_type)
    texts = (stream.name, stream.type, stream.source_id, labels, first.get("unit", ""), first.get("type", ""))
    return match.channel_count in (None, stream.channel_count) and all(
        fnmatchcase(text.lower(), pattern.lower()) for text, pattern in zip(texts, patterns, strict=True)
    )


def identify(stream: Description, config: Config) -> tuple[str, Profile] | None:
    """The profile that a stream's own metadata point to."""
    if not stream.numeric:
        return None
    found = channels_from_metadata(stream)
    if not stream.simulated:
        for name, profile in catalogue(config).items():
            if any(_holds(match, stream) for match in profile.match):
                return name, profile
    return (GENERIC, Profile(channels=found)) if found else None


def profile_for(stream: Description, config: Config) -> tuple[str, Profile]:
    """The stream's profile, or the one that the user chose, with the user's channels."""
    if not stream.numeric:
        raise StreamgazeError(f"the stream {stream.title} holds text, not gaze; for markers pass --markers")
    name, profile = identify(stream, config) or (GENERIC, Profile())
    if config.lsl.profile:
        name, known = config.lsl.profile, catalogue(config)
        if name not in known:
            raise StreamgazeError(f"there is no profile {name!r}; choose from {', '.join(known)}")
        profile = known[name]
    own = config.lsl.channels
    # Choosing other positions changes nothing about when a row was measured, or whether it is a sample.
    kept = ("t", "row_type") if has_position(own) else profile.channels
    channels = {role: channel for role, channel in profile.channels.items() if role in kept} | own
    if has_position(channels):
        return name, msgspec.structs.replace(profile, channels=channels)
    if profile.note:
        raise StreamgazeError(f"the stream {stream.title} is not gaze: {profile.note}")
    raise StreamgazeError(
        f"cannot tell which channels of the stream {stream.title} are gaze. Its channels are {stream.list_channels()}. "
        "Name them by label or number, as in --channels x=0,y=1 --units px"
    )


def is_called(stream: Description, name: str) -> bool:
    """A stream goes by its name, by NAME@HOST and by its source id."""
    return name in (stream.name, f"{stream.name}@{stream.hostname}", stream.source_id)


def candidates(streams: Sequence[Description], kind: str | None, name: str | None, config: Config) -> list[Description]:
    """The streams that may be meant: by name, else those of the device `kind`, else whatever holds gaze."""
    if name:
        return [stream for stream in streams if is_called(stream, name)]
    known = [(stream, identify(stream, config)) for stream in streams if stream.numeric]
    if kind:
        wanted = family(kind, config)
        # Another layout under the device's name is offered too, so that the user gets its channel list.
        names = {match.name for profile in wanted.values() for match in profile.match}
        namesakes = [s for s, match in known if not match and (kind.lower() in s.name.lower() or s.name in names)]
        return [stream for stream, match in known if match and match[0] in wanted] or namesakes
    labels = {str(label).lower() for label in config.lsl.channels.values() if not str(label).isdecimal()}
    if labels and (named := [stream for stream, _ in known if labels <= {label.lower() for label in stream.labels}]):
        return named
    readable = [stream for stream, match in known if match and match[1].channels]
    unknown = [
        stream for stream, match in known if not match and any(w in stream.type.lower() for w in ("gaze", "eye"))
    ]
    return readable + unknown


def list_streams(streams: Sequence[Description]) -> str:
    shown = [f"{s.title} ({s.type or 'no type'}, {s.channel_count} channels)" for s in streams[:_STREAMS_SHOWN]]
    return ", ".join(shown) + (", ..." if len(streams) > _STREAMS_SHOWN else "") or "none"


def shortest_name(stream: Description, streams: Sequence[Description]) -> str:
    """The first of a stream's names that no other has."""
    names = filter(None, (stream.name, f"{stream.name}@{stream.hostname}", stream.source_id))
    return next((name for name in names if sum(is_called(other, name) for other in streams) == 1), stream.name)


def only(streams: Sequence[Description], option: str) -> Description:
    """The one candidate. `option` is how the user picks a stream, up to its name."""
    if len(streams) == 1:
        return streams[0]
    names = [shortest_name(stream, streams) for stream in streams]
    choices = "; ".join(
        f'"{option}{name}" (channels {stream.list_channels()})'
        for name, stream in zip(names[:_STREAMS_SHOWN], streams, strict=False)
    )
    remedy = "pass one of" if len(set(names)) == len(names) else "some cannot be told apart, so stop or rename one:"
    raise StreamgazeError(f"{len(streams)} streams could be the gaze; {remedy} {choices}")
