import numpy as np
import pytest
from pytest import approx

from tests.auto.traces import detect, finished, glide, kinds, noise, times
from tests.support import of_type

RATES = (30, 60, 120, 250, 500, 1000, 2000)
SHAPES = {
    "step": lambda t: 1.0 * (t >= 1),
    "ramp": lambda t: np.clip((t - 1) / 0.04, 0, 1),
    "glide": lambda t: glide(t, 1, 0.045),
}


@pytest.mark.parametrize("rate", (10, *RATES, 50_000))
@pytest.mark.parametrize("level", (0, 0.03))
def test_a_long_fixation_is_one_start_and_one_end(rate, level):
    t = times(2, rate)
    start, end = detect(t, 3 - 2j + noise(t, level))
    assert (start.type, end.type, end.t_start, end.t_end, end.truncated) == (
        "fixation.start",
        "fixation.end",
        0,
        t[-1],
        True,
    )
    assert (end.x, end.y) == approx((3, -2), abs=0.02)


@pytest.mark.parametrize("rate", (*RATES, 50_000))
@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("goal", (10, -2j, -4 + 3j))
def test_a_clean_saccade_has_its_size_and_time(rate, shape, goal):
    t = times(1.5, rate)
    events = detect(t, goal * SHAPES[shape](t))
    assert kinds(events) == ["fixation", "saccade", "fixation"]
    assert not [event for event in events if event.type.endswith(".cancel")]
    before, saccade, after = finished(events)
    assert saccade.amplitude == approx(abs(goal), rel=0.03)
    assert saccade.t_start == approx(1, abs=0.01 + 1 / rate)
    assert complex(before.x, before.y) == approx(0, abs=0.02)
    assert complex(after.x, after.y) == approx(goal, abs=0.02)
    at_rest = t[np.argmax(SHAPES[shape](t) >= 1)]
    assert saccade.t_decided - at_rest <= 0.04
    assert not saccade.truncated and not before.truncated


@pytest.mark.parametrize("rate", (500, 1000, 2000))
def test_the_alarm_is_early_and_the_prediction_closes_in(rate):
    t = times(1.5, rate)
    events = detect(t, 12 * glide(t, 1, 0.05) + noise(t, 0.01))
    (alarm,), (saccade,) = of_type(events, "saccade.start"), of_type(events, "saccade.end")
    assert 1 < alarm.t_decided <= 1.008
    predictions = of_type(events, "saccade.landing")
    assert {prediction.id for prediction in predictions} == {alarm.id} == {saccade.id}
    at_half = [prediction for prediction in predictions if prediction.t_decided <= 1.025][-1]
    assert (at_half.x, at_half.y) == approx((12, 0), abs=2.5)
    assert (predictions[-1].x, predictions[-1].y) == approx((12, 0), abs=0.5)
    assert saccade.peak_velocity == approx(1.875 * 12 / 0.05, rel=0.05)


@pytest.mark.parametrize("rate", (250, 500, 1000))
def test_an_overshoot_is_an_oscillation(rate):
    t = times(1.5, rate)
    since = np.maximum(t - 1.03, 0)
    z = 6.8 * glide(t, 1, 0.03) - 0.8 * (1 - np.exp(-since / 0.012) * np.cos(since * np.pi / 0.013))
    events = detect(t, z + noise(t, 0.01))
    assert kinds(events) == ["fixation", "saccade", "pso", "fixation"]
    assert finished(events)[2].t_start == approx(1.03, abs=0.006)


def test_a_spike_cancels_its_alarm_and_leaves_the_fixation_whole():
    t = times(1, 500)
    z = noise(t, 0.01)
    z[250] += 3
    types = [event.type for event in detect(t, z) if event.type != "saccade.landing"]
    assert types == ["fixation.start", "saccade.start", "saccade.cancel", "fixation.end"]


def test_a_saccade_cut_off_by_the_end_is_truncated():
    t = times(1.025, 1000)
    before, saccade = finished(detect(t, 10 * glide(t, 1, 0.05)))
    assert (before.truncated, saccade.type, saccade.truncated, saccade.t_end) == (False, "saccade.end", True, t[-1])


@pytest.mark.parametrize("rate", RATES)
@pytest.mark.parametrize("speed", (3, 10, 20))
def test_steady_movement_is_one_pursuit(rate, speed):
    t = times(4, rate)
    events = detect(t, speed * (t - 2) + noise(t, 0.02))
    assert kinds(events) == ["pursuit"]
    (start,), (end,) = of_type(events, "pursuit.start"), of_type(events, "pursuit.end")
    assert start.t_decided < 0.6
    assert (end.amplitude, end.peak_velocity) == approx((4 * speed, speed), abs=1)


@pytest.mark.parametrize("rate", (60, 250, 1000))
@pytest.mark.parametrize("rest_s", (1, 5))
def test_a_fixation_turns_into_pursuit_and_back(rate, rest_s):
    t = times(2 * rest_s + 1, rate)
    events = detect(t, 8 * np.clip(t - rest_s, 0, 1) + noise(t, 0.02))
    assert kinds(events) == ["fixation", "pursuit", "fixation"]
    before, pursuit, after = finished(events)
    assert (pursuit.t_start, pursuit.t_end) == approx((rest_s, rest_s + 1), abs=0.08)
    assert (before.x, after.x) == approx((0, 8), abs=0.1)


@pytest.mark.parametrize("rate", (60, 500))
def test_pursuit_goes_on_through_its_turns(rate):
    t = times(6, rate)
    assert kinds(detect(t, 8 * np.sin(np.pi * t) + noise(t, 0.02))) == ["pursuit"]


def test_pursuit_can_be_switched_off():
    t = times(2, 500)
    assert kinds(detect(t, 3 * t, detector={"pursuit": False})) == ["fixation"]


@pytest.mark.parametrize(("rate", "level"), [(30, 0.6), (60, 0.4), (120, 0.3), (300, 0.3), (1000, 0.2)])
def test_fixations_stay_whole_in_noise(rate, level):
    t = times(20, rate)
    goals = 8 * np.exp(1j * np.arange(10))
    z = goals[0] + sum(jump * glide(t, 2 * k + 2, 0.04) for k, jump in enumerate(np.diff(goals)))
    fixations = of_type(detect(t, z + noise(t, level)), "fixation.end")
    assert [complex(fixation.x, fixation.y) for fixation in fixations] == approx(goals, abs=0.4)


def test_a_headset_saccade_crosses_the_seam():
    t = times(1.5, 250)
    azimuth = (175 + 10 * glide(t, 1, 0.045) + 180) % 360 - 180
    before, saccade, after = finished(detect(t, azimuth + 60j, geometry={"headset": True}))
    assert (before.x, after.x, saccade.amplitude) == approx((175, -175, 5), abs=0.1)


@pytest.mark.parametrize("rate", (30, 60, 250))
def test_heavy_noise_alone_does_not_split_a_fixation(rate):
    t = times(60, rate)
    assert kinds(detect(t, noise(t, 1))) == ["fixation"]


def test_a_saccade_that_noise_hides_still_parts_two_fixations():
    t = times(4, 60)
    before, *_, after = of_type(detect(t, 2.5 * glide(t, 2, 0.03) + noise(t, 0.7)), "fixation.end")
    assert (before.x, after.x, after.t_start) == approx((0, 2.5, 2), abs=0.25)


@pytest.mark.parametrize("rate", (500, 1000))
@pytest.mark.parametrize("size", (8, 17))
def test_predictions_do_not_run_away_once_the_eye_brakes(rate, size):
    t, duration_s = times(1.5, rate), 0.021 + 0.0022 * size
    phase = np.clip((t - 1) / duration_s, 0, 1)
    flown = 1 - (1 - phase) ** 4 * (1 + 4 * phase + 6 * phase**2)  # speeds up faster than it slows, as an eye does
    predictions = of_type(detect(t, size * flown + noise(t, 0.01)), "saccade.landing")
    for share, tolerance in ((0.6, 0.3), (0.75, 0.12), (0.9, 0.06)):
        latest = [prediction for prediction in predictions if prediction.t_decided <= 1 + share * duration_s][-1]
        assert latest.x == approx(size, rel=tolerance)
    assert min(abs(np.diff([complex(prediction.x, prediction.y) for prediction in predictions]))) > 0.1


def test_predictions_learn_how_this_eye_curves():
    t = times(16, 500)
    flights = [(-1) ** k * glide(t, 0.5 * k + 0.5, 0.045) for k in range(30)]
    z = sum(10 * flight + 4j * flight * (1 - abs(flight)) for flight in flights) + noise(t, 0.01)
    predictions = of_type(detect(t, z), "saccade.landing")
    first, last = ([p.y for p in predictions if p.t_decided <= start_s + 0.0225][-1] for start_s in (0.5, 14.5))
    assert abs(last) < 0.4 * abs(first)


def test_noise_that_wanders_is_no_pursuit():
    t = times(20, 500)
    wander = np.convolve(noise(t, 1), np.hanning(41), "same")
    events = detect(t, 0.6 * wander / wander.std())
    assert sum(event.duration for event in of_type(events, "pursuit.end")) < 1


def steps(t, goals, every_s):
    return goals[0] + sum(jump * glide(t, every_s * (k + 1), 0.06) for k, jump in enumerate(np.diff(goals)))


def test_an_eye_that_creeps_after_large_saccades_is_fixating():
    t, goals = times(20, 500), 10 * np.exp(2.5j * np.arange(20))
    creep = sum(
        -0.06 * jump * (1 - np.exp(-np.maximum(t - k - 1.06, 0) / 0.25)) for k, jump in enumerate(np.diff(goals))
    )
    assert "pursuit" not in kinds(detect(t, steps(t, goals, 1) + creep + noise(t, 0.02)))


def test_a_head_that_sways_under_glasses_leaves_the_fixations():
    t, goals = times(15, 200), 8 * np.exp(2.5j * np.arange(10))
    sway = 0.6 * np.sin(2.1 * t) + 0.4j * np.sin(1.4 * t)
    found = kinds(detect(t, steps(t, goals, 1.5) + sway + noise(t, 0.05), geometry={"headset": True}))
    assert (found.count("fixation"), found.count("pursuit")) == (10, 0)


@pytest.mark.parametrize(("headset", "speed"), [(False, 2.5), (True, 5)])
def test_a_slow_pursuit_is_found_after_a_long_time_without_any(headset, speed):
    t, goals = times(63, 120), 6 * np.exp(2.5j * np.arange(121))
    z = steps(t, goals, 0.5) + speed * np.maximum(t - 60, 0) + noise(t, 0.03)
    last = finished(detect(t, z, geometry={"headset": headset}))[-1]
    assert (last.type, last.t_start) == ("pursuit.end", approx(60.1, abs=0.2))


@pytest.mark.parametrize("rate", (30, 60))
def test_a_start_in_mid_saccade_is_no_part_of_the_fixation(rate):
    t = times(0.7, rate)
    (fixation,) = finished(detect(t, np.r_[-8 - 4j, np.zeros(len(t) - 1)] + noise(t, 0.02)))
    assert (fixation.type, abs(complex(fixation.x, fixation.y))) == ("fixation.end", approx(0, abs=0.15))
