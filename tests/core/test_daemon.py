"""The daemon as users meet it: real processes and sockets."""

import json
import signal
import socket
import subprocess
import sys
import threading
import time

import msgpack
import pytest
import zmq
from hypothesis import given
from hypothesis import strategies as st

import streamgaze as sg
from streamgaze.daemon.spawn import spawn
from streamgaze.transport.address import endpoints
from streamgaze.transport.connection import Connection, NoReply
from tests.support import PATIENCE_S, cli, free_address, of_type, running, wait_for

STEADY = ("--set", "sim.blinks_per_min=0")


def connect(address, **options):
    connection = Connection(address, timeout_s=PATIENCE_S, **options)
    connection.request("time")
    wait_for(lambda: connection.poll(0.1) is not None and connection.run_id)
    return connection


def await_event(connection, name):
    return wait_for(lambda: of_type(connection.poll(0.1), name))[0]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("daemon")


@pytest.fixture(scope="module")
def address(folder):
    address = free_address()
    with running("run", "sim", "--publish", address, *STEADY, cwd=folder):
        connect(address).close()
        yield address


@pytest.fixture(scope="module")
def context():
    context = zmq.Context()
    yield context
    context.destroy(linger=0)


@pytest.fixture(scope="module")
def ask(address, context):
    socket = context.socket(zmq.REQ)
    socket.rcvtimeo = 1000 * PATIENCE_S
    socket.connect(endpoints(address).control)

    def ask(*frames):
        socket.send_multipart(frames)
        return msgpack.unpackb(socket.recv())

    return ask


def test_a_plain_subscriber_gets_two_frames_and_every_type_in_sequence(address, context):
    wanted = {"gaze", "status", "quality", "scanpath", "target", "gct.update", "gct.window", "cluster.new"}
    wanted |= {f"{kind}.{phase}" for kind in ("fixation", "saccade") for phase in ("start", "end")}
    seqs = {}
    with context.socket(zmq.SUB) as subscriber:
        subscriber.rcvtimeo, subscriber.rcvhwm = 1000 * PATIENCE_S, 0
        subscriber.connect(address)
        subscriber.subscribe("")
        while wanted - set(seqs):
            topic, payload = subscriber.recv_multipart()
            message = msgpack.unpackb(payload)
            assert message["type"] == topic.decode()
            assert message["t"] <= message["t_decided"] + 1e-6
            assert message["seq"] == seqs.get(message["type"], message["seq"] - 1) + 1
            seqs[message["type"]] = message["seq"]


def test_listen_prints_json_lines_or_text(address):
    with running("listen", address, "--json", "--only", "saccade.end", stdout=subprocess.PIPE) as process:
        assert json.loads(process.stdout.readline())["amplitude"] > 0
    assert "gct.update" in cli("listen", address, "--duration", "0.5").stdout


def test_status_and_state_describe_the_run(address):
    with connect(address) as connection:
        status = wait_for(lambda: (status := connection.request("status"))["latency_ms"] and status)
        state = connection.request("state")
    assert (status["latched_rate_hz"], status["drops"]["source"], state["source"]) == (1000, 0, "sim")
    assert 0 < status["latency_ms"]["p50"] <= status["latency_ms"]["p99"]
    assert state["open"]
    assert state["settings"]["geometry"]["screen_px"] == [1920, 1080]


def test_ctl_sets_markers_trials_targets_and_areas(address, tmp_path):
    (tmp_path / "areas.toml").write_text('[[areas]]\nshape = "circle"\nname = "all"\nx = 0\ny = 0\nradius = 40\n')
    with connect(address) as connection:
        for arguments, name, field, value in (
            (("marker", "-1 =é [b]"), "marker", "text", "-1 =é [b]"),
            (("trial-start", "7"), "marker", "text", "trial_start 7"),
            (("target", "-5", "3"), "target", "x", -5),
            (("areas", tmp_path / "areas.toml"), "area.enter", "name", "all"),
        ):
            assert cli("ctl", *arguments, "--address", address).returncode == 0
            wait_for(lambda: value in [getattr(e, field) for e in of_type(connection.poll(0.1), name)])  # noqa: B023
        connection.request("areas", areas=[])


def test_drift_correction_moves_the_gaze_onto_the_point():
    class Offset(sg.Source):
        name = "offset"

        def read(self, timeout_s):
            time.sleep(0.002)
            return sg.Chunk(sg.Samples.from_columns(time.perf_counter(), (1.5, -0.5)))

    from streamgaze.daemon.local import LocalConnection

    with LocalConnection(Offset()) as connection:
        await_event(connection, "fixation.start")
        with pytest.raises(sg.StreamgazeError, match="no target"):
            connection.request("drift.correct")
        with pytest.raises(sg.StreamgazeError, match="calibrate again"):
            connection.request("drift.correct", x=30, y=0)
        reply = connection.request("drift.correct", x=1, y=0)
        assert (reply["dx"], reply["dy"]) == (-0.5, 0.5)
        wait_for(lambda: (connection.newest_gaze().x, connection.newest_gaze().y) == (1, 0))


def test_a_silent_source_is_announced_and_a_slow_one_is_a_backlog():
    class Faulty(sg.Source):
        name, silent, delay_s = "faulty", False, 0.0

        def read(self, timeout_s):
            time.sleep(0.005)
            return sg.Chunk(
                None if self.silent else sg.Samples.from_columns(time.perf_counter() - self.delay_s, (0, 0))
            )

    from streamgaze.daemon.local import LocalConnection

    source = Faulty()
    with LocalConnection(source, {"stages": []}) as connection:
        wait_for(lambda: connection.request("status")["latency_ms"])
        source.delay_s = 0.4
        wait_for(lambda: "backlog" in connection.request("status")["alerts"])
        connection.poll()
        source.silent = True
        await_event(connection, "loss.start")
        assert "stalled" in connection.request("status")["alerts"]
        source.silent, source.delay_s = False, 0.0
        wait_for(lambda: not connection.request("status")["alerts"])


plain = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(-(2**63), 2**63 - 1)
    | st.floats()
    | st.text(max_size=8)
    | st.binary(max_size=4),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["shape", "x", "name"]), inner),
    max_leaves=5,
)
requests = st.fixed_dictionaries(
    {"type": st.sampled_from(["marker", "target", "areas", "drift.correct", "tick", "time"]) | plain, "zz": plain},
    optional=dict.fromkeys(["t", "x", "y", "text", "areas"], plain),
)


@given(st.binary(max_size=40) | requests.map(msgpack.packb))
def test_a_damaged_request_gets_an_error(ask, payload):
    reply = ask(payload)
    assert reply["ok"] is False
    assert reply["error"]


@pytest.mark.parametrize(
    ("frames", "message"),
    [
        ([msgpack.packb({"type": "marker", "text": "x" * 2_000_000})], "over 1 MB"),
        ([b"\x81\xa1a" + b"\x91" * 100_000], "msgpack map"),
        ([b"status", b"{}"], "msgpack map"),
        ([msgpack.packb({"type": "marker", "text": "x", "t": float("nan")})], "bad `marker`"),
        ([msgpack.packb({"type": "trigger.saccade", "direction": "east"})], "choose from down, left, right, up"),
        ([msgpack.packb({"type": "trigger.boundary", "x": 1, "units": "cm"})], "choose from deg, px"),
        ([msgpack.packb({"type": "marker", "text": "x", "t": 1.8e9})], "over a day ahead"),
        *(
            ([msgpack.packb({"type": "record.start", "name": name})], "no folder")
            for name in ("../up", "/tmp/x", "..", "a\\b", "C:x", "a\n")
        ),
        *(([msgpack.packb({"type": "record.start", "name": name})], "a device") for name in ("nul", "COM1.xdf")),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_request_is_explained_and_disturbs_nothing(ask, frames, message):
    assert message in ask(*frames)["error"]
    assert ask(msgpack.packb({"type": "status"}))["recording"] is None


def test_recording_starts_and_stops_on_request_and_never_overwrites(address, folder):
    with connect(address) as connection:
        connection.request("record.start", name="one")
        with pytest.raises(sg.StreamgazeError, match="already recording"):
            connection.request("record.start")
        connection.request("marker", text="kept")
        await_event(connection, "gct.window")
        assert connection.request("record.stop")["complete"]
        with pytest.raises(sg.StreamgazeError, match=r"one\.xdf"):
            connection.request("record.start", name="one")
        assert connection.request("status")["recording"] is None
    assert '"text":"kept"' in cli("analyze", folder / "recordings" / "one.xdf", "--events", "-").stdout


def test_a_loop_that_is_busy_while_the_file_is_opened_still_records(tmp_path, monkeypatch):
    from streamgaze.daemon import local, loop, recordings

    opening, stuck, unstuck = threading.Event(), threading.Event(), threading.Event()

    class Sticky(sg.Source):
        name = "sticky"

        def read(self, timeout_s):
            time.sleep(0.002)
            if opening.is_set():
                stuck.set()
                unstuck.wait()
            return sg.Chunk(sg.Samples.from_columns(time.perf_counter(), (0, 0)))

    class SlowToOpen(recordings.Recorder):
        def __init__(self, *arguments):
            opening.set()
            stuck.wait()
            monkeypatch.setattr(loop, "_CALL_TIMEOUT_S", 0.01)
            super().__init__(*arguments)

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(recordings, "Recorder", SlowToOpen)
    with local.LocalConnection(Sticky(), {"stages": []}) as connection:
        try:
            connection.request("record.start")
        finally:
            monkeypatch.setattr(loop, "_CALL_TIMEOUT_S", PATIENCE_S)
            unstuck.set()
        wait_for(lambda: connection.request("status")["recording"]["samples"])


def test_the_control_port_and_unknown_events_are_refused(address):
    with pytest.raises(sg.StreamgazeError, match="control port"):
        Connection(endpoints(address).control)
    with pytest.raises(sg.StreamgazeError, match="did you mean 'fixation'"):
        Connection(address, ["fixations"])


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such signals")
@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM, "request"], ids=str)
def test_it_stops_cleanly_and_analyze_repeats_its_events(how, tmp_path):
    address, path = free_address(), tmp_path / "run.xdf"
    with (
        running("run", "sim", "--publish", address, "--record", path, stderr=subprocess.PIPE) as process,
        connect(address) as connection,
    ):
        connection.request("marker", text="trial 9")
        connection.request("drift", dx=0.5, dy=0)
        live = wait_for(lambda: connection.poll(0.1))
        while not of_type(live, "saccade.end"):
            live += connection.poll(0.1)
        connection.request("stop") if how == "request" else process.send_signal(how)
        assert process.wait(PATIENCE_S) == 0
        assert "Traceback" not in process.stderr.read()
        live += connection.poll(0.2)
    offline = [json.loads(line) for line in cli("analyze", path, "--events", "-").stdout.splitlines()]
    derived = [event.to_dict() for event in live if event.type != "status" and not getattr(event, "system", False)]
    assert any(event.get("truncated") for event in derived)
    assert all({key: value for key, value in event.items() if key != "seq"} in offline for event in derived)


def test_a_client_follows_a_restart_and_a_child_daemon_ends_with_its_parent():
    address = free_address()
    with Connection(address, timeout_s=0.05) as connection:
        with pytest.raises(NoReply):
            connection.request("stop")  # must not reach the daemon that starts next
        runs = set()
        for count in (1, 2):
            with spawn("sim", {"stages": []}, address) as process:
                wait_for(lambda: connection.poll(0.1) and len(runs | {connection.run_id} - {None}) == count)  # noqa: B023
                runs.add(connection.run_id)
            assert process.returncode == 0


def test_only_a_listed_client_is_admitted(tmp_path):
    ours, theirs, address = tmp_path / "ours", tmp_path / "theirs", free_address()
    assert cli("keys", ours).returncode == cli("keys", theirs).returncode == 0
    friend, stranger = (keys / "clients" / "stimulus" for keys in (ours, theirs))
    (stranger / "server.key").write_bytes((ours / "server.key").read_bytes())  # the public key is no secret
    assert sys.platform == "win32" or not (ours / "server.key_secret").stat().st_mode & 0o077
    with running("run", "sim", "--publish", address, "--keys", ours), connect(address, keys=friend) as admitted:
        assert wait_for(admitted.newest_gaze)
        for keys in (stranger, None):
            with Connection(address, gaze=True, keys=keys, timeout_s=0.3) as refused:
                with pytest.raises(NoReply):
                    refused.request("stop")
                assert (refused.poll(), refused.newest_gaze()) == ([], None)
        assert admitted.request("status")["samples"]


def test_ipc_is_refused_where_it_is_missing_and_never_replaces_a_file(monkeypatch, tmp_path):
    if zmq.has("ipc"):
        (tmp_path / "data").write_text("precious")
        assert "in use" in cli("run", "sim", "--publish", "ipc://data", cwd=tmp_path).stderr
        assert (tmp_path / "data").read_text() == "precious"
    monkeypatch.setattr(zmq, "has", lambda feature: False)
    with pytest.raises(sg.StreamgazeError, match="use tcp"):
        Connection("ipc://gaze")
    Connection(free_address()).close()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["run", "missing.csv"], "missing.csv"),
        (["run", "sim", "--detector", "magic"], "choose from"),
        (["run", "sim", "--config", "missing.toml"], "missing.toml"),
        (["run", "sim", "--screen-px", "wide"], "1920x1080"),
        (["run", "sim", "--publish", "tcp://0.0.0.0:5591"], "--keys"),
        (["run", "sim", "--publish", "nonsense"], "not an address"),
        (["run", "sim", "--publish", "TAKEN"], "--publish"),
        (["run", "lsl:nobody-sends-this", "--set", "source.wait_s=0.2"], "nobody-sends-this"),
        (["analyze", "missing.csv"], "missing.csv"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_mistake_is_one_line_and_a_failure(address, arguments, message):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        arguments = [f"tcp://127.0.0.1:{taken.getsockname()[1]}" if word == "TAKEN" else word for word in arguments]
        if arguments[0] == "run" and "--publish" not in arguments:
            arguments += ["--publish", free_address()]
        result = cli(*arguments)
    (line,) = [line for line in result.stderr.splitlines() if "compiling" not in line]
    assert (result.returncode, result.stdout) == (1, "")
    assert message in line
