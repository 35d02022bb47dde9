"""What `streamgaze devices` says of each stream."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass

from streamgaze.config import Config
from streamgaze.drivers.lsl.discovery import NO_ANSWER, Found
from streamgaze.errors import StreamgazeError
from streamgaze.profiles.decoder import Decoder
from streamgaze.profiles.description import Description
from streamgaze.profiles.markers import holds_markers
from streamgaze.profiles.matching import candidates, identify, shortest_name


@dataclass
class Entry:
    name: str
    host: str
    type: str
    rate_hz: float  # as declared
    channel_count: int
    labels: list[str]
    profile: str | None = None
    use: str | None = None  # the arguments of `streamgaze run` that select it
    problem: str | None = None


def list_entries(seen: Sequence[Found], config: Config) -> list[Entry]:
    streams = [found.stream for found in seen]
    return [_entry(found, streams, config) for found in seen]


def _entry(found: Found, streams: Sequence[Description], config: Config) -> Entry:
    stream, name = found.stream, shortest_name(found.stream, streams)
    entry = Entry(stream.name, stream.hostname, stream.type, stream.rate_hz, stream.channel_count, stream.labels)
    match = identify(stream, config)
    if not found.answered:
        entry.problem = NO_ANSWER
    elif match and not match[1].channels:
        entry.problem = f"not gaze: {match[1].note}"
    elif candidates([stream], None, None, config):
        entry.profile, entry.use = match[0] if match else None, shlex.quote(f"lsl:{name}")
        try:
            Decoder(stream, config, live=True)
        except StreamgazeError as error:
            entry.problem = str(error)
    elif holds_markers(stream):
        entry.use = f"--markers {shlex.quote(name)}"
    return entry
