"""One recording through the pipeline, keeping what the report shows."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from streamgaze.attention.scanpath.matrix import SaccadeMatrix
from streamgaze.attention.structure import StructureStage
from streamgaze.compiled import Floats
from streamgaze.config import Config, Settings, make_config, merge
from streamgaze.config.structure import MAX_FIXATIONS
from streamgaze.errors import StreamgazeError
from streamgaze.events.gct import GctWindow
from streamgaze.events.movements import End, FixationEnd, SaccadeEnd
from streamgaze.events.quality import Quality
from streamgaze.events.scanpath import ScanpathEvent
from streamgaze.events.session import Alert, MarkerEvent
from streamgaze.events.structure import LockedEvent
from streamgaze.first_run import compile_ahead
from streamgaze.inputs import Input
from streamgaze.offline import open_run
from streamgaze.pipeline import Pipeline
from streamgaze.report.views import View, by_stimulus, stimulus_name
from streamgaze.source import Chunk
from streamgaze.stimulus.showing import Showing, Shown
from streamgaze.study.outcome import mending_notes

# Offline there is no need to forget old fixations, nor to slide a window.
DEFAULTS = {"structure": {"max_fixations": MAX_FIXATIONS}}
FIXED = {"stages": ["gct", "quality", "scanpath"], "gct": {"update_interval_s": float("inf")}}


@dataclass
class Run:
    name: str
    path: Path
    config: Config
    notes: list[str] = field(default_factory=list)
    t_first: float = 0.0
    samples: int = 0
    rate_hz: float | None = None
    repeats: int = 0  # samples that only repeat the one before
    views: list[View] = field(default_factory=list)
    trials: list[ScanpathEvent] = field(default_factory=list)
    last: ScanpathEvent | None = None  # has the measures of the whole run
    shown: dict[float | None, list[Shown]] = field(default_factory=dict)  # by the trial's start; None outside trials
    saccade_rows: list[tuple[str | None, Floats]] = field(default_factory=list)
    movements: list[End] = field(default_factory=list)
    quality: list[Quality] = field(default_factory=list)
    windows: list[GctWindow] = field(default_factory=list)
    locked: list[LockedEvent] = field(default_factory=list)
    markers: list[MarkerEvent] = field(default_factory=list)
    alerts: list[Alert] = field(default_factory=list)

    @property
    def fixations(self) -> list[FixationEnd]:
        return [event for event in self.movements if isinstance(event, FixationEnd)]

    @property
    def saccades(self) -> list[SaccadeEnd]:
        return [event for event in self.movements if isinstance(event, SaccadeEnd)]

    def shown_in(self, trial: ScanpathEvent) -> list[Shown]:
        return self.shown.get(None if trial.trial is None else trial.t_start, [])

    def stimulus_of(self, trial: ScanpathEvent) -> str | None:
        return stimulus_name(self.shown_in(trial))


def analyse(name: str, paths: list[Path], settings: Settings, extra: Sequence[Input] = ()) -> Run:
    """`extra` are further inputs, timed from the first sample."""
    recording, config = open_run(paths, merge(DEFAULTS, settings))
    config = make_config(config, FIXED)
    compile_ahead(config)
    run, matrix = Run(name, paths[0], config), SaccadeMatrix(config)
    structure = StructureStage(config, lambda event, viewing: run.views.append(View.of(event, viewing)))
    pipeline = Pipeline(config, [lambda _: structure, lambda _: matrix])
    for event in pipeline.run(_with_inputs(recording.chunks, extra, run)):
        if isinstance(event, End):
            run.movements.append(event)
        elif isinstance(event, ScanpathEvent):
            run.last = event
            run.trials += [event] * event.final
        elif isinstance(event, Quality):
            run.quality.append(event)
        elif isinstance(event, GctWindow):
            run.windows += [event] * (not event.partial)
        elif isinstance(event, LockedEvent):
            run.locked.append(event)
        elif isinstance(event, MarkerEvent):
            run.markers.append(event)
        elif isinstance(event, Alert) and event.active:
            run.alerts.append(event)
    if not pipeline.samples_seen:
        raise StreamgazeError(f"{paths[0]} holds no gaze samples; check that it is the right file")
    run.samples, run.rate_hz, run.repeats = pipeline.samples_seen, pipeline.rate_hz, pipeline.counts["stale"]
    run.saccade_rows, run.notes = matrix.rows, [*recording.notes, *mending_notes(pipeline.counts)]
    # The time between trials is dropped.
    run.trials = [trial for trial in run.trials if trial.trial is not None] or run.trials
    run.shown = _shown(run)
    run.views = _views(run)
    return run


def _with_inputs(chunks: Iterable[Chunk], extra: Sequence[Input], run: Run) -> Iterator[Chunk]:
    started = False
    for chunk in chunks:
        if not started and chunk.samples:
            started, run.t_first = True, float(chunk.samples.t[0])
            yield Chunk(inputs=[replace(item, t=item.t + run.t_first) for item in extra])
        run.alerts += [alert for alert in chunk.alerts if alert.active]
        yield chunk


def _shown(run: Run) -> dict[float | None, list[Shown]]:
    shown: dict[float | None, list[Shown]] = defaultdict(list)
    showing, start = Showing(), None
    for marker in run.markers:
        before = showing.shown
        if showing.read(marker.t, marker.text, run.config):
            del shown[start][len(shown[start]) - showing.carried :]
            start = None if showing.trial is None else marker.t
            shown[start] += showing.shown
        elif showing.shown is not before:
            shown[start].append(showing.shown[-1])
    return shown


def _views(run: Run) -> list[View]:
    """Each with its stimulus, and with a name of its own."""
    views = [view for view in run.views if view.name is not None] or run.views
    per, every = run.config.structure.per, [marker for shown in run.shown.values() for marker in shown]
    if per == "trial":
        by_end = {(trial.trial, trial.t): run.shown_in(trial) for trial in run.trials}
        for view in views:
            view.shown = by_end.get((view.name, view.event.t), [])
        times = np.array([(fixation.t_start, fixation.t_end) for fixation in run.fixations]).reshape(-1, 2)
        views = [part for view in views for part in by_stimulus(view, times, run.config)]
    else:
        views = list({view.name: view for view in views}.values())
        for view in views:
            view.shown = [marker for marker in every if per == "run" or marker.name == view.name]
        views = [view for view in views if view.shown] or views
    seen: Counter[str | None] = Counter()
    for view in views:
        seen[view.name] += 1
        if view.name and seen[view.name] > 1:
            view.name += f" #{seen[view.name]}"
    return views
