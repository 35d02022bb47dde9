import itertools
import math
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pytest

import streamgaze as sg
from streamgaze.client import Circle, GazePoint, session
from streamgaze.clock import now
from streamgaze.config.core import SimSettings
from streamgaze.drivers.simulator import Look, render
from streamgaze.source import Chunk
from tests.client.rig import SETTINGS, Puppet, daemon, lsl_outlet
from tests.support import PATIENCE_S, free_address, of_type, wait_for

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture
def puppet():
    return Puppet()


@pytest.fixture
def address():
    return free_address()


@pytest.fixture(params=["daemon", "no daemon"])
def client(request, puppet, address, tmp_path):
    """The same calls have to work both ways."""
    with ExitStack() as stack:
        if request.param == "daemon":
            stack.enter_context(daemon(puppet, address, tmp_path))
            client = stack.enter_context(sg.Client(address))
        else:
            client = stack.enter_context(sg.Client(source=puppet, settings=SETTINGS, record=tmp_path))
        assert client.wait_gaze(PATIENCE_S)
        yield client


def collect(client, name):
    """Events up to and including the first of this type."""
    events = []
    wait_for(lambda: events.extend(client.poll(0.1)) or of_type(events, name))
    return events


def test_a_boundary_trial_from_fixation_check_to_verdict(client, puppet):
    client.start_trial("7")
    assert client.arm_fixation(0, 0, hold_s=0.15).wait(PATIENCE_S)
    boundary = client.arm_boundary(x=2, direction="right", name="word")
    assert (boundary.wait(0.1), boundary.done, boundary.fired, boundary.failed) == (None, False, None, None)
    with pytest.raises(sg.StreamgazeError, match="report_flip"):
        boundary.verdict()
    onset = puppet.look(8, 0)
    fired = boundary.wait(PATIENCE_S)
    assert (fired.name, fired) == ("word", boundary.fired)
    assert 0 < fired.t - onset < 0.02

    boundary.report_flip(fired.t + 0.005)
    verdict = boundary.verdict(PATIENCE_S)
    assert (verdict.verdict, verdict.trial) == ("in_time", "7")
    assert verdict.t == pytest.approx(fired.t + 0.005)
    assert fired in client.poll()
    boundary.report_flip()
    assert boundary.verdict(PATIENCE_S).verdict == "late"
    for wrong in (time.time(), fired.t - 600, client.now() + 600):
        with pytest.raises(sg.StreamgazeError, match=r"client\.now"):
            boundary.report_flip(wrong)


def test_other_triggers_fire_fail_or_are_disarmed(client, puppet):
    leftward, upward = client.arm_saccade("left"), client.arm_saccade(90)
    entering = client.arm_area({"shape": "circle", "name": "c", "x": np.float64(-6), "y": 0, "radius": 2})
    brief = client.arm_boundary(y=5, timeout_s=0.2)
    assert (brief.wait(), brief.failed.reason) == (None, "timeout")
    puppet.look(-6, 0)
    assert leftward.wait(PATIENCE_S) and entering.wait(PATIENCE_S)
    assert [item["id"] for item in client.state().armed] == [upward.id]
    upward.disarm()
    assert (upward.wait(), upward.failed.reason) == (None, "disarmed")


def test_there_is_no_gaze_in_a_loss_or_from_a_stalled_source(client, puppet):
    puppet.lose()
    collect(client, "loss.start")
    assert client.latest_gaze(math.inf) is client.smoothed_gaze() is client.wait_gaze(0.05) is None
    puppet.lose(0)
    assert client.wait_gaze(PATIENCE_S)
    puppet.silent = True
    wait_for(lambda: client.latest_gaze(math.inf).age_s > 0.4)
    assert client.latest_gaze() is None
    check = client.arm_fixation(hold_s=0.05, timeout_s=0.1)
    assert (check.wait(), check.failed.reason) == (None, "timeout")


def test_there_is_no_gaze_while_the_lid_opens(address):
    class Blinker(Puppet):
        """Stops just after the tracker has found the eye again."""

        def read(self, timeout_s):
            time.sleep(0.005)
            return Chunk(self.parts.pop(0)) if self.parts else Chunk()

    (chunk,) = render([Look(0, 0, 0.625, blink=(0.5, 0.62))], SimSettings())
    blinker = Blinker()
    blinker.parts, blinker.can_stall = [], False
    with daemon(blinker, address), sg.Client(address) as client:
        blinker.parts += [chunk.samples[:400], chunk.samples[400:600], chunk.samples[600:]]
        wait_for(lambda: (raw := client._session.newest_gaze()) and raw.t > 0.6235 and raw.y < -2)
        assert client.latest_gaze(math.inf) is None


def test_commands_reach_the_pipeline(client, puppet, tmp_path):
    client.stop_recording()
    client.start_recording("block")
    t = client.mark("=hello")
    client.set_target(1.0, -0.5)
    client.set_areas([Circle(name="dot", x=1, y=-0.5, radius=0.4)])
    wait_for(lambda: client.state().target == (1.0, -0.5))
    assert client.correct_drift() == pytest.approx((1.0, -0.5), abs=0.05)
    events = collect(client, "area.enter")
    assert [(event.t, event.text) for event in of_type(events, "marker")] == [(t, "=hello")]
    assert list(client.state().inside) == ["dot"]
    assert client.arm_fixation(area="dot", hold_s=0.02).wait(PATIENCE_S).x == pytest.approx(1, abs=0.4)
    assert client.status().source == "puppet"
    assert client.stop_recording()["complete"]
    assert (tmp_path / "block.xdf").stat().st_size


def test_bad_calls_are_explained_and_disturb_nothing(client):
    calls = {
        "give one of them": client.arm_boundary,
        "choose right or left": lambda: client.arm_boundary(x=1, direction="up"),
        'units = "px"': lambda: client.arm_boundary(x=200),
        "radius of 100 degrees": lambda: client.arm_area(Circle(name="a", x=0, y=0, radius=100)),
        "no area 'face'": lambda: client.arm_area("face"),
        "longer timeout_s": lambda: client.arm_fixation(hold_s=300, timeout_s=5),
        "holds a .*Path": lambda: client.mark(EXAMPLES),
        "surrogates": lambda: client.mark("\udc80"),
        "radius": lambda: client.arm_fixation(radius_deg=math.nan),
        "2 areas are named": lambda: client.set_areas([Circle(name="a", x=0, y=0, radius=1)] * 2),
        "both x and y": lambda: client.set_target(1, None),
        "no target": client.correct_drift,
        "did you mean 'saccade.end'": lambda: client.wait("sacade.end", 1),
        "does not take 'gaze'": lambda: client.wait("gaze", 1),
        "time-out is -1": lambda: client.poll(-1),
    }
    for message, call in calls.items():
        with pytest.raises(sg.StreamgazeError, match=message):
            call()
    assert client.state().armed == []
    client.close()
    for call in (client.latest_gaze, client.poll, client.status):
        with pytest.raises(sg.StreamgazeError, match="closed"):
            call()


def test_gaze_is_current_after_a_pause_and_no_event_is_lost(puppet, address):
    with daemon(puppet, address), sg.Client(address, events=["saccade.end", "marker"]) as client:
        assert client.wait_gaze(PATIENCE_S).x == pytest.approx(0, abs=0.2)
        client.mark("before")
        time.sleep(0.3)
        puppet.look(5, 3)
        time.sleep(1.7)
        gaze = client.latest_gaze(math.inf)
        assert (gaze.x, gaze.y) == pytest.approx((5, 3), abs=0.2)
        assert 0 <= gaze.age_s <= now() - gaze.t < 1
        assert client.wait("saccade.end", 0.01) is None  # it came before the call
        assert [event.type for event in client.poll()] == ["marker", "saccade.end"]
        assert (client.poll(), client.missed) == ([], 0)


def test_a_late_joiner_learns_the_state(puppet, address):
    with daemon(puppet, address), sg.Client(address) as first:
        first.start_trial("practice")
        first.set_areas([Circle(name="dot", x=0, y=0, radius=1)])
        wait_for(lambda: first.state().inside and first.state().open)
        with sg.Client(address) as second:
            state = second.state()
    assert (state.trial, state.areas[0].name, list(state.inside)) == ("practice", "dot", ["dot"])
    assert [event.type for event in state.open] == ["fixation.start"]


def test_a_late_joiner_has_gaze_before_the_next_heartbeat(puppet, address, monkeypatch):
    with daemon(puppet, address) as loop:
        announce = loop.announce
        monkeypatch.setattr(loop, "announce", lambda events: announce([e for e in events if e.type != "status"]))
        places = itertools.cycle((5, 0))
        monkeypatch.setattr("streamgaze.transport.connection._GREETING_S", 0.05)
        with sg.Client(address) as client:
            wait_for(lambda: puppet.look(next(places), 0) and client.wait_gaze(0.2))


def test_commands_from_several_threads_get_their_own_replies(client):
    times = [client.now() - i for i in range(40)]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda t: client.mark("hello", t), times)) == times


def test_two_threads_cannot_read_at_once(client, monkeypatch):
    reading, release = threading.Event(), threading.Event()
    monkeypatch.setattr(client._session.link, "poll", lambda _: reading.set() or (release.wait(PATIENCE_S) and []))
    with ThreadPoolExecutor(1) as pool:
        pool.submit(client.poll)
        assert reading.wait(PATIENCE_S)
        for call in (client.poll, client.latest_gaze):
            with pytest.raises(sg.StreamgazeError, match="a client for each thread"):
                call()
        release.set()


def test_a_script_that_never_closes_its_client_leaves_a_whole_recording(tmp_path):
    script = f"import streamgaze as sg; sg.Client(source='sim', settings={SETTINGS}, record='a.xdf').wait_gaze()"
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    assert b"</sample_count>" in (tmp_path / "a.xdf").read_bytes()  # in the footer


def test_a_client_may_start_first_and_outlive_a_restart(address):
    with sg.Client(address, events=[], timeout_s=0.05) as client:
        assert (client.latest_gaze(), client.poll()) == (None, [])
        with pytest.raises(sg.StreamgazeError, match="streamgaze run"):
            client.mark("nobody hears this")
    with sg.Client(address, events=[]) as client:
        with daemon(Puppet(), address):
            assert client.wait_gaze(PATIENCE_S)
            forgotten = client.arm_boundary(x=2)
        wait_for(lambda: client.latest_gaze() is None)
        puppet = Puppet()
        with daemon(puppet, address) as loop:
            (restart,) = client.poll(PATIENCE_S)
            assert client.wait("restart", 0) is None
            assert (restart.type, restart.state.run_id) == ("restart", loop.run_id)
            assert forgotten.failed.reason == "ended"
            boundary = client.arm_boundary(x=2)
            assert not boundary.wait(0.1)
            puppet.look(6, 0)
            assert boundary.wait(PATIENCE_S)


def test_no_wait_outlasts_a_daemon_that_died(puppet, address, monkeypatch):
    with daemon(puppet, address) as loop, sg.Client(address) as client:
        boundary = client.arm_boundary(x=2)
        monkeypatch.setattr(loop.outbox, "events", lambda events: None)
        monkeypatch.setattr(session, "_SILENT_S", 0.1)
        assert (boundary.wait(), boundary.failed.reason) == (None, "ended")
        with pytest.raises(sg.StreamgazeError, match="no daemon is publishing"):
            client.wait("saccade")


def test_a_client_on_another_clock(puppet, address, monkeypatch):
    for module in ("session", "client", "trigger"):
        monkeypatch.setattr(f"streamgaze.client.{module}.now", lambda: now() - 1000)
    with daemon(puppet, address), sg.Client(address) as client:
        assert client.clock_offset_s == pytest.approx(1000, abs=0.05)
        assert client.now() == pytest.approx(now(), abs=0.5)
        assert abs(client.wait_gaze(PATIENCE_S).age_s) < 0.5
        check = client.arm_fixation(hold_s=0.05)
        fired = check.wait(PATIENCE_S)
        check.report_flip()
        assert -0.05 < check.verdict(PATIENCE_S).t - fired.t < 5


def test_a_source_that_stamps_with_unix_time(address):
    puppet = Puppet(epoch_s=time.time())
    with daemon(puppet, address), sg.Client(address) as client:
        gaze = client.wait_gaze(PATIENCE_S)
        assert gaze.t > 1e9 and 0 <= gaze.age_s < 0.5
        check = client.arm_fixation(hold_s=0.05)
        fired = check.wait(PATIENCE_S)
        check.report_flip()
        assert -0.05 < check.verdict(PATIENCE_S).t - fired.t < 5
        puppet.silent = True
        wait_for(lambda: client.latest_gaze() is None)


def test_wrong_names_and_ports_fail_at_once(puppet, address):
    with pytest.raises(sg.StreamgazeError, match="there is no event 'fixations'"):
        sg.Client(address, events=["fixations"])
    with pytest.raises(sg.StreamgazeError, match="timeout_s is None"):
        sg.Client(address, timeout_s=None)
    with pytest.raises(sg.StreamgazeError, match="give one of them"):
        sg.Client(address, source="sim")
    with daemon(puppet, address), pytest.raises(sg.StreamgazeError, match="control port"):
        sg.Client(f"tcp://127.0.0.1:{int(address.rpartition(':')[2]) + 1}")


@pytest.mark.parametrize("kind", ["sim", "file", "lsl"])
def test_one_script_sees_the_same_types_on_every_driver(kind, tmp_path):
    with ExitStack() as stack:
        source = "sim"
        if kind == "file":
            source = str(tmp_path / "gaze.csv")
            Path(source).write_text("t,x,y\n" + "".join(f"{i / 100},{i % 2 / 100},2\n" for i in range(20000)))
        elif kind == "lsl":
            source = stack.enter_context(lsl_outlet())
        client = stack.enter_context(sg.Client(source=source, settings=SETTINGS))
        gaze = client.wait_gaze(PATIENCE_S)
        assert type(gaze) is GazePoint
        assert {type(value) for value in (gaze.x, gaze.y, gaze.t, gaze.age_s)} == {float}
        start = of_type(collect(client, "fixation.start"), "fixation.start")[0]
        assert [type(value) for value in (start.t, start.id, start.x, start.seq)] == [float, int, float, int]


def test_a_file_that_ends_ends_the_waiting(tmp_path):
    (tmp_path / "gaze.csv").write_text("t,x,y\n" + "".join(f"{i / 100},0,0\n" for i in range(20)))
    with sg.Client(source=tmp_path / "gaze.csv", settings=SETTINGS) as client:
        assert client.wait("saccade.start", math.inf) is None
        with pytest.raises(sg.StreamgazeError, match="source has ended"):
            client.wait("saccade.start")


def test_the_plain_subscriber_example_prints_fixations(puppet, address):
    pytest.importorskip("msgpack")
    script = (EXAMPLES / "subscriber.py").read_text()
    assert len(script.splitlines()) <= 10
    command = [sys.executable, "-c", script.replace("tcp://127.0.0.1:5591", address)]
    with (
        daemon(puppet, address),
        ThreadPoolExecutor() as pool,
        subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process,
    ):
        line, places = pool.submit(process.stdout.readline), itertools.cycle((5, 0))
        try:
            wait_for(lambda: puppet.look(next(places), 0) and (time.sleep(0.25) or line.done()))
        finally:
            process.kill()
    assert "'type': 'fixation.end'" in line.result()


def test_a_recordings_alerts_end_with_it(puppet, tmp_path):
    settings = SETTINGS | {"record": {"low_disk_mb": 1e9}}
    with sg.Client(source=puppet, settings=settings, record=tmp_path) as client:
        wait_for(lambda: "disk_low" in client.status().alerts)
        client.stop_recording()
        assert "disk_low" not in client.status().alerts
