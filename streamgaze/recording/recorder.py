"""The recorder: a bounded queue that the live loop appends to, and a thread that empties it onto the disk."""

import math
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from streamgaze.clock import now
from streamgaze.config import Config
from streamgaze.events import Event
from streamgaze.events.session import Alert
from streamgaze.inputs import Input
from streamgaze.recording.batch import Batch, Device, as_rows
from streamgaze.recording.writing import MB, Writing
from streamgaze.source import Chunk, Source

DRAIN_EVERY_S = 0.1
SLOW_S = 2.0  # a write or a sync that takes this long raises an alert, and a quarter of it keeps that raised
CLOSE_PATIENCE_S = 20.0  # without any progress

# Roughly what waits in memory for an event or an input, and for a row apart from its numbers.
_OBJECT_BYTES, _ROW_BYTES = 500, 50
_FLAT_OUT_BYTES = 4 * MB


class Recorder:
    """`chunk` and `events` never wait for the disk. They must be called from one thread."""

    def __init__(
        self, path: Path, config: Config, source: Source, samples_before: int = 0, context: Sequence[Input] = ()
    ) -> None:
        """A path that ends in .xdf is one file, and any other a folder of them.

        When recording starts in mid-run, `context` holds the inputs that are in force.
        """
        self._writing = Writing(Path(path), config, source.name, samples_before, tuple(context))
        self._source, self._started = source, now()
        self._queue = [Batch(samples_before, Device(source.raw_stream, source.clock_offset_s))]
        self._lock = threading.Lock()  # for the queue, whose last batch is still being filled
        self._next_sample = self._samples_before = samples_before
        # Bytes ever queued and bytes ever written: with one thread to each, they need no lock.
        self._queued = self._taken = 0
        self._buffer = config.record.buffer_mb * MB
        # A file that is played flat out can wait for the disk, and would otherwise outrun it.
        self._can_wait = not source.can_stall and config.source.speed == math.inf
        self._limit = min(_FLAT_OUT_BYTES, self._buffer) if self._can_wait else self._buffer
        self._dropped = 0
        self._lost = False
        self._wake, self._drained = threading.Event(), threading.Event()
        self._busy_since: float | None = None
        self._longest_s = 0.0
        self._failure: str | None = None
        self._raised: dict[str, str] = {}
        self.held_up = False  # an alert has said that the disk was full, refusing or too slow
        self._thread = threading.Thread(target=self._run, name="streamgaze-recorder", daemon=True)
        self._thread.start()

    def chunk(self, chunk: Chunk) -> None:
        """Take a chunk, before the events that it decided."""
        samples = [] if chunk.samples is None else as_rows(chunk.samples.data)
        raw, inputs = [] if chunk.raw is None else as_rows(chunk.raw), chunk.inputs
        if not (samples or raw or inputs):
            return
        first = self._next_sample
        if self._queued - self._taken > self._limit and self._is_full():
            self._dropped += len(samples)
            # Markers and commands are small and steer all that follows, so they have room to spare.
            kept = inputs if self._queued - self._taken < 1.5 * self._buffer else ()
            self._lost |= bool(samples or raw or len(kept) < len(inputs))
            self._add(first, [], [], kept)
        else:
            self._add(first, samples, raw, inputs)
        self._next_sample += len(samples)

    def _add(self, first: int, samples: list[bytes], raw: list[bytes], inputs: Sequence[Input]) -> None:
        size, source = _OBJECT_BYTES * len(inputs), self._source
        size += len(samples) * (_ROW_BYTES + len(samples[0])) if samples else 0
        size += len(raw) * (_ROW_BYTES + len(raw[0])) if raw else 0
        with self._lock:
            batch = self._queue[-1]
            device, fits = batch.device, batch.takes(first, samples, raw)
            if raw and (source.raw_stream is not device.stream or source.clock_offset_s != device.offset_s):
                device = Device(source.raw_stream, source.clock_offset_s)
                fits = fits and device.continues(batch.device)
            if not fits:
                self._queue.append(batch := Batch(first, device))
            batch.device = device
            batch.samples += samples
            batch.raw += raw
            for item in inputs:
                batch.inputs.append((first, item))
            self._queued += size

    def events(self, events: Sequence[Event]) -> None:
        """Take published events."""
        if not events:
            return
        if self._queued - self._taken > self._buffer:
            self._lost = True
        else:
            with self._lock:
                self._queue[-1].events += events
                self._queued += _OBJECT_BYTES * len(events)

    def _is_full(self) -> bool:
        if self._can_wait and not self._failure and not self._writing.problems.keys() - {"low"}:
            self._drained.clear()
            self._wake.set()
            self._drained.wait(SLOW_S)
        return self._queued - self._taken > self._buffer

    def alerts(self) -> list[Alert]:
        """The alerts that have begun or cleared since the last call."""
        problems = {f"disk_{name}": text for name, text in self._writing.problems.items()}
        since, file = self._busy_since, self._writing.file
        wait_s = max(self._longest_s, 0.0 if since is None else now() - since, file.sync_wait_s)
        self._longest_s = 0.0
        slow = wait_s > (SLOW_S / 4 if "disk_slow" in self._raised else SLOW_S)
        if self._failure:
            problems["recorder"] = self._failure
        elif slow and not {"disk_full", "disk_error"} & (problems.keys() | self._raised.keys()):
            problems["disk_slow"] = (
                f"the disk is {wait_s:.0f} s behind with {file.path}, which a crash would lose; "
                "stop other programs that use it, or record to a faster one"
            )
        cleared = f"recording to {file.path} is in order again; {self._dropped} samples have been lost"
        changes = [(name, False, cleared) for name in self._raised if name not in problems]
        changes += [(name, True, text) for name, text in problems.items() if name not in self._raised]
        self._raised, t = problems, now()
        self.held_up |= bool(problems.keys() & {"disk_full", "disk_error", "disk_slow"})
        return [
            Alert(t, t, name, active, text, "warn" if name in ("disk_low", "disk_slow") else "bad", system=True)
            for name, active, text in changes
        ]

    def status(self) -> dict[str, Any]:
        """`bytes` and `samples` have been written, to all files together."""
        writing = self._writing
        return {
            "file": str(writing.file.path),
            "seconds": now() - self._started,
            "bytes": writing.size,
            "samples": writing.samples,
            "dropped": self._dropped,
        }

    def close(self) -> bool:
        """Write what is left and wait for the disk. False if anything was lost."""
        self._writing.give_up.set()
        self._wake.set()
        size = -1
        while self._thread.is_alive() and size != self._writing.size:
            size = self._writing.size
            self._thread.join(CLOSE_PATIENCE_S)
        self._dropped = self._next_sample - self._samples_before - self._writing.samples
        return not (self._lost or self._dropped or self._writing.harmed or self._thread.is_alive())

    def _run(self) -> None:
        complete = False
        try:
            while not complete:
                self._wake.wait(DRAIN_EVERY_S)
                self._wake.clear()
                last = self._writing.give_up.is_set()
                self._drain()
                complete = last
        except OSError:
            self._lost = True  # closed while the disk was refusing, which has an alert already
        except Exception as error:
            self._lost = True
            self._failure = f"the recorder has stopped ({error!r}); start a new recording, and report this"
        finally:
            self._writing.close(complete)

    def _drain(self) -> None:
        started = self._busy_since = now()
        with self._lock:
            batches, queued, last = self._queue, self._queued, self._queue[-1]
            self._queue = [Batch(last.first_sample + len(last.samples), last.device)]
        for batch in filter(None, batches):
            self._writing.write(batch)
        sync_wait_s = self._writing.file.sync_wait_s
        self._writing.tend()
        self._taken, self._busy_since = queued, None
        self._longest_s = max(self._longest_s, now() - started, sync_wait_s)
        self._drained.set()
