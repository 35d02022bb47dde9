"""The recording format, as both its writer and its reader need it. docs/recording.md describes it."""

import json
import re
import zlib
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import Any

import msgspec

from streamgaze.errors import StreamgazeError
from streamgaze.formats.xdf import Stream, XdfReader, chunks, writer
from streamgaze.inputs import Input, input_types
from streamgaze.samples import COLUMNS, HEAD, ONE_EYE, RIGHT, TWO_EYES, WITH_HEAD

FORMAT_VERSION = 1

# Stream ids. A source that changes its number of eyes goes on in another gaze stream.
GAZE = {ONE_EYE: 1, TWO_EYES: 2, WITH_HEAD: 3}
MARKERS, TARGETS, INPUTS, EVENTS, CHECKSUMS, FIRST_RAW = range(4, 10)


class Header(msgspec.Struct):
    """What a file says about itself."""

    streamgaze_version: str
    run: str  # shared by the files that one recorder wrote
    part: int  # counted from 1
    first_sample: int  # how many samples the pipeline had before this file's first
    source: str
    started: datetime  # when this file was begun, in UTC
    started_t: float  # the same moment on the stamps' clock
    settings: dict[str, Any]


class StoredInput(msgspec.Struct, omit_defaults=True):
    """An input, and how many samples the pipeline had been given when it was submitted."""

    sample: int
    input: dict[str, Any]
    context: bool = False  # it dates from before this file, and was still in force


def plain(value: Any) -> Any:
    """numpy's numbers and arrays as Python's, for msgspec."""
    return value.tolist()


def _to_json(value: Any) -> str:
    # Settings may be infinite, which msgspec's JSON would turn into null.
    return json.dumps(msgspec.to_builtins(value, enc_hook=plain), separators=(",", ":"))


def encode_input(item: Input, sample: int, context: bool) -> str:
    return _to_json(StoredInput(sample, msgspec.to_builtins(item, enc_hook=plain), context))


def decode_input(text: str) -> tuple[StoredInput, Input] | None:
    """None if it is no input that this version knows."""
    try:
        stored = msgspec.convert(json.loads(text), StoredInput)
        return stored, msgspec.convert(stored.input, input_types()[stored.input["type"]])
    except (ValueError, KeyError, TypeError, RecursionError):
        return None


def part_name(header: Header) -> str:
    """Of a file in a folder."""
    return f"{header.started:%Y%m%dT%H%M%SZ}_{header.run}_{header.part:04}.xdf"


def named_part(path: Path) -> tuple[str, int] | None:
    """The run and the part, as a file's name tells them."""
    found = re.fullmatch(r"[0-9]{8}T[0-9]{6}Z_([0-9a-f]{8})_([0-9]{4,9})\.xdf", path.name)
    return (found[1], int(found[2])) if found else None


def encode_header(header: Header) -> bytes:
    """The start of a file."""
    text = _to_json(header)
    ours = {"format": FORMAT_VERSION, "run": text, "crc32": zlib.crc32(text.encode())}
    return chunks.MAGIC + bytes(writer.file_header(datetime=f"{header.started:%Y-%m-%dT%H:%M:%S%z}", streamgaze=ours))


class DamagedHeader(StreamgazeError):
    """The settings cannot be trusted, though the samples may be sound."""


def read_header(path: Path) -> Header | None:
    """None if another program wrote the file."""
    xml = XdfReader(path).file_header()
    ours = chunks.read_xml(xml).find("streamgaze") if xml else None
    if ours is None:
        return None
    version, text = ours.findtext("format", ""), ours.findtext("run", "")
    if version != str(FORMAT_VERSION):
        raise StreamgazeError(
            f"{path} has recording format {version[:20]!r}, and this streamgaze reads format {FORMAT_VERSION}; "
            "upgrade streamgaze"
        )
    try:
        if ours.findtext("crc32") != str(zlib.crc32(text.encode())):
            raise ValueError("they do not match their checksum")
        return msgspec.convert(json.loads(text), Header)
    except (ValueError, RecursionError) as error:
        raise DamagedHeader(
            f"the settings in {path} are damaged ({error}); `streamgaze repair` writes a copy without them"
        ) from error


def gaze_stream(width: int, rate_hz: float, headset: bool) -> Stream:
    kinds = {"pupil": "Diameter", "confidence": "Confidence"} | ({} if headset else {"x": "ScreenX", "y": "ScreenY"})
    channels = []
    for column, label in enumerate(COLUMNS[1:width], 1):
        part = label.partition("_")[2]
        channel = {"label": part if width == ONE_EYE else label}
        if column < HEAD:
            channel |= {"type": kinds[part]} if part in kinds else {}
            channel |= {"unit": "degrees"} if part in "xy" else {}
            channel |= {"eye": "left" if column < RIGHT else "right"} if width > ONE_EYE else {}
        channels.append(channel)
    return writer.make_stream(GAZE[width], "streamgaze.gaze", "Gaze", channels, rate_hz, "double64")


def _irregular(id: int, name: str, kind: str, labels: Sequence[str], form: str = "string", **more: str) -> Stream:
    return writer.make_stream(id, f"streamgaze.{name}", kind, [{"label": label, **more} for label in labels], 0, form)


def fixed_streams() -> list[Stream]:
    """The streams that every file has."""
    return [
        _irregular(MARKERS, "markers", "Markers", ["text"]),
        _irregular(TARGETS, "targets", "Targets", ["x", "y"], "double64", unit="degrees"),
        _irregular(INPUTS, "inputs", "Commands", ["json"]),
        _irregular(EVENTS, "events", "Events", ["json"]),
        _irregular(CHECKSUMS, "checksums", chunks.CHECKSUM_TYPE, ["crc32", "sample"], "int64"),
    ]


def known_streams() -> list[Stream]:
    """Every stream whose id says what it holds, so that it can be read without its header."""
    return [*(gaze_stream(width, 0, headset=True) for width in GAZE), *fixed_streams()]
