"""A real recording played over LSL, processed by the daemon, and read by other processes."""

import json
import subprocess
import uuid

import pytest

import streamgaze as sg
from tests.support import PATIENCE_S, cli, free_address, of_type, running, wait_for


def test_live_events_are_those_of_the_file(shared):
    path = shared / "data/gaze/gazebase/ran/S_1003_S1_RAN.csv.gz"
    name, address = f"test-{uuid.uuid4().hex}", free_address()
    offline = [json.loads(line) for line in cli("analyze", path, "--events", "-").stdout.splitlines()]
    with (
        running("listen", address, "--json", "--only", "gct.window", stdout=subprocess.PIPE) as listener,
        sg.Client(address) as client,
        running("simulate", path, "--name", name, "--wait"),
        running("run", f"lsl:{name}", "--publish", address, "--set", f"source.wait_s={PATIENCE_S}"),
    ):
        assert wait_for(client.latest_gaze).x is not None
        live = []
        wait_for(lambda: live.extend(client.poll()) or len(of_type(live, "gct.window")) >= 4)
        assert json.loads(listener.stdout.readline())["count"] in ("single", "multiple")

    windows = [event for event in offline if event["type"] == "gct.window"]
    assert [w.n_clusters for w in of_type(live, "gct.window")[:4]] == [w["n_clusters"] for w in windows[:4]]
    amplitudes = [event["amplitude"] for event in offline if event["type"] == "saccade.end"]
    found = [event.amplitude for event in of_type(live, "saccade.end")][-3:]
    assert len(found) == 3
    assert all(any(amplitude == pytest.approx(other, rel=0.02) for other in amplitudes[:15]) for amplitude in found)


def test_the_demo_runs_and_ends():
    result = cli("demo", "--duration", "1", "--publish", free_address())
    assert result.returncode == 0
    assert "fixation" in result.stdout + result.stderr


def test_bench_prints_a_distribution():
    result = cli("bench", "--duration", "0.4")
    assert result.returncode == 0, result.stderr
    (gaze, *_) = [line.split() for line in result.stdout.splitlines() if line.startswith("gaze ")]
    assert 0 < float(gaze[2]) <= float(gaze[-1])
