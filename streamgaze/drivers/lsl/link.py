"""The samples of one sender, each once and in order, and nobody else's."""

import math
import time

from streamgaze.clock import now
from streamgaze.compiled import Floats
from streamgaze.drivers.lsl.discovery import Found
from streamgaze.drivers.lsl.flood import FloodWatch, Handover
from streamgaze.drivers.lsl.inlet import Inlet, clock_offset

_PACKET_S = 0.00025


class Link:
    """One thread pulls. Another may look at `broken` and ask for the clock offset."""

    def __init__(self, found: Found, buffer_s: float) -> None:
        self.found = found
        self.dropped = 0
        self.last_stamp = math.nan
        # Asking for a packet size overrides a sender that would hold samples back, which ours is known not to do.
        # It is one sample at any tracker's rate, and more only for test signals.
        packet = 0 if found.stream.simulated else max(1, int(found.stream.rate_hz * _PACKET_S))
        self._inlet: Inlet | None = Inlet(found, buffer_s, packet)
        self._flood = FloodWatch(found, buffer_s) if packet == 1 else None
        self._handover: Handover | None = None

    @property
    def broken(self) -> bool:
        inlet = self._inlet
        return inlet is None or inlet.broken

    @property
    def waiting(self) -> int:
        return int(self._inlet.lsl.samples_available()) if self._inlet else 0

    def open(self) -> bool:
        return self._inlet is not None and self._inlet.open()

    def close(self) -> None:
        self._inlet = self._handover = None

    def finish(self) -> None:
        """Close, and wait until nothing of ours is still subscribing to the sender."""
        if self._flood:
            self._flood.finish()
        self.close()

    def clock_offset(self, timeout_s: float) -> float | None:
        inlet = self._inlet
        if inlet is None or (offset_s := clock_offset(inlet.lsl, timeout_s)) is None:
            return None
        inlet.synchronised = True
        return offset_s

    def pull(self, timeout_s: float) -> Floats | None:
        inlet = self._inlet
        if inlet is None or (raw := inlet.pull(timeout_s)) is None:
            return None
        if len(raw) > 1:
            self._count_dropped(raw, inlet)
        if self._handover:
            raw = self._hand_over(raw, self._handover)
        elif len(raw) > 1 and self._flood:
            self._handover = self._flood.count(len(raw))
        self.last_stamp = raw.item(-1, 0)
        return raw

    def pull_stragglers(self, timeout_s: float) -> Floats | None:
        """What still comes from a sender that is taken for lost, but may only be slow.

        liblsl turns by itself to any namesake, and half a second later subscribes to it. That might be a neighbour's
        stream, or a restarted sender that begins when it has a reader; so the inlet is closed in between. The turn
        shows only as a reset of the clock offset, and without one nothing that comes can be trusted.
        """
        inlet, self._handover = self._inlet, None
        if inlet is None or inlet.broken or not inlet.synchronised:
            time.sleep(timeout_s)
            return None
        raw = self.pull(timeout_s)
        if inlet.lsl.was_clock_reset():
            self.close()
            return None
        return raw

    def _count_dropped(self, raw: Floats, inlet: Inlet) -> None:
        """A full queue sheds its oldest samples and keeps no count, so they are counted from the hole they left."""
        first, last = raw.item(0, 0), raw.item(-1, 0)
        if inlet.was_full and last > first > self.last_stamp:
            self.dropped += max(0, round((first - self.last_stamp) * (len(raw) - 1) / (last - first)) - 1)

    def _hand_over(self, raw: Floats, handover: Handover) -> Floats:
        joined = handover.join(raw)
        if joined is not None:
            self._inlet, self._handover, self._flood = handover.inlet, None, None
            return joined
        if now() > handover.deadline:
            self._handover = None
        return raw
