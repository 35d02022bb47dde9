"""Speed of the visual-search model."""

import time

import numpy as np

from benchmarks.common import Row, median_times, report
from streamgaze.config import make_config
from streamgaze.inputs.areas import SetAreas
from streamgaze.search.areas import areas_of
from streamgaze.search.generator import generate
from streamgaze.search.layout import Layout
from streamgaze.search.policy_file import load_policy
from streamgaze.search.predict import outcomes, predict
from streamgaze.search.simulate import simulate
from streamgaze.search.stage import SearchStage
from streamgaze.search.train import UPDATES, train

SEARCHES = 10_000
LAYOUTS = 50
TIMED_UPDATES = 600


def main() -> None:
    rng, policy = np.random.default_rng(100), load_policy()
    stage = SearchStage(make_config())
    large = Layout.of(rng.uniform(-20, 20, (400, 2)))
    displays = [SetAreas(0.0, areas_of(generate(48, False, rng))) for _ in range(LAYOUTS)]

    def searches(set_size: int, structured: bool) -> None:
        for _ in range(LAYOUTS):
            outcomes(simulate(generate(set_size, structured, rng), policy, SEARCHES // LAYOUTS, rng))

    times = median_times(
        {
            "24 structured": lambda: searches(24, True),
            "24 unstructured": lambda: searches(24, False),
            "48 unstructured": lambda: searches(48, False),
            "predict 48": lambda: predict(generate(48, False, rng), policy, rng),
            "predict 400": lambda: predict(large, policy, rng),
            "areas": lambda: [stage.apply(display, 0.0) for display in displays],
        },
        repeats=3,
    )
    start = time.perf_counter()
    train(updates=TIMED_UPDATES)
    training_s = (time.perf_counter() - start) * UPDATES / TIMED_UPDATES

    rows = []
    for name in ("24 structured", "24 unstructured", "48 unstructured"):
        rate = SEARCHES / times[name]
        goal = {"goal": "10,000", "met": rate >= 10_000} if name.startswith("24") else {}
        rows.append(Row(f"Searches a second, {name}", f"{rate:,.0f}", **goal))
    rows += [
        Row("Prediction for 48 elements", f"{times['predict 48'] * 1e3:.0f} ms"),
        Row("Prediction for 400 elements", f"{times['predict 400']:.1f} s"),
        Row("The stage taking 48 new areas", f"{times['areas'] / LAYOUTS * 1e3:.1f} ms"),
        Row("Training", f"{training_s:.0f} s", goal="under 600 s", met=training_s < 600),
    ]
    method = (
        f"One core, median of three. Separate searches with their measures, over {LAYOUTS} new layouts. "
        f"Training is timed over {TIMED_UPDATES} updates and scaled to {UPDATES:,}, which overstates it: "
        "early updates are the slowest."
    )
    report("search", "Visual-search model", method, rows)


if __name__ == "__main__":
    main()
