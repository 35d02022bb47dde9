"""How well events agree with a coder's labels."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from streamgaze.compiled import Bools, Floats, Ints
from streamgaze.events import Event
from streamgaze.events.movements import End, SaccadeEnd, SaccadeLanding, SaccadeStart
from streamgaze.sphere import distance

CLASSES = ("fixation", "saccade", "pso", "pursuit", "blink", "other")
FIXATION, SACCADE, PSO, PURSUIT, BLINK, OTHER = range(len(CLASSES))

MIN_OVERLAP = 0.2  # intersection over union, for two saccades to be the same one
EARLY_ALARM_S = 0.01
WARM_UP_S = 0.1
BLINK_MARGIN_S = 0.05  # nothing is held against a detector this close to a blink
LARGE_SACCADE_DEG = 5.0
_STAMP_SLACK_S = 1e-7


@dataclass(frozen=True)
class Labelled:
    """A recording in degrees, with one index into CLASSES for each sample."""

    t: Floats
    x: Floats
    y: Floats
    labels: Ints
    headset: bool = False


def _spans(mask: Bools) -> Ints:
    """Start and stop of each run of True."""
    return np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2)


def _covered(t: Floats, begins: Floats, ends: Floats) -> Bools:
    depth = np.zeros(len(t) + 1, np.int64)
    np.add.at(depth, np.searchsorted(t, begins), 1)
    np.add.at(depth, np.searchsorted(t, ends, "right"), -1)
    return np.cumsum(depth[:-1]) > 0


def label_samples(t: Floats, events: Sequence[Event]) -> Ints:
    """The class of the finished event that holds each sample."""
    labels = np.full(len(t), OTHER)
    for event in events:
        if isinstance(event, End) and (kind := event.type.partition(".")[0]) in CLASSES:
            start, stop = np.searchsorted(t, (event.t_start - _STAMP_SLACK_S, event.t_end + _STAMP_SLACK_S))
            labels[start:stop] = CLASSES.index(kind)
    return labels


def _ratio(part: float, whole: float) -> float:
    return float(part / whole) if whole else math.nan


def _median(values: Sequence[float]) -> float:
    return float(np.median(values)) if values else math.nan


def _kappa(confusion: Ints, kind: int) -> float:
    """Cohen's kappa for one class against the rest."""
    total, both = float(confusion.sum()), float(confusion[kind, kind])
    coded, found = float(confusion[kind].sum()), float(confusion[:, kind].sum())
    return _ratio(2 * (total * both - coded * found), total * (coded + found) - 2 * coded * found)


class Tally:
    """Pools recordings into one set of figures. Without a `pso` class in the labels, pso counts as saccade."""

    def __init__(self, has_pso: bool, landing_at: float = 0.5) -> None:
        self.confusion = np.zeros((len(CLASSES), len(CLASSES)), np.int64)  # [coder, detector]
        self._has_pso, self._landing_at = has_pso, landing_at
        self._saccades = self._matched = self._invented = self._blinks = self._in_blinks = 0
        self._due = self._spurious = 0
        self._duration_s = 0.0
        self._alarm_delays: list[float] = []
        self._end_delays: list[float] = []
        self._landing_errors: list[float] = []

    def add(self, recording: Labelled, events: Sequence[Event]) -> None:
        t, coded = recording.t, recording.labels
        found = label_samples(t, events)
        if not self._has_pso:
            found[found == PSO] = SACCADE
        np.add.at(self.confusion, (coded, found), 1)
        unjudged, saccades = _spans(coded >= BLINK), _spans(coded == SACCADE)
        excused = _covered(t, t[unjudged[:, 0]] - BLINK_MARGIN_S, t[unjudged[:, 1] - 1] + BLINK_MARGIN_S)
        self._duration_s += t[-1] - t[0]
        self._blinks += len(_spans(coded == BLINK))
        self._end_delays += [event.t_decided - event.t_end for event in events if isinstance(event, SaccadeEnd)]
        self._match_saccades(saccades, _spans(found == SACCADE), coded, excused)
        self._match_alarms(t, saccades, excused, [e.t_decided for e in events if isinstance(e, SaccadeStart)])
        self._measure_landings(recording, saccades, [event for event in events if isinstance(event, SaccadeLanding)])

    def _match_saccades(self, saccades: Ints, found: Ints, coded: Ints, excused: Bools) -> None:
        taken: set[int] = set()
        for start, stop in saccades.tolist():
            near = range(np.searchsorted(found[:, 1], start, "right"), np.searchsorted(found[:, 0], stop))
            overlaps = {
                k: (min(stop, found[k, 1]) - max(start, found[k, 0]))
                / (max(stop, found[k, 1]) - min(start, found[k, 0]))
                for k in near
                if k not in taken
            }
            if overlaps and overlaps[best := max(overlaps, key=overlaps.__getitem__)] >= MIN_OVERLAP:
                taken.add(best)
        self._saccades += len(saccades)
        self._matched += len(taken)
        for k, (start, stop) in enumerate(found.tolist()):
            self._invented += k not in taken and not excused[start:stop].any()
            self._in_blinks += bool(np.mean(coded[start:stop] == BLINK) > 0.5)

    def _match_alarms(self, t: Floats, saccades: Ints, excused: Bools, times: list[float]) -> None:
        alarms = np.array([time for time in times if time >= t[0] + WARM_UP_S])
        spare, unused = ~excused[np.searchsorted(t, alarms).clip(max=len(t) - 1)], 0
        for start, stop in saccades[t[saccades[:, 0]] >= t[0] + WARM_UP_S].tolist():
            self._due += 1
            k = max(unused, int(np.searchsorted(alarms, t[start] - EARLY_ALARM_S)))
            if k < len(alarms) and alarms[k] <= t[stop - 1]:
                self._alarm_delays.append(max(alarms[k] - t[start], 0.0))
                spare[k], unused = False, k + 1
        self._spurious += int(spare.sum())

    def _measure_landings(self, recording: Labelled, saccades: Ints, predictions: list[SaccadeLanding]) -> None:
        t, x, y, headset = recording.t, recording.x, recording.y, int(recording.headset)
        times = np.array([prediction.t_decided for prediction in predictions])
        settles = dict(_spans(recording.labels == PSO).tolist())
        for start, stop in saccades.tolist():
            rest = settles.get(stop, stop) - 1
            amplitude = distance(x[start], y[start], x[rest], y[rest], headset)
            if amplitude >= LARGE_SACCADE_DEG:
                deadline = (1 - self._landing_at) * t[start] + self._landing_at * t[stop - 1]
                k = int(np.searchsorted(times, deadline, "right")) - 1
                miss = amplitude
                if k >= 0 and times[k] >= t[start]:
                    miss = distance(predictions[k].x, predictions[k].y, x[rest], y[rest], headset)
                self._landing_errors.append(miss / amplitude)

    def figures(self) -> dict[str, float]:
        """Every figure, NaN where the labels or the detector give nothing to measure."""
        judged = self.confusion.copy()
        judged[BLINK:] = 0
        kappas = {
            f"kappa_{CLASSES[kind]}": _kappa(self.confusion if kind == BLINK else judged, kind)
            if self.confusion[kind].any()
            else math.nan
            for kind in range(OTHER)
        }
        return kappas | {
            "false_saccades_per_blink": _ratio(self._in_blinks, self._blinks),
            "saccade_f1": _ratio(2 * self._matched, self._saccades + self._matched + self._invented),
            "alarm_recall": _ratio(len(self._alarm_delays), self._due),
            "alarm_delay_ms": 1000 * _ratio(sum(self._alarm_delays), len(self._alarm_delays)),
            "alarms_spurious_per_min": 60 * _ratio(self._spurious, self._duration_s),
            "saccade_end_delay_ms": 1000 * _median(self._end_delays),
            "landing_error": _median(self._landing_errors),
        }
