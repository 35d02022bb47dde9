"""The hot path: read, detect, publish, and only then everything else."""

import logging
import math
import uuid
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, Protocol

from streamgaze.clock import now
from streamgaze.config import Config
from streamgaze.daemon.outbox import Carrier, Outbox
from streamgaze.daemon.situation import Situation
from streamgaze.errors import StreamgazeError
from streamgaze.events import Event
from streamgaze.events.session import Alert
from streamgaze.events.status import Status
from streamgaze.inputs import Tick
from streamgaze.pipeline import Pipeline
from streamgaze.recording.context import InForce
from streamgaze.source import Chunk, Source

log = logging.getLogger("streamgaze")


STATUS_INTERVAL_S = 1.0
_READ_TIMEOUT_S = 0.02  # how long a command can wait when no samples come
_STALL_MARGIN_S = 0.1  # some trackers send nothing during a blink, so a stall is silence longer than one
_BACKLOG_S = 0.1
_CLOCK_DRIFT = 1e-3  # the most by which two clocks are taken to part
_CALL_TIMEOUT_S = 4.0


class Recorder(Protocol):
    def chunk(self, chunk: Chunk) -> None: ...

    def events(self, events: list[Event]) -> None: ...

    def alerts(self) -> list[Alert]: ...

    def status(self) -> dict[str, Any]: ...


class Loop:
    """One thread calls `run` and owns everything here. Others go through `call`, `post` and `stop`."""

    def __init__(self, source: Source, config: Config, carrier: Carrier) -> None:
        self.source, self.config = source, config
        self.pipeline = Pipeline(config)
        self.outbox = self.pipeline.listener = Outbox(carrier, source)
        self.situation = Situation(config)
        self.in_force = InForce(config)  # for a recording that starts late
        self.recorder: Recorder | None = None
        self.run_id = uuid.uuid4().hex
        self._calls: deque[tuple[Callable[[], Any], Future[Any]]] = deque()
        self._end = math.inf
        self._started = self._heard = self._period_start = now()
        self._last_stamp = math.nan
        self._delays: list[float] = []  # from stamp to publishing, for each read in this status period
        self._least_delay = math.inf
        self._period_samples, self._rate_hz = 0, 0.0
        self._latency_ms: dict[str, float] | None = None
        self._stalled = False

    def run(self, duration_s: float | None = None) -> None:
        """Until the source ends, the time is up or `stop` is called. What is open is then closed."""
        self._started = self._heard = self._period_start = now()
        self._end = min(self._end, self._started + (math.inf if duration_s is None else duration_s))
        self.publish_status()
        read, calls = self.source.read, self._calls
        try:
            while (chunk := read(_READ_TIMEOUT_S)) is not None:
                while calls:
                    self._answer(*calls.popleft())
                self.take(chunk)
                if self._watch(chunk) >= self._end:
                    break
        finally:
            self._note(self.pipeline.flush())
            self.publish_status()

    def stop(self) -> None:
        self._end = -math.inf

    def post[Result](self, function: Callable[[], Result]) -> Future[Result]:
        """Have a function run on the loop's thread, however long that takes to get to it."""
        future: Future[Result] = Future()
        self._calls.append((function, future))
        return future

    def call[Result](self, function: Callable[[], Result]) -> Result:
        """Run a function on the loop's thread, between two reads, or not at all if the loop is too long busy."""
        future = self.post(function)
        try:
            return future.result(_CALL_TIMEOUT_S)
        except TimeoutError:
            if future.cancel():
                raise StreamgazeError("the daemon is busy or stopping, and did nothing; try again") from None
            return future.result()

    def take(self, chunk: Chunk) -> None:
        try:
            events = self.pipeline.push_chunk(chunk)
        finally:  # after publishing, but also if a stage fails
            if self.recorder:
                self.recorder.chunk(chunk)
        if events:
            self._note(events)
        for item in chunk.inputs:
            self.in_force.add(item)
        if chunk.alerts:
            self.announce(list(chunk.alerts))

    def sample_time(self, t: float) -> float:
        """A time on the daemon's clock, on the samples' clock. They differ only if the source's is not in step."""
        if self.source.clock_offset_s is not None or math.isnan(self._last_stamp):
            return t
        return self._last_stamp + max(t - self._heard, 0.0)

    def announce(self, events: list[Event]) -> None:
        """Publish and record events that do not come from the samples."""
        self.outbox.events(events)
        self._note(events)

    def publish_status(self) -> Status:
        t, recording = now(), self.recorder.status() if self.recorder else None
        drops = self.pipeline.counts | {"source": self.source.dropped, "recorder": (recording or {}).get("dropped", 0)}
        status = Status(
            t=t,
            t_decided=t,
            run_id=self.run_id,
            source=self.source.name,
            uptime_s=t - self._started,
            samples=self.pipeline.samples_seen,
            rate_hz=self._rate_hz,
            latched_rate_hz=self.pipeline.rate_hz,
            latency_ms=self._latency_ms,
            drops=drops,
            recording=recording,
            alerts=list(self.situation.alerts),
        )
        self.announce([status])
        return status

    @staticmethod
    def _answer(function: Callable[[], Any], future: Future[Any]) -> None:
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(function())
            except Exception as error:  # it is the caller's to report; the samples must keep flowing
                future.set_exception(error)

    def _note(self, events: list[Event]) -> None:
        if self.recorder:
            self.recorder.events(events)
        for event in events:
            self.situation.note_event(event)
            if isinstance(event, Alert):
                log.log(logging.WARNING if event.active else logging.INFO, "%s: %s", event.name, event.message)

    def _watch(self, chunk: Chunk) -> float:
        """Keep track of delay and silence. Returns the time."""
        t = now()
        if chunk.samples is not None and len(data := chunk.samples.data):
            self._heard, self._last_stamp = t, data.item(-1, 0)
            self._delays.append(self.outbox.gaze_sent_at - data.item(0, 0))
            if self._stalled:
                self._stalled = self._alert("stalled", False, "Samples are arriving again.")
        elif self.source.can_stall and not self._stalled:
            silence = t - self._heard
            if silence > self.config.detector.max_blink_s + _STALL_MARGIN_S:
                self._stalled = self._alert("stalled", True, "No samples are arriving. Check the tracker and its link.")
                if not math.isnan(self._last_stamp):
                    self.take(Chunk(inputs=[Tick(self._last_stamp + silence)]))
        if t - self._period_start >= STATUS_INTERVAL_S:
            self._end_period(t)
        return t

    def _alert(self, name: str, active: bool, message: str) -> bool:
        if active != (name in self.situation.alerts):
            t = now()
            self.announce([Alert(t, t, name, active, message, "bad", system=True)])
        return active

    def _end_period(self, t: float) -> None:
        elapsed, delays, in_step = t - self._period_start, sorted(self._delays), self.source.clock_offset_s is not None
        self._rate_hz = (self.pipeline.samples_seen - self._period_samples) / elapsed
        self._period_start, self._period_samples, self._delays = t, self.pipeline.samples_seen, []
        self.in_force.advance(self._last_stamp)
        self._latency_ms = None
        if delays and in_step:
            places = {"p50": len(delays) // 2, "p99": len(delays) * 99 // 100, "max": -1}
            self._latency_ms = {name: 1000 * delays[place] for name, place in places.items()}
            # A device's own delay is always there; a backlog is what comes on top of it.
            self._least_delay = min(self._least_delay + _CLOCK_DRIFT * elapsed, delays[0])
            if delays[0] - self._least_delay > _BACKLOG_S:
                self._alert("backlog", True, "Events are late. Close other programs, or run fewer stages.")
            else:
                self._alert("backlog", False, "Events are on time again.")
        else:
            self._least_delay = math.inf
        if self.recorder and (alerts := self.recorder.alerts()):
            self.announce(list(alerts))
        self.publish_status()
