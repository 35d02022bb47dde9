"""Changing to larger packets when a sender pushes far faster than any tracker.

A packet for each sample keeps a sender from holding samples back, but carries only some 50,000 a second. The size is
fixed when subscribing, so a second inlet is opened, and takes over at a sample that both have. liblsl can
crash a sender that is subscribed to just as it closes, so this is tried seldom, and never for a mere burst.
"""

import math
import threading
import time

import numpy as np

from streamgaze.clock import now
from streamgaze.compiled import Floats
from streamgaze.drivers.lsl.discovery import Found
from streamgaze.drivers.lsl.inlet import Inlet

_FLOOD_HZ = 3000.0  # the fastest trackers give 2000
_FLOOD_ROWS = 256  # beyond what that rate explains
_LASTING_S, _LULL_S = 0.25, 0.05  # a flood goes on this long, with no break
_PROBE_S, _REST_S = 0.25, 5.0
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
        self._rows, self._since, self._counted_at = 0, -math.inf, -math.inf
        self._prober: threading.Thread | None = None
        self._next_probe, self._proven = -math.inf, False

    def count(self, rows: int) -> Handover | None:
        """Call between two pulls of the old inlet, so that it has passed nothing that a new one gets."""
        if self._proven:
            self._proven = False
            return self._subscribe()
        t = now()
        if t - self._counted_at > _LULL_S:
            self._rows, self._since = 0, t
        self._rows, self._counted_at = self._rows + rows, t
        if t - self._since >= _LASTING_S:
            if self._rows >= _FLOOD_ROWS + _FLOOD_HZ * (t - self._since) and t >= self._next_probe:
                self._next_probe = math.inf
                self._prober = threading.Thread(target=self._probe, name="lsl-probe")
                self._prober.start()
            self._rows, self._since = 0, t
        return None

    def finish(self) -> None:
        if self._prober:
            self._prober.join()

    def _probe(self) -> None:
        """A new inlet sees no backlog, and with endless packets it gets only what the sender sends off by itself."""
        probe, start = Inlet(self._found, 10.0, _ENDLESS), now()
        self._proven = probe.open() and _fills(probe, start)
        self._next_probe = now() + _REST_S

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
