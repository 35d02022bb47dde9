"""A source that puts a daemon in its tenth hour: nine hours of simulated gaze flat out, and then an LSL stream."""

import streamgaze as sg
from streamgaze.clock import now
from streamgaze.config.core import SimSettings
from streamgaze.drivers import open_device
from streamgaze.drivers.replay import until
from streamgaze.drivers.simulator import random_saccades

AGE_S = 9 * 3600
SAMPLES = 1000 * AGE_S


class Aged(sg.Source):
    name = "aged"

    def __init__(self, config: sg.Config) -> None:
        self._live = open_device("lsl", config)
        self.settings, self._born = self._live.settings, now() - AGE_S
        # Without its markers it is all one trial, so the structure stage holds as much as it ever will.
        self._past = (chunk.samples for chunk in until(random_saccades(SimSettings()).chunks, AGE_S) if chunk.samples)

    def read(self, timeout_s: float) -> sg.Chunk | None:
        samples = next(self._past, None)
        if samples is None:
            return self._live.read(timeout_s)
        samples.t[:] += self._born
        return sg.Chunk(samples)

    def close(self) -> None:
        self._live.close()
