"""Gaze from an LSL stream, with its markers."""

import math
import time
from collections import deque

import msgspec

from streamgaze.clock import now
from streamgaze.compiled import Floats
from streamgaze.config import Config
from streamgaze.drivers.lsl.discovery import Found
from streamgaze.drivers.lsl.link import OPEN_S, Link, clock_offset
from streamgaze.drivers.lsl.markers import Heard, MarkerInlet
from streamgaze.drivers.lsl.watch import Notice, Offset, Reconnected, Watcher
from streamgaze.events.session import Alert
from streamgaze.inputs import Input
from streamgaze.profiles.decoder import Decoder
from streamgaze.profiles.markers import holds_markers
from streamgaze.profiles.timing import FOREIGN_S
from streamgaze.source import Chunk, Source

_SILENCE_S = 0.2  # after this long without a sample, the sender is asked whether it lives
_LOST_PULL_S = 0.02
_MARKER_RANGE_S = 3600.0  # a marker stamped further from now is on another clock
_NO_CORRECTION = "the sender's clock is unsynchronised (clock correction does not answer)"
_OTHER_CLOCK = "the sender's stamps are not on the LSL clock"


class LslSource(Source):
    """It subscribes at the first `read`, so that no backlog builds up while the pipeline is made ready."""

    def __init__(self, found: Found, others: list[Found], config: Config) -> None:
        stream = found.stream
        self._decoder = decoder = Decoder(stream, config, live=True)
        decoder.warm_up()
        self.name, self.settings, self.raw_stream = f"lsl:{stream.name}", decoder.settings, decoder.raw_stream
        self._link, self._others = Link(found, config.lsl.buffer_s), others
        # The threads append, and each `read` empties it.
        self._news: deque[Notice | Offset | Reconnected | Heard] = deque()
        self._successor: Reconnected | None = None
        self._active: set[str] = set()
        self._alerts: list[Alert] = []
        self._started = self._attention = False
        self._foreign = 0
        self._arrival = now()

        strangers = frozenset(other.stream.uid for other in others if other.stream.name == stream.name)
        self._watcher = Watcher(self._link, config.lsl.buffer_s, strangers, self._news.append)
        names = dict.fromkeys(filter(None, (config.lsl.markers, stream.markers)))
        self._markers = [MarkerInlet(name, decoder.geometry, self._news.append) for name in names]

        self._offset_s = self.clock_offset_s = clock_offset(self._link.inlet, OPEN_S)
        decoder.set_offset(self._offset_s)
        notes = [*decoder.notes, *(f"markers and targets come from {name!r}" for name in names)]
        if self._offset_s is None:
            notes.append(f"{_NO_CORRECTION}, so latency is unknown")
        unread = [other.stream.name for other in others if holds_markers(other.stream)]
        if unread and not names:
            notes.append(f"markers are not read; for those of {unread[0]!r}, pass it to --markers")
        self.notes = notes

    def read(self, timeout_s: float) -> Chunk:
        if self._attention or not self._started:
            return self._read_with_care(timeout_s)
        link, decoder = self._link, self._decoder
        raw = link.pull(timeout_s if timeout_s < _SILENCE_S else _SILENCE_S)
        if raw is None:
            return self._finish(None)
        self._arrival = arrival = now()
        chunk = Chunk(decoder.decode(raw, arrival), (), raw)
        if self._news or link.dropped or decoder.foreign != self._foreign:
            self._add_news(chunk)
        return chunk

    def close(self) -> None:
        for thread in (self._watcher, *self._markers):
            thread.close()
        self._link.inlet.close_stream()

    def _start(self) -> None:
        self._started = True
        for markers in self._markers:
            markers.connect(self._others)
            markers.start()
        self._link.open()
        self._arrival = now()
        self._watcher.start()

    def _read_with_care(self, timeout_s: float) -> Chunk:
        """The first read, and those while the sender is lost or samples are being dropped."""
        if not self._started:
            self._start()
        timeout_s = min(timeout_s, _LOST_PULL_S)
        # What the old connection still holds comes first.
        raw = self._link.pull(0.0 if self._successor else timeout_s)
        if raw is None and self._successor:
            raw = self._change_over(self._successor)
        elif raw is None and self._link.broken:
            time.sleep(timeout_s)
        return self._finish(raw)

    def _change_over(self, successor: Reconnected) -> Floats | None:
        seen, self._successor = self._link.last_stamp, None
        self._link, self._offset_s = successor.link, successor.offset_s
        self._decoder.restart()
        self._alert("sender_changed", False, "the sender is back with its first channels")
        self._alert("sender_lost", False, f"the sender of {self._link.found.stream.title} is back")
        self._decoder.set_offset(self._offset_s)
        # liblsl may have mended the old connection meanwhile, and then both have had the same samples.
        while (raw := self._link.pull(0.0)) is not None:
            raw = raw[(raw[:, 0] > seen) | ~(raw[:, 0] > seen - FOREIGN_S)]
            if len(raw):
                break
        return raw

    def _finish(self, raw: Floats | None) -> Chunk:
        if raw is None:
            chunk = Chunk()
            if self._link.broken or now() - self._arrival >= _SILENCE_S:
                self._watcher.silence.set()
        else:
            self._arrival = now()
            chunk = Chunk(self._decoder.decode(raw, self._arrival), (), raw)
        self._add_news(chunk)
        return chunk

    def _add_news(self, chunk: Chunk) -> None:
        inputs: list[Input] = []
        while self._news:
            match self._news.popleft():
                case Heard() as heard:
                    inputs.append(msgspec.structs.replace(heard.item, t=self._marker_time(heard)))
                case Offset(link, seconds) if link is self._link:
                    self._offset_s = seconds
                    self._decoder.set_offset(seconds)
                case Reconnected() as successor:
                    self._successor = successor
                case Notice(name, active, message):
                    self._alert(name, active, message)
        link = self._link
        if link.dropped:
            self.dropped, link.dropped = self.dropped + link.dropped, 0
            self._alert("samples_dropped", True, "samples come faster than they are read, and the oldest are dropped")
        elif not link.inlet.samples_available():
            self._alert("samples_dropped", False, f"caught up; {self.dropped} samples have been dropped")
        self._foreign = self._decoder.foreign
        problem = _NO_CORRECTION if self._offset_s is None else _OTHER_CLOCK if self._foreign else None
        self.clock_offset_s = None if problem else self._offset_s
        news = f"{problem}; times follow the samples' arrival, and latency is unknown" if problem else "clocks agree"
        self._alert("clock_unsynchronised", bool(problem), news)
        self._attention = link.broken or bool(self._successor or self._active & {"sender_lost", "samples_dropped"})
        chunk.inputs, chunk.alerts, self._alerts = inputs, self._alerts, []

    def _marker_time(self, heard: Heard) -> float:
        stamp = heard.item.t
        if self.clock_offset_s is None and abs(stamp - self._link.last_stamp) < FOREIGN_S:
            # It shares the gaze's odd clock.
            return stamp + self._decoder.shift_s
        t = math.nan if heard.offset_s is None else stamp + heard.offset_s
        return t if abs(t - heard.arrival) < _MARKER_RANGE_S else heard.arrival

    def _alert(self, name: str, active: bool, message: str) -> None:
        if active != (name in self._active):
            self._active ^= {name}
            t, serious = now(), name in ("sender_lost", "sender_changed", "samples_dropped")
            self._alerts.append(Alert(t, t, name, active, message, "bad" if serious else "warn", system=True))
