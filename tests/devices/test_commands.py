"""`simulate`, `devices` and `run` as processes, and our outlet of events."""

import json
import os
import subprocess
import sys
import uuid
from itertools import takewhile
from pathlib import Path

import numpy as np
import pylsl
import pytest

from streamgaze.config import make_config
from streamgaze.drivers import open_recording
from streamgaze.drivers.lsl.library import extend_configuration
from streamgaze.drivers.lsl.outlet import EventOutlet, GazeOutlet
from streamgaze.drivers.lsl.playing import Player
from streamgaze.drivers.replay import until
from streamgaze.events.session import MarkerEvent
from streamgaze.inputs import Marker, Pause, Target
from streamgaze.samples import Samples
from streamgaze.source import Chunk, Recording
from tests.devices.mocks import eyelink, generic
from tests.devices.rig import Reader, marker_outlet, outlet_of, unique
from tests.support import PATIENCE_S, cli, columns, free_address, running, simulated, wait_for

LOOPBACK = Path(os.environ["LSLAPICFG"]).read_text()
ONE = np.ones(1)


def with_configuration(tmp_path, text):
    path = tmp_path / f"{uuid.uuid4().hex}.cfg"
    path.write_text(text)
    return os.environ | {"LSLAPICFG": str(path)}


def test_simulate_sends_every_sample_marker_and_target():
    name = unique("EyeLink{}")
    with running("simulate", "--name", name, "--duration", 1.2, "--wait", stderr=subprocess.PIPE) as process:
        assert process.stderr.readline().startswith("ready")
        with Reader(f"lsl:{name}", {"geometry": {"units": "px"}}) as reader:
            reader.until_alert("sender_lost", True)
        assert process.wait(PATIENCE_S) == 0
    sent = simulated(1.2)
    t, *values = columns(sent)
    start = reader.data[0, 0]
    np.testing.assert_allclose(reader.data[:, 0] - start, t, atol=1e-8)
    np.testing.assert_array_equal(reader.data[:, 1:4].T, values)
    inputs = [item for chunk in sent for item in chunk.inputs]
    assert [item.t - start for item in reader.inputs] == pytest.approx([item.t for item in inputs], abs=1e-3)
    assert (reader.inputs[0].text, reader.inputs[2].x) == ("trial 1", inputs[2].x)
    assert "screen_px" in reader.source.settings["geometry"]


def test_a_headsets_recording_keeps_both_eyes_the_head_and_its_settings(shared):
    recording = open_recording(str(min((shared / "data/gaze/questpro/original").iterdir())), make_config())
    data = next(chunk.samples for chunk in until(recording.chunks, 2) if chunk.samples).data.copy()
    outlet = GazeOutlet(name := unique(), data.shape[1], 72, recording.settings)
    with Reader(f"lsl:{name}") as reader:
        data[:, 0] += pylsl.local_clock() - data[0, 0]
        outlet.send(Samples(data), [])
        reader.until_received(len(data))
    assert data.shape[1] == 13
    np.testing.assert_array_equal(reader.data, data)
    assert make_config(reader.source.settings).cleanup == make_config(recording.settings).cleanup


def test_a_reader_that_joins_late_learns_the_target():
    outlet = GazeOutlet(name := unique(), 5, 100, {})
    outlet.send(Samples.from_columns(pylsl.local_clock(), (0, 0)), [Target(pylsl.local_clock() - 1, 3.0, 4.0)])
    with Reader(f"lsl:{name}") as reader:
        reader.until(lambda: outlet.send(Samples.from_columns(pylsl.local_clock(), (0, 0)), []) or reader.inputs)
    assert [(target.x, target.y) for target in reader.inputs] == [(3, 4)]


def test_run_finds_the_one_gaze_stream_and_records_its_last_sample(tmp_path):
    # A session of its own hides the streams of other tests.
    environment = with_configuration(tmp_path, LOOPBACK.replace("SessionID = ", f"SessionID = {unique()}"))
    path, options = tmp_path / "a.xdf", {"env": environment, "stderr": subprocess.PIPE}
    arguments = ("lsl", "--publish", free_address(), "--record", path, "--set", f"source.wait_s={PATIENCE_S}")
    with running("simulate", "--duration", 0.5, "--wait", **options), running("run", *arguments, **options) as run:
        said = list(takewhile(lambda line: "sender_lost" not in line, run.stderr))
        run.terminate()
        assert run.wait(PATIENCE_S) == 0, said
    assert len(columns(list(open_recording(str(path), make_config()).chunks))[0]) == 500


def test_devices_lists_each_stream_with_its_profile_and_what_it_needs(tmp_path):
    name, unknown = unique(), generic(ONE, ONE, ONE)
    unknown.channels = [{"label": "h"}, {"label": "v"}]
    outlets = [outlet_of(eyelink(ONE, ONE, ONE), name), outlet_of(unknown, f"{name} b"), marker_outlet(f"{name}-m")]
    shown = cli("devices").stdout
    assert f"10 channels, 500 Hz, profile eyelink\n    use: streamgaze run lsl:{name}\n    but: " in shown
    for expected in ("pass --screen-px", f"run 'lsl:{name} b'", "0 h, 1 v", f"--markers {name}-m", "Cameras:"):
        assert expected in shown
    assert outlets


def test_a_peer_is_added_to_the_users_configuration(tmp_path):
    """With no address to ask at, only a known peer's streams are found."""
    session = LOOPBACK.replace("SessionID = ", f"SessionID = {unique()}")
    deaf = session.replace("[multicast]", "[multicast]\nMachineAddresses = {}").replace("KnownPeers = {127.0.0.1}", "")
    script = (
        "import sys; from streamgaze.drivers.lsl.discovery import Survey; survey = Survey(sys.argv[1:]);"
        f"print(*next(filter(None, (survey.streams(s) for s in range(1, {PATIENCE_S} if sys.argv[1:] else 2))), []))"
    )
    sender = (
        "import pylsl; o = pylsl.StreamOutlet(pylsl.StreamInfo('far', source_id='far')); print(flush=True); input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(
        [sys.executable, "-c", sender], env=with_configuration(tmp_path, session), **pipes
    ) as process:
        process.stdout.readline()
        environment = with_configuration(tmp_path, deaf)
        without, with_peer = (
            subprocess.check_output([sys.executable, "-c", script, *peers], env=environment, text=True)
            for peers in ([], ["127.0.0.1"])
        )
        process.communicate(b"\n")
    assert "'far'" not in without and "'far'" in with_peer


def test_extending_a_configuration_keeps_the_rest_and_repeats_no_key():
    text = "[lab]\n; KnownPeers = {old}\nKnownPeers = {a, b}\nSessionID = mine\n[log]\nlevel = 2\n"
    assert extend_configuration(text, ["b", "c"]) == (
        "[lab]\n; KnownPeers = {old}\nSessionID = mine\n[log]\nlevel = 2\n[lab]\nKnownPeers = {a, b, c}\n"
    )
    assert extend_configuration("", []) == "[log]\nlevel = -3\n"


def test_without_liblsl_help_and_replay_work_and_lsl_names_the_remedy(tmp_path):
    (tmp_path / "pylsl.py").write_text("raise RuntimeError('LSL binary library file was not found.\\nMore lines')")
    environment = os.environ | {"PYTHONPATH": str(tmp_path)}
    assert cli("simulate", "--help", env=environment).returncode == 0
    replay = (
        "from streamgaze.drivers import *; from streamgaze.config import Config; open_source('sim', Config()).read(1)"
    )
    subprocess.run([sys.executable, "-c", replay], env=environment, check=True)
    for command in ("simulate", "devices"):
        done = cli(command, env=environment)
        assert (done.returncode, len(done.stderr.splitlines())) == (1, 1)
        assert "PYLSL_LIB" in done.stderr


def test_events_leave_as_an_lsl_stream_stamped_when_they_happened():
    outlet = EventOutlet(name := unique())
    inlet = pylsl.StreamInlet(pylsl.resolve_byprop("name", name, timeout=PATIENCE_S)[0])
    inlet.open_stream(PATIENCE_S)
    event = MarkerEvent(12.5, 12.6, "go")
    wait_for(lambda: outlet.events([event]) or inlet.samples_available())
    (kind, text), stamp = inlet.pull_sample(PATIENCE_S)
    outlet.close()
    assert (kind, json.loads(text), stamp) == ("marker", event.to_dict(), 12.5)


def test_a_files_pause_is_sent_ahead_and_is_neither_a_stall_nor_a_loss():
    outlet = GazeOutlet(name := unique(), 5, 100, {})
    with Reader(f"lsl:{name}") as reader:
        t = pylsl.local_clock() + np.arange(30) / 100
        wait_for(outlet._markers.have_consumers)
        outlet.send(Samples.from_columns(t, (0 * t, 0 * t)), [])
        outlet.send(None, [Pause(t[0] + 2)])
        reader.until(lambda: reader.inputs and reader.received == 30)
        assert not reader.source.can_stall
        outlet.send(Samples.from_columns(t + 2, (0 * t, 0 * t)), [])
        reader.until_received(60)
        assert reader.source.can_stall
    assert [event.type for event in reader.events() if event.type.endswith(".end")] == ["fixation.end"] * 2


def test_markers_after_a_files_last_sample_are_sent():
    chunks = [Chunk(Samples.from_columns([0, 0.01], ([0, 0], [0, 0]))), Chunk(inputs=[Marker(60, "result 1")])]
    player = Player(Recording("a", chunks), name := unique())
    with Reader(f"lsl:{name}") as reader:
        wait_for(player.outlet._markers.have_consumers)
        player.play()
        assert reader.until(lambda: reader.inputs)[0].text == "result 1"
