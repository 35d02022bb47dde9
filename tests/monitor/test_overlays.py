"""What the plots work out for themselves."""

import numpy as np
import pytest
from scipy.spatial import ConvexHull
from sklearn.cluster import DBSCAN

from streamgaze.attention.shapes import Shapes
from streamgaze.config import make_config
from streamgaze.config.areas import Circle, Polygon, Rectangle
from streamgaze.events.movements import Gaze
from streamgaze.monitor.history import CAPACITY, SPEED, History, T, X, envelope
from streamgaze.monitor.overlays import Clusters, Heat, Plane, area_outline

SCREEN = make_config({"geometry": {"screen_px": (1920, 1080), "screen_mm": (530, 300), "distance_mm": 600}})
HEADSET = make_config({"geometry": {"headset": True}})


def history_of(t, x, config=SCREEN):
    history = History()
    history.add([Gaze(a, a, b, 0.0, None) for a, b in zip(t.tolist(), x.tolist(), strict=True)], config)
    return history


def test_a_trace_keeps_a_one_sample_peak_and_breaks_at_a_gap():
    t = np.r_[0:4:0.001, 5:10:0.001]
    points, joined = envelope(history_of(t, 9.0 * (np.arange(len(t)) == 1234)).since(0), 0.02, 0.05)
    assert points[X].max() == 9 and points.shape[1] <= 2 * 452
    assert points[T, ~joined] == pytest.approx([3.999, 9.999])


def test_speed_is_right_across_the_seam_and_with_clumped_stamps():
    steady = np.arange(1000) / 1000
    history = history_of(steady // 0.004 * 0.004, (170 + 20 * steady + 180) % 360 - 180, HEADSET)
    speeds = history.since(0.1)[SPEED]
    assert np.median(speeds) == pytest.approx(20, rel=0.01) and speeds.max() < 20.5


def test_a_slow_source_has_a_speed_before_the_daemon_has_told_its_rate():
    t = np.arange(10) / 30
    assert history_of(t, 6 * t).since(0.01)[SPEED] == pytest.approx(6)


def test_history_is_bounded_and_starts_afresh_when_the_clock_steps_back():
    history, many = History(), [Gaze(5.0, 5.0, 1.0, None, None)] * 50_000
    for _ in range(3):
        history.add(many, SCREEN)
    assert len(history) == CAPACITY
    history.add([Gaze(0.0, 0.0, 2.0, 0.0, None)], SCREEN)
    assert history.since(-1)[X].tolist() == [2.0]


def test_hulls_are_those_of_scikit_learns_clusters():
    rng = np.random.default_rng(0)
    points = np.vstack([rng.normal(0, 0.1, (500, 2)), rng.uniform(-9, 9, (100, 2)), rng.normal(6, 0.1, (400, 2))])
    labels = DBSCAN(0.5, min_samples=150).fit_predict(points)
    expected = [points[labels == label][ConvexHull(points[labels == label]).vertices] for label in (0, 1)]
    hulls = Clusters(SCREEN).hulls(np.vstack([np.arange(1000), points.T]), 0.001)
    assert sorted(sorted(hull.tolist()) for hull in hulls) == sorted(sorted(hull.tolist()) for hull in expected)
    assert Clusters(SCREEN).hulls(np.full((3, 10), np.nan), 0.001) == []
    assert Clusters(SCREEN).hulls(np.ones((3, 200)), 0.001)[0].tolist() == [[1, 1], [1, 1]]


@pytest.mark.parametrize(
    ("area", "config"),
    [
        (Circle(name="a", units="px", x=1500, y=200, radius=150), SCREEN),
        (Polygon(name="a", units="px", origin="centre", points=((0, 0), (300, 0), (0, 300))), SCREEN),
        (Rectangle(name="a", x=-5, y=3, width=4, height=2), SCREEN),
        (Rectangle(name="a", x=178, y=60, width=20, height=10), HEADSET),
    ],
)
def test_an_area_is_drawn_where_the_daemon_tests_it(area, config):
    shapes = Shapes([area], config.geometry)
    assert max(abs(shapes.distances(x, y)[0]) for x, y in area_outline(area, config.geometry)) < 1e-6


def test_a_shape_on_the_seam_appears_on_both_sides():
    copies = Plane(HEADSET).copies([(175, 0), (-175, 0)])
    assert [copy[:, 0].tolist() for copy in copies] == [[175, 185], [-185, -175]]


def test_a_headsets_map_turns_to_a_task_at_the_seam_and_takes_its_heat_along():
    plane, task = Plane(HEADSET), np.array([170.0, np.nan, -175.0, 172.0])
    (heat := Heat(plane)).add(np.array([[0.0], [100.0], [0.0]]))
    assert plane.facing(np.append(task, 40)) == 0 and Plane(SCREEN).facing(task) == 0
    plane.turn = plane.facing(task)
    heat.turn(plane.turn)
    assert [copy.tolist() for copy in plane.copies([(175, 1), (-175, 2)])] == [[[-5, 1], [5, 2]]]
    (fresh := Heat(plane)).add(np.array([[0.0], [100.0], [0.0]]))
    assert heat.density() == pytest.approx(fresh.density())


def test_heat_peaks_where_gaze_rested_longest():
    heat, right = Heat(Plane(SCREEN)), np.degrees(np.arctan([132.5 / 600, 75 / 600]))
    heat.add(np.array([[0, *right]] * 3 + [[0, -5, -5], [0, np.nan, np.nan], [0, 80, 0]]).T)
    density = heat.density()
    assert np.divide(np.unravel_index(density.argmax(), density.shape), density.shape) == pytest.approx(0.75, abs=0.02)
