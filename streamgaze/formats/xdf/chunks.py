"""The chunks of an XDF file, and how their contents are read. Contents that make no sense raise `Damaged`."""

import math
import struct
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple
from xml.etree import ElementTree

import numpy as np
from numpy.typing import NDArray

MAGIC = b"XDF:"
FILE_HEADER, STREAM_HEADER, SAMPLES, CLOCK_OFFSET, BOUNDARY, STREAM_FOOTER = range(1, 7)
BOUNDARY_MARK = bytes.fromhex("43A546DCCBF5410FB30ED5467383CBE4")
NUMBER_FORMATS = {"int8": "i1", "int16": "<i2", "int32": "<i4", "int64": "<i8", "float32": "<f4", "double64": "<f8"}
# XDF has no checksums. A stream of this type lists, in its first channel, the CRC-32 of each chunk that follows.
CHECKSUM_TYPE = "streamgaze.checksums"

OFFSET = struct.Struct("<Idd")
_STAMP = struct.Struct("<d").unpack_from


class Damaged(Exception):
    """These bytes are not what the format says that they should be."""


@dataclass(frozen=True, eq=False)
class Stream:
    """A stream's header. `info` is all of its XML, so `info.find("desc")` is what the sender added."""

    id: int
    name: str
    type: str
    channel_count: int
    rate_hz: float  # as declared; 0 is irregular
    format: str  # "string", or one of NUMBER_FORMATS
    info: ElementTree.Element
    header: bytes  # the content of its chunk

    @cached_property
    def channels(self) -> list[dict[str, str]]:
        """Label, eye, type, unit and so on of each channel that is described, which may be none."""
        described = self.info.iterfind("desc/channels/channel")
        return [{field.tag: (field.text or "").strip() for field in channel} for channel in described]

    @cached_property
    def row(self) -> np.dtype[np.void]:
        """A sample of numbers that carries its stamp."""
        values = (NUMBER_FORMATS[self.format], (self.channel_count,))
        return np.dtype([("stamp_bytes", "u1"), ("stamp", "<f8"), ("values", *values)])


class Block(NamedTuple):
    """Samples on the sender's clock. `values` has a row each, in the stream's own type; strings are objects."""

    stream: Stream
    stamps: NDArray[np.float64]
    values: NDArray[Any]


class ClockOffset(NamedTuple):
    """At `t` on the sender's clock, adding `offset` to a stamp gave the recording computer's time."""

    stream: Stream
    t: float
    offset: float


def read_length(data: bytes | memoryview, at: int) -> tuple[int, int]:
    """A variable-length integer, and where it ends."""
    width = data[at] if at < len(data) else 0
    end = at + 1 + width
    if width not in (1, 4, 8) or end > len(data):
        raise Damaged
    return int.from_bytes(data[at + 1 : end], "little"), end


def read_xml(text: str | bytes) -> ElementTree.Element:
    try:
        return ElementTree.fromstring(text)
    except (ElementTree.ParseError, LookupError, ValueError) as error:  # the last two are bad encodings
        raise Damaged from error


def read_stream(content: bytes) -> Stream:
    info = read_xml(content[4:].decode(errors="replace"))
    name, kind, form = (info.findtext(key, "").strip() for key in ("name", "type", "channel_format"))
    try:
        count, rate = int(info.findtext("channel_count", "")), float(info.findtext("nominal_srate", ""))
    except ValueError as error:
        raise Damaged from error
    if count < 0 or not 0 <= rate < math.inf or (form != "string" and form not in NUMBER_FORMATS):
        raise Damaged
    return Stream(int.from_bytes(content[:4], "little"), name, kind, count, rate, form, info, content)


def count_samples(stream: Stream, content: memoryview) -> tuple[int, int]:
    """How many samples a chunk holds and where they start, if its size allows that many."""
    count, start = read_length(content, 4)
    if stream.format == "string":
        possible = count * (1 + 2 * stream.channel_count) <= len(content) - start
    else:
        unstamped, odd = divmod(count * stream.row.itemsize - (len(content) - start), 8)
        possible = not odd and 0 <= unstamped <= count
    if not possible:
        raise Damaged
    return count, start


def read_samples(stream: Stream, content: memoryview, last_stamp: float) -> Block:
    """An omitted stamp is one period after the one before."""
    count, start = count_samples(stream, content)
    body = content[start:]
    if stream.format != "string" and len(body) == count * stream.row.itemsize:
        rows = np.frombuffer(body, stream.row)
        if rows["stamp_bytes"].tobytes() != b"\x08" * count:
            raise Damaged
        return Block(stream, rows["stamp"].copy(), rows["values"].copy())
    try:
        stamped, stamps, values = (_walk_strings if stream.format == "string" else _walk_numbers)(stream, body, count)
    except (IndexError, struct.error) as error:
        raise Damaged from error
    if len(stamped) == count:
        return Block(stream, np.array(stamps), values)
    anchors, index = np.array([-1, *stamped]), np.arange(count)
    latest = anchors.searchsorted(index, "right") - 1
    period = 1 / stream.rate_hz if stream.rate_hz else 0.0
    with np.errstate(all="ignore"):
        return Block(stream, np.array([last_stamp, *stamps])[latest] + (index - anchors[latest]) * period, values)


def _walk_numbers(stream: Stream, body: memoryview, count: int) -> tuple[list[int], list[float], NDArray[Any]]:
    """Find the samples that have a stamp; without those stamps, all rows are of one size."""
    size = stream.row.itemsize - 8
    stamped, stamps = [], []
    parts: list[bytes | memoryview] = []
    at = kept = 0
    left = (len(body) - count * size) // 8
    for index in range(count):
        if not left:
            break
        if body[at] == 8:
            stamped.append(index)
            stamps.append(_STAMP(body, at + 1)[0])
            parts += [body[kept:at], b"\0"]
            kept = at + 9
            at += 8
            left -= 1
        at += size
    if left:
        raise Damaged
    rows = np.frombuffer(b"".join([*parts, body[kept:]]), [("stamp_bytes", "u1"), ("values", stream.row["values"])])
    if rows["stamp_bytes"].any():
        raise Damaged
    return stamped, stamps, rows["values"].copy()


def _walk_strings(stream: Stream, body: memoryview, count: int) -> tuple[list[int], list[float], NDArray[Any]]:
    stamped, stamps, texts = [], [], []
    at = 0
    for index in range(count):
        if body[at] == 8:
            stamped.append(index)
            stamps.append(_STAMP(body, at + 1)[0])
            at += 8
        elif body[at]:
            raise Damaged
        at += 1
        for _ in range(stream.channel_count):
            length, start = read_length(body, at)
            at = start + length
            texts.append(str(body[start:at], "utf-8", "replace"))
    if at != len(body):
        raise Damaged
    return stamped, stamps, np.array(texts, object).reshape(count, stream.channel_count)
