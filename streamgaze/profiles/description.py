"""A stream's metadata, which LSL and XDF write in the same XML."""

from dataclasses import dataclass
from xml.etree import ElementTree

from streamgaze.errors import StreamgazeError

MAX_CHANNELS = 4096
# What a sender may say about itself. The rest names code to load and files to write, which only the user may do.
SENDER_SECTIONS = ("geometry", "cleanup", "detector", "gct")
SIMULATE_SOURCE = "streamgaze-simulate-"  # how its source id starts
_CHANNELS_SHOWN = 48


@dataclass(frozen=True)
class Description:
    name: str
    type: str
    channel_count: int
    rate_hz: float = 0.0
    format: str = "double64"
    source_id: str = ""
    hostname: str = ""
    uid: str = ""
    # What is said of each channel, such as label, eye, type and unit. It may be shorter than the stream is wide.
    channels: tuple[dict[str, str], ...] = ()
    # What our own senders add: settings as JSON, and the name of their marker stream.
    settings: str = ""
    markers: str = ""

    @property
    def numeric(self) -> bool:
        return self.format != "string"

    @property
    def labels(self) -> list[str]:
        return [channel.get("label", "") for channel in self.channels]

    @property
    def simulated(self) -> bool:
        """What `simulate` sends is in degrees, whatever it has been named and whatever file it plays."""
        return self.source_id.startswith(SIMULATE_SOURCE)

    @property
    def title(self) -> str:
        return f"{self.name!r} on {self.hostname}" if self.hostname else repr(self.name)

    def list_channels(self) -> str:
        if not any(self.labels):
            return f"0 to {self.channel_count - 1}, without labels"
        shown = ", ".join(f"{number} {label or '?'}" for number, label in enumerate(self.labels[:_CHANNELS_SHOWN]))
        return shown if self.channel_count <= _CHANNELS_SHOWN else f"{shown}, ... ({self.channel_count} in all)"


def parse_description(xml: str | bytes) -> Description:
    try:
        return describe(ElementTree.fromstring(xml))
    except ElementTree.ParseError as error:
        raise StreamgazeError(f"a stream's metadata is not valid XML ({error}); correct it in the sender") from error


def describe(info: ElementTree.Element) -> Description:
    def text(path: str) -> str:
        return (info.findtext(path) or "").strip()

    try:
        count, rate_hz = int(text("channel_count")), float(text("nominal_srate") or 0)
    except ValueError as error:
        raise StreamgazeError(f"the stream {text('name')!r} has no readable channel count or rate") from error
    channels = info.findall("desc/channels/channel")[:count]
    return Description(
        text("name"),
        text("type"),
        count,
        rate_hz if 0 < rate_hz <= 1e9 else 0.0,
        text("channel_format"),
        text("source_id"),
        text("hostname"),
        text("uid"),
        tuple({field.tag: field.text.strip() for field in channel if field.text} for channel in channels),
        text("desc/streamgaze/settings"),
        text("desc/streamgaze/markers"),
    )
