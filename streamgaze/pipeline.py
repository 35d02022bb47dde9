"""The chain from samples to events: one implementation for live and offline."""

import heapq
import math
import struct
from collections.abc import Callable, Iterable, Iterator
from operator import attrgetter
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike

from streamgaze.arguments import UNIT_SAMPLES, as_columns, check_units
from streamgaze.attention.watch import WatchStage
from streamgaze.cleanup import CLOCK_STEP, FAR_AHEAD, INPUT_DUE, Cleanup
from streamgaze.cleanup.eyes import MAX_DEG
from streamgaze.cleanup.stamps import FAR_S
from streamgaze.compiled import Floats
from streamgaze.config import STAGES, Config, Settings, make_config
from streamgaze.detect import make_detector
from streamgaze.errors import StreamgazeError
from streamgaze.events import Event
from streamgaze.events.session import MarkerEvent, TargetEvent
from streamgaze.geometry import projection
from streamgaze.inputs import Drift, Input, Marker, Pause, Target, Tick
from streamgaze.loading import load, make_own
from streamgaze.ring import BATCH, HISTORY, TIME_SLACK, Ring, T
from streamgaze.samples import ONE_EYE, WITH_HEAD, Samples
from streamgaze.source import Chunk
from streamgaze.stage import Stage

_NUMBER = (float, int)
_by_decision = attrgetter("t_decided")
_pack_sample = struct.Struct("4d").pack_into


class Listener(Protocol):
    """Told of results as soon as they exist, while the rest of the chain has still to run."""

    def gaze(self, rows: list[list[float]]) -> None:
        """Rows of stamp, x, y, pupil, and x and y in the head's frame."""

    def events(self, events: list[Event]) -> None: ...


class Pipeline:
    """Samples in, events out. The events never depend on how the samples were chunked."""

    def __init__(
        self, config: Config | Settings | None = None, stages: Iterable[Callable[[Config], Stage]] = ()
    ) -> None:
        """`stages` are your own, which run after those that the settings name."""
        self.config = config = make_config(config)
        if config.source.calibration:
            raise StreamgazeError(
                "a Pipeline reads no calibration file; give it streamgaze.offline.full_config({}, settings)"
            )
        self.listener: Listener | None = None
        self.samples_seen = 0
        self._ring = Ring()
        self._cleanup = Cleanup(config, self._ring)
        self._detector = make_detector(config, self._ring)
        named = [
            load(STAGES[name])(config) if name in STAGES else make_own(name, Stage, config) for name in config.stages
        ]
        made = [WatchStage(config), *named, *(make(config) for make in stages)]
        self.stages: list[Stage] = sorted(made, key=lambda stage: not stage.urgent)
        self._cursors = [0] * len(self.stages)
        self._detected = 0
        self._target_moved = False
        self._doubtful: Floats | None = None
        self._first: Floats = np.empty((0, 3))
        self._inputs: list[tuple[float, int, Input]] = []
        self._submitted = self._late_inputs = self._clock_steps = 0
        self._one = np.full((1, ONE_EYE), np.nan)
        self._many = np.full((BATCH, ONE_EYE), np.nan)
        units = config.geometry.units
        self._projection = projection(config.geometry, units) if units in ("px", "norm") else None

    def push(self, t: ArrayLike, x: ArrayLike, y: ArrayLike, pupil: ArrayLike | None = None) -> list[Event]:
        """Take one sample or arrays of them, in the geometry's units. Returns what they decide, by `t_decided`."""
        plain = self._projection is None and len(self._first) >= UNIT_SAMPLES
        if plain and isinstance(t, _NUMBER) and isinstance(x, _NUMBER) and isinstance(y, _NUMBER):  # noqa: SIM102
            if math.isfinite(t) and (pupil is None or isinstance(pupil, _NUMBER)):
                _pack_sample(self._one, 0, t, x, y, math.nan if pupil is None else pupil)
                return self._feed(self._one)
        columns = as_columns(t, x, y, pupil)
        if len(self._first) < UNIT_SAMPLES:
            self._first = check_units(self._first, columns, self._projection is None)
        if self._projection:
            columns[1:3] = self._projection.to_degrees(*columns[1:3])
        events: list[Event] = []
        if pupil is None:
            self._many[: len(columns[0]), 3] = math.nan
        for start in range(0, len(columns[0]), BATCH):
            block = self._many[: len(columns[0]) - start]
            for index, column in enumerate(columns):
                block[:, index] = column[start : start + BATCH]
            events += self._feed(block)
        return events

    def push_samples(self, samples: Samples) -> list[Event]:
        """Take a driver's richer record, which is always in degrees."""
        data = samples.data
        if data.shape[1] == WITH_HEAD and not self.config.geometry.headset:
            raise StreamgazeError("these samples carry a head pose; set geometry.headset = true")
        return self._feed(data if data.flags.writeable else data.copy())

    def push_chunk(self, chunk: Chunk) -> list[Event]:
        """Submit a chunk's inputs, then push its samples."""
        if not chunk.inputs:
            return [] if chunk.samples is None else self.push_samples(chunk.samples)
        events = [event for item in chunk.inputs for event in self.submit(item)]
        return events if chunk.samples is None else events + self.push_samples(chunk.samples)

    def run(self, chunks: Iterable[Chunk]) -> Iterator[Event]:
        """Every event of a whole recording."""
        for chunk in chunks:
            yield from self.push_chunk(chunk)
        yield from self.flush()

    def set_target(self, t: float, x: float | None, y: float | None) -> None:
        """From time `t` on, the target is at (x, y) degrees. None or NaN is no target."""
        try:
            t, x, y = float(t), math.nan if x is None else float(x), math.nan if y is None else float(y)
        except (TypeError, ValueError) as error:
            raise StreamgazeError(f"a target is one time and one position ({error})") from error
        if abs(x) > MAX_DEG or abs(y) > MAX_DEG:
            raise StreamgazeError(f"a target at ({x:g}, {y:g}) is not in degrees; convert it first")
        self.submit(Target(t) if math.isnan(x + y) else Target(t, x, y))

    def mark(self, t: float, text: str) -> None:
        try:
            marker = Marker(float(t), str(text))
        except (TypeError, ValueError) as error:
            raise StreamgazeError(f"a marker is a time and then a text ({error})") from error
        self.submit(marker)

    def submit(self, item: Input) -> list[Event]:
        """Queue an input for its time. A late one applies from the next sample. Only a tick decides events at once."""
        if not math.isfinite(item.t):
            raise StreamgazeError(f"an input's time is {item.t}; give it in seconds on the samples' clock")
        events: list[Event] = []
        if isinstance(item, Tick):
            self._settle(events)
            self._cleanup.tick(item.t)
            self._drain(events)
            return events
        if not isinstance(item, Target):
            self.check(item)
        self._late_inputs += item.t < self._cleanup.last_stamp - TIME_SLACK
        self._submitted += 1
        heapq.heappush(self._inputs, (item.t, self._submitted, item))
        return events

    def check(self, item: Input) -> None:
        """Raise StreamgazeError if some stage could not apply this input."""
        for stage in self.stages:
            stage.check(item)

    def flush(self) -> list[Event]:
        """Close what is open; a cut-off event has `truncated` set. Inputs that no sample reached apply last."""
        events: list[Event] = []
        self._settle(events)
        self._close(events, stepped=False)
        return events

    def recent(self, duration_s: float) -> Floats:
        """A copy of the last cleaned rows, with columns as in `streamgaze.ring`."""
        count = min(self._ring.head, HISTORY, math.ceil(duration_s * (self.rate_hz or 1.0)))
        rows = self._ring.rows(self._ring.head - count, self._ring.head)
        recent: Floats = rows[abs(rows[:, T] - self._cleanup.last_t) < duration_s]
        return recent

    @property
    def pending_count(self) -> int:
        """Inputs whose time no sample has reached yet."""
        return len(self._inputs)

    @property
    def rate_hz(self) -> float | None:
        """The latched sampling rate."""
        return self._cleanup.rate_hz

    @property
    def counts(self) -> dict[str, int]:
        """How often the input had to be mended."""
        return self._cleanup.counts | {"late_inputs": self._late_inputs, "clock_steps": self._clock_steps}

    def _feed(self, data: Floats) -> list[Event]:
        events: list[Event] = []
        self._take(events, data, self.listener, -math.inf)
        self.samples_seen += len(data)
        return events

    def _take(self, events: list[Event], data: Floats, listener: Listener | None, decided_at: float) -> None:
        cleanup, inputs = self._cleanup, self._inputs
        start, count = 0, len(data)
        while start < count:
            if self._doubtful is not None:
                self._settle(events, float(data[start, 0]))
            stop, reason = cleanup.step(data, start, inputs[0][0] if inputs else math.inf, listener is not None)
            if listener and stop > start:
                listener.gaze(cleanup.gaze[: stop - start].tolist())
            self._drain(events)
            if reason == INPUT_DUE:
                stamp = float(data[stop, 0])
                self._apply_inputs(events, stamp + TIME_SLACK, max(stamp, decided_at))
            elif reason == CLOCK_STEP:
                self._clock_steps += 1
                self._close(events, stepped=True)
            elif reason == FAR_AHEAD:
                self._doubtful = data[stop - 1 : stop].copy()
            start = stop

    def _settle(self, events: list[Event], next_stamp: float = math.nan) -> None:
        """Take the sample whose stamp lay far ahead: as a stray, if the next stamp is back on the old clock."""
        sample, self._doubtful = self._doubtful, None
        if sample is not None:
            if next_stamp < sample[0, 0] - FAR_S:
                sample[0, 0] = self._cleanup.last_stamp
            decided_at = next_stamp if math.isfinite(next_stamp) else float(sample[0, 0])
            self._cleanup.vouch(decided_at)
            self._take(events, sample, None, decided_at)
            self._cleanup.vouch(-math.inf)

    def _drain(self, events: list[Event], wake: bool = False) -> None:
        """Run the detector and the stages that are due over the new rows."""
        head = self._ring.head
        decided: list[Event] = []
        if head > self._detected:
            decided = self._detector.process(self._detected, head)
            wake, self._detected, self._target_moved = wake or self._target_moved, head, False
        if decided or self.stages:
            events += self._run_stages(decided, wake, None)

    def _run_stages(self, decided: list[Event], wake: bool, closing: float | None) -> list[Event]:
        listener, cursors = self.listener, self._cursors
        head, now = self._ring.head, self._cleanup.last_t + TIME_SLACK
        if listener and decided:
            listener.events(decided)
        for index, stage in enumerate(self.stages):
            behind = head - cursors[index]
            found: list[Event] = []
            if decided or (behind and (wake or now >= stage.due_s or behind >= BATCH)):
                found = stage.process(self._ring.rows(head - behind, head), decided)
                cursors[index] = head
            if closing is not None:
                found = found + stage.flush(closing)
            if found:
                if listener:
                    listener.events(found)
                decided = sorted(decided + found, key=_by_decision)
        return decided

    def _apply_inputs(self, events: list[Event], until: float, t_decided: float) -> None:
        while self._inputs and self._inputs[0][0] <= until:
            item = heapq.heappop(self._inputs)[2]
            found: list[Event] = []
            if isinstance(item, Target):
                self._cleanup.set_target(item.x, item.y)
                self._target_moved = True
                found.append(TargetEvent(item.t, t_decided, item.x, item.y))
            else:
                self._drain(events, wake=True)
                if isinstance(item, Pause):
                    self._cut(events, t_decided)
                elif isinstance(item, Drift):
                    self._cleanup.shift(item.dx, item.dy)
                elif isinstance(item, Marker):
                    found.append(MarkerEvent(item.t, t_decided, item.text))
                for stage in self.stages:
                    found += stage.apply(item, t_decided)
            if self.listener and found:
                self.listener.events(found)
            events += found

    def _cut(self, events: list[Event], t_decided: float | None, stepped: bool = False) -> float:
        """End the samples here, and the detector's events with them. Returns when that was decided."""
        self._cleanup.end(stepped, t_decided)
        self._drain(events, wake=True)
        t_decided = self._cleanup.decided if t_decided is None else t_decided
        events += self._run_stages(self._detector.flush(t_decided), False, None)
        return t_decided

    def _close(self, events: list[Event], stepped: bool) -> None:
        t_decided = self._cut(events, None, stepped)
        if not stepped:
            self._apply_inputs(events, math.inf, t_decided)
        events += self._run_stages([], False, t_decided)
