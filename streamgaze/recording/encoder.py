"""From what the live loop handed over to the bytes of one file."""

import math
import struct
import zlib
from collections.abc import Sequence

import msgspec

from streamgaze.config import Config
from streamgaze.events import Event
from streamgaze.formats.xdf import Stream, writer
from streamgaze.inputs import Input, Marker, Target
from streamgaze.recording import layout
from streamgaze.recording.batch import Batch, Device, stamp, width
from streamgaze.recording.gaze_header import GazeHeader
from streamgaze.source import RawStream

_OFFSET_EVERY_S = 5.0

_encode_event = msgspec.json.Encoder(enc_hook=layout.plain).encode
_target_row = struct.Struct("<ddd").pack
_checksum_row = struct.Struct("<dqq").pack


class Encoder:
    """Encodes the batches of one file. It holds the GIL that the live loop needs, so a usual batch takes no numpy."""

    def __init__(self, config: Config, context: Sequence[Input]) -> None:
        self._config, self._context = config, context
        self.gaze_header = GazeHeader(config)
        self._streams: dict[int, Stream] = {}
        self._next_offset: dict[int, float] = {}
        self._raw_id = layout.FIRST_RAW - 1
        self._device: Device | None = None
        self._headers: list[writer.Piece] = []
        self._pieces: list[writer.Piece] = []
        self._t = 0.0
        self._footers = writer.Footers()

    def encode(self, batch: Batch) -> bytes:
        """`gaze_header` must have seen the batch. Any other stream's header goes with its first batch."""
        self._headers, self._pieces = [], []
        gaze, raw = batch.samples, batch.raw
        if gaze and layout.GAZE[width(gaze)] not in self._streams:
            self._open_gaze(gaze)
        if raw:
            self._open_raw(batch.device, width(raw) - 1)
        if layout.CHECKSUMS not in self._streams:
            for stream in layout.fixed_streams():
                self._open(stream)
        # Inputs go first, so that a file which is cut anywhere has the inputs of every sample that it has.
        if batch.inputs or self._context:
            self._add_inputs(batch)
        if gaze:
            self._add(layout.GAZE[width(gaze)], gaze)
        self._add(self._raw_id, raw, batch.device.offset_s)
        self._add(layout.EVENTS, list(map(_event_row, batch.events)))
        return b"".join(map(bytes, [writer.BOUNDARY, *self._headers, *self._checked(batch.first_sample)]))

    def footers(self) -> bytes:
        if self.gaze_header.stream.id not in self._streams:
            self._footers.add(self.gaze_header.stream)
        return bytes(self._footers)

    def _checked(self, first_sample: int) -> list[writer.Piece]:
        """The batch's chunks, led by their checksums so that each can be checked even in a cut file."""
        if not self._pieces:
            return []
        stream, t = self._streams[layout.CHECKSUMS], self._t
        self._add_offset(stream, t, 0.0)
        self._footers.add(stream, len(self._pieces), t, t)
        sums = [_checksum_row(t, zlib.crc32(piece.content), first_sample) for piece in self._pieces]
        return [writer.packed_samples(stream, sums), *self._pieces]

    def _open(self, stream: Stream) -> None:
        self._streams[stream.id] = stream
        self._headers.append(writer.stream_header(stream))
        self._footers.add(stream)

    def _open_gaze(self, rows: list[bytes]) -> None:
        first = self.gaze_header.stream
        if first.id == layout.GAZE[width(rows)]:
            self._streams[first.id] = first
        else:
            self._open(layout.gaze_stream(width(rows), first.rate_hz, self._config.geometry.headset))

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
        self._add(layout.INPUTS, [writer.text_row(one[0].t, [layout.encode_input(*one)]) for one in stored])
        markers = [item for _, item in batch.inputs if isinstance(item, Marker)]
        self._add(layout.MARKERS, [writer.text_row(item.t, [item.text]) for item in markers])
        targets = [(item.t, item.x, item.y) for _, item in batch.inputs if isinstance(item, Target)]
        self._add(layout.TARGETS, [_target_row(*(math.nan if v is None else v for v in row)) for row in targets])

    def _add(self, id: int, rows: list[bytes], offset_s: float | None = 0.0) -> None:
        if not rows:
            return
        stream, t = self._streams[id], stamp(rows[-1])
        self._pieces.append(writer.packed_samples(stream, rows))
        self._footers.add(stream, len(rows), stamp(rows[0]), t)
        if id < layout.FIRST_RAW and math.isfinite(t):
            self._t = t
        if offset_s is not None:
            self._add_offset(stream, t, offset_s)

    def _add_offset(self, stream: Stream, t: float, offset_s: float) -> None:
        if t >= self._next_offset.get(stream.id, -math.inf):
            self._pieces.append(writer.clock_offset(stream, t, offset_s))
            # Only raw stamps are on another clock. The rest get one offset of zero, without which pyxdf warns.
            self._next_offset[stream.id] = t + _OFFSET_EVERY_S if stream.id >= layout.FIRST_RAW else math.inf


def _event_row(event: Event) -> bytes:
    try:
        text = _encode_event(event)
    except (TypeError, ValueError, AttributeError):
        # An event that JSON cannot hold must not cost the samples beside it.
        text = _encode_event({"type": event.type, "t": float(event.t), "unstorable": ascii(event)})
    return writer.text_row(event.t_decided, (text,))
