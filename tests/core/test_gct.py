import math

import numpy as np
import pytest
from scipy.spatial import Delaunay
from sklearn.cluster import DBSCAN

import streamgaze as sg
from streamgaze.formats import open_file
from tests.support import columns, of_type, simulated


def gct(t, x, y, targets=(), geometry=None, **settings):
    config = {"stages": ["gct"], "detector": {"method": "ivt"}, "gct": settings, "geometry": geometry or {}}
    pipeline = sg.Pipeline(config)
    for target in targets:
        pipeline.set_target(*target)
    return pipeline.push(t, x, y) + pipeline.flush()


def dwell(*places, rate=200, noise=0.1):
    """Gaze that rests at each (x, y, seconds) in turn."""
    points = np.concatenate([np.tile((x, y), (round(s * rate), 1)) for x, y, s in places]).astype(float)
    points += np.random.default_rng(0).normal(0, noise, points.shape)
    return np.arange(len(points)) / rate, *points.T


def clusters_of(x, y, min_samples):
    points = np.c_[x, y][np.isfinite(x)]
    labels = DBSCAN(eps=0.5, min_samples=min_samples).fit_predict(points) if len(points) else np.array([-1])
    return [points[labels == label] for label in range(labels.max() + 1)]


def in_a_hull(clusters, x, y):
    return any(Delaunay(points).find_simplex((x, y)) >= 0 for points in clusters)


def test_closed_and_sliding_windows_equal_scikit_learn_and_scipy():
    chunks = simulated(30, rate_hz=200, noise_deg=0.06)
    t, x, y, _ = columns(chunks)
    events = list(sg.Pipeline({"stages": ["gct"], "gct": {"update_interval_s": 0.37}}).run(chunks))
    targets = of_type(events, "target")
    windows, updates = of_type(events, "gct.window"), of_type(events, "gct.update")
    assert (len(windows), len(updates)) == (30, 81)
    for window in windows + updates:
        last = window.t_end + (-1e-9 if window.type == "gct.window" else 1e-9)
        inside = (t >= window.t_start - 1e-9) & (t <= last)
        clusters, target = clusters_of(x[inside], y[inside], 30), targets[int(last)]
        assert (window.n_clusters, window.n_lost) == (len(clusters), np.isnan(x[inside]).sum())
        assert window.target_inside == in_a_hull(clusters, target.x, target.y)
        before = targets[int(last) - 1]
        assert window.delayed == (in_a_hull(clusters, before.x, before.y) if last >= 1 else None)
        assert (window.x, window.y) == pytest.approx(max(reversed(clusters), key=len).mean(axis=0))
    for level in ("target_inside", "delayed"):
        answers = [getattr(window, level) for window in windows if getattr(window, level) is not None]
        assert 0 < windows[-1].shares[level] == pytest.approx(np.mean(answers))


def test_cluster_counts_on_real_gaze_equal_scikit_learns(shared):
    recording = open_file(shared / "data/gaze/gazebase/ran/S_1003_S1_RAN.csv.gz", sg.Config())
    t, x, y, _ = (column[:30_000] for column in columns(list(recording.chunks)))
    found = [window.n_clusters for window in of_type(gct(t, x, y, update_interval_s=math.inf), "gct.window")]
    assert found == [len(clusters_of(x[i : i + 1000], y[i : i + 1000], 150)) for i in range(0, 30_000, 1000)]


def test_a_jump_closes_a_window_and_a_sliver_stays_out_of_the_shares():
    t, x, y = dwell((0, 0, 1.3), (5, 0, 2.72))
    windows = of_type(gct(t, x, y, [(0, 0, 0), (1.02, 5, 0)]), "gct.window")
    assert [w.t_start for w in windows] == pytest.approx([0, 1, 1.02, 2.02, 3.02])
    assert [w.partial for w in windows] == [False, True, False, False, False]
    assert [w.count for w in windows] == ["single", "none", "multiple", "single", "single"]
    assert [w.delayed for w in windows] == [None, None, True, None, None]
    assert (windows[-1].n_windows, windows[-1].shares["none"], windows[-1].shares["on_target"]) == (4, 0, 1)


def test_a_target_that_jitters_or_glides_has_not_jumped():
    t, x, y = dwell((0, 0, 3))
    targets = [(when, 3 * when, 0.1 * (i % 2)) for i, when in enumerate(np.arange(0, 3, 1 / 60))]
    assert [w.t_start for w in of_type(gct(t, x, y, targets), "gct.window")] == [0, 1, 2]


def test_a_fast_glide_is_no_run_of_jumps_but_a_jump_from_it_counts():
    t, x, y = dwell((0, 0, 3))
    targets = [(when, 30 * when - 45, 0.8 * (when >= 2.5)) for when in np.arange(180) / 60]
    starts = [w.t_start for w in of_type(gct(t, x, y, targets), "gct.window")]
    assert starts == pytest.approx([0, 0.02, 1.02, 2.02, 2.5, 2.52])  # a change of course takes a step to learn


@pytest.mark.parametrize(
    ("x", "y", "target", "inside"),
    [
        (0, 0, (0, 0), True),
        (0, 0, (0.1, 0), False),
        (1, 0, (0.05, 0), True),
        (1, 0, (0.3, 0), False),
        (1, 1, (0, 0.1), False),
    ],
)
def test_a_hull_may_be_a_point_or_a_line(x, y, target, inside):
    along = np.arange(100) % 3 * 0.1
    (window,) = of_type(gct(np.arange(100) / 100, x * along, y * along, [(0, *target)]), "gct.window")
    assert window.target_inside is inside


def test_imputing_can_turn_a_blink_into_a_cluster():
    t, x, y = dwell((0, 0, 0.4), (np.nan, np.nan, 0.2), (8, 0, 0.4))
    for lost, count in (("drop", 2), ("impute", 3)):
        events = gct(t, x, y, lost=lost, frame_deg=(10, 10), update_interval_s=0.995)
        (window,) = of_type(events, "gct.window")
        assert window.n_clusters == of_type(events, "gct.update")[-1].n_clusters == count
        assert (window.shares["lost"], window.shares["outside_frame"]) == (0.2, 0.4)


def test_absent_rows_count_as_lost_and_a_huge_gap_is_passed_over():
    t, x, y = dwell((0, 0, 4))
    kept = (t < 0.5) | (t >= 2.25)
    assert [w.n_lost for w in of_type(gct(t[kept], x[kept], y[kept]), "gct.window")] == [100, 200, 50, 0]
    assert len(of_type(gct(np.where(t < 2, t, t + 1e9), x, y), "gct.window")) <= 6


@pytest.mark.parametrize(("rate", "needed"), [(30, 5), (250, 38), (1000, 150)])
def test_the_least_cluster_is_a_share_of_a_full_window_rounded_half_up(rate, needed):
    index = np.arange(rate)
    for size, count in ((needed, 1), (needed - 1, 0)):
        x = np.where(index < size, 0.0, index % 300 + 1.0)
        assert of_type(gct(index / rate, x, index // 300 * 1.0), "gct.window")[0].n_clusters == count


@pytest.mark.parametrize(
    "settings", [{}, {"extraction": "kmeans"}, {"extraction": "knn"}, {"object_min_fraction": 0.5}], ids=str
)
def test_each_extraction_votes_for_the_longest_look(settings):
    t, x, y = dwell((-6, 0, 0.2), (3, 3, 0.2), (5, -2, 0.6))
    (window,) = of_type(gct(t, x, y, [(0, 5, -2.5)], **settings), "gct.window")
    assert window.n_clusters == 3
    assert (window.x, window.y, window.target_error) == pytest.approx((5, -2, 0.5), abs=0.05)


def test_the_papers_stricter_object_can_be_missing():
    t, x, y = dwell((-6, 0, 0.4), (3, 3, 0.3), (5, -2, 0.3))
    assert of_type(gct(t, x, y, object_min_fraction=0.5), "gct.window")[0].x is None


def test_clusters_are_born_merge_split_and_go():
    t, x, y = dwell((0, 0, 0.3), (0.9, 0, 0.3), (0.45, 0, 0.2), (0, 0, 0.4), (0.9, 0, 0.5), (9, 9, 1.1), noise=0.005)
    events = [e for e in gct(t, x, y, update_interval_s=0) if e.type.startswith("cluster")]
    assert [(e.type[8:], e.id) for e in events[:3]] == [("new", 1), ("new", 2), ("merge", 1)]
    assert events[2].merged == [2]
    alive = set()
    for event in events:
        assert (event.id in alive) != (event.type == "cluster.new")
        alive |= {event.id, *getattr(event, "parts", ())}
        alive -= {event.id} if event.type == "cluster.gone" else set(getattr(event, "merged", ()))
    assert of_type(events, "cluster.split")
    assert not alive


def test_a_headset_window_is_right_across_the_seam():
    t, x, y = dwell((180, 40, 1))
    for target, inside in (((-180, 40), True), ((0, -40), False), ((179, 40), False)):
        (window,) = of_type(gct(t, (x + 180) % 360 - 180, y, [(0, *target)], {"headset": True}), "gct.window")
        assert (window.count, window.target_inside) == ("single", inside)
    assert window.target_error == pytest.approx(math.cos(math.radians(40)), abs=0.03)


def test_a_very_fast_stream_is_thinned():
    t, x, y = dwell((0, 0, 0.5), (4, 0, 0.5), rate=20_000)
    (window,) = of_type(gct(t, x, y, update_interval_s=math.inf), "gct.window")
    assert (window.n_clusters, window.n_samples) == (2, pytest.approx(4000, abs=2))
