"""Real outlets, and reading from them."""

import uuid

import numpy as np
import pylsl

from streamgaze import Pipeline
from streamgaze.config import make_config
from streamgaze.drivers import open_source
from streamgaze.formats.xdf import chunks, writer
from streamgaze.profiles.decoder import Decoder
from streamgaze.profiles.description import Description
from tests.devices.mocks import generic
from tests.support import PATIENCE_S, wait_for

# A process that counts on its first channel, a hundred times a second. Its argument is the stream's name.
COUNTING_SENDER = """
import itertools, sys, time, pylsl
outlet = pylsl.StreamOutlet(pylsl.StreamInfo(sys.argv[1], "Gaze", 2, 100, "double64", sys.argv[1]))
for count in itertools.count():
    outlet.push_sample([count, 0])
    time.sleep(0.01)
"""


def unique(pattern="stream{}"):
    return pattern.format(uuid.uuid4().hex[:8])


def steady(count, rate_hz=500.0):
    t = np.arange(count) / rate_hz
    return t, generic(t, 1 + 0.01 * np.sin(50 * t), 0 * t)


def numbered(first, count):
    return np.column_stack([np.ones(count), np.arange(first, first + count) * 1e-4])


def numbers_read(reader):
    return np.concatenate([chunk.raw[:, 2] for chunk in reader.chunks if chunk.raw is not None]) * 1e4


def outlet_of(mock, name, source_id=None, chunk_size=0):
    source_id = name if source_id is None else source_id
    info = pylsl.StreamInfo(name, mock.type, mock.rows.shape[1], mock.rate_hz, mock.format, source_id)
    parent = info.desc().append_child("channels")
    for channel in mock.channels:
        node = parent.append_child("channel")
        for key, value in channel.items():
            node.append_child_value(key, value)
    return pylsl.StreamOutlet(info, chunk_size)


def marker_outlet(name):
    return pylsl.StreamOutlet(pylsl.StreamInfo(name, "Markers", 1, 0, "string", name))


def description_of(mock, **changes):
    fields = {"name": mock.name.format(""), "type": mock.type, "channels": tuple(mock.channels)} | changes
    return Description(channel_count=mock.rows.shape[1], **fields)


def decoded(mock, t, settings=None):
    """The samples and the decoder of a mock, with no LSL in between."""
    decoder = Decoder(description_of(mock), make_config({"geometry": mock.geometry}, settings), live=False)
    return decoder.decode(np.column_stack([t, mock.rows]), 0.0), decoder


def stream_pieces(number, mock, stamps, name=None, offsets=(), block=100):
    channels = mock.channels or [{}] * mock.rows.shape[1]
    stream = writer.make_stream(number, name or mock.name.format(""), mock.type, channels, mock.rate_hz, "double64")
    parts = [
        writer.samples(stream, stamps[i : i + block], mock.rows[i : i + block]) for i in range(0, len(stamps), block)
    ]
    return [writer.stream_header(stream), *parts, *(writer.clock_offset(stream, *pair) for pair in offsets)]


def write_xdf(path, pieces):
    path.write_bytes(chunks.MAGIC + b"".join(map(bytes, [writer.file_header(), *pieces])))
    return path


class Reader:
    """A subscribed source, and all that it has given."""

    def __init__(self, source, *settings):
        self.settings = ({"source": {"wait_s": PATIENCE_S}}, *settings)
        self.source = open_source(source, make_config(*self.settings))
        self.chunks, self.alerts, self.inputs, self.received = [], [], [], 0
        self.read(0.0)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.source.close()

    def read(self, timeout_s=0.02):
        chunk = self.source.read(timeout_s)
        self.chunks.append(chunk)
        self.alerts += chunk.alerts
        self.inputs += chunk.inputs
        self.received += 0 if chunk.raw is None else len(chunk.raw)
        return chunk

    def until(self, condition):
        def drained():
            while self.read().raw is not None and not condition():
                pass
            return condition()

        return wait_for(drained)

    def until_received(self, count):
        self.until(lambda: self.received >= count)

    def until_alert(self, name, active):
        def latest():
            alert = next((alert for alert in reversed(self.alerts) if alert.name == name), None)
            return alert if alert and alert.active == active else None

        return self.until(latest)

    @property
    def data(self):
        return np.concatenate([chunk.samples.data for chunk in self.chunks if chunk.samples])

    def events(self, **settings):
        return events_of(self.chunks, self.source.settings, *self.settings, settings)


def events_of(parts, *settings):
    return list(Pipeline(make_config({"stages": [], "detector": {"method": "ivt"}}, *settings)).run(parts))
