import numpy as np
import pytest

import streamgaze as sg
from streamgaze.inputs import Drift, Pause, Tick
from streamgaze.ring import ABSENT, DECIDED, T, X, Y
from tests.support import check_life_cycles, of_type


class Keep(sg.Stage):
    def __init__(self, config):
        super().__init__(config)
        self.parts = []

    def process(self, rows, events):
        self.parts.append(rows.copy())
        return []


def cleaned(samples, **settings):
    pipeline = sg.Pipeline({"stages": [], "detector": {"method": "ivt"}, **settings}, [Keep])
    events = pipeline.push_samples(samples) + pipeline.flush()
    return np.concatenate(pipeline.stages[-1].parts), events, pipeline


def still(t):
    return sg.Samples.from_columns(t, (1.0, 2.0))


def test_stamps_that_behave_are_neither_changed_nor_delayed():
    t = np.cumsum(np.random.default_rng(0).uniform(0.002, 0.006, 500))
    rows, _, _ = cleaned(still(t))
    np.testing.assert_array_equal(rows[:, T], t)
    np.testing.assert_array_equal(rows[:, DECIDED], t)


@pytest.mark.parametrize("skip", [0, 1], ids=["paired", "unpaired first"])
def test_repeated_stamps_become_half_a_millisecond_apart(skip):
    t = np.repeat(np.arange(1000, 1400), 2)[skip:] / 1000
    rows, _, pipeline = cleaned(still(t))
    np.testing.assert_allclose(np.diff(rows[skip:, T]), 0.0005)
    assert len(rows) == len(t)
    assert pipeline.rate_hz == 2000


def test_bursts_are_spread_and_are_no_gaps():
    t = np.repeat(np.arange(60) * 0.032, 8) + np.tile(np.arange(8) * 1e-5, 60)
    rows, events, pipeline = cleaned(still(t))
    np.testing.assert_allclose(np.diff(rows[40:, T]), 0.004, rtol=0.05)
    assert pipeline.rate_hz == 250
    assert [e.type for e in events] == ["fixation.start", "fixation.end"]


@pytest.mark.parametrize("stray", [0.298, -50.0, 300.0])
def test_one_stray_stamp_loses_nothing(stray):
    t = np.arange(600) / 1000
    rows, events, _ = cleaned(still(np.where(np.arange(600) == 300, stray, t)))
    np.testing.assert_allclose(rows[:, T], t)
    assert len(of_type(events, "fixation.end")) == 1


def test_a_clock_that_steps_back_cuts_events_and_starts_afresh():
    t = np.r_[100 + np.arange(500) / 500, np.arange(500) / 500]
    rows, events, pipeline = cleaned(still(t))
    np.testing.assert_allclose(rows[:, T], t, atol=1e-9)
    ends = [(round(e.t_start, 6), round(e.t_end, 6), e.truncated) for e in of_type(events, "fixation.end")]
    assert ends == [(100, 100.998, True), (0, 0.998, True)]
    assert pipeline.counts["clock_steps"] == 1


def test_a_stopped_clock_neither_hangs_nor_drops_samples():
    rows, _, _ = cleaned(still(np.full(10_000, 5.0)))
    assert len(rows) == 10_000


def test_the_rate_changes_only_after_a_sustained_change():
    gap = np.r_[np.arange(120) / 60, 2.2 + np.arange(30) / 60]
    rows, _, pipeline = cleaned(still(gap))
    assert (pipeline.rate_hz, rows[:, ABSENT].sum()) == (60, 12)
    assert cleaned(still(np.r_[np.arange(120) / 60, 2 + np.arange(1000) / 500]))[2].rate_hz == 500


def test_loss_codes_and_low_confidence_are_no_gaze():
    x, confidence = [1.0, -32768, np.inf, 1e8, 1.0, 1.0], [1, 1, 1, 1, 0.2, np.nan]
    rows, _, _ = cleaned(sg.Samples.from_columns(np.arange(6) / 100, (x, 0.0, None, confidence)))
    np.testing.assert_array_equal(np.isnan(rows[:, Y]), [0, 1, 1, 1, 1, 0])


@pytest.mark.parametrize("lost", [(0.5, 1.0), (0.0, 1.0)], ids=["drops out", "comes late"])
def test_an_eye_that_comes_and_goes_is_no_saccade(lost):
    t = np.arange(2000) / 1000
    samples = sg.Samples.from_columns(t, (-1.0, 0.0), (np.where((t >= lost[0]) & (t < lost[1]), np.nan, 1.0), 0.0))
    rows, events, _ = cleaned(samples)
    assert [e.type for e in events] == ["fixation.start", "fixation.end"]
    assert rows[-1, X] == pytest.approx(0, abs=0.03)
    assert cleaned(samples, source={"eye": "right"})[0][-1, X] == 1


def test_turning_the_head_while_looking_at_one_spot_is_one_fixation():
    t = np.arange(144) / 72
    yaw = 20 * t
    head = np.c_[np.cos(np.radians(yaw) / 2), 0 * t, np.sin(np.radians(yaw) / 2), 0 * t]
    samples = sg.Samples.from_columns(t, (15 - yaw, 0.0), head=head)
    _, events, _ = cleaned(samples, geometry={"headset": True})
    assert [e.x for e in of_type(events, "fixation.end")] == [pytest.approx(15)]
    with pytest.raises(sg.StreamgazeError, match="headset"):
        cleaned(samples)


def test_repeats_are_dropped_only_where_the_profile_calls_them_stale():
    t = np.arange(72) / 72
    samples = sg.Samples.from_columns(t, (np.floor(t * 30) / 100, 0.0))
    assert len(cleaned(samples)[0]) == 72
    assert len(cleaned(samples, cleanup={"stale_repeats": True})[0]) == 30


def test_correction_and_drift_move_later_gaze():
    pipeline = sg.Pipeline({"stages": [], "cleanup": {"correction": [0.5, 1, 0, 0, 0, 0] + [0] * 6}}, [Keep])
    pipeline.submit(Drift(0.02, 0.0, -1.0))
    pipeline.push_samples(still(np.arange(4) / 100))
    assert np.concatenate(pipeline.stages[-1].parts)[:, [X, Y]].tolist() == [[2.5, 2], [2.5, 2], [2.5, 1], [2.5, 1]]


@pytest.mark.parametrize("method", ["ivt", "auto"])
@pytest.mark.parametrize("resume", [1.0, 4.0], ids=["delayed", "lost"])
def test_a_tick_announces_a_loss_and_later_samples_all_count(method, resume):
    pipeline, t = sg.Pipeline({"stages": [], "detector": {"method": method}}), np.arange(1000) / 1000
    before, during = pipeline.push_samples(still(t)), pipeline.submit(Tick(1.6))
    assert {"fixation.end", "loss.start"} <= {event.type for event in during}
    after = pipeline.push_samples(still(resume + t)) + pipeline.flush()
    check_life_cycles(before + during + after)
    assert of_type(after, "fixation.end")[0].t_start == pytest.approx(resume, abs=0.05)


def test_a_pause_is_no_gap_and_fills_no_window():
    pipeline, t = sg.Pipeline({"stages": ["gct"]}), np.r_[np.arange(200) / 100, 10 + np.arange(100) / 100]
    pipeline.submit(Pause(10.0))
    events = pipeline.push_samples(still(t)) + pipeline.flush()
    assert [(e.type, e.t_start) for e in events if e.type.endswith("end")] == [
        ("fixation.end", 0),
        ("fixation.end", 10),
    ]
    assert [w.t_start for w in of_type(events, "gct.window")] == [0, 1, 10]
