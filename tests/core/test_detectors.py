import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import streamgaze as sg
from tests.core import reference
from tests.support import check_life_cycles, columns, of_type, simulated

CLASSIC = ["ivt", "idt", "anchor", "ivt-idt"]
METHODS = [*CLASSIC, "auto"]
seeds, rates = st.integers(0, 10**6), st.sampled_from([30, 60, 250, 1000])


def detect(method, t, x, y, geometry=None, **settings):
    pipeline = sg.Pipeline({"detector": {"method": method, **settings}, "stages": [], "geometry": geometry or {}})
    return pipeline.push(t, x, y) + pipeline.flush()


def spans(events, name, t):
    return [tuple(np.searchsorted(t, (e.t_start, e.t_end))) for e in of_type(events, name)]


def restless(seed, rate, count=500):
    rng = np.random.default_rng(seed)
    jumps = rng.normal(0, 2, (count, 2)) * (rng.random((count, 1)) < 4 / rate)
    x, y = np.cumsum(jumps + rng.normal(0, rng.uniform(0.1, 3) / rate**0.5, (count, 2)), axis=0).T
    return np.arange(count) / rate, x, y


@given(seeds, rates, st.sampled_from([0.0, 0.05, 0.12]))
@pytest.mark.parametrize("method", ["idt", "anchor"])
def test_dispersion_rules_equal_their_references(method, seed, rate, min_duration):
    t, x, y = restless(seed, rate)
    events = detect(method, t, x, y, min_fixation_s=min_duration)
    expected = getattr(reference, method)(t, x, y, 1.0, min_duration)
    assert spans(events, "fixation.end", t) == expected
    centre = np.mean if method == "idt" else lambda v: (v.min() + v.max()) / 2
    for event, (a, b) in zip(of_type(events, "fixation.end"), expected, strict=True):
        assert (event.x, event.y) == pytest.approx((centre(x[a : b + 1]), centre(y[a : b + 1])))


@given(seeds, rates)
def test_ivt_equals_its_reference(seed, rate):
    rng = np.random.default_rng(seed)
    t = np.arange(3 * rate) / rate
    x, y = rng.normal(0, 0.01, (2, len(t)))
    for onset in np.arange(0.3, 2.8, 0.4):
        ramp = np.clip((t - onset) / rng.uniform(0.02, 0.08), 0, 1)
        x, y = x + ramp * rng.uniform(-9, 9), y + ramp * rng.uniform(-9, 9)
    expected = reference.ivt_saccades(t, x, y, 30.0, 0.016, 0.01, 1 / rate)
    events = detect("ivt", t, x, y)
    assert spans(events, "saccade.end", t) == expected
    edges = [-1, *np.ravel(expected), len(t)]
    assert spans(events, "fixation.end", t) == [(a + 1, b - 1) for a, b in zip(edges[::2], edges[1::2], strict=True)]


@given(seeds, rates, st.floats(0, 0.4), st.floats(0, 0.3))
@pytest.mark.parametrize("method", METHODS)
def test_events_stay_well_formed_on_noisy_lossy_gaze_in_any_chunks(method, seed, rate, noise, loss):
    rng = np.random.default_rng(seed)
    t, x, y = restless(seed, rate, 1500)
    x = x + rng.normal(0, noise, len(t))
    x[np.repeat(rng.random(len(t)) < loss, rng.integers(1, 40, len(t)))[: len(t)]] = np.nan
    t = t + rng.uniform(0, 0.5 / rate, len(t)) + np.cumsum(rng.exponential(0.3, len(t)) * (rng.random(len(t)) < 0.002))
    whole = detect(method, t, x, y)
    check_life_cycles(whole)

    pipeline, pieces = sg.Pipeline({"detector": {"method": method}, "stages": []}), []
    for part in np.split(np.arange(len(t)), np.sort(rng.integers(0, len(t), 60))):
        found = pipeline.push(t[part], x[part], y[part])
        assert {event.t_decided for event in found} <= set(t[part])
        pieces += found
    assert pieces + pipeline.flush() == whole


@pytest.mark.parametrize("rate", [30, 120, 500, 2000])
@pytest.mark.parametrize("method", METHODS)
def test_defaults_find_the_simulated_saccades_at_any_rate(method, rate):
    t, x, y, _ = columns(simulated(20, rate_hz=rate, blinks_per_min=0))
    large = [e for e in of_type(detect(method, t, x, y), "saccade.end") if e.amplitude > 2.5]
    assert 17 <= len(large) <= 20
    assert sum(0.1 < e.t_start % 1 < 0.32 for e in large) >= len(large) - 1


@pytest.mark.parametrize("method", METHODS)
def test_the_lid_belongs_to_the_blink(method):
    t, x, y, _ = columns(simulated(12, blinks_per_min=60))
    events = detect(method, t, x, y)
    blinks = of_type(events, "blink.end")
    assert len(blinks) == 12
    assert all(blink.t_start < t[np.isnan(x) & (t >= blink.t_start)][0] for blink in blinks)
    assert not [e for e in of_type(events, "saccade.end") if e.t_start % 1 > 0.54]


@pytest.mark.parametrize("absent", [False, True], ids=["nan", "absent rows"])
@pytest.mark.parametrize("method", METHODS)
def test_a_short_gap_is_a_blink_and_a_long_one_a_loss(method, absent):
    t = np.arange(9000) / 1000
    lost = ((t >= 1) & (t < 1.15)) | ((t >= 3) & (t < 8))
    t, x = (t[~lost], 0 * t[~lost]) if absent else (t, np.where(lost, np.nan, 0))
    events = detect(method, t, x, x)
    (blink,), (loss,) = of_type(events, "blink.end"), of_type(events, "loss.end")
    assert (blink.t_start, blink.t_end) == pytest.approx((1, 1.149), abs=0.02)
    assert (loss.t_start, loss.t_end) == pytest.approx((3, 7.999), abs=0.002)
    assert of_type(events, "loss.start")[0].t_decided == pytest.approx(8 if absent else 3.5, abs=0.0021)
    assert [e.truncated for e in of_type(events, "fixation.end")] == [False, False, True]


@pytest.mark.parametrize("method", METHODS)
def test_one_lost_sample_leaves_a_fixation_whole(method):
    t = np.arange(120) / 60
    x = np.where(np.arange(120) == 50, np.nan, 1.0)
    assert [e.type for e in detect(method, t, x, x) if not e.type.startswith("blink")] == [
        "fixation.start",
        "fixation.end",
    ]


@pytest.mark.parametrize("method", METHODS)
def test_a_saccade_hidden_by_a_drop_out_still_parts_two_fixations(method):
    t = np.arange(1000) / 500
    x = np.where(t < 1, 0, np.where(t < 1.02, np.nan, 3.0))
    assert [round(e.x, 1) for e in of_type(detect(method, t, x, 0 * x), "fixation.end")] == [0, 3]


def test_ivt_drops_movements_outside_its_duration_limits():
    t = np.arange(3000) / 1000
    slow = 60 * np.clip(t - 1, 0, 0.5)
    events = detect("ivt", t, slow, 0 * t)
    assert len(of_type(events, "saccade.cancel")) == 1
    assert not of_type(events, "saccade.end")
    assert len(of_type(detect("ivt", t, slow, 0 * t, max_saccade_s=0.6), "saccade.end")) == 1


@pytest.mark.parametrize("elevation", [0, 88])
@pytest.mark.parametrize("method", METHODS)
def test_a_headset_fixation_is_whole_across_the_seam_and_near_the_pole(method, elevation):
    rng, t = np.random.default_rng(0), np.arange(500) / 250
    azimuth = (rng.normal(0, 0.02, 500) / np.cos(np.radians(elevation)) + 360) % 360 - 180
    (fixation,) = of_type(
        detect(method, t, azimuth, rng.normal(elevation, 0.02, 500), {"headset": True}), "fixation.end"
    )
    assert (abs(fixation.x), fixation.y) == pytest.approx((180, elevation), abs=0.5)
