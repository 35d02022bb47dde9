"""The model in the paper's eight conditions, beside what the paper reports."""

import math
from typing import NamedTuple

import msgspec
import numpy as np

from streamgaze.errors import StreamgazeError
from streamgaze.search.generator import CONDITIONS, GRIDS, generate
from streamgaze.search.layout import ABSENT
from streamgaze.search.policy import Policy
from streamgaze.search.predict import Outcomes, outcomes_for_targets
from streamgaze.search.simulate import simulate

LAYOUTS = 500
MAX_LAYOUTS = 20_000

# By (structured, set size). The paper's model: fixations and revisits, from its Table 1.
PAPER = {
    (True, 16): (8.6, 0.2),
    (True, 24): (12.7, 1.1),
    (True, 36): (21.9, 3.5),
    (True, 48): (36.9, 12.3),
    (False, 16): (8.8, 0.3),
    (False, 24): (12.9, 1.0),
    (False, 36): (27.9, 9.7),
    (False, 48): (38.5, 16.2),
}
# Its participants' mean search times. The other four are only plotted there.
HUMAN_TIME_S = {(True, 16): 2.1, (False, 16): 2.1, (True, 36): 3.9, (False, 36): 5.0}


class Row(msgspec.Struct, frozen=True):
    """Means over searches. `sd` is between searches; `se` is the mean's standard error, from the layouts' means."""

    structured: bool
    set_size: int
    fixations: float
    revisits: float
    time_s: float
    within_group_share: float
    fixations_sd: float
    revisits_sd: float
    time_sd_s: float
    fixations_se: float
    time_se_s: float


class Difference(NamedTuple):
    """With its 95% interval."""

    mean: float
    low: float
    high: float


class HumanFit(NamedTuple):
    """Human time as a line in the model's time."""

    intercept_s: float
    slope: float
    r_squared: float
    rmse_s: float

    def __call__(self, model_s: float) -> float:
        return self.intercept_s + self.slope * model_s


def table(policy: Policy, layouts: int = LAYOUTS, seed: int = 0) -> list[Row]:
    """Each condition gets new layouts, and each layout is searched once for every one of its elements."""
    if not 2 <= layouts <= MAX_LAYOUTS:
        raise StreamgazeError(f"ask for 2 to {MAX_LAYOUTS:,} layouts a condition, not {layouts:,}")
    return [condition_row(policy, structured, set_size, layouts, seed) for structured, set_size in CONDITIONS]


def condition_row(policy: Policy, structured: bool, set_size: int, layouts: int, seed: int) -> Row:
    # Separate streams, so that every policy meets the same layouts.
    layout_rng, agent_rng = np.random.default_rng([seed, set_size, structured]).spawn(2)
    each = [
        outcomes_for_targets(simulate(generate(set_size, structured, layout_rng), policy, 1, agent_rng, ABSENT))[0]
        for _ in range(layouts)
    ]
    fixations, revisits, time_s, share = Outcomes(*np.stack(each, axis=1))
    return Row(
        structured,
        set_size,
        fixations=float(fixations.mean()),
        revisits=float(revisits.mean()),
        time_s=float(time_s.mean()),
        within_group_share=float(np.nanmean(share)),
        fixations_sd=float(fixations.std()),
        revisits_sd=float(revisits.std()),
        time_sd_s=float(time_s.std()),
        fixations_se=float(fixations.mean(axis=1).std(ddof=1) / math.sqrt(layouts)),
        time_se_s=float(time_s.mean(axis=1).std(ddof=1) / math.sqrt(layouts)),
    )


def structured_advantage(rows: list[Row]) -> dict[int, tuple[Difference, Difference]]:
    """By set size: the fixations, and the seconds, that a structured layout saves."""
    by_condition = {(row.structured, row.set_size): row for row in rows}
    saved = {}
    for set_size in GRIDS:
        grouped, loose = by_condition[True, set_size], by_condition[False, set_size]
        saved[set_size] = (
            _difference(loose.fixations - grouped.fixations, loose.fixations_se, grouped.fixations_se),
            _difference(loose.time_s - grouped.time_s, loose.time_se_s, grouped.time_se_s),
        )
    return saved


def human_fit(rows: list[Row]) -> HumanFit:
    """Least squares over the four published human means."""
    model_s = {(row.structured, row.set_size): row.time_s for row in rows}
    model, human = np.array([(model_s[condition], time_s) for condition, time_s in HUMAN_TIME_S.items()]).T
    slope, intercept = np.polyfit(model, human, 1)
    square_error = float(np.mean((intercept + slope * model - human) ** 2))
    return HumanFit(float(intercept), float(slope), 1 - square_error / float(human.var()), math.sqrt(square_error))


def _difference(mean: float, *standard_errors: float) -> Difference:
    half = 1.96 * math.hypot(*standard_errors)
    return Difference(mean, mean - half, mean + half)
