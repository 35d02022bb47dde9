from itertools import pairwise
from math import nan

import numpy as np
import polars as pl
import pytest
from pytest import approx
from shapely import LineString, MultiPoint, Polygon, distance, points
from sklearn.cluster import KMeans
from sklearn.metrics import silhouette_score

from streamgaze import StreamgazeError
from streamgaze.attention.structure.envelopes import area, box, limit_x, limit_y, within_extremes
from streamgaze.attention.structure.regions import cluster_table
from streamgaze.attention.structure.relations import line_widths
from streamgaze.config import make_config
from streamgaze.inputs import Marker
from streamgaze.inputs.structure import Phase
from tests.structure.script import finals, gaze, on, run
from tests.support import columns, of_type, simulated

# Regions A at (0, 0), B at (10, 0) and C at (0, 10), visited in the order A B A C B A A.
PATH = [(-1, 0), (10, 1), (1, 0), (0, 10), (10, -1), (0, 0.5), (0, -0.5)]
THREE = {"k": 3, "stimulus_deg": [40, 24]}


def blobs(count, spots, seed=0):
    rng = np.random.default_rng(seed)
    return np.array(spots)[np.arange(count) % len(spots)] + rng.normal(0, 0.7, (count, 2))


def test_regions_relations_and_weights_by_hand():
    (final,) = finals(run(on(PATH), structure=THREE), "structure")
    a, b, c = sorted(final.regions, key=lambda region: -region.fixations)
    assert (a.x, a.y, a.share, a.dwell_s, b.x, b.y, c.x, c.y) == approx((0, 0, 4 / 7, 0.64, 10, 0, 0, 10))
    assert (*final.centre, final.wcss, final.buffer_deg) == approx((20 / 7, 10 / 7, 4.5, 2.4))
    assert a.extremes == a.hull == ((-1, 0), (0, -0.5), (1, 0), (0, 0.5))
    assert (len(b.hull), len(c.hull)) == (2, 1)
    strengths = {frozenset((link.a, link.b)): (link.strength, link.width) for link in final.links}
    assert [strengths[frozenset((p.id, q.id))] for p, q in ((a, b), (a, c), (b, c))] == [(6, 5), (5, 3.5), (3, 0.5)]
    moves = {(k.a, k.b): k.a_to_b for k in final.links} | {(k.b, k.a): k.b_to_a for k in final.links}
    assert [moves[p.id, q.id] for p, q in ((a, b), (b, a), (a, c), (c, a), (c, b), (b, c))] == [1, 2, 1, 0, 1, 0]
    assert (final.hub, set(final.strongest), set(final.weakest)) == (a.id, {a.id, b.id}, {b.id, c.id})
    assert final.phases[0].regions == tuple(region.id for region in (a, b, a, c, b, a))


def test_envelope_formulas():
    assert (limit_x((1, 1), (5, 3), 2), limit_y((1, 1), (5, 3), 4)) == (3, 2.5)
    assert (limit_x((1, 1), (5, 1), 1), limit_y((1, 1), (1, 3), 1)) == (1, 1)
    extremes = ((0, 1), (3, 0), (4, 2), (1, 3))
    assert (area(extremes), area(box(extremes))) == (7, 12)
    for x, y in np.random.default_rng(0).uniform(-1, 5, (300, 2)):
        assert within_extremes(extremes, x, y) == Polygon(extremes).contains(points(x, y))


def test_line_widths():
    assert line_widths([10, 20, 50]) == [0.5, 1.625, 5]
    assert (line_widths([4, 4]), line_widths([0])) == ([2.75, 2.75], [0.5])


@pytest.mark.parametrize(
    ("samples", "why"),
    [
        (gaze((nan, nan, 100)), "no fixations"),
        (on(PATH[:4]), "too few fixations"),
        (on([(0, 0), (9, 0)] * 6), "too few fixations"),
        (gaze(*[(2, 2, 20), (nan, nan, 20)] * 8), "one spot"),
        (gaze(*[look for i in range(8) for look in ((2 + i / 50, 2, 20), (nan, nan, 20))]), "one spot"),
    ],
)
def test_honest_empty_results(samples, why):
    (final,) = finals(run(samples), "structure")
    assert (final.empty, final.regions, final.links, final.hub, final.centre) == (why, (), (), None, None)


def check_against_references(events):
    """Every structure event against scikit-learn and Shapely."""
    fixations, checked = [], 0
    for event in events:
        if event.type == "fixation.end":
            fixations.append((event.x, event.y))
        if event.type != "structure" or not event.regions or not (event.final or len(fixations) % 25 == 0):
            continue
        held = np.array(fixations[event.dropped :])
        assert len(held) == event.fixations
        assert event.wcss <= 1.05 * KMeans(5, n_init=10, random_state=0).fit(held).inertia_
        centres = {region.id: (region.x, region.y) for region in event.regions}
        for link in event.links:
            zone = LineString([centres[link.a], centres[link.b]]).buffer(event.buffer_deg / 2, quad_segs=512)
            assert link.strength == zone.covers(points(held)).sum()
        for region in event.regions:
            hull = MultiPoint(region.hull).convex_hull
            own = held[distance(hull, points(held)) < 1e-9]
            assert len(own) == region.fixations and own.mean(axis=0) == approx(centres[region.id])
            assert area(region.hull) == approx(hull.area)
            assert np.ravel(box(region.extremes)[::2]) == approx(hull.bounds)
        checked += 1
    assert checked


def test_the_cap_keeps_the_newest():
    events = run(on(np.random.default_rng(1).uniform(-15, 15, (200, 2))), structure={"max_fixations": 60})
    assert (finals(events, "structure")[0].fixations, finals(events, "structure")[0].dropped) == (60, 140)
    check_against_references(events)


def test_real_recordings(shared):
    for path in sorted((shared / "data/gaze/lund2013").glob("*_img_*"))[::2]:
        samples = pl.read_csv(path, columns=["t", "x", "y"]).to_numpy().T
        check_against_references(run(samples, detector={"dispersion_deg": 1.0}))


def test_ids_stay_with_their_regions():
    events = of_type(run(on(blobs(150, [(-9, -6), (9, -6), (0, 0), (-9, 6), (9, 6)]))), "structure")[5:]
    for before, after in pairwise(events):
        for old, new in zip(before.regions, after.regions, strict=True):
            assert old.id == new.id and np.hypot(old.x - new.x, old.y - new.y) < 2


def test_k_by_silhouette():
    fixations = blobs(60, [(-9, 0), (9, 0), (0, 9)])
    (final,) = finals(run(on(fixations), structure={"k": "auto"}), "structure")
    assert len(final.regions) == 3
    for table in (final.choices, cluster_table(fixations)):
        assert [row.k for row in table] == [2, 3, 4, 5, 6, 7]
        assert table[1].silhouette == approx(silhouette_score(fixations, np.arange(60) % 3))
        assert table[1].wcss == approx(final.wcss)


def test_a_headsets_regions_lie_across_the_seam():
    looks = [(x, y, 17) for x, y in [(150, 0), (179, 0), (150, 2), (-179, 0)]]
    events = run(gaze(*looks, flight=0), geometry={"headset": True}, structure={"k": 2})
    assert sorted(abs(r.x) for r in finals(events, "structure")[0].regions) == approx([150, 180], abs=0.02)


def test_phases_from_markers_and_from_inputs():
    inputs = [Marker(0.0, "phase look"), Marker(0.58, "phase end"), Phase(0.7, "speak")]
    events = run(on(PATH), inputs, structure=THREE)
    (final,) = finals(events, "structure")
    a, b, c = (region.id for region in sorted(final.regions, key=lambda region: -region.fixations))
    assert [(p.name, p.fixations, p.regions) for p in final.phases] == [("look", 3, (a, b, a)), ("speak", 4, (c, b, a))]
    assert [event.phases[0].name for event in of_type(events, "structure")[2:4]] == ["look", "speak"]


@pytest.mark.parametrize(
    ("per", "expected"),
    [("trial", [("1", 2), ("2", 3), ("3", 2)]), ("stimulus", [("a", 2), ("b", 3), ("a", 4)]), ("run", [(None, 7)])],
)
def test_kept_per_trial_stimulus_or_run(per, expected):
    texts = ((0, "trial 1"), (0, "stimulus a"), (0.38, "stimulus b"), (0.385, "trial 2"), (0.5, "stimulus onset"))
    markers = [Marker(*pair) for pair in (*texts, (0.98, "trial 3"), (0.98, "stimulus a"))]
    found = finals(run(on(PATH), markers, structure={"per": per}), "structure")
    assert [(event.name, event.fixations) for event in found if event.fixations] == expected


def test_marker_locked_measures_by_hand():
    # Gaze jumps by 4 degrees in the middle of the bin after the marker, and is lost from 0.6 s after it.
    samples = gaze((0, 0, 210), (4, 0, 50), (nan, nan, 140), flight=0)
    (event,) = of_type(run(samples, [Marker(2.0, "tone")], detector={"method": "ivt"}), "structure.locked")
    assert (event.t, event.t_decided, event.text, event.offsets_s[5]) == (2.0, approx(3.4, abs=0.011), "tone", 0.1)
    assert event.dispersion_deg == (0, 0, 0, 0, 0, 2, 0, 0, None, None)
    assert event.stability[4:7] == (None, 0.25, None)
    assert event.saccade_rate_hz == (0, 0, 0, 0, 0, 5, 0, 0, None, None)


def test_chunks_do_not_matter():
    samples = columns(simulated(14, rate_hz=250))[:3]
    inputs = [Marker(t, text) for t, text in ((1, "trial 1"), (2, "phase a"), (2.1, "tone"), (9, "trial 2"))]
    settings = {"structure": {"k": "auto"}, "detector": {"method": "ivt"}}
    found = [
        [e for e in run(samples, inputs, chunk=n, **settings) if e.type[:2] in ("sc", "st")] for n in (1, 37, 9999)
    ]
    assert found[0] == found[1] == found[2] and len(of_type(found[0], "structure.locked")) == 4


def test_a_bad_pattern_is_refused():
    with pytest.raises(StreamgazeError, match="not a regular expression"):
        make_config({"structure": {"phase": "("}})
