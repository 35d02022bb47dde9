"""What the model expects of a layout: each measure of a search, with its spread."""

from typing import NamedTuple

import msgspec
import numpy as np

from streamgaze.compiled import Floats
from streamgaze.search.layout import ABSENT, Layout
from streamgaze.search.policy import Policy
from streamgaze.search.process import MEMORY_ITEMS
from streamgaze.search.simulate import Searches, simulate

WALKS = 500


class Outcomes(NamedTuple):
    """One entry for each search."""

    fixations: Floats
    revisits: Floats
    time_s: Floats
    within_group_share: Floats  # of the moves between elements; NaN if the first fixation ends the search


class Spread(msgspec.Struct, frozen=True):
    mean: float
    sd: float
    low: float  # 5th percentile
    median: float
    high: float  # 95th percentile

    @property
    def range(self) -> tuple[float, float]:
        return self.low, self.high

    @classmethod
    def of(cls, values: Floats) -> "Spread":
        known = values[~np.isnan(values)]
        if not known.size:
            return cls(*[float("nan")] * 5)
        low, median, high = np.quantile(known, [0.05, 0.5, 0.95], method="inverted_cdf").tolist()
        return cls(float(known.mean()), float(known.std()), low, median, high)


class Prediction(msgspec.Struct, frozen=True):
    elements: int
    groups: int
    grouped_by_proximity: int  # elements
    searches: int
    fixations: Spread
    revisits: Spread
    time_s: Spread
    within_group_share: Spread
    gave_up_share: float  # such searches count with the values at which they stopped
    oversized_groups: list[str]  # too large for short-term memory, so that they cannot become chunks alone


def running_measures(searches: Searches) -> Outcomes:
    """By step: the measures of a search that ended there."""
    fixations = searches.running(np.ones(len(searches.elements)))
    within = searches.layout.related[np.roll(searches.elements, 1), searches.elements] & (fixations > 1)
    share = searches.running(within) / np.where(fixations > 1, fixations - 1, np.nan)
    return Outcomes(fixations, searches.running(searches.revisit), searches.running(searches.step_s), share)


def outcomes(searches: Searches) -> Outcomes:
    return Outcomes(*(measure[searches.offsets[1:] - 1] for measure in running_measures(searches)))


def outcomes_for_targets(walks: Searches, target: int | None = None) -> tuple[Outcomes, float]:
    """Read a search for each target (or for one) off walks over the whole layout. Also gives the share given up.

    The agent cannot see the target, so a search is exactly a walk up to the first fixation on it.
    """
    last = walks.offsets[1:] - 1
    if target == ABSENT:
        return outcomes(walks), float(1 - walks.found.mean())
    ends = np.repeat(last, len(walks.layout)).reshape(len(walks), -1)
    missed = np.ones(ends.shape, dtype=np.bool_)
    first_visits = np.flatnonzero(~walks.revisit)
    where = walks.search_of_step[first_visits], walks.elements[first_visits]
    ends[where], missed[where] = first_visits, False
    if target is not None:
        ends, missed = ends[:, target], missed[:, target]
    return Outcomes(*(measure[ends.ravel()] for measure in running_measures(walks))), float(missed.mean())


def predict(
    layout: Layout,
    policy: Policy,
    rng: np.random.Generator,
    target: int | None = None,
    start: tuple[float, float] = (0.0, 0.0),
    walks: int = WALKS,
) -> Prediction:
    """For one target, for `ABSENT`, or by default for a target that is equally likely to be any element."""
    layout.check_target(target)
    found, gave_up = outcomes_for_targets(simulate(layout, policy, walks, rng, ABSENT, start), target)
    fixations, revisits, time_s, share = (Spread.of(measure) for measure in found)
    sizes = layout.membership.sum(axis=0)
    oversized = [name for name, size in zip(layout.group_names, sizes, strict=True) if size > MEMORY_ITEMS]
    return Prediction(
        len(layout),
        len(sizes),
        layout.by_proximity,
        len(found.fixations),
        fixations,
        revisits,
        time_s,
        share,
        gave_up,
        oversized,
    )
