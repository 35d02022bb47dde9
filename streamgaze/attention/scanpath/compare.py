"""Which of two stimuli is the more complex, from the scanpaths of the people who saw both."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from msgspec.structs import astuple

from streamgaze.compiled import Floats
from streamgaze.events.scanpath import Measures

# The way each measure goes on the more complex stimulus. Degrees stand for length, as points depend on the rate.
RULE = {"fixations": 1, "total_saccade_deg": 1, "total_time_s": 1, "max_fixation_s": -1}
_SAME_TIME = 0.01  # mean total times that differ by less than this share are taken as set by the experiment

Interval = tuple[float, float]


@dataclass(frozen=True)
class Effect:
    """The second stimulus minus the first, with 95% intervals. `dz` is the mean difference over its SD."""

    measure: str
    first: float
    second: float
    interval: Interval
    dz: float | None  # None if everyone's difference is the same
    dz_interval: Interval | None
    points_to: str | None  # the stimulus that this measure calls more complex, if it is part of the rule

    @property
    def difference(self) -> float:
        return self.second - self.first

    @property
    def clear(self) -> bool:
        return self.interval[0] * self.interval[1] > 0


@dataclass(frozen=True)
class Comparison:
    first: str
    second: str
    participants: int
    effects: tuple[Effect, ...]

    @property
    def more_complex(self) -> str | None:
        """The stimulus to which every measure of the rule points, leaving out any that does not differ."""
        named = [effect.points_to for effect in self.effects if effect.points_to]
        return named[0] if len(named) >= len(RULE) - 1 and len(set(named)) == 1 else None


def compare_stimuli(viewings: Iterable[tuple[str, str, Measures]]) -> list[Comparison]:
    """From (participant, stimulus, measures), every pair that two or more people saw. Repeats are averaged."""
    seen: dict[str, dict[str, list[tuple[float, ...]]]] = {}
    for participant, stimulus, measures in viewings:
        seen.setdefault(stimulus, {}).setdefault(participant, []).append(astuple(measures))
    means = {name: {who: np.mean(rows, axis=0) for who, rows in people.items()} for name, people in seen.items()}
    comparisons = []
    for first, second in combinations([name for name in means if len(means[name]) > 1], 2):
        both = [who for who in means[first] if who in means[second]]
        if len(both) > 1:
            a, b = (np.array([means[name][who] for who in both]).T for name in (first, second))
            effects = (_effect(*row, first, second) for row in zip(Measures.__struct_fields__, a, b, strict=True))
            comparisons.append(Comparison(first, second, len(both), tuple(effects)))
    return comparisons


def _effect(measure: str, a: Floats, b: Floats, first: str, second: str) -> Effect:
    from scipy.special import nctdtrinc, stdtrit  # slow to import, and most reports compare nothing

    n, mean, sd = len(a), float((b - a).mean()), float((b - a).std(ddof=1))
    margin = float(stdtrit(n - 1, 0.975)) * sd / math.sqrt(n)
    dz = dz_interval = None
    if sd > 1e-9:
        dz = mean / sd
        low, high = (float(nctdtrinc(n - 1, p, dz * math.sqrt(n))) / math.sqrt(n) for p in (0.975, 0.025))
        dz_interval = (low, high) if math.isfinite(low + high) else None
    fixed = measure == "total_time_s" and abs(mean) < _SAME_TIME * a.mean()
    lean = 0.0 if fixed or abs(mean) < 1e-9 else RULE.get(measure, 0) * mean
    points_to = None if not lean else second if lean > 0 else first
    return Effect(measure, float(a.mean()), float(b.mean()), (mean - margin, mean + margin), dz, dz_interval, points_to)
