"""Gaze from an LSL stream, with its markers."""

import math
from collections import deque

import msgspec

from streamgaze.clock import now
from streamgaze.config import Config
from streamgaze.drivers.lsl.discovery import Found
from streamgaze.drivers.lsl.inlet import OPEN_S
from streamgaze.drivers.lsl.link import Link
from streamgaze.drivers.lsl.markers import Heard, MarkerInlet
from streamgaze.drivers.lsl.watch import Notice, Offset, Reconnected, Watcher
from streamgaze.events.session import Alert
from streamgaze.inputs import Input, Pause
from streamgaze.profiles.decoder import Decoder
from streamgaze.profiles.markers import holds_markers
from streamgaze.profiles.timing import FOREIGN_S
from streamgaze.source import Chunk, Source

_SILENCE_S = 0.2  # after this long without a sample, the sender is asked whether it lives
_LOST_POLL_S = 0.02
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
        self._active: set[str] = set()
        self._alerts: list[Alert] = []
        self._flowing = False
        self._watchful = False  # something has to be looked at after each read
        self._paused_until = -math.inf
        self._foreign = 0
        self._arrival = now()

        strangers = frozenset(other.stream.uid for other in others if other.stream.name == stream.name)
        self._watcher = Watcher(self._link, config.lsl.buffer_s, strangers, self._news.append)
        names = dict.fromkeys(filter(None, (config.lsl.markers, stream.markers)))
        self._markers = [MarkerInlet(name, decoder.geometry, self._news.append) for name in names]

        self._offset_s = self.clock_offset_s = self._link.clock_offset(OPEN_S)
        decoder.set_offset(self._offset_s)
        notes = [*decoder.notes, *(f"markers and targets come from {name!r}" for name in names)]
        if self._offset_s is None:
            notes.append(f"{_NO_CORRECTION}, so latency is unknown")
        unread = [other.stream.name for other in others if holds_markers(other.stream)]
        if unread and not names:
            notes.append(f"markers are not read; for those of {unread[0]!r}, pass it to --markers")
        self.notes = notes

    def read(self, timeout_s: float) -> Chunk:
        if not self._flowing:
            return self._wait(timeout_s)
        link, decoder = self._link, self._decoder
        raw = link.pull(timeout_s if timeout_s < _SILENCE_S else _SILENCE_S)
        if raw is None:
            if link.broken or now() - self._arrival >= _SILENCE_S:
                self._watcher.silence.set()
            return self._with_news(Chunk())
        self._arrival = arrival = now()
        chunk = Chunk(decoder.decode(raw, arrival), (), raw)
        if self._news or link.dropped or decoder.foreign != self._foreign or self._watchful:
            return self._with_news(chunk)
        return chunk

    def close(self) -> None:
        threads: list[Watcher | MarkerInlet] = [self._watcher, *self._markers]
        for thread in threads:
            thread.close()
        # None may still be inside liblsl when the process unloads it.
        for thread in threads:
            if thread.is_alive():
                thread.join(2 * OPEN_S)
        self._link.finish()

    def _wait(self, timeout_s: float) -> Chunk:
        """The first read, and those while the sender is lost."""
        if self._watcher.ident:
            raw = self._link.pull_stragglers(min(timeout_s, _LOST_POLL_S))
            if raw is not None:
                return self._with_news(Chunk(self._decoder.decode(raw, now()), (), raw))
        else:
            for markers in self._markers:
                markers.connect(self._others)
                markers.start()
            if not self._link.open():
                self._watcher.silence.set()
            self._arrival = now()
            self._watcher.start()
        return self._with_news(Chunk())

    def _take_up(self, link: Link, offset_s: float | None) -> None:
        if link is not self._link:
            self._link.close()
            self._decoder.restart()
        self._link, self._offset_s, self._arrival = link, offset_s, now()
        self._decoder.set_offset(offset_s)
        self._alert("sender_changed", False, "the sender is back with its first channels")
        self._alert("sender_lost", False, f"the sender of {link.found.stream.title} is back")

    def _with_news(self, chunk: Chunk) -> Chunk:
        inputs: list[Input] = []
        while self._news:
            match self._news.popleft():
                case Heard() as heard:
                    inputs.append(msgspec.structs.replace(heard.item, t=self._marker_time(heard)))
                case Offset(link, seconds) if link is self._link:
                    self._offset_s = seconds
                    self._decoder.set_offset(seconds)
                case Reconnected(link, seconds):
                    self._take_up(link, seconds)
                case Notice(name, active, message):
                    self._alert(name, active, message)
        link = self._link
        if link.dropped:
            self.dropped, link.dropped = self.dropped + link.dropped, 0
            self._alert("samples_dropped", True, "samples come faster than they are read, and the oldest are dropped")
        elif "samples_dropped" in self._active and not link.waiting:
            self._alert("samples_dropped", False, f"caught up; {self.dropped} samples have been dropped")
        self._foreign = self._decoder.foreign
        problem = _NO_CORRECTION if self._offset_s is None else _OTHER_CLOCK if self._foreign else None
        self.clock_offset_s = None if problem else self._offset_s
        news = f"{problem}; times follow the samples' arrival, and latency is unknown" if problem else "clocks agree"
        self._alert("clock_unsynchronised", bool(problem), news)
        self._flowing = not link.broken and "sender_lost" not in self._active
        wrong_eye = self._decoder.wrong_eye
        self._alert("eye_missing", bool(wrong_eye), wrong_eye or "the chosen eye is seen")
        self._follow_pauses(chunk, inputs)
        self._watchful = "samples_dropped" in self._active or bool(self._decoder.awaited_eye) or not self.can_stall
        chunk.inputs, chunk.alerts, self._alerts = inputs, self._alerts, []
        return chunk

    def _follow_pauses(self, chunk: Chunk, inputs: list[Input]) -> None:
        """A silence that has been announced is no stall."""
        self._paused_until = max([self._paused_until, *(item.t for item in inputs if isinstance(item, Pause))])
        if chunk.samples and chunk.samples.t[-1] >= self._paused_until:
            self._paused_until = -math.inf
        self.can_stall = self._paused_until == -math.inf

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
            t, serious = now(), name not in ("markers_missing", "clock_unsynchronised")
            self._alerts.append(Alert(t, t, name, active, message, "bad" if serious else "warn", system=True))
