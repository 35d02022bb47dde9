import msgspec
import numpy as np
import pytest

from streamgaze import Pipeline, StreamgazeError
from streamgaze.attention.triggers_book import MAX_ACTIVE
from streamgaze.attention.watch import WatchStage
from streamgaze.config.areas import Circle
from streamgaze.config.core import SimSettings
from streamgaze.drivers.simulator import SCREEN, render
from streamgaze.drivers.simulator import Look as look
from streamgaze.inputs import Marker, Pause
from streamgaze.inputs.areas import ArmArea, ArmBoundary, ArmFixation, ArmSaccade, Disarm, Flip
from tests.support import columns, of_type, simulated

CENTRE = Circle(name="centre", x=0, y=0, radius=1)
RIGHTWARD = ArmBoundary(0.2, id="a", x=2.0, direction="right")


def eye(*looks, **settings):
    return columns(list(render(looks, SimSettings(**settings))))


def run(samples, *inputs, chunk=1 << 30, **settings):
    pipeline = Pipeline({"stages": [], **settings})
    for item in inputs:
        pipeline.submit(item)
    starts = range(0, len(samples[0]), chunk)
    events = [event for i in starts for event in pipeline.push(*(column[i : i + chunk] for column in samples))]
    return events + pipeline.flush()


def outcome(events):
    (event,) = of_type(events, "trigger.fired") + of_type(events, "trigger.failed")
    return event


def verdict(events):
    (event,) = of_type(events, "trigger.verdict")
    return event


@pytest.mark.parametrize("rate_hz", [30, 120, 1000, 2000])
def test_a_boundary_fires_once_on_the_first_sample_across(rate_hz):
    samples = t, x, _, _ = eye(look(0, 0, 0.5), look(6, 0, 1), look(0, 0, 1.5), look(6, 0, 2), rate_hz=rate_hz)
    fired = outcome(run(samples, RIGHTWARD))
    assert (fired.t, fired.t_decided, fired.x) == (t[x >= 2][0], t[x >= 2][0], x[x >= 2][0])


@pytest.mark.parametrize(
    ("fields", "second"),
    [
        ({"x": 2.0}, 1),
        ({"x": 2.0, "direction": "right"}, 2),
        ({"y": -2.0, "direction": "down"}, 3),
        ({"y": -2.0, "direction": "up"}, 4),
        ({"y": 640.0, "units": "px", "direction": "down"}, 3),
    ],
)
def test_a_boundary_waits_for_a_crossing_in_its_direction(fields, second):
    samples = eye(look(6, 0, 1), look(0, 0, 2), look(6, 0, 3), look(6, -6, 4), look(6, 0, 5))
    assert 0 < outcome(run(samples, ArmBoundary(0.2, id="a", **fields), geometry=SCREEN)).t - second < 0.02


@pytest.mark.parametrize("side", [1, -1])
def test_gaze_that_starts_on_the_line_may_cross_either_way(side):
    samples = eye(look(0, 0, 0.5), look(5 * side, 0, 1), look(-5 * side, 0, 1.5), drift_deg_s=0)
    assert 1 < outcome(run(samples, ArmBoundary(0.2, id="a", x=0.0))).t < 1.03


def test_an_areas_edge_is_a_boundary():
    samples = eye(look(6, 0, 1), look(0, 0, 2), look(0, 6, 3))
    assert 1 < outcome(run(samples, ArmArea(0.2, id="a", area=CENTRE))).t < 1.025
    assert 2 < outcome(run(samples, ArmArea(0.2, id="a", area=CENTRE, on="exit"))).t < 2.015


def test_a_headsets_boundary_lies_across_the_seam():
    t, x, y, pupil = eye(look(177, 0, 1), look(184, 0, 2))
    samples, settings = (t, (x + 180) % 360 - 180, y, pupil), {"geometry": {"headset": True}}
    assert 1 < outcome(run(samples, ArmBoundary(0.2, id="a", x=-179.0, direction="right"), **settings)).t < 1.02
    assert outcome(run(samples, ArmBoundary(0.2, id="a", x=0.0), **settings)).reason == "ended"


def test_a_jump_fires_a_sample_later_and_a_spike_never():
    t = np.arange(1000) / 1000
    assert outcome(run((t, 5.0 * (t >= 0.5), 0 * t), RIGHTWARD)).t == 0.501
    assert outcome(run((t, 5.0 * (t == 0.5), 0 * t), RIGHTWARD)).reason == "ended"


def test_a_tracker_whose_blinks_are_jumps_has_to_stay_across():
    t = np.arange(90) / 30
    x = 10.0 * ((abs(t - 1.05) < 0.06) | (t >= 2))
    assert 2 < outcome(run((t, x, 0 * t), RIGHTWARD, cleanup={"jump_blinks": True})).t < 2.2


def test_noise_does_not_carry_a_resting_eye_across():
    samples = eye(look(1.5, 0, 5), noise_deg=0.2, drift_deg_s=0)
    assert samples[1].max() > 2
    assert outcome(run(samples, RIGHTWARD)).reason == "ended"


@pytest.mark.parametrize("signs", ["pupil", "direction", "both"])
def test_a_lid_that_drags_gaze_across_does_not_fire(signs):
    t, x, y, pupil = eye(look(0, 0, 1.5, blink=(0.5, 0.62)), look(6, 0, 2))
    x = x - 0.4 * y
    assert np.nanmax(x[t < 1]) > 2
    samples = {"pupil": (t, x, 0 * y, pupil), "direction": (t, x, y), "both": (t, x, y, pupil)}[signs]
    assert 1.5 < outcome(run(samples, RIGHTWARD)).t < 1.515


@pytest.mark.parametrize(
    "path",
    [
        [(0.3, 0), (0.7, 0), (1.1, 0), (1.5, 0), (1.8, -0.5), (2.1, -1.0), (2.4, -1.5)],  # it veers downward
        [(3, 2), (3.6, 2.5), (4.2, 2.1), (3.5, 2.7)],  # it leaps, and goes on moving
    ],
)
def test_a_lids_path_does_not_fire_even_with_no_pupil(path):
    x, y = np.r_[np.zeros((500, 2)), path, np.full((100, 2), np.nan), np.zeros((300, 2))].T
    assert outcome(run((np.arange(len(x)) / 1000, x, y), RIGHTWARD)).reason == "ended"


@pytest.mark.parametrize("item", [ArmBoundary(0.2, id="a", y=-2.0), ArmSaccade(0.2, id="a", direction="down")])
@pytest.mark.parametrize("with_pupil", [True, False])
def test_a_blink_is_no_downward_saccade(item, with_pupil):
    samples = eye(look(0, 0, 1.5, blink=(0.5, 0.62)), look(0, -6, 2))
    fired = outcome(run(samples if with_pupil else samples[:3], item))
    assert 1.5 < fired.t < (1.515 if with_pupil else 1.6)


def test_crossing_under_a_closed_lid_fails_the_trigger():
    t, x, y, pupil = eye(look(0, 0, 1.5, blink=(0.5, 0.62)))
    events = run((t, x + 5 * (t > 0.55), y, pupil), RIGHTWARD, Flip(1.0, "a"))
    assert (outcome(events).reason, verdict(events).verdict) == ("blink", "false")


def test_a_drop_out_in_flight_does_not():
    t, x, y, pupil = eye(look(0, 0, 0.5), look(8, 0, 1))
    x[505:515] = np.nan
    assert outcome(run((t, x, y, pupil), RIGHTWARD)).t == pytest.approx(0.515)


def test_a_fixation_check_needs_an_unbroken_stay():
    check = ArmFixation(0.1, id="a", area=CENTRE, hold_s=0.4)
    assert outcome(run(eye(look(0, 0, 1)), check)).t == pytest.approx(0.5)
    assert outcome(run(eye(look(0, 0, 0.4), look(5, 0, 1), look(0, 0, 2)), check)).t == pytest.approx(1.42, abs=0.01)
    assert outcome(run(eye(look(0, 0, 2, blink=(0.4, 0.5))), check)).t == pytest.approx(0.97, abs=0.03)


@pytest.mark.parametrize("method", ["auto", "ivt"])
@pytest.mark.parametrize(
    ("fields", "second"),
    [
        ({}, 1),
        ({"direction": "left"}, 3),
        ({"direction": 90.0, "tolerance_deg": 20.0}, 4),
        ({"direction": "right", "min_amplitude_deg": 5.0}, 2),
        ({"min_amplitude_deg": 4.0, "max_amplitude_deg": 9.0}, 4),
    ],
)
def test_a_saccade_is_picked_by_direction_and_size(fields, second, method):
    samples = eye(look(0, 0, 1), look(3, 0, 2), look(15, 0, 3), look(0, 0, 4), look(0, 6, 5))
    item, detector = ArmSaccade(0.2, id="a", **fields), {"method": method}
    fired = outcome(run(samples, item, detector=detector))
    assert 0 < fired.t - second < (0.03 if method == "auto" else 0.08)
    found = verdict(run(samples, item, Flip(4.9, "a", 4.9 - fired.t), detector=detector))
    assert found.verdict == "in_time" or (method, found.reason) == ("ivt", "the eye had landed")


@pytest.mark.parametrize("method", ["auto", "ivt", "idt"])
@pytest.mark.parametrize(("t_flip", "expected"), [(0.52, "in_time"), (0.57, "late")])
@pytest.mark.parametrize("reported_after_s", [0.0, 0.6])
def test_the_flip_is_judged_against_the_saccades_end(method, t_flip, expected, reported_after_s):
    inputs = Marker(0.1, "trial 7"), RIGHTWARD, Flip(t_flip + reported_after_s, "a", reported_after_s)
    events = run(eye(look(0, 0, 0.5), look(8, 0, 1.5)), *inputs, detector={"method": method})
    found = verdict(events)
    assert (found.verdict, found.trial, found.t_fired) == (expected, "7", outcome(events).t)
    assert found.margin_s == pytest.approx(of_type(events, "saccade.end")[0].t_end - t_flip)


def test_verdicts_without_a_proper_saccade():
    def judged(samples, flip=Flip(0.52, "a")):  # noqa: B008
        found = verdict(run(samples, RIGHTWARD, flip))
        return found.verdict, found.reason

    t, x, y, pupil = eye(look(0, 0, 1.5))
    hook = 3 * np.exp(-(((t - 0.51) / 0.008) ** 2))
    assert judged((t, x + hook, y, pupil)) == ("false", "gaze fell back short of it")
    assert judged((t, x + 4 * t, y, pupil), Flip(0.7, "a")) == ("late", "no saccade hid the change")
    assert judged(eye(look(0, 0, 0.5), look(8, 0, 1.5, blink=(0.56, 0.7)))) == ("false", "a blink or loss")
    assert judged((t, x, y, pupil)) == ("false", "the trigger had not fired")
    assert judged((t, x, y, pupil), Flip(0.52, "b")) == ("false", "no such trigger was armed")


@pytest.mark.parametrize(("t_flip", "expected"), [(0.45, "in_time"), (0.55, "late")])
def test_a_checked_fixation_must_last_until_the_flip(t_flip, expected):
    events = run(eye(look(0, 0, 0.5), look(8, 0, 1)), ArmFixation(0.1, id="a", area=CENTRE), Flip(t_flip, "a"))
    assert verdict(events).verdict == expected


def test_every_trigger_that_does_not_fire_says_why():
    replace = msgspec.structs.replace
    inputs = replace(RIGHTWARD, timeout_s=0.3), replace(RIGHTWARD, id="b"), Disarm(0.6, "b"), replace(RIGHTWARD, id="c")
    failed = of_type(run(eye(look(0, 0, 1)), *inputs), "trigger.failed")
    assert [(event.id, event.reason, event.t) for event in failed] == [
        ("a", "timeout", 0.5),
        ("b", "disarmed", 0.6),
        ("c", "ended", 0.999),
    ]


def test_forgotten_triggers_do_not_pile_up():
    inputs = [msgspec.structs.replace(RIGHTWARD, id=str(i)) for i in range(MAX_ACTIVE + 2)]
    failed = of_type(run(eye(look(0, 0, 0.21)), *inputs), "trigger.failed")
    assert [event.id for event in failed if event.reason == "disarmed"] == ["0", "1"]


def test_pixels_without_a_screen_are_refused_on_submitting():
    with pytest.raises(StreamgazeError, match=r"the boundary.*--screen-px"):
        Pipeline({"stages": []}).submit(ArmBoundary(0.0, id="a", x=900.0, units="px"))


def test_the_stage_sleeps_unless_something_is_armed():
    pipeline = Pipeline({"stages": []})
    (stage,) = (stage for stage in pipeline.stages if isinstance(stage, WatchStage))
    pipeline.submit(RIGHTWARD)
    samples, due = eye(look(0, 0, 0.5), look(8, 0, 1)), []
    for part in (slice(100), slice(100, 300), slice(300, None)):
        pipeline.push(*(column[part] for column in samples))
        due.append((stage.due_s, [item["id"] for item in stage.state()["armed"]]))
    assert due == [(np.inf, []), (-np.inf, ["a"]), (np.inf, [])]


def test_chunking_changes_nothing():
    samples = columns(simulated(9, rate_hz=500, blinks_per_min=30, noise_deg=0.05))
    inputs = []
    for second in range(2, 8):
        arms = (
            ArmBoundary(second - 0.5, id=f"b{second}", x=0.0, timeout_s=1.0),
            ArmSaccade(second - 0.5, id=f"s{second}", max_amplitude_deg=15.0),
            ArmFixation(second - 0.5, id=f"f{second}", area=Circle(name="c", x=0, y=0, radius=9)),
        )
        inputs += [*arms, *(Flip(second + 0.23, arm.id, 0.01) for arm in arms)]
    whole = run(samples, *inputs)
    assert len(of_type(whole, "trigger.verdict")) == 18
    assert len({event.verdict for event in of_type(whole, "trigger.verdict")}) == 3
    assert run(samples, *inputs, chunk=1) == run(samples, *inputs, chunk=211) == whole


def test_real_blinks_seldom_fire_a_boundary_and_are_never_in_time(shared):
    from benchmarks.triggers import around_blinks, load

    cases = [case for data in load(shared.glob("data/gaze/lund2013/*.gz")) for case in around_blinks(data)]
    assert sum(case.plain_t is not None for case in cases) > 0.5 * len(cases) > 40
    assert sum(case.fired_t is not None for case in cases) <= 0.1 * len(cases)
    assert {case.verdict for case in cases if case.fired_t} == {"false"}


def test_a_pause_between_blocks_is_neither_a_held_fixation_nor_a_crossing():
    t = np.arange(1000) / 1000
    t, pause = t + 60 * (t >= 0.4), Pause(60.4)
    check = ArmFixation(0.2, id="a", area=CENTRE, hold_s=0.3)
    assert outcome(run((t, 0 * t, 0 * t), check, pause)).t == pytest.approx(60.7, abs=0.002)
    assert outcome(run((t, 5.0 * (t > 60), 0 * t), RIGHTWARD, pause)).reason == "blink"


def test_a_flip_from_before_the_crossing_is_not_in_time():
    found = verdict(run(eye(look(0, 0, 0.5), look(6, 0, 1)), RIGHTWARD, Flip(0.52, id="a", ago_s=0.1)))
    assert (found.verdict, found.reason, found.margin_s) == ("false", "the trigger had not fired", None)
