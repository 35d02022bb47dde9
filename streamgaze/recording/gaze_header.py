"""The header of a file's first stream, which is the only part of a file that is ever written twice.

Scripts, and MNE's recipe among them, take the first stream for the data and its nominal rate for the truth. But markers
can come before any sample has shown how many eyes there are, and a rate takes a while to measure.
"""

import numpy as np

from streamgaze.config import Config
from streamgaze.formats.xdf import writer
from streamgaze.recording import layout
from streamgaze.recording.batch import width
from streamgaze.samples import ONE_EYE

_SIZE = 1600  # room for the widest
_ENOUGH = 4096  # samples
_TOLERANCE = 0.02
_GAP_S, _GAP_PERIODS = 0.1, 5


class GazeHeader:
    def __init__(self, config: Config) -> None:
        self._declared_hz, self._headset = config.quality.declared_rate_hz, config.geometry.headset
        self._rows: list[bytes] = []
        self._measured = 0
        self.stream = layout.gaze_stream(ONE_EYE, self._declared_hz or 1.0, self._headset)

    def __bytes__(self) -> bytes:
        """Always of the same size."""
        return bytes(writer.stream_header(self.stream, _SIZE))

    def revise(self, samples: list[bytes]) -> bool:
        """Take the next samples. True if the header has changed, which it can each time that they have doubled."""
        rows = self._rows
        if self._measured == _ENOUGH or not samples or (rows and width(rows) != width(samples)):
            return False
        rows += samples[: _ENOUGH - len(rows)]
        if len(rows) < min(2 * self._measured, _ENOUGH):
            return False
        self._measured, rate_hz = len(rows), self._rate_hz()
        if (layout.GAZE[width(rows)], rate_hz) == (self.stream.id, self.stream.rate_hz):
            return False
        self.stream = layout.gaze_stream(width(rows), rate_hz, self._headset)
        return True

    def _rate_hz(self) -> float:
        """As declared, unless the stamps between gaps disagree."""
        with np.errstate(all="ignore"):
            steps = np.diff(np.frombuffer(b"".join(self._rows), "<f8")[:: width(self._rows)])
        if len(steps):
            steps = steps[abs(steps) < max(_GAP_S, _GAP_PERIODS * np.sort(steps)[len(steps) // 2])]
        if not steps.sum() > 1e-9:
            return self.stream.rate_hz
        measured, declared = float(f"{len(steps) / steps.sum():.4g}"), self._declared_hz
        return declared if declared and abs(measured / declared - 1) < _TOLERANCE else measured
