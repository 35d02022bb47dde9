"""A participant whom a test steers, and a daemon for them on real sockets."""

import math
import threading
import time
import uuid
from contextlib import closing, contextmanager

import numpy as np

from streamgaze.clock import now
from streamgaze.daemon.commands import Commands
from streamgaze.daemon.control import ControlThread
from streamgaze.daemon.loop import Loop
from streamgaze.daemon.recordings import Recordings
from streamgaze.daemon.start import open_warm
from streamgaze.drivers.simulator import SCREEN, saccade_duration_s
from streamgaze.samples import Samples
from streamgaze.source import Chunk, Source
from streamgaze.transport.publisher import Publisher
from streamgaze.transport.server import Server

SETTINGS = {"stages": []}
PERIOD_S = 0.002


class Puppet(Source):
    """Its stamps are regular however busy the machine is."""

    name = "puppet"
    settings = {"geometry": SCREEN}  # noqa: RUF012

    def __init__(self, epoch_s=0.0):
        self.silent = False
        self.clock_offset_s = None if epoch_s else 0.0
        self._epoch_s, self._next = epoch_s, None
        self._move, self._lost = (0.0, 0j, 0j), (0.0, 0.0)
        self._rng = np.random.default_rng(0)

    def look(self, x, y):
        """Returns when the saccade starts."""
        self._move = now() + 0.01, self._move[2], complex(x, y)
        return self._move[0]

    def lose(self, duration_s=math.inf):
        self._lost = now() + 0.01, now() + 0.01 + duration_s

    def read(self, timeout_s):
        time.sleep(2 * PERIOD_S)
        self._next = self._next or now()
        t = np.arange(self._next, now(), PERIOD_S)
        self._next += len(t) * PERIOD_S
        if self.silent or not len(t):
            return Chunk()
        onset, start, goal = self._move
        phase = np.clip((t - onset) / saccade_duration_s(abs(goal - start)), 0, 1)
        gaze = (
            start + (goal - start) * (1 - np.cos(np.pi * phase)) / 2 + self._rng.normal(0, 0.02, (len(t), 2)) @ [1, 1j]
        )
        gaze[(self._lost[0] <= t) & (t < self._lost[1])] = complex(math.nan, math.nan)
        return Chunk(Samples.from_columns(t + self._epoch_s, (gaze.real, gaze.imag, 4 + 0 * t)))


@contextmanager
def daemon(puppet, address, record=None):
    source, config = open_warm(puppet, SETTINGS)
    with Server(address) as server, ControlThread(server.control) as control:
        loop = Loop(source, config, Publisher(server))
        with closing(Recordings(loop, record)) as recordings:
            control.handle = Commands(loop, recordings).handle
            thread = threading.Thread(target=loop.run)
            thread.start()
            try:
                yield loop
            finally:
                loop.stop()
                thread.join()


@contextmanager
def lsl_outlet():
    """A puppet behind a real outlet. Gives the SOURCE that names it."""
    import pylsl

    name, puppet, done = f"puppet-{uuid.uuid4().hex}", Puppet(), threading.Event()
    info = pylsl.StreamInfo(name, "Gaze", 2, 1 / PERIOD_S, "double64", name)
    info.set_channel_labels(["x", "y"])
    info.set_channel_units(["degrees", "degrees"])
    outlet = pylsl.StreamOutlet(info)

    def send():
        while not done.is_set():
            if samples := puppet.read(0.1).samples:
                outlet.push_chunk(samples.data[:, 1:3].tolist(), samples.t.tolist())

    thread = threading.Thread(target=send)
    thread.start()
    try:
        yield f"lsl:{name}"
    finally:
        done.set()
        thread.join()
