"""From events to figures and the verdict."""

from types import SimpleNamespace

import msgspec
import pytest

from streamgaze.config import make_config
from streamgaze.events.movements import (
    FixationEnd,
    FixationStart,
    Gaze,
    LossStart,
    PursuitStart,
    SaccadeCancel,
    SaccadeStart,
)
from streamgaze.events.quality import Quality
from streamgaze.events.session import Alert, MarkerEvent, TargetEvent
from streamgaze.events.status import Status
from streamgaze.monitor.launch import is_address
from streamgaze.monitor.readings import NOTHING, Level, readings, recording, verdict
from streamgaze.monitor.session import Session
from streamgaze.pipeline import Pipeline
from tests.support import of_type, simulated

GOOD, WARN, BAD = Level.GOOD, Level.WARN, Level.BAD
STATUS = Status(5.0, 5.0, "run", "sim", 5.0, 5000, 1000.0, 1000.0, {"p50": 0.2, "p99": 1.0}, {}, None, [])
QUALITY = Quality(5.0, 5.0, 4.0, 5.0, 0.03, 0.05, 0.02, 0.0, 1000, 1000, None, 0.9, 0.0, None, None, 0.3, 0.3, 0.0, 0.1)


def status(**changes):
    return msgspec.structs.replace(STATUS, **changes)


def quality(**changes):
    return msgspec.structs.replace(QUALITY, **changes)


def state(settings=None, **changes):
    plain = {"settings": make_config(settings), "open": [], "alerts": [], "target": None, "showing": {}}
    return msgspec.to_builtins(plain | changes)


def link(*events, settings=None):
    session = Session()
    session.take_state(state(settings))
    for event in events:
        session.take(event)
    return SimpleNamespace(session=session, state="connected", missed=0, daemon=None, heard=0.0)


@pytest.mark.parametrize(
    ("events", "name", "value", "level"),
    [
        ([STATUS, QUALITY], "Tracking", "100%", GOOD),
        ([STATUS, quality(data_loss=0.1)], "Tracking", "90%", WARN),
        ([STATUS, QUALITY, LossStart(5, 5, 1, None, None)], "Tracking", "Lost", BAD),
        ([STATUS, quality(accuracy=1.5)], "Accuracy", "1.50°", WARN),
        ([STATUS, quality(rms_s2s=0.8)], "Precision", "0.80°", BAD),
        ([STATUS, *[quality(rms_s2s=None, fixation_s=0.0)] * 5], "Precision", "Unsteady", WARN),
        ([status(rate_hz=800.0)], "Rate", "800 Hz", WARN),
        ([status(rate_hz=0.0)], "Rate", "0 Hz", BAD),
        ([status(latency_ms={"p50": 150.0, "p99": 300.0})], "Latency", "150 ms", BAD),
        ([STATUS, status(drops={"source": 4})], "Drops", "4", WARN),
        ([status(drops={"recorder": 7})], "Drops", "7", BAD),
    ],
)
def test_each_figure_is_judged_and_the_worst_is_the_verdict(events, name, value, level):
    station = link(*events)
    reading = next(reading for reading in readings(station) if reading.name == name)
    assert (reading.value, reading.level, verdict(station).level) == (value, level, level)
    assert verdict(station).value == ("All good" if level == GOOD else f"{name}: {value}")


def test_the_limits_follow_the_sources_own():
    station = link(STATUS, quality(accuracy=2.5, rms_s2s=0.5), settings={"quality": {"max_error_deg": 4}})
    assert verdict(station).level == GOOD


def test_pursuit_is_not_taken_for_noise():
    assert verdict(link(STATUS, quality(rms_s2s=2.0, fixation_s=0.1), PursuitStart(5, 5, 1, 0.0, 0.0))).level == GOOD


@pytest.mark.parametrize(("geometry", "level"), [({}, WARN), ({"headset": True}, GOOD), ({"fov_deg": (40, 30)}, GOOD)])
def test_a_long_look_away_from_a_screen_is_a_warning(geometry, level):
    station = link(STATUS, QUALITY, settings={"geometry": {"screen_mm": (530, 300), "distance_mm": 600} | geometry})
    levels = []
    for t, y in ((0, -20.0), (1, -20.0), (2, None), (3, -20.0), (4, -14.5)):
        station.session.glance(Gaze(t, t, y and 0.0, y, None))
        levels.append(verdict(station).level)
    assert levels == [GOOD, GOOD, GOOD, level, GOOD]


def test_a_recording_that_a_restart_ended_is_a_warning_until_there_is_another():
    on = status(recording={"file": "p01.xdf", "seconds": 5.0, "bytes": 1e6, "dropped": 0})
    station = link(on)
    station.session = Session(station.session)
    station.session.take(STATUS)
    assert verdict(station).value == "Recording: Stopped"
    for event in (on, STATUS):
        station.session.take(event)
        assert verdict(station).level == GOOD


def test_stale_repeats_do_not_count_towards_the_rate():
    ticks = [status(rate_hz=72.0, latched_rate_hz=30.0, samples=72 * i, drops={"stale": 42 * i}) for i in (1, 2, 3)]
    assert readings(link(*ticks))[3].value == "30 Hz"


def test_a_lost_link_shows_no_old_figures():
    file = {"file": "C:\\data\\p01.xdf", "seconds": 3725.0, "bytes": 2e6, "dropped": 0}
    station = link(status(recording=file), QUALITY)
    assert recording(station)[1:] == ("1:02:05  2.0 MB", "p01.xdf", GOOD)
    station.state = "lost"
    assert verdict(station).level == BAD
    assert not any(reading.level for reading in [*readings(station), recording(station)])


def test_a_silent_tracker_shows_no_old_figures():
    station = link(STATUS, QUALITY, status(rate_hz=0.0), Alert(5, 5, "stalled", True, "no samples"))
    assert [reading.value for reading in readings(station)[:5]] == ["Lost", NOTHING, NOTHING, "0 Hz", NOTHING]


def test_an_alert_leads_until_a_status_no_longer_lists_it():
    station = link(STATUS, quality(accuracy=1.5), Alert(5, 5, "recalibrate", True, "gaze is off; recalibrate"))
    assert verdict(station)[1:] == ("Gaze is off; recalibrate", "Accuracy: 1.50°", WARN)
    station.session.take(STATUS)
    assert verdict(station).value == "Accuracy: 1.50°"


def test_joining_late_learns_the_state_but_a_slow_reply_undoes_nothing():
    old = state(open=[FixationStart(1, 1, 3, 0.0, 0.0)], target=[1, 1], showing={"trial": "1"})
    late, overtaken = Session(), Session()
    late.take_state(old)
    overtaken.take_state(old)
    assert (late.doing.id, late.target, late.showing.trial) == (3, (1, 1), "1")
    for event in (FixationEnd(2, 2, 3, 1, 2, False, 0, 0), TargetEvent(2, 2, 5, 5), MarkerEvent(2, 2, "trial 2")):
        overtaken.take(event)
    overtaken.take_state(old)
    assert (overtaken.doing, overtaken.target, overtaken.showing.trial) == (None, (5, 5), "2")


def test_a_cancelled_saccade_leaves_the_fixation_going():
    events = FixationStart(1, 1, 1, 0.0, 0.0), SaccadeStart(2, 2, 2, 0.0, 0.0), SaccadeCancel(2.1, 2.1, 2)
    session = link(*events).session
    assert session.doing is events[0] and not session.spans


@pytest.mark.parametrize("stages", [["scanpath"], []])
def test_fixations_are_numbered_afresh_in_each_trial(stages):
    settings = {"stages": stages}
    events = list(Pipeline(settings).run(simulated(13, rate_hz=250)))
    session = link(*events, settings=settings).session
    second = [event for event in of_type(events, "fixation.end") if event.t_end > 10]
    assert [stop.number for stop in session.path] == list(range(1, len(second) + 1)) and session.showing.trial == "2"
    assert (session.path[-1].x, session.path[-1].y) == pytest.approx((second[-1].x, second[-1].y))


def test_addresses_are_told_from_sources():
    assert all(map(is_address, ["tcp://127.0.0.1:5591", "5591", "localhost:5591", "ipc:///tmp/gaze"]))
    assert not any(map(is_address, ["sim", "webcam:1", "lsl:1234", "mouse:1", "eyelink", "p01.xdf"]))
