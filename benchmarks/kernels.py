"""Detectors and clustering on the GazeBase recordings, beside their peers, and whether the answers agree."""

import math
import time
from collections import Counter

import dbscan
import numpy as np
import pymovements as pm
from incdbscan import IncrementalDBSCAN
from pymovements.transforms.numpy import pos2vel
from scipy.spatial import Delaunay
from sklearn.cluster import DBSCAN

import streamgaze as sg
from benchmarks.common import DATA, Row, median_times, report
from streamgaze.formats import open_file
from tests.core import reference
from tests.support import columns, of_type

Gaze = tuple[np.ndarray, np.ndarray, np.ndarray]
WINDOW = 1000


def run(gaze: Gaze, method: str, stages: tuple[str, ...] = (), targets: tuple = (), **gct: float) -> list[sg.Event]:
    pipeline = sg.Pipeline({"detector": {"method": method}, "stages": stages, "gct": gct})
    for target in targets:
        pipeline.set_target(*target)
    return pipeline.push(*gaze) + pipeline.flush()


def faster(what: str, ours: float, peers: dict[str, float], times: float, show) -> Row:
    ratio = min(peers.values()) / ours
    peer = ", ".join(f"{name} {show(seconds)}" for name, seconds in peers.items())
    return Row(what, f"{show(ours)} ({ratio:,.1f}x)", peer, f"{times:g}x", ratio >= times)


def detector_rows(files: list[Gaze]) -> list[Row]:
    def their_ivt(x: np.ndarray, y: np.ndarray) -> object:
        velocity = pos2vel(np.c_[x, y], sampling_rate=1000)
        return pm.events.ivt(velocity, minimum_duration=50, velocity_threshold=30)

    def their_gaze(x: np.ndarray, y: np.ndarray) -> object:
        gaze = pm.gaze.from_numpy(position=np.array([x, y]), experiment=pm.Experiment(sampling_rate=1000), orient="col")
        gaze.pos2vel()
        return gaze.detect("ivt", minimum_duration=50, velocity_threshold=30)

    count = sum(len(t) for t, _, _ in files)
    jobs = {
        "ours": lambda: [run(gaze, "ivt") for gaze in files],
        "pymovements' `Gaze.detect`": lambda: [their_gaze(x, y) for _, x, y in files],
        "pymovements' bare numpy functions": lambda: [their_ivt(x, y) for _, x, y in files],
    }
    taken = median_times(jobs, 9)
    rate = lambda seconds: f"{count / seconds / 1e6:.3g} M samples/s"  # noqa: E731
    rows = [faster("I-VT, whole files", taken["ours"], {peer: taken[peer]}, 2, rate) for peer in list(jobs)[1:]]

    ours = median_times({"ours": lambda: [run(gaze, "idt") for gaze in files]})["ours"]
    start = time.perf_counter()
    theirs = [pm.events.idt(np.c_[x, y], minimum_duration=50, dispersion_threshold=1.0).frame for _, x, y in files]
    rows.append(faster("I-DT, whole files", ours, {"pymovements": time.perf_counter() - start}, 100, rate))

    own_count = same = 0
    for gaze, frame in zip(files, theirs, strict=True):
        fixations, inside = of_type(run(gaze, "idt"), "fixation.end"), np.zeros((2, len(gaze[0])), bool)
        for event in fixations:
            inside[0, round(1000 * event.t_start) : round(1000 * event.t_end) + 1] = True
        for onset, offset in frame.select("onset", "offset").rows():
            inside[1, int(onset) : int(offset) + 1] = True
        own_count, same = own_count + len(fixations), same + (inside[0] == inside[1]).sum()
    their_count = sum(map(len, theirs))
    close = abs(own_count / their_count - 1) <= 0.01
    rows.append(Row("I-DT fixations", f"{own_count:,}", f"pymovements {their_count:,}", "within 1%", close))
    rows.append(
        Row("I-DT samples labelled as pymovements does", f"{same / count:.2%}", "", "99%", same >= 0.99 * count)
    )

    t, x, y = files[0]
    kept = np.isfinite(x)
    whole = (t[: kept.sum()], x[kept], y[kept])
    found = [(round(1000 * e.t_start), round(1000 * e.t_end)) for e in of_type(run(whole, "idt"), "fixation.end")]
    equal = found == reference.idt(*whole, 1.0, 0.05)
    rows.append(
        Row("I-DT against the plain reference, one file", "equal" if equal else "different", "", "equal", equal)
    )
    return rows


def windows_of(gaze: Gaze) -> list[np.ndarray]:
    return [points[np.isfinite(points[:, 0])] for points in np.split(np.c_[gaze[1], gaze[2]], len(gaze[0]) // WINDOW)]


def targets_for(gaze: Gaze) -> tuple:
    """These files have no targets, so one is put near where each second ends, to exercise the hulls."""
    rng = np.random.default_rng(0)
    ends = [points[-100:].mean(axis=0) if len(points) else np.zeros(2) for points in windows_of(gaze)]
    # A window starts on each second, whether or not the target has jumped.
    return tuple((float(second), *(end + rng.normal(0, 0.1, 2))) for second, end in enumerate(ends))


def gct_rows(files: list[Gaze]) -> list[Row]:
    windows = [points for gaze in files for points in windows_of(gaze)]
    targets = [targets_for(gaze) for gaze in files]

    def closed() -> list[sg.Event]:
        runs = (
            run(*job[:1], "ivt", ("gct",), job[1], update_interval_s=math.inf)
            for job in zip(files, targets, strict=True)
        )
        return [window for events in runs for window in of_type(events, "gct.window")]

    jobs = {
        "ours": closed,
        "detector": lambda: [run(gaze, "ivt") for gaze in files],
        "dbscan": lambda: [dbscan.DBSCAN(points, 0.5, 150) for points in windows if len(points)],
    }
    taken = median_times(jobs)
    start = time.perf_counter()
    labels = [DBSCAN(eps=0.5, min_samples=150).fit_predict(p) if len(p) else np.empty(0, int) for p in windows]
    peers = {"`dbscan`": taken["dbscan"], "scikit-learn": time.perf_counter() - start}
    each = lambda seconds: f"{1000 * seconds / len(windows):.3g} ms"  # noqa: E731
    rows = [
        faster("Closed GCT window, all levels: what the stage adds", taken["ours"] - taken["detector"], peers, 3, each),
        Row("The same with clean-up and I-VT", f"{each(taken['ours'])} ({taken['dbscan'] / taken['ours']:.1f}x)"),
    ]

    ours, flat = closed(), [target for each_file in targets for target in each_file]
    counts = hulls = asked = 0
    for i, (window, points, label) in enumerate(zip(ours, windows, labels, strict=True)):
        clusters = [Delaunay(points[label == k]) for k in range(label.max(initial=-1) + 1)]
        counts += window.n_clusters == len(clusters)
        for answer, target in ((window.target_inside, flat[i]), (window.delayed, flat[i - 1])):
            if answer is not None:
                asked += 1
                hulls += answer == any(cluster.find_simplex(target[1:]) >= 0 for cluster in clusters)
    shares = Counter(window.count for window in ours)
    classes = ", ".join(f"{shares[name] / len(ours):.1%} {name}" for name in ("none", "single", "multiple"))
    text, paper = f"{counts:,} of {len(ours):,} ({classes})", "the paper: 0.2%, 4.5%, 95.3%"
    rows.append(Row("Cluster counts equal to scikit-learn's", text, paper, "all", counts == len(ours)))
    rows.append(Row("Hull answers equal to SciPy's", f"{hulls:,} of {asked:,}", "", "all", hulls == asked))

    sliding = median_times({"ours": lambda: run(files[0], "ivt", ("gct",), targets[0], update_interval_s=0)}, 2)["ours"]
    points, steps = np.concatenate(windows[:3])[: 2 * WINDOW], WINDOW
    peer = IncrementalDBSCAN(eps=0.5, min_pts=150).insert(points[:WINDOW])
    start = time.perf_counter()
    for i in range(steps):
        peer.insert(points[WINDOW + i : WINDOW + i + 1]).delete(points[i : i + 1])
    theirs = {"`incdbscan`": (time.perf_counter() - start) / steps}
    micro = lambda seconds: f"{1e6 * seconds:,.1f} us a sample"  # noqa: E731
    return [*rows, faster("Sliding GCT, an event at every sample", sliding / len(files[0][0]), theirs, 100, micro)]


def main() -> None:
    paths = sorted((DATA / "gaze" / "gazebase" / "ran").iterdir())
    loaded = (columns(list(open_file(path, sg.Config()).chunks)) for path in paths)
    files = [tuple(np.ascontiguousarray(column[: 100 * WINDOW]) for column in gaze[:3]) for gaze in loaded]
    method = (
        "The first 100 s of the 12 GazeBase random-saccade files (1000 Hz), from arrays in memory, through "
        "`Pipeline.push`, which includes building the pipeline, clean-up and the event objects. pymovements' I-VT "
        "includes its default velocity transform. The clustering peers only cluster; lost samples are dropped."
    )
    report("kernels", "Detectors and clustering", method, detector_rows(files) + gct_rows(files))


if __name__ == "__main__":
    main()
