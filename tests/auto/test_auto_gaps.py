import numpy as np
import pytest
from pytest import approx

from tests.auto.traces import detect, finished, glide, kinds, lose, noise, pipeline, times
from tests.support import of_type

RATES = (30, 120, 500, 2000, 50_000)


@pytest.mark.parametrize("rate", RATES)
@pytest.mark.parametrize("absent", (False, True))
def test_a_short_loss_is_a_blink(rate, absent):
    t = times(2, rate)
    z = lose(0 * t, t, 1, 0.15)
    kept = ~np.isnan(z) | (not absent)
    events = detect(t[kept], z[kept])
    assert kinds(events) == ["fixation", "blink", "fixation"]
    blink = finished(events)[1]
    assert (blink.t_start, blink.t_end) == approx((1, 1.15), abs=1.01 / rate)


@pytest.mark.parametrize("rate", RATES[:-1])
def test_a_long_loss_is_announced_while_it_lasts(rate):
    t = times(7, rate)
    events = detect(t, lose(0 * t, t, 1, 5))
    assert kinds(events) == ["fixation", "loss", "fixation"]
    assert of_type(events, "blink.start")[0].t_decided < 1.07
    assert of_type(events, "blink.cancel")[0].t_decided == of_type(events, "loss.start")[0].t_decided < 1.55
    assert of_type(events, "loss.end")[0].t_decided == approx(6, abs=1 / rate)


def lid(t, depth_deg):
    """Down for 40 ms from 1 s on, and up again from 1.1 s."""
    return -1j * depth_deg * (np.clip((t - 1) / 0.04, 0, 1) ** 2 - glide(t, 1.1, 0.09))


@pytest.mark.parametrize("rate", (250, 500, 1000))
@pytest.mark.parametrize("with_pupil", (False, True))
def test_the_lid_on_both_sides_of_a_loss_belongs_to_the_blink(rate, with_pupil):
    t = times(2, rate)
    pupil = 1000 + 40 * lid(t, 15).imag if with_pupil else None
    events = detect(t, lose(lid(t, 15) + noise(t, 0.01), t, 1.04, 0.08), pupil)
    assert kinds(events) == ["fixation", "blink", "fixation"]
    blink = finished(events)[1]
    assert (blink.t_start, blink.t_end) == approx((1, 1.19), abs=0.02)


def test_a_shrinking_pupil_shows_a_blink_that_loses_no_sample():
    t = times(2, 500)
    z = lid(t, 10) + noise(t, 0.01)
    events = detect(t, z, 1000 + 50 * z.imag)
    assert kinds(events) == ["fixation", "blink", "fixation"]
    assert finished(events)[1].t_end == approx(1.19, abs=0.03)


@pytest.mark.parametrize("jump", (-12j, 8, 4 + 6j))
@pytest.mark.parametrize("samples", (1, 2, 3))
def test_jumps_out_and_back_are_blinks_where_the_device_says_so(jump, samples):
    t = times(3, 30)
    z = noise(t, 0.1)
    z[30 : 30 + samples] += jump
    z[60:] += jump
    assert kinds(detect(t, z, cleanup={"jump_blinks": True})) == [
        "fixation",
        "blink",
        "fixation",
        "saccade",
        "fixation",
    ]


@pytest.mark.parametrize("rate", (60, 300, 2000))
def test_flicker_leaves_a_fixation_whole(rate):
    t = times(3, rate)
    z = noise(t, 0.05)
    for start in np.arange(0.2, 2.8, 0.2):
        z = lose(z, t, start, 0.05)
    z[5:-5:7] = np.nan
    assert kinds(detect(t, z)) == ["fixation"]


def test_no_fixation_spans_a_gap_in_which_the_eye_moved():
    t = times(2, 500)
    before, _, after = finished(detect(t, lose(6.0 * (t > 1.02), t, 1, 0.05)))
    assert (before.x, after.x) == (0, 6)


def test_dropped_samples_do_not_split_a_saccade():
    t = times(2, 1000)
    z = lose(10 * glide(t, 1, 0.045), t, 1.02, 0.006)
    for kept in (slice(None), ~np.isnan(z)):
        _, saccade, _ = finished(detect(t[kept], z[kept]))
        assert (saccade.amplitude, saccade.peak_velocity) == approx((10, 417), rel=0.05)


def test_a_flush_forgets_the_past_but_not_the_ids():
    t, line = times(1.2, 500), pipeline()
    x = 5 * glide(t, 1, 0.03)
    first, second = (line.push(t, x, 0 * x) + line.flush() for _ in range(2))
    assert [(event.type, event.t) for event in first] == [(event.type, event.t) for event in second]
    assert max(event.id for event in first) < min(event.id for event in second)


@pytest.mark.parametrize("rate", (250, 1000))
@pytest.mark.parametrize("shift", (18, -12 + 10j))
@pytest.mark.parametrize("lost_s", (0, 0.02))
def test_a_blink_that_loses_next_to_nothing_may_carry_the_gaze_elsewhere(rate, shift, lost_s):
    t = times(2, rate)
    z = -20j * (glide(t, 1, 0.06) - glide(t, 1.06 + lost_s, 0.09)) + shift * glide(t, 1, 0.06) + noise(t, 0.01)
    assert kinds(detect(t, lose(z, t, 1.06, lost_s))) == ["fixation", "blink", "fixation"]
