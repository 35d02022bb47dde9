"""The figures of docs/search.md: the paper's table, the ablations, and what the pipeline recovers of `sim:search`."""

import itertools

import numpy as np

from streamgaze.config import make_config
from streamgaze.drivers.replay import until
from streamgaze.drivers.search import LINGER_S, simulate_search, trials
from streamgaze.pipeline import Pipeline
from streamgaze.search.generator import CONDITIONS, generate
from streamgaze.search.layout import ABSENT
from streamgaze.search.policy_file import load_policy
from streamgaze.search.predict import outcomes
from streamgaze.search.simulate import simulate
from streamgaze.search.table import condition_row, table
from streamgaze.search.text import table_text

LAYOUTS = 1000
TRIALS = 15  # in each condition
MATCH_DEG = 0.5
TRACKERS = ((1000, 0.02), (60, 0.1))  # Hz, and degrees of noise


def entries_per_group(policy: str) -> float:
    """How often the eye enters each group before all 48 elements are seen. Searching group by group gives 1."""
    rng, agent = np.random.default_rng(0), load_policy(policy)
    walks = (simulate(generate(48, True, rng), agent, 1, rng, ABSENT) for _ in range(LAYOUTS))
    return float(np.mean([(1 + np.count_nonzero(np.diff(walk.elements // 4))) / 12 for walk in walks]))


def recovery(method: str, rate_hz: float, noise_deg: float) -> str:
    """A model fixation is recovered if a detected one has its middle within the step and lies on the element."""
    recovered = total = exact = 0
    for seed, (structured, set_size) in enumerate(CONDITIONS):
        settings = {
            "stages": ["search"],
            "detector": {"method": method},
            "sim": {"rate_hz": rate_hz, "noise_deg": noise_deg, "seed": seed},
            "search": {"structured": structured, "set_size": set_size},
        }
        config = make_config(settings)
        truth = list(itertools.islice(trials(config), TRIALS))
        chunks = until(simulate_search(config).chunks, truth[-1].step_ends_s[-1] + 0.9)
        events = list(Pipeline(config).run(chunks))
        t, x, y = np.array([((e.t_start + e.t_end) / 2, e.x, e.y) for e in events if e.type == "fixation.end"]).T
        finals = {e.trial: (e.fixations, e.revisits) for e in events if e.type == "search" and e.final}
        for number, trial in enumerate(truth, 1):
            search, ends = trial.search, trial.step_ends_s
            edges = [trial.start_s, *ends[:-1], ends[-1] + LINGER_S]
            for (start, end), place in zip(itertools.pairwise(edges), search.layout.xy[search.elements], strict=True):
                recovered += ((t >= start) & (t < end) & (np.hypot(x - place[0], y - place[1]) < MATCH_DEG)).any()
            total += len(ends)
            measures = outcomes(search)
            exact += finals.get(str(number)) == (measures.fixations[0], measures.revisits[0])
    return f"{recovered / total:.1%} of {total} fixations; exact counts in {exact} of {TRIALS * len(CONDITIONS)} trials"


def main() -> None:
    print(table_text(table(load_policy(), LAYOUTS)), "\n")
    for name in ("trained", "no-chunks", "untrained"):
        rows = [condition_row(load_policy(name), structured, 48, LAYOUTS, 0) for structured in (True, False)]
        cells = [
            f"{row.fixations:.1f} +- {1.96 * row.fixations_se:.1f} fixations, {row.time_s:.1f} s, "
            f"within {row.within_group_share:.2f}"
            for row in rows
        ]
        print(f"{name} at 48: {' | '.join(cells)} | {entries_per_group(name):.2f} entries a group")
    print()
    for method, (rate_hz, noise_deg) in itertools.product(("auto", "ivt", "idt"), TRACKERS):
        print(f"{method}, {rate_hz} Hz, noise {noise_deg}: {recovery(method, rate_hz, noise_deg)}")


if __name__ == "__main__":
    main()
