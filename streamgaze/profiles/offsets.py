"""The clock offsets that a recorder measured every few seconds, applied to a stream's stamps."""

from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from streamgaze.compiled import Floats

_RESET_S = 1.0  # a larger change of offset, or jump of the stamps, may be a restart of the sender's clock
_SMOOTHING = 5  # a measurement that met a delay on the network is outvoted by its neighbours


class RecordedClock:
    """Give it a stream's stamps in their order. Intervals stay as they were, apart from the clocks' drift."""

    def __init__(self, offsets: Sequence[tuple[float, float]]) -> None:
        """`offsets` are pairs of the sender's time and what to add to it."""
        pairs = np.array(offsets or [(0.0, 0.0)], np.float64)
        steps = np.diff(pairs, axis=0)
        runs = np.split(pairs, np.flatnonzero((steps[:, 0] < 0) | (np.abs(steps[:, 1]) > _RESET_S)) + 1)
        self._runs = [(run[:, 0].copy(), _smoothed(run[:, 1])) for run in runs]
        self._first, self._last, self._offset = np.array([(t[0], t[-1], offset[0]) for t, offset in self._runs]).T
        self._reached = -np.inf

    def correct(self, stamps: Floats) -> Floats:
        jumps = np.flatnonzero(~(np.abs(np.diff(stamps)) < _RESET_S) & (len(self._runs) > 1)) + 1
        return np.concatenate([self._correct_piece(piece) for piece in np.split(stamps, jumps)])

    def _correct_piece(self, stamps: Floats) -> Floats:
        # A restarted clock can show the same times again; the right run is the first in which time goes on.
        outside = np.maximum(np.maximum(self._first - stamps[0], stamps[0] - self._last), 0)
        backwards = np.maximum(self._reached - _RESET_S - stamps[0] - self._offset, 0)
        corrected: Floats = stamps + np.interp(stamps, *self._runs[int(np.argmin(outside + backwards))])
        self._reached = corrected[-1] if np.isfinite(corrected[-1]) else self._reached
        return corrected


def _smoothed(offsets: Floats) -> Floats:
    windows = sliding_window_view(np.pad(offsets, _SMOOTHING // 2, "edge"), _SMOOTHING)
    return np.asarray(np.median(windows, axis=1))
