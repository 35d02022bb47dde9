"""Turning streams and samples into the bytes of an XDF file. The caller does the writing."""

import re
import struct
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple
from xml.etree import ElementTree

import numpy as np
from numpy.typing import ArrayLike

from streamgaze.formats.xdf import chunks
from streamgaze.formats.xdf.chunks import Stream

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_STAMP = struct.Struct("<d").pack


class Piece(NamedTuple):
    """One chunk; `bytes(piece)` is what goes into the file."""

    tag: int
    content: bytes

    def __bytes__(self) -> bytes:
        return _length(len(self.content) + 2) + self.tag.to_bytes(2, "little") + self.content


BOUNDARY = Piece(chunks.BOUNDARY, chunks.BOUNDARY_MARK)


def _length(value: int) -> bytes:
    width = 1 if value < 1 << 8 else 4 if value < 1 << 32 else 8
    return (value << 8 | width).to_bytes(width + 1, "little")


def _element(tag: str, value: Any) -> ElementTree.Element:
    """A mapping becomes children, and a list in it repeats its tag."""
    element = ElementTree.Element(tag)
    if isinstance(value, Mapping):
        for key, child in value.items():
            element.extend(_element(key, item) for item in (child if isinstance(child, list) else [child]))
    else:
        element.text = _NOT_IN_XML.sub("\ufffd", str(value))
    return element


def _xml(info: ElementTree.Element) -> bytes:
    return b'<?xml version="1.0"?>' + ElementTree.tostring(info, "unicode").encode()


def _of(stream: Stream, tag: int, *parts: bytes) -> Piece:
    return Piece(tag, b"".join((stream.id.to_bytes(4, "little"), *parts)))


def make_stream(
    id: int, name: str, type: str, channels: Sequence[Mapping[str, str]], rate_hz: float, format: str, **desc: Any
) -> Stream:
    """A stream with a map of label, unit and so on for each channel. `desc` adds to its description."""
    fields = {"name": name, "type": type, "channel_count": len(channels), "nominal_srate": rate_hz}
    # Without this, pyxdf spreads the samples evenly over any short gap.
    desc = {"channels": {"channel": list(channels)}, "synchronization": {"can_drop_samples": "true"}, **desc}
    info = _element("info", {**fields, "channel_format": format, "desc": desc})
    return chunks.read_stream(id.to_bytes(4, "little") + _xml(info))


def file_header(**fields: Any) -> Piece:
    """The first chunk, which follows `chunks.MAGIC`."""
    return Piece(chunks.FILE_HEADER, _xml(_element("info", {"version": "1.0", **fields})))


def stream_header(stream: Stream, size: int = 0) -> Piece:
    """Spaces fill it up to `size`, so that another of that size can take its place."""
    return Piece(chunks.STREAM_HEADER, stream.header.ljust(size))


def packed_samples(stream: Stream, rows: Sequence[bytes]) -> Piece:
    """Each row is a sample's stamp and values, already in the form that the file has."""
    return _of(stream, chunks.SAMPLES, b"\x08".join((_length(len(rows)), *rows)))


def text_row(stamp: float, texts: Iterable[str | bytes]) -> bytes:
    """A sample of a stream of strings, from str or UTF-8 bytes."""
    parts = [_STAMP(stamp)]
    for text in texts:
        data = text if isinstance(text, bytes) else text.encode(errors="replace")
        parts += (_length(len(data)), data)
    return b"".join(parts)


def samples(stream: Stream, stamps: ArrayLike, values: Any) -> Piece:
    """`values` has a row for each stamp."""
    times = np.asarray(stamps, "<f8")
    if stream.format == "string":
        return packed_samples(stream, list(map(text_row, times.tolist(), values)))
    rows = np.empty(len(times), stream.row)
    rows["stamp_bytes"], rows["stamp"], rows["values"] = 8, times, values
    return _of(stream, chunks.SAMPLES, _length(len(rows)), rows.tobytes())


def clock_offset(stream: Stream, t: float, offset: float) -> Piece:
    return Piece(chunks.CLOCK_OFFSET, chunks.OFFSET.pack(stream.id, t, offset))


def stream_footer(stream: Stream, first_stamp: float, last_stamp: float, count: int) -> Piece:
    fields = {"first_timestamp": first_stamp, "last_timestamp": last_stamp, "sample_count": count}
    return _of(stream, chunks.STREAM_FOOTER, _xml(_element("info", fields)))


class Footers:
    """Keeps count of what has been written to each stream, to end the file with."""

    def __init__(self) -> None:
        self._totals: dict[Stream, tuple[float, float, int]] = {}

    def add(self, stream: Stream, count: int = 0, first_stamp: float = 0.0, last_stamp: float = 0.0) -> None:
        first, last, before = self._totals.get(stream, (0.0, 0.0, 0))
        self._totals[stream] = first if before else first_stamp, last_stamp if count else last, before + count

    def __bytes__(self) -> bytes:
        return b"".join(bytes(stream_footer(stream, *totals)) for stream, totals in self._totals.items())
