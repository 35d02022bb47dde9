import math
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamgaze.inputs import Drift, Pause, Target, Tick
from streamgaze.pipeline import Pipeline
from streamgaze.samples import Samples
from streamgaze.source import Chunk
from tests.support import of_type, simulated

RATE = 200
SETTINGS = {"stages": ["quality"], "detector": {"method": "idt", "dispersion_deg": 2.0}}


def steady(duration_s, noise=(0.02,), rate=RATE):
    """A fixation at the centre, with this much white noise on each axis of each eye."""
    t = np.arange(round(duration_s * rate)) / rate
    rng = np.random.default_rng(3)
    return Samples.from_columns(t, *(tuple(sd * rng.standard_normal((2, len(t)))) for sd in noise)).data


def between(data, start_s, end_s):
    return (data[:, 0] >= start_s) & (data[:, 0] < end_s)


def run(data, inputs=(), **settings):
    return list(Pipeline(SETTINGS | settings).run([Chunk(Samples(data), inputs)]))


def alerts(events):
    return [(event.name, event.active) for event in of_type(events, "alert")]


def test_precision_follows_the_definitions_for_each_eye():
    data = steady(3, noise=(0.02, 0.05))
    data[:, 6] += 0.8 * data[:, 5]
    report = of_type(run(data), "quality")[1]
    span = data[between(data, report.t_start, report.t_end)]
    left, right = span[:, 1:3], span[:, 5:7]
    for measured, gaze in ((report.left, left), (report.right, right)):
        assert measured.rms_s2s == pytest.approx(np.sqrt((np.diff(gaze, axis=0) ** 2).sum(1).mean()))
        assert measured.sd == pytest.approx(np.hypot(*gaze.std(0)))
        area = -2 * np.pi * np.log(0.32) * gaze.std(0, ddof=1).prod() * np.sqrt(1 - np.corrcoef(gaze.T)[0, 1] ** 2)
        assert measured.bcea == pytest.approx(area)
    assert report.fixation_s == pytest.approx(1) and report.accuracy is None


@pytest.mark.parametrize("method", ["ivt", "auto"])
def test_saccades_and_blinks_are_neither_noise_nor_loss(method):
    pipeline = Pipeline({"stages": ["gct", "quality"], "detector": {"method": method}})
    events = list(pipeline.run(simulated(20, rate_hz=500, blinks_per_min=30)))
    reports = of_type(events, "quality")
    assert len(reports) == 20 and alerts(events) == []
    assert [report.t_start for report in reports[1:]] == [report.t_end for report in reports[:-1]]
    assert np.median([report.rms_s2s for report in reports]) == pytest.approx(0.04, rel=0.05)
    assert max(report.sd for report in reports) < 0.2 and max(report.data_loss for report in reports) == 0
    blinks_s = sum(blink.duration + 0.002 for blink in of_type(events, "blink.end"))
    assert blinks_s > 0.5 and sum(report.blink_s for report in reports) == pytest.approx(blinks_s)
    assert reports[-1].accuracy < 0.6 and reports[-1].left is None


@pytest.mark.parametrize("absent", [False, True])
def test_a_long_gap_is_loss_and_a_short_one_a_blink_whether_its_rows_are_empty_or_absent(absent):
    data = steady(8)
    lost = between(data, 1.8, 2.1) | between(data, 3.7, 5.7)
    data[lost, 1:] = np.nan
    reports = of_type(run(data[~lost] if absent else data), "quality")
    assert sum(r.data_loss * (r.t_end - r.t_start - r.blink_s) for r in reports) == pytest.approx(2, abs=0.01)
    assert sum(r.blink_s for r in reports) == pytest.approx(0.3, abs=0.01)
    assert sum(r.rate_hz * (r.t_end - r.t_start) for r in reports) == pytest.approx(len(data) - absent * lost.sum())


def test_a_pause_between_blocks_is_neither_loss_nor_a_low_rate():
    data = steady(9)
    reports = of_type(run(data[~between(data, 2.5, 6)], [Pause(6.0)]), "quality")
    assert sum(report.t_end - report.t_start for report in reports) == pytest.approx(5.5)
    assert all(report.data_loss == 0 and report.rate_hz == pytest.approx(RATE) for report in reports)


def test_the_true_rate_stands_beside_the_declared_one():
    report = of_type(run(steady(3, rate=60), quality={"declared_rate_hz": 600}), "quality")[1]
    assert (report.rate_hz, report.valid_rate_hz, report.declared_rate_hz) == pytest.approx((60, 60, 600))


def test_headset_precision_is_right_at_the_seam_and_far_from_the_horizon():
    flat = steady(3)
    turned = flat.copy()
    turned[:, 1], turned[:, 2] = (2 * flat[:, 1]) % 360 - 180, flat[:, 2] + 60
    here, there = (of_type(run(data, geometry={"headset": True}), "quality")[1] for data in (flat, turned))
    assert (there.rms_s2s, there.sd, there.bcea) == pytest.approx((here.rms_s2s, here.sd, here.bcea), rel=0.01)


def frozen(data, bad):
    data[bad, 1:] = data[bad][0, 1:]


def eye_lost(data, bad):
    data[bad, 5:] = np.nan


def data_loss(data, bad):
    data[bad, 1:] = np.nan


def noise(data, bad):
    data[bad, 1:] *= 50  # so much that no fixation is found


@pytest.mark.parametrize(
    ("spoil", "words"), [(frozen, "restart"), (eye_lost, "right eye"), (data_loss, "position"), (noise, "focus")]
)
def test_each_fault_raises_its_own_alert_once_and_clears_it(spoil, words):
    data = steady(26, noise=(0.02, 0.02))
    spoil(data, between(data, 8, 18))
    events = run(data)
    assert alerts(events) == [(spoil.__name__, True), (spoil.__name__, False)]
    raised, cleared = of_type(events, "alert")
    assert 8 < raised.t_decided <= 12 and 18 < cleared.t_decided <= 22
    assert words in raised.message and not raised.system


@pytest.mark.parametrize("rate", [72, 250])
def test_a_frozen_tracker_shows_although_its_repeats_are_dropped_and_differ_by_rounding(rate):
    data = steady(12, noise=(0.05, 0.05), rate=rate)
    bad = between(data, 4, 9)
    frozen(data, bad)
    data[bad, 1] += 2e-5 * np.sin(np.arange(bad.sum()))
    events = run(data, geometry={"headset": True}, cleanup={"stale_repeats": True})
    assert alerts(events) == [("frozen", True), ("frozen", False)]
    assert of_type(events, "alert")[0].t_decided < 7.1
    assert max(report.data_loss for report in of_type(events, "quality")) == 0


@pytest.mark.parametrize("fault", [True, False])
def test_frozen_eyes_show_under_a_moving_head_and_a_fixed_vergence_is_no_fault(fault):
    data = steady(12, noise=(0.05, 0.05))
    if fault:
        frozen(data, between(data, 4, 9))
    else:
        data[:, 5:7] = data[:, 1:3] + [1, 0]
    half_turn = 0.1 * np.sin(data[:, :1])
    head = np.hstack([np.cos(half_turn), np.sin(half_turn) * [0.6, 0.8, 0]])
    events = run(np.hstack([data, head]), geometry={"headset": True})
    assert alerts(events) == [("frozen", True), ("frozen", False)] * fault


def test_limits_of_inf_turn_alerts_off():
    data = steady(20)
    frozen(data, between(data, 0, 8))
    noise(data, between(data, 12, 20))
    assert alerts(run(data, quality={"frozen_s": math.inf, "noise_factor": math.inf})) == []


def test_drift_asks_for_recalibration_and_a_correction_clears_it_but_a_glance_away_does_not():
    data = steady(36)
    data[:, 1] += np.where(data[:, 0] < 15, 0.3, 1.8)
    data[between(data, 8, 10), 2] += 8
    events = run(data, [Target(0.0, 0.0, 0.0), Drift(25.0, -1.8, 0.0)], stages=["gct", "quality"])
    assert alerts(events) == [("recalibrate", True), ("recalibrate", False)]
    raised, cleared = of_type(events, "alert")
    assert 15 < raised.t_decided <= 20 and cleared.t_decided == 25 and "x +1.8" in raised.message
    early, drifted, corrected = (of_type(events, "quality")[index] for index in (6, 23, 34))
    assert (early.accuracy, early.drift) == pytest.approx((0.3, 0), abs=0.02)
    assert (drifted.accuracy, drifted.offset_x, drifted.drift) == pytest.approx((1.8, 1.8, 1.5), abs=0.02)
    assert (corrected.accuracy, corrected.drift) == pytest.approx((0, 0), abs=0.02)


def test_a_correction_that_did_not_help_raises_the_alert_again():
    data = steady(26)
    data[data[:, 0] < 18, 1] += 2
    events = run(data, [Target(0.0, 0.0, 0.0), Drift(8.0, 0.0, 0.1)], stages=["gct", "quality"])
    assert alerts(events) == [("recalibrate", True), ("recalibrate", False)] * 2


def test_an_eye_that_is_never_tracked_is_not_lost():
    data = np.concatenate([chunk.samples.data for chunk in simulated(6, rate_hz=100)])
    events = Pipeline().push_samples(Samples(np.hstack([data, np.full((len(data), 4), np.nan)])))
    assert [event.type for event in events if event.type in ("quality", "alert")] == ["quality"] * 5


def troubled_run():
    data = np.concatenate([chunk.samples.data for chunk in simulated(12, rate_hz=100, blinks_per_min=40)])
    data = np.hstack([data, data[:, 1:] + 0.1])
    eye_lost(data, between(data, 1, 5))
    data[between(data, 5.9, 6.1), 0] = 5.9
    data[between(data, 10, 12), 0] -= 5
    return data[~between(data, 7.2, 9)]


def cut_into(data, cuts):
    inputs = {0: [Target(0.0, 1.0, 1.0), Drift(4.0, 0.1, 0.0)], 720: [Tick(7.9)]}
    edges = sorted({*inputs, *cuts, len(data)})
    chunks = [Chunk(Samples(data[a:b]), inputs.get(a, ())) for a, b in pairwise(edges)]
    return list(Pipeline({"stages": ["gct", "quality"], "detector": {"method": "ivt"}}).run(chunks))


TROUBLED = troubled_run()


@given(st.lists(st.integers(0, len(TROUBLED)), max_size=30) | st.just(range(len(TROUBLED))))
def test_reports_and_alerts_do_not_depend_on_chunking(cuts):
    whole = cut_into(TROUBLED, ())
    assert len(of_type(whole, "quality")) > 8 and alerts(whole)
    assert cut_into(TROUBLED, cuts) == whole


def test_a_report_uses_nothing_later_than_its_decision():
    data = np.concatenate([chunk.samples.data for chunk in simulated(5, rate_hz=250, blinks_per_min=60)])
    for index, report in enumerate(of_type(run(data), "quality")[:-1]):
        so_far = Pipeline(SETTINGS).push_samples(Samples(data[data[:, 0] <= report.t_decided]))
        assert of_type(so_far, "quality")[index] == report
