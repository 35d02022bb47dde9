"""Who saw what, for the comparison of stimuli."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from streamgaze.errors import StreamgazeError
from streamgaze.events.scanpath import Measures
from streamgaze.report.analysis import Run
from streamgaze.stimulus.placing import is_number

DEFAULT_NAMES = r"(?P<participant>[^_.]+)(?:_(?P<stimulus>[^.]+))?"
MAX_STIMULI = 60  # pairs grow with the square


class Seen(NamedTuple):
    recording: str
    participant: str
    stimulus: str
    measures: Measures


def name_pattern(text: str | None) -> re.Pattern[str] | None:
    if text is None:
        return None
    try:
        pattern = re.compile(text)
    except re.error as error:
        raise StreamgazeError(f"--names {text!r} is not a regular expression ({error}); correct it") from error
    if "participant" not in pattern.groupindex:
        raise StreamgazeError(f"--names has no group called participant; write it like {DEFAULT_NAMES}")
    return pattern


def who_saw_what(runs: Sequence[Run], names: re.Pattern[str] | None) -> list[Seen]:
    """A trial's stimulus is what a marker calls it; a recording without trials has it in the file's name."""
    seen = []
    for run in runs:
        match = re.search(names or DEFAULT_NAMES, run.path.name)
        if names and not (match := match or names.search(run.path.resolve().as_posix())):
            raise StreamgazeError(f"--names does not match {run.path}; change it so that it fits every file")
        parts = match.groupdict() if match else {}
        for trial in run.trials:
            participant = parts.get("participant") if names or trial.trial is None else run.name
            stimulus = run.stimulus_of(trial)
            if trial.trial is None or names:
                stimulus = stimulus or parts.get("stimulus")
            if not stimulus and trial.trial and not is_number(trial.trial):
                stimulus = trial.trial
            if participant and stimulus and trial.measures.fixations:
                seen.append(Seen(run.name, participant, stimulus, trial.measures))
    return seen
