"""Gaze and markers from Lab Streaming Layer, and our own outlets."""

from pathlib import Path

import msgspec

from streamgaze.clock import now
from streamgaze.config import Config
from streamgaze.drivers.lsl.discovery import LOOK_S, NO_ANSWER, Survey
from streamgaze.errors import StreamgazeError
from streamgaze.profiles.description import Description
from streamgaze.profiles.matching import candidates, catalogue, family, identify, list_streams, only
from streamgaze.source import Source

_POLL_S = 0.1
ADVICE = (
    "If the sender runs on another device, pass --peer with its address, and let UDP 16571 and ports 16572-16604 "
    "through the firewall. An Android headset's build also needs an arm64 liblsl.so (see drivers/README.md)"
)


def open_lsl(kind: str, argument: str, config: Config) -> Source:
    """`kind` is `lsl` or a word of a profile's name, and `argument` is a stream's name or empty."""
    device = None if kind == "lsl" else kind
    if device and not family(device, config):
        if Path(device).is_dir():
            raise StreamgazeError(f"{device} is a folder; name one of its files")
        names = ", ".join(name for name, profile in catalogue(config).items() if profile.channels)
        raise StreamgazeError(
            f"{kind!r} is not a file, a source or a profile; "
            f"choose a file, sim, lsl, lsl:NAME, webcam, mouse, or {names}"
        )
    name = argument or config.lsl.stream
    survey = Survey(config.lsl.peers)
    # numba loads while the survey runs.
    from streamgaze.drivers.lsl.source import LslSource

    waited_s = max(LOOK_S, now() - survey.started)
    while True:
        seen = survey.streams(waited_s)
        streams = [found.stream for found in seen]
        matches = candidates(streams, device, name, config)
        # A sender that is busy answers later, and one that has just been restarted is announced twice for a while.
        settled = matches and all(found.answered for found in seen if found.stream in matches)
        if settled or waited_s >= config.source.wait_s:
            break
        waited_s = now() - survey.started + _POLL_S
    if not matches:
        raise StreamgazeError(_not_found(device, name, streams, config))
    found = seen[streams.index(only(matches, f"{kind}:"))]
    if not found.answered:
        raise StreamgazeError(f"the stream {found.stream.title} is announced, but {NO_ANSWER}")
    if device:
        config = _as_device(found.stream, device, config)
    return LslSource(found, [other for other in seen if other is not found], config)


def _as_device(stream: Description, device: str, config: Config) -> Config:
    """A profile without conditions is applied on the user's word; one with conditions has to meet them."""
    wanted, match = family(device, config), identify(stream, config)
    if config.lsl.profile or (match and match[0] in wanted):
        return config
    if device in wanted and not wanted[device].match:
        return msgspec.structs.replace(config, lsl=msgspec.structs.replace(config.lsl, profile=device))
    if match:
        raise StreamgazeError(f"the stream {stream.title} has the profile {match[0]}, not {device}; run it as lsl:NAME")
    return config


def _not_found(device: str | None, name: str | None, streams: list[Description], config: Config) -> str:
    wanted = f"LSL stream named {name!r}" if name else f"{device} stream" if device else "LSL stream of gaze"
    steps = [profile.advice for profile in family(device, config).values() if profile.advice] if device else []
    step = steps[0] if steps else "start the sender, or name a stream as lsl:NAME"
    return (
        f"no {wanted} within {config.source.wait_s:g} s (streams seen: {list_streams(streams)}); {step}. "
        f"To wait longer, pass --set source.wait_s=60. {ADVICE}"
    )
