"""What the scanpath and structure stages cost the live thread, early and late in a run, beside refitting k-means."""

import gc
import time

import numpy as np
from sklearn.cluster import KMeans

from benchmarks.common import Row, report
from streamgaze import Pipeline
from streamgaze.attention.structure import StructureStage
from streamgaze.config import make_config
from streamgaze.drivers.replay import until
from streamgaze.drivers.simulator import random_saccades
from streamgaze.events.movements import FixationEnd
from streamgaze.ring import WIDTH

BLOCK_S = 120
GOAL_US = 200
clock = time.perf_counter


def pushes(pipeline: Pipeline, block: np.ndarray, start_s: float) -> tuple[np.ndarray, np.ndarray]:
    """Microseconds for each push of one sample, and for those that ended a fixation."""
    costs, ended = [], []
    for t, x, y in (block + np.array([start_s, 0, 0])).tolist():
        before = clock()
        events = pipeline.push(t, x, y)
        costs.append(clock() - before)
        if any(isinstance(event, FixationEnd) for event in events):
            ended.append(costs[-1])
    return np.array(costs) * 1e6, np.array(ended) * 1e6


def spread(costs: np.ndarray) -> str:
    return " / ".join(f"{value:.0f}" for value in np.percentile(costs, [50, 99, 99.9]))


def make(stages: list[str], **structure: object) -> Pipeline:
    pipeline = Pipeline({"stages": stages, "detector": {"method": "ivt"}, "structure": structure})
    for stage in pipeline.stages:
        stage.warm_up()
    return pipeline


def live_rows(block: np.ndarray) -> list[Row]:
    both = ["scanpath", "structure"]
    warm = make(both)
    pushes(warm, block[:3000], 0)
    gc.freeze()
    bare = pushes(make([]), block, 0)
    aged = make(both)
    found = {"first hour": pushes(aged, block, 0)}
    late_s = 9 * 3600
    for start_s in range(BLOCK_S, late_s, BLOCK_S):
        aged.push(block[:, 0] + start_s, block[:, 1], block[:, 2])
    found["tenth hour, 1000 fixations held"] = pushes(aged, block, late_s)
    for name, pipeline in (("10 s trials", make(both)), ("10 s trials, k by silhouette", make(both, k="auto"))):
        for t in range(0, BLOCK_S, 10):
            pipeline.mark(t, f"trial {t}")
        found[name] = pushes(pipeline, block, 0)
    rows = []
    for name, (every, ended) in found.items():
        rows.append(Row(f"Any push, {name}", f"{spread(every)} us", f"detector alone {spread(bare[0])} us"))
        added = np.median(ended) - np.median(bare[1])
        ours, peer = f"{spread(ended)} us", f"detector alone {spread(bare[1])} us"
        rows.append(Row(f"Ending a fixation, {name}", ours, peer, f"median adds under {GOAL_US} us", added < GOAL_US))
    return rows


def refit_rows(block: np.ndarray) -> list[Row]:
    points = [(e.x, e.y) for e in make([]).push(*block.T) if isinstance(e, FixationEnd)]
    rng = np.random.default_rng(0)
    points = (np.resize(points, (1000, 2)) + rng.normal(0, 0.5, (1000, 2))).tolist()
    stage, no_rows, costs = StructureStage(make_config()), np.zeros((0, WIDTH)), []
    for i, (x, y) in enumerate(points):
        fixation = FixationEnd(i + 0.5, i + 0.5, i, float(i), i + 0.5, False, x, y)
        before = clock()
        stage.process(no_rows, [fixation])
        costs.append(clock() - before)
    rows = []
    for count in (30, 1000):
        refits = []
        for held in range(count - 9, count + 1):
            before = clock()
            KMeans(5, n_init=10, random_state=0).fit(points[:held])
            refits.append(clock() - before)
        ours, peer = np.median(costs[count - 10 : count]), np.median(refits)
        text = f"{ours * 1e6:.0f} us ({peer / ours:.0f}x)", f"scikit-learn {peer * 1e6:.0f} us"
        rows.append(Row(f"A new fixation among {count}", *text, "10x", peer / ours >= 10))
    return rows


def main() -> None:
    chunks = until(random_saccades(make_config().sim).chunks, BLOCK_S)
    block = np.concatenate([chunk.samples.data for chunk in chunks if chunk.samples])[:, :3]
    method = (
        "Time of `Pipeline.push` for one simulated 1000 Hz sample with I-VT and both stages, as p50 / p99 / p99.9 "
        "over two minutes; the tenth hour follows nine hours of samples without a marker. A new fixation is the whole "
        "structure update (regions, envelopes, links, event) against refitting KMeans alone with ten starts."
    )
    report("structure", "Scanpath and structure", method, live_rows(block) + refit_rows(block))


if __name__ == "__main__":
    main()
