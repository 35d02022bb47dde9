"""The other processes of a measurement: `python -m streamgaze.bench.parties sender|relay NAME ARGUMENT`."""

import sys
import time

import msgspec
import pylsl
import zmq

from streamgaze.config.core import SimSettings
from streamgaze.drivers.simulator import random_saccades


def gaze_outlet(name: str, rate_hz: float) -> pylsl.StreamOutlet:
    info = pylsl.StreamInfo(name, "Gaze", 3, rate_hz, pylsl.cf_double64, name)
    channels = info.desc().append_child("channels")
    for fields in (("x", "ScreenX", "degrees"), ("y", "ScreenY", "degrees"), ("pupil", "Diameter", "mm")):
        channel = channels.append_child("channel")
        for key, value in zip(("label", "type", "unit"), fields, strict=True):
            channel.append_child_value(key, value)
    return pylsl.StreamOutlet(info)


def sender(name: str, rate_hz: str) -> None:
    """Simulated gaze, each sample stamped as it is pushed."""
    outlet, period = gaze_outlet(name, float(rate_hz)), 1 / float(rate_hz)
    due = pylsl.local_clock()
    for chunk in random_saccades(SimSettings(rate_hz=float(rate_hz))).chunks:
        for sample in chunk.samples.data[:, 1:4].tolist() if chunk.samples else ():
            due = max(due + period, pylsl.local_clock() + period / 2)
            time.sleep(max(0.0, due - pylsl.local_clock()))
            outlet.push_sample(sample, pylsl.local_clock())


def relay(name: str, address: str) -> None:
    """The least that could be done: pass each sample on untouched."""
    inlet = pylsl.StreamInlet(pylsl.resolve_byprop("name", name)[0], max_chunklen=1)
    socket, encode = zmq.Context().socket(zmq.PUB), msgspec.msgpack.Encoder().encode
    socket.bind(address)
    while True:
        (x, y, _), t = inlet.pull_sample()
        payload = encode({"type": "gaze", "t": t, "t_decided": t, "x": x, "y": y})
        socket.send(b"gaze", zmq.SNDMORE)
        socket.send(payload)


if __name__ == "__main__":
    {"sender": sender, "relay": relay}[sys.argv[1]](*sys.argv[2:])
