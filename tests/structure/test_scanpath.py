from math import nan, sqrt

import numpy as np
import pytest
from msgspec.structs import astuple
from pytest import approx
from scipy import stats

from streamgaze import Pipeline
from streamgaze.attention.scanpath.compare import compare_stimuli
from streamgaze.attention.scanpath.matrix import SaccadeMatrix
from streamgaze.config import make_config
from streamgaze.config.areas import Circle
from streamgaze.events.scanpath import Measures
from streamgaze.inputs import Marker, Pause
from streamgaze.inputs.areas import SetAreas
from tests.structure.script import SETTINGS, finals, gaze, on, run

# Fixations over 0 to 0.20 s, 0.24 to 0.54 s and 0.58 to 0.68 s, with saccades of 5 and 12 degrees.
THREE = gaze((0, 0, 21), (3, 4, 31), (3, -8, 11))


def test_the_measures():
    (final,) = finals(run(THREE), "scanpath")
    assert astuple(final.measures) == approx((3, 0.3, 0.6, 3, 6, 12, 17, 0.68))
    assert final.overall == final.measures
    assert (final.trial, final.truncated) == (None, True)


def test_the_saccade_matrix_ends_with_the_points_after_the_last_fixation():
    t, x, y = gaze((0, 0, 21), (4, 8, 31), (8, 8, 1))
    matrix = SaccadeMatrix(make_config())
    (final,) = finals(run((t, x, y), stages=[lambda _: matrix]), "scanpath")
    expected = [[(1, 2), (2, 4), (3, 6), (nan, nan)], [(5, 8), (6, 8), (7, 8), (8, 8)]]
    np.testing.assert_allclose(matrix.matrix(), expected)
    assert (final.measures.total_saccade_points, final.measures.max_saccade_points) == (7, 4)


def test_a_fixation_is_shared_between_trials_by_its_stamps():
    markers = [Marker(0.1, "trial a"), Marker(0.4, "trial b"), Marker(0.66, "trial end")]
    before, a, b = finals(run(THREE, markers), "scanpath")
    assert [event.trial for event in (before, a, b)] == [None, "a", "b"]
    assert astuple(a.measures) == approx((2, 0.16, 0.26, 3, 3, 5, 5, 0.3))
    # The 20 ms of fixation after trial b are too little to count, so there is no event for them.
    assert astuple(b.measures) == approx((2, 0.14, 0.22, 3, 3, 12, 12, 0.26))
    assert not b.truncated and b.overall.fixations == 3


def test_no_saccade_spans_a_loss():
    (final,) = finals(run(gaze((0, 0, 20), (nan, nan, 200), (9, 0, 20), (9, 2, 20))), "scanpath")
    assert (final.measures.total_saccade_deg, final.measures.total_saccade_points) == (approx(2), 3)


def test_no_saccade_or_transition_spans_a_pause():
    t, x, y = gaze((0, 0, 20), (9, 0, 20), flight=0)
    events = run((t + 5 * (t > 0.195), x, y), [Pause(0.2)], structure={"k": 2})
    (final,) = finals(events, "scanpath")
    assert (final.measures.fixations, final.measures.total_saccade_deg) == (2, 0)
    assert [(link.a_to_b, link.b_to_a) for link in finals(events, "structure")[0].links] == [(0, 0)]


def test_a_headset_saccade_takes_the_short_way_round():
    samples = gaze((178, 0, 20), (-178, 0, 20), flight=0)
    (final,) = finals(run(samples, geometry={"headset": True}), "scanpath")
    assert final.measures.total_saccade_deg == approx(4)


def test_areas():
    areas = [{"shape": "circle", "name": n, "x": x, "y": 0, "radius": 2} for n, x in (("a", 0), ("b", 10), ("c", 30))]
    (final,) = finals(run(on([(5, 5), (0, 0), (1, 0), (5, 5), (10, 0), (0, 1), (10, 0)]), areas=areas), "scanpath")
    a, b, c = (astuple(area)[1:] for area in final.areas)
    assert a == approx((0.2, 0.16, 0.48, 3, 2)) and b == approx((0.8, 0.16, 0.32, 2, 2))
    assert c == (None, None, 0, 0, 0)
    assert final.transitions == (("a", "b", 2), ("b", "a", 1))


def test_a_trials_last_fixation_is_judged_by_that_trials_areas():
    def shown(t, name):
        return [SetAreas(t, (Circle(name=name, x=3, y=4, radius=1),)), Marker(t, f"trial {name}")]

    first, second = finals(run(THREE, shown(0, "old") + shown(0.4, "new")), "scanpath")
    assert [(area.name, area.dwell_s) for area in first.areas + second.areas] == [
        ("old", approx(0.16)),
        ("new", approx(0.14)),
    ]


def test_a_flood_of_trials_within_one_fixation_loses_none():
    events = run(gaze((0, 0, 700)), [Marker(i / 100, f"trial {i}") for i in range(600)], structure={"lock": "none"})
    assert [event.trial for event in finals(events, "scanpath")] == [str(i) for i in range(600)]


def test_no_gaze_and_no_samples():
    (final,) = finals(run(gaze((nan, nan, 101))), "scanpath")
    assert final.measures == Measures(total_time_s=1.0)
    assert Pipeline(SETTINGS).flush() == []


def test_the_comparison_against_scipy():
    easy, hard = np.array([10, 12, 9, 14, 11]), np.array([15, 14, 13, 21, 12])
    viewings = [
        (f"p{i}", name, Measures(n, 6 / n, 1.0, 0, 0, 0.0, 3.0 * n, n / 2))
        for name, counts in (("easy", easy), ("hard", hard))
        for i, n in enumerate(counts)
    ]
    (comparison,) = compare_stimuli([*viewings, ("p0", "seen once", Measures()), ("p9", "easy", Measures())])
    assert (comparison.more_complex, comparison.participants) == ("hard", 5)
    effect = comparison.effects[0]
    assert (effect.difference, effect.dz) == approx((3.8, 3.8 / sqrt(5.7)))
    assert effect.interval == approx(tuple(stats.ttest_rel(hard, easy).confidence_interval()))
    assert stats.nct.cdf(effect.dz * sqrt(5), 4, np.array(effect.dz_interval) * sqrt(5)) == approx([0.975, 0.025])
    assert comparison.effects[2].dz is None  # no one's total fixation time differs


@pytest.mark.parametrize(("longest", "verdict"), [(0.2, "b"), (0.9, None)])
def test_a_fixed_viewing_time_has_no_say_and_disagreement_gives_no_verdict(longest, verdict):
    a, b = Measures(5, 0.5, 0, 0, 0, 0, 20, 10.002), Measures(9, longest, 0, 0, 0, 0, 30, 10.0)
    late = [("r", "a", Measures(5, 0.5, 0, 0, 0, 0, 20, 10.2)), ("r", "b", b)]  # one recording was stopped late
    (comparison,) = compare_stimuli([(who, *seen) for who in "pq" for seen in (("a", a), ("b", b))] + late)
    assert comparison.more_complex == verdict
