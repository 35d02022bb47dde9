import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.cluster import DBSCAN

from streamgaze.cluster.dbscan import Dbscan
from streamgaze.cluster.identity import ClusterIds


def wander(rng, count, style):
    """Points that make clusters form, touch, part and die."""
    if style == "grid":  # many distances are exactly eps, and many points coincide
        return rng.integers(0, 6, (count, 2)) * 0.5
    if style == "noise":
        return rng.uniform(0, 2.5, (count, 2))
    jumps = rng.normal(0, 0.8, (count, 2)) * (rng.random((count, 1)) < 0.1)
    return np.cumsum(jumps + rng.normal(0, 0.06, (count, 2)), axis=0)


def assert_same_as_scikit_learn(clusters, points, min_points):
    expected = DBSCAN(eps=0.5, min_samples=min_points, algorithm="kd_tree").fit(points)
    np.testing.assert_array_equal(clusters.labels(), expected.labels_)
    np.testing.assert_array_equal(np.flatnonzero(clusters.core()), expected.core_sample_indices_)


@pytest.mark.parametrize("style", ["walk", "grid", "noise"])
@pytest.mark.parametrize(("size", "min_points"), [(12, 1), (25, 4), (45, 7)])
def test_labels_equal_scikit_learns_after_every_insertion_and_expiry(style, size, min_points):
    points = wander(np.random.default_rng(size), 130, style)
    clusters = Dbscan(0.5, min_points, size + 1)
    for i, (x, y) in enumerate(points):
        clusters.insert(x, y)
        assert_same_as_scikit_learn(clusters, points[max(0, i - size) : i + 1], min_points)
        if i >= size:
            clusters.expire()
            assert_same_as_scikit_learn(clusters, points[i - size + 1 : i + 1], min_points)


@given(st.integers(0, 10**6), st.integers(1, 300), st.integers(1, 40), st.sampled_from(["walk", "grid", "noise"]))
def test_a_whole_set_at_once_equals_scikit_learn(seed, count, min_points, style):
    points = wander(np.random.default_rng(seed), count, style)
    clusters = Dbscan(0.5, min_points, count)
    clusters.insert(*points.T)
    assert_same_as_scikit_learn(clusters, points, min_points)


@pytest.mark.parametrize("elevation", [0, 70, 89.5])
def test_headset_clusters_use_great_circles_across_the_seam(elevation):
    rng = np.random.default_rng(1)
    spread = 1 / np.cos(np.radians(elevation))
    azimuth = (rng.normal(180, 0.6 * spread, 150) + 180) % 360 - 180
    height = np.minimum(rng.normal(elevation, 0.6, 150), 90)
    clusters = Dbscan(0.5, 25, 150, headset=True)
    clusters.insert(azimuth, height)
    expected = DBSCAN(eps=np.radians(0.5), min_samples=25, metric="haversine").fit(np.radians(np.c_[height, azimuth]))
    assert expected.labels_.max() >= 0
    np.testing.assert_array_equal(clusters.labels(), expected.labels_)


def test_ids_follow_the_larger_part_through_split_merge_and_end():
    ids, spot = ClusterIds(), [0.0, 0.0, 9.0]

    def step(pairs, count):
        events = ids.regroup(pairs, [spot] * count, 0.0, 0.0)
        return [(e.type, e.id, getattr(e, "parts", None) or getattr(e, "merged", None)) for e in events]

    assert step([], 1) == [("cluster.new", 1, None)]
    assert step([[0, 0, 3], [0, 1, 8]], 2) == [("cluster.split", 1, [2])]
    assert ids.ids == [2, 1]
    assert step([[0, 0, 9], [1, 0, 2]], 1) == [("cluster.merge", 2, [1])]
    assert step([], 1) == [("cluster.gone", 2, None), ("cluster.new", 3, None)]
