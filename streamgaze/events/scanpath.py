"""The scanpath so far, and each trial's when it is over."""

import msgspec

from streamgaze.events.base import Event


class Measures(msgspec.Struct, gc=False):
    """A saccade here is all the gaze between two fixations or pursuits, counted in gaze points and in degrees."""

    fixations: int = 0
    max_fixation_s: float = 0.0
    total_fixation_s: float = 0.0
    max_saccade_points: int = 0
    total_saccade_points: int = 0
    max_saccade_deg: float = 0.0
    total_saccade_deg: float = 0.0
    total_time_s: float = 0.0


class Fixation(msgspec.Struct, gc=False):
    """The part of a fixation that lies within the trial."""

    t_start: float
    t_end: float
    x: float
    y: float


class Step(msgspec.Struct, gc=False):
    """A row of the saccade matrix: the gaze points stamped after `t_start` and before `t_end`."""

    t_start: float
    t_end: float
    points: int
    deg: float | None  # null if it leads into a loss or a pause, out of a loss, or to the end of the trial


class AreaMeasures(msgspec.Struct, gc=False):
    name: str
    first_fixation_s: float | None = None  # from the start of the trial
    first_duration_s: float | None = None
    dwell_s: float = 0.0
    fixations: int = 0
    visits: int = 0


class ScanpathEvent(Event, tag="scanpath"):
    """Sent after each fixation, pursuit and loss, and once more, as `final`, when a trial is over.

    `areas` and `transitions` hold what this fixation changed; in a final event they hold everything.
    """

    trial: str | None  # null outside trials, and so throughout a run that has none
    t_start: float  # of the trial
    final: bool
    truncated: bool  # ended by the end of the data, not by a marker
    measures: Measures  # of the trial
    overall: Measures  # of the whole run
    fixation: Fixation | None
    step: Step | None  # the one that led here
    areas: tuple[AreaMeasures, ...]
    transitions: tuple[tuple[str, str, int], ...]  # from, to, count
