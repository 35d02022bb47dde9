"""From what the live loop handed over to the bytes of one file."""

import math
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from streamgaze.config import Config
from streamgaze.events import Event
from streamgaze.formats.xdf import Stream, writer
from streamgaze.inputs import Input, Marker, Target
from streamgaze.recording import layout
from streamgaze.source import Chunk, RawStream

_OFFSET_EVERY_S = 5.0
# An offset that jumps this far belongs to another clock. A stream of its own spares readers from finding the jump.
_OTHER_CLOCK_S = 0.05

_encode_event = msgspec.json.Encoder(enc_hook=layout.plain).encode
_Rows = NDArray[np.float64]


class Device(NamedTuple):
    """What a source says about its raw samples."""

    stream: RawStream | None
    offset_s: float | None

    def continues(self, before: "Device") -> bool:
        if self.offset_s is None or before.offset_s is None:
            return self.stream == before.stream
        return self.stream == before.stream and abs(self.offset_s - before.offset_s) < _OTHER_CLOCK_S


_NO_DEVICE = Device(None, None)


@dataclass
class Batch:
    """What is written in one go: samples of one width, from one device, with none missing between them."""

    first_sample: int
    device: Device = _NO_DEVICE
    count: int = 0
    samples: list[_Rows] = field(default_factory=list)
    raw: list[_Rows] = field(default_factory=list)
    inputs: list[tuple[int, Input]] = field(default_factory=list)
    events: list[Event] = field(default_factory=list)

    def __bool__(self) -> bool:
        return bool(self.samples or self.raw or self.inputs or self.events)

    def fits(self, chunk: Chunk) -> bool:
        if chunk.samples is not None and self.samples and chunk.samples.data.shape[1] != self.samples[0].shape[1]:
            return False
        return chunk.raw is None or not self.raw or chunk.raw.shape[1] == self.raw[0].shape[1]

    def add(self, chunk: Chunk) -> int:
        """Returns how many samples it had."""
        for item in chunk.inputs:
            self.inputs.append((self.first_sample + self.count, item))
        if chunk.raw is not None and len(chunk.raw):
            self.raw.append(chunk.raw)
        if chunk.samples is None or not (count := len(chunk.samples.data)):
            return 0
        self.samples.append(chunk.samples.data)
        self.count += count
        return count


class Encoder:
    """Encodes the batches of one file. A stream's header goes with its first batch."""

    def __init__(self, config: Config, context: Sequence[Input]) -> None:
        self._config, self._context = config, context
        self._streams: dict[int, Stream] = {}
        self._next_offset: dict[int, float] = {}
        self._raw_id = layout.FIRST_RAW - 1
        self._device: Device | None = None
        self._headers: list[writer.Piece] = []
        self._pieces: list[writer.Piece] = []
        self._t = 0.0
        self.footers = writer.Footers()

    def encode(self, batch: Batch) -> bytes:
        self._headers, self._pieces = [], []
        gaze = np.concatenate(batch.samples) if batch.samples else None
        raw = np.concatenate(batch.raw) if batch.raw else None
        if gaze is not None and layout.GAZE[gaze.shape[1]] not in self._streams:
            self._open(layout.gaze_stream(gaze.shape[1], self._rate(gaze[:, 0]), self._config.geometry.headset))
        if raw is not None:
            self._open_raw(batch.device, raw.shape[1] - 1)
        if layout.CHECKSUMS not in self._streams:
            for stream in layout.fixed_streams():
                self._open(stream)
        # Inputs go first, so that a file which is cut anywhere has the inputs of every sample that it has.
        self._add_inputs(batch)
        if gaze is not None:
            self._add(layout.GAZE[gaze.shape[1]], gaze[:, 0], gaze[:, 1:])
        if raw is not None:
            self._add(self._raw_id, raw[:, 0], raw[:, 1:], batch.device.offset_s)
        self._add(layout.EVENTS, [event.t_decided for event in batch.events], map(_event_row, batch.events))
        return b"".join(map(bytes, [writer.BOUNDARY, *self._headers, *self._checked(batch.first_sample)]))

    def _checked(self, first_sample: int) -> list[writer.Piece]:
        """The batch's chunks, led by their checksums so that each can be checked even in a cut file."""
        if not self._pieces:
            return []
        stream = self._streams[layout.CHECKSUMS]
        self._add_offset(stream, self._t, 0.0)
        stamps = [self._t] * len(self._pieces)
        self.footers.add(stream, stamps)
        sums = [(zlib.crc32(piece.content), first_sample) for piece in self._pieces]
        return [writer.samples(stream, stamps, sums), *self._pieces]

    def _rate(self, t: _Rows) -> float:
        """The nominal rate: as declared, unless the stamps clearly disagree."""
        declared, span = self._config.quality.declared_rate_hz, float(t[-1] - t[0])
        measured = float(f"{(len(t) - 1) / span:.3g}") if 1e-9 < span < math.inf else declared or 1.0
        return declared if declared and 0.75 < measured / declared < 1.33 else measured

    def _open(self, stream: Stream) -> None:
        self._streams[stream.id] = stream
        self._headers.append(writer.stream_header(stream))
        self.footers.add(stream)

    def _open_raw(self, device: Device, count: int) -> None:
        before = self._device
        if before is None or not device.continues(before) or self._streams[self._raw_id].channel_count != count:
            self._raw_id += 1
            raw = device.stream or RawStream("raw", ())
            channels = raw.channels if len(raw.channels) == count else [{"label": str(i)} for i in range(count)]
            self._open(writer.make_stream(self._raw_id, raw.name, "Gaze", channels, raw.rate_hz, "double64"))
        elif device.offset_s is None:
            return  # the last known offset is the one to compare the next with
        self._device = device

    def _add_inputs(self, batch: Batch) -> None:
        stored = [(item, batch.first_sample, True) for item in self._context]
        stored += [(item, sample, False) for sample, item in batch.inputs]
        self._context = ()
        self._add(layout.INPUTS, [item.t for item, _, _ in stored], [[layout.encode_input(*one)] for one in stored])
        markers = [item for _, item in batch.inputs if isinstance(item, Marker)]
        self._add(layout.MARKERS, [item.t for item in markers], [[item.text] for item in markers])
        targets = [item for _, item in batch.inputs if isinstance(item, Target)]
        self._add(layout.TARGETS, [item.t for item in targets], np.array([(i.x, i.y) for i in targets], float))

    def _add(self, id: int, stamps: Sequence[float] | _Rows, values: Any, offset_s: float | None = 0.0) -> None:
        if not len(stamps):
            return
        stream, t = self._streams[id], float(stamps[-1])
        self._pieces.append(writer.samples(stream, stamps, values))
        self.footers.add(stream, stamps)
        if id < layout.FIRST_RAW and math.isfinite(t):
            self._t = t
        if offset_s is not None:
            self._add_offset(stream, t, offset_s)

    def _add_offset(self, stream: Stream, t: float, offset_s: float) -> None:
        if t >= self._next_offset.get(stream.id, -math.inf):
            self._pieces.append(writer.clock_offset(stream, t, offset_s))
            # Only raw stamps are on another clock. The rest get one offset of zero, without which pyxdf warns.
            self._next_offset[stream.id] = t + _OFFSET_EVERY_S if stream.id >= layout.FIRST_RAW else math.inf


def _event_row(event: Event) -> tuple[bytes]:
    try:
        return (_encode_event(event),)
    except (TypeError, ValueError, AttributeError):
        # An event that JSON cannot hold must not cost the samples beside it.
        return (_encode_event({"type": event.type, "t": float(event.t), "unstorable": ascii(event)}),)
