"""Changing to larger packets when a sender pushes far faster than any tracker.

A packet for each sample keeps a sender from holding samples back, but carries only some 50,000 a second. The size is
fixed when subscribing, so a second inlet is opened, and takes over at a sample that both have.
"""

import threading
import time

import numpy as np

from streamgaze.clock import now
from streamgaze.compiled import Floats
from streamgaze.drivers.lsl.discovery import Found
from streamgaze.drivers.lsl.inlet import Inlet

_FLOOD_HZ = 3000.0  # the fastest trackers give 2000
_FLOOD_ROWS = 256  # beyond what that rate explains
_PROBE_S = 0.25
_ENDLESS = 1 << 30
_PATIENCE_S = 30.0  # the sample at which to change may have been shed by a full queue


class Handover:
    """The new inlet, and some rows taken from it. The old inlet has yet to give the first of them."""

    def __init__(self, inlet: Inlet, rows: Floats) -> None:
        self.inlet, self._rows, self.deadline = inlet, rows, now() + _PATIENCE_S

    def join(self, raw: Floats) -> Floats | None:
        """The old inlet's rows continued by the new one's, if they meet here."""
        same = np.flatnonzero((raw.view(np.int64) == self._rows[0].view(np.int64)).all(axis=1))
        return np.concatenate([raw[: same[0]], self._rows]) if len(same) else None


class FloodWatch:
    def __init__(self, found: Found, buffer_s: float) -> None:
        self._found, self._buffer_s = found, buffer_s
        self._excess, self._counted_at = 0.0, now()
        self._probing = self._proven = False

    def count(self, rows: int) -> Handover | None:
        """Call between two pulls of the old inlet, so that it has passed nothing that a new one gets."""
        if self._proven:
            self._proven = False
            return self._subscribe()
        t = now()
        self._excess = max(0.0, self._excess - _FLOOD_HZ * (t - self._counted_at)) + rows
        self._counted_at = t
        if self._excess >= _FLOOD_ROWS and not self._probing:
            self._excess, self._probing = 0.0, True
            threading.Thread(target=self._probe, name="lsl-probe", daemon=False).start()
        return None

    def _probe(self) -> None:
        """A new inlet sees no backlog, and with endless packets it gets only what the sender sends off by itself."""
        probe, start = Inlet(self._found, 10.0, _ENDLESS), now()
        self._proven = probe.open() and _fills(probe, start)
        self._probing = False

    def _subscribe(self) -> Handover | None:
        # Not endless packets: before liblsl 1.16 those are never sent, and yet a race can let the probe through.
        inlet = Inlet(self._found, self._buffer_s, 0)
        # The stamps of a push that was joined midway can be wrong, so the change is made some way in.
        if not (inlet.open() and _fills(inlet, now())) or (rows := inlet.pull(0.0)) is None:
            return None
        # Rows that share a stamp may be alike in all else too, so only the first of them can be told from the rest.
        starts = np.flatnonzero(np.diff(rows[:, 0])) + 1
        return Handover(inlet, rows[starts[-1] :]) if len(starts) else None


def _fills(inlet: Inlet, since: float) -> bool:
    """Whether it soon holds more than a tracker could have sent."""
    deadline = now() + _PROBE_S
    while inlet.lsl.samples_available() < _FLOOD_ROWS + _FLOOD_HZ * (now() - since):
        if now() > deadline:
            return False
        time.sleep(0.001)
    return True
