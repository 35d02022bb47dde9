"""A recording played into an LSL outlet at its own pace."""

import dataclasses
import itertools
import math

import numpy as np

from streamgaze.drivers.lsl.outlet import GazeOutlet
from streamgaze.drivers.replay import Replay, until
from streamgaze.errors import StreamgazeError
from streamgaze.source import Recording


class Player:
    def __init__(self, recording: Recording, name: str, duration_s: float | None = None) -> None:
        # An outlet declares its width and rate, so the recording is read as far as its first samples.
        chunks, start = iter(recording.chunks), []
        for chunk in chunks:
            start.append(chunk)
            if chunk.samples:
                break
        samples = start[-1].samples if start else None
        if not samples:
            raise StreamgazeError(f"{recording.name} holds no gaze samples; give another recording")
        steps = np.diff(samples.t)
        usual = steps[(steps >= 0) & (steps <= 3 * np.quantile(steps, 0.9))] if len(steps) else steps
        self.rate_hz = float(f"{len(usual) / usual.sum():.3g}") if usual.sum() > 0 else 0.0
        self.outlet = GazeOutlet(name, samples.data.shape[1], self.rate_hz, recording.settings)
        whole = itertools.chain(start, chunks)
        self._recording = dataclasses.replace(recording, chunks=until(whole, duration_s) if duration_s else whole)

    def play(self, speed: float = 1.0) -> None:
        replay = Replay(self._recording, speed, lead_s=math.inf)  # the outlet paces the markers
        while (chunk := replay.read(0.2)) is not None:
            self.outlet.send(chunk.samples, chunk.inputs)
        self.outlet.send_markers(math.inf)  # a last trial's result is often written after its last sample

    def close(self) -> None:
        self.outlet.close()
