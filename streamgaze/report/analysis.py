"""One recording through the pipeline, keeping what the report shows."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from msgspec.structs import replace

from streamgaze.attention.scanpath.matrix import SaccadeMatrix
from streamgaze.attention.structure import StructureStage
from streamgaze.attention.structure.held import FOLLOWS, T_END
from streamgaze.attention.structure.showing import Showing
from streamgaze.attention.structure.viewing import Viewing, Workspace
from streamgaze.compiled import Bools, Floats, Ints
from streamgaze.config import Config, make_config
from streamgaze.events.gct import GctWindow
from streamgaze.events.movements import End, FixationEnd, SaccadeEnd
from streamgaze.events.quality import Quality
from streamgaze.events.scanpath import ScanpathEvent
from streamgaze.events.session import Alert, MarkerEvent
from streamgaze.events.structure import LockedEvent, StructureEvent
from streamgaze.inputs import Input
from streamgaze.pipeline import Pipeline
from streamgaze.report.stimuli import Stimulus
from streamgaze.source import Chunk, Recording
from streamgaze.sphere import from_plane

POOLED = "all trials together"
_POOLED_ROUNDS = 150  # updates, each with the work of one new fixation


@dataclass
class View:
    """The final structure of a trial, a stimulus or a whole recording, with the fixations behind it."""

    event: StructureEvent
    fixations: Floats  # rows of x, y, start and end; for a headset, in the plane at `anchor`
    regions: Ints
    follows: Bools  # whether each came straight after the one before
    anchor: tuple[float, float] | None
    stimulus: str | None = None  # as a marker named it
    picture: Stimulus | None = None
    pooled: bool = False

    def gaze(self, x: float, y: float) -> tuple[float, float]:
        """A point of the fixations' plane as events give it."""
        return from_plane(*self.anchor, x, y, 1) if self.anchor else (x, y)


@dataclass
class Run:
    name: str
    config: Config
    notes: list[str]
    t_first: float = 0.0
    samples: int = 0
    rate_hz: float | None = None
    mended: dict[str, int] = field(default_factory=dict)
    views: list[View] = field(default_factory=list)
    trials: list[ScanpathEvent] = field(default_factory=list)
    last: ScanpathEvent | None = None  # has the measures of the whole run
    stimulus_at: dict[float, str] = field(default_factory=dict)  # by the trial's start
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


def analyse(recording: Recording, config: Config, extra: Sequence[Input] = ()) -> Run:
    """`extra` are further inputs, timed from the first sample."""
    config = make_config(config, {"stages": ["gct", "quality", "scanpath"], "gct": {"update_interval_s": float("inf")}})
    run = Run(recording.name, config, [])

    def keep(event: StructureEvent, viewing: Viewing) -> None:
        run.views.append(_view(event, viewing))

    matrix = SaccadeMatrix(config)
    pipeline = Pipeline(config, [lambda config: StructureStage(config, keep), lambda _: matrix])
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
    run.samples, run.rate_hz, run.mended = pipeline.samples_seen, pipeline.rate_hz, pipeline.counts
    run.saccade_rows, run.notes = matrix.rows, list(recording.notes)
    _sort_out(run)
    return run


def _view(event: StructureEvent, viewing: Viewing) -> View:
    held = viewing.held
    fixations, regions = held.table[:4, : held.count].T.copy(), held.indices[0, : held.count].copy()
    follows = held.table[FOLLOWS, : held.count] != 0
    return View(event, fixations, regions * bool(event.regions), follows, held.anchor if held.headset else None)


def pooled(run: Run) -> View | None:
    """All trials as one viewing, unless they are known to have shown different things."""
    if len(run.views) < 2 or run.config.structure.per != "trial":
        return None
    if len({(view.stimulus, view.picture) for view in run.views}) > 1:
        return None
    viewing, last = Viewing(POOLED, run.config), run.views[-1]
    held = viewing.held
    for view in run.views:
        viewing.outside += view.event.outside
        for index, (x, y, start, end) in enumerate(view.fixations.tolist()):
            if held.count and start == held.table[T_END, held.count - 1]:  # carried over from the trial before
                held.table[T_END, held.count - 1] = end
            else:
                held.add(*view.gaze(x, y), start, end, bool(view.follows[index]))
    work = Workspace(run.config.structure.max_fixations, viewing.regions.id_limit)
    for _ in range(_POOLED_ROUNDS):
        event = StructureEvent(last.event.t, last.event.t_decided, POOLED, True, 0, 0, 0, last.event.mapped, None)
        event.size_deg = last.event.size_deg
        viewing.describe(event, work)
    view = _view(event, viewing)
    view.stimulus, view.picture, view.pooled = last.stimulus, last.picture, True
    return view


def _with_inputs(chunks: Iterable[Chunk], extra: Sequence[Input], run: Run) -> Iterator[Chunk]:
    started = False
    for chunk in chunks:
        if not started and chunk.samples:
            started, run.t_first = True, float(chunk.samples.t[0])
            yield Chunk(inputs=[replace(item, t=item.t + run.t_first) for item in extra])
        run.alerts += [alert for alert in chunk.alerts if alert.active]
        yield chunk


def _sort_out(run: Run) -> None:
    """Drop the time between trials, and find each trial's stimulus."""
    run.trials = [trial for trial in run.trials if trial.trial is not None] or run.trials
    run.views = [view for view in run.views if view.event.name is not None] or run.views
    showing, start = Showing(run.config), None
    for marker in run.markers:
        if showing.read(marker.t, marker.text):
            start = None if showing.trial is None else marker.t
        if showing.stimulus and start is not None:
            run.stimulus_at.setdefault(start, showing.stimulus)
    if run.config.structure.per == "stimulus":
        run.views = list({view.event.name: view for view in run.views}.values())
    by_end = {(trial.trial, trial.t): run.stimulus_at.get(trial.t_start) for trial in run.trials}
    for view in run.views:
        view.stimulus = by_end.get((view.event.name, view.event.t))
