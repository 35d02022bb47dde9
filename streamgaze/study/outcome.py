"""One run through the pipeline, boiled down to what was asked for."""

import math
import statistics
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import msgspec

from streamgaze.config import Settings, make_config
from streamgaze.errors import StreamgazeError
from streamgaze.events import Event
from streamgaze.events.gct import GctWindow
from streamgaze.events.movements import End, FixationEnd, SaccadeEnd
from streamgaze.first_run import compile_ahead
from streamgaze.offline import open_run
from streamgaze.pipeline import Pipeline
from streamgaze.source import Recording
from streamgaze.study.tables import Tables

_MENDED = {
    "respaced": "samples had repeated, clumped or backward stamps, and were spread evenly",
    "unstamped": "samples had no time, and were left out",
    "out_of_range": "positions lay beyond 360 degrees, and count as lost",
    "late_inputs": "markers or targets came after their time, and applied from the next sample",
    "clock_steps": "times the clock stepped back, and the analysis started afresh",
}


@dataclass
class Outcome:
    name: str
    error: str | None = None
    samples: int = 0
    summary: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # how the file was read and mended
    lines: list[bytes] = field(default_factory=list)  # JSON Lines, unless they were written as they came
    tables: Tables | None = None


def mending_notes(counts: Mapping[str, int]) -> list[str]:
    return [f"{count:,} {_MENDED[name]}" for name, count in counts.items() if count and name in _MENDED]


def _batches(pipeline: Pipeline, recording: Recording) -> Iterator[list[Event]]:
    for chunk in recording.chunks:
        yield pipeline.push_chunk(chunk)
    yield pipeline.flush()


def analyze_run(
    paths: list[Path],
    settings: Settings,
    lines: bool = False,
    named: bool = False,
    tables: bool = False,
    write: Callable[[bytes], object] | None = None,
) -> Outcome:
    """With `lines`, events are encoded as JSON Lines, `named` with their file. A bad file is an outcome too."""
    outcome = Outcome(str(paths[0]))
    encode, write = msgspec.json.Encoder().encode_lines, write or outcome.lines.append
    suffix = b',"file":' + msgspec.json.encode(outcome.name.encode(errors="replace").decode()) + b"}\n"
    try:
        recording, config = open_run(paths, settings)
        if not lines:  # only the lines would show the sliding window, and it is the costliest part
            config = make_config(config, {"gct": {"update_interval_s": math.inf}})
        compile_ahead(config)
        pipeline, tally = Pipeline(config), _Tally()
        outcome.tables = Tables(outcome.name, config.trials) if tables else None
        for events in _batches(pipeline, recording):
            tally.add(events)
            if lines and events:
                write(encode(events).replace(b"}\n", suffix) if named else encode(events))
            if outcome.tables:
                outcome.tables.add(events)
        if not pipeline.samples_seen:
            raise StreamgazeError(f"{outcome.name} holds no gaze samples; check that it is the right file")
    except StreamgazeError as error:
        return Outcome(outcome.name, str(error) if paths[0].name in str(error) else f"{outcome.name}: {error}")
    outcome.samples = pipeline.samples_seen
    outcome.summary = [
        f"{outcome.samples:,} samples at {pipeline.rate_hz or 0:.4g} Hz, detector {config.detector.method}",
        *tally.lines(),
    ]
    outcome.notes = [*recording.notes, *mending_notes(pipeline.counts)]
    return outcome


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 'es' if noun.endswith('s') else 's'}"


class _Tally:
    def __init__(self) -> None:
        self._kinds: Counter[str] = Counter()
        self._durations: list[float] = []
        self._amplitudes: list[float] = []
        self._window: GctWindow | None = None

    def add(self, events: list[Event]) -> None:
        for event in events:
            if isinstance(event, End):
                self._kinds[event.type.partition(".")[0]] += 1
                if isinstance(event, FixationEnd):
                    self._durations.append(event.duration)
                elif isinstance(event, SaccadeEnd):
                    self._amplitudes.append(event.amplitude)
            elif isinstance(event, GctWindow):
                self._window = event

    def lines(self) -> Iterator[str]:
        details: dict[str, Any] = {}
        if self._durations:
            details["fixation"] = f" (median {1000 * statistics.median(self._durations):.0f} ms)"
        if self._amplitudes:
            details["saccade"] = f" (median {statistics.median(self._amplitudes):.1f} deg)"
        kinds = ("fixation", "saccade", "pursuit", "blink", "loss")
        yield ", ".join(_counted(self._kinds[kind], kind) + details.get(kind, "") for kind in kinds)
        if self._window and self._window.n_windows:
            known = [(name, share) for name, share in self._window.shares.items() if share is not None]
            shares = ", ".join(f"{share:.1%} {name.replace('_', ' ')}" for name, share in known)
            yield f"{_counted(self._window.n_windows, 'GCT window')}: {shares}"
        elif self._window:
            yield "no whole GCT window: the recording or its targets are too brief; lower gct.window_s"
