import gzip
import json
import logging
import math
import signal
import subprocess
import time
from datetime import datetime

import numpy as np
import pytest
import pyxdf

from streamgaze import __version__
from streamgaze.clock import now
from streamgaze.errors import StreamgazeError
from streamgaze.formats import open_file
from streamgaze.inputs import Drift, Marker, Target, Tick
from streamgaze.recording import Recorder, join_runs, open_own_recording, open_run
from streamgaze.samples import Samples
from streamgaze.source import Chunk, RawStream
from tests.recording.runs import Tracker, config_with, pieces, record, replayed, rows
from tests.support import free_address, of_type, running, simulated, wait_for


def eventful_run():
    """Late and early inputs, a silence, repeated stamps, a second eye and a clock that steps back."""
    data = rows(simulated(6, rate_hz=250))
    data[100:104, 0] = data[100, 0]
    both = np.hstack([data, data[:, 1:] + 0.1])
    stepped = data[1200:].copy()
    stepped[:, 0] -= 3
    return [
        Chunk(Samples(data[:300]), [Marker(0.0, "trial 1"), Target(0.0, 1.0, 2.0), Target(2.5)]),
        Chunk(Samples(data[300:500]), [Marker(0.2, 'late, "quoted" \u00e9\x00\n<&>'), Drift(1.5, np.float64(0.5), 0)]),
        Chunk(inputs=[Tick(2.7)]),
        Chunk(Samples(both[750:1200]), [Drift(3.5, 0.25, 0.1)]),
        Chunk(Samples(stepped)),
        Chunk(inputs=[Marker(99.0, "after the last sample")]),
    ]


@pytest.mark.parametrize("batch", [None, 7])
def test_replay_gives_exactly_the_live_events(tmp_path, batch):
    config = config_with(gct={"update_interval_s": math.inf}, detector={"velocity_deg_s": 45.0})
    live = record(tmp_path / "run.xdf", pieces(eventful_run(), 13), config, batch=batch)
    recording = open_file(tmp_path / "run.xdf", config_with())
    assert replayed(recording) == live
    assert len(of_type(live, "marker")) == 3 and of_type(live, "loss.start")
    assert recording.notes == []


def test_pyxdf_opens_it_as_it_is(tmp_path, caplog):
    source, chunks = Tracker(), simulated(7, rate_hz=100)
    source.raw_stream = RawStream("Tracker <1>", [{"label": "gx", "unit": "pixels"}, {"label": "gy"}], 600.0)
    source.clock_offset_s = -1000.0
    del chunks[3]
    for chunk in chunks:
        chunk.raw = chunk.samples.data[:, :3] * (1, 40, 40) + (1000, 0, 0)
    live = record(tmp_path / "run.xdf", chunks, source=source, batch=1)
    with caplog.at_level(logging.WARNING):
        streams, header = pyxdf.load_xdf(tmp_path / "run.xdf")
    assert not caplog.records
    found, data = {stream["info"]["name"][0]: stream for stream in streams}, rows(chunks)
    np.testing.assert_array_equal(found["streamgaze.gaze"]["time_stamps"], data[:, 0])
    np.testing.assert_array_equal(found["streamgaze.gaze"]["time_series"], data[:, 1:])
    raw = found["Tracker <1>"]
    np.testing.assert_array_equal(raw["time_series"], data[:, 1:3] * 40)
    np.testing.assert_allclose(raw["time_stamps"], data[:, 0], atol=1e-5)
    assert raw["clock_values"] == [-1000.0] * 2 and raw["footer"]["info"]["sample_count"] == [str(len(data))]
    assert found["streamgaze.markers"]["time_series"] == [["trial 1"]]
    assert found["streamgaze.targets"]["time_series"].tolist() == [[e.x, e.y] for e in of_type(live, "target")]
    assert [json.loads(text) for (text,) in found["streamgaze.events"]["time_series"]] == [e.to_dict() for e in live]
    run = json.loads(header["info"]["streamgaze"][0]["run"][0])
    assert (run["streamgaze_version"], run["settings"]["detector"]["method"]) == (__version__, "ivt")
    assert datetime.fromisoformat(run["started"]).timestamp() - run["started_t"] == pytest.approx(
        time.time() - now(), abs=60
    )


@pytest.mark.parametrize(("declared", "nominal"), [(None, 72), (90.0, 72), (72.5, 72.5)])
def test_the_first_stream_is_the_gaze_at_its_true_rate_as_mnes_recipe_assumes(tmp_path, declared, nominal):
    t = np.r_[np.arange(8) / 5000, 1 + np.arange(4088) / 72]  # a burst and a gap, as when a sender starts
    samples = Samples.from_columns(t, (1, 2), (3, 4))
    chunks = [Chunk(inputs=[Marker(0.0, "before any sample")]), Chunk(samples[:8]), Chunk(samples[8:])]
    record(tmp_path / "run.xdf", chunks, config_with(quality={"declared_rate_hz": declared}), batch=1)
    first, *others = pyxdf.load_xdf(tmp_path / "run.xdf")[0]
    np.testing.assert_array_equal(first["time_series"], samples.data[:, 1:])
    assert float(first["info"]["nominal_srate"][0]) == pytest.approx(nominal, rel=0.003)
    assert first["footer"]["info"]["sample_count"] == ["4096"] and len(others) == 5


def test_a_sender_with_another_clock_or_other_channels_gets_a_new_stream(tmp_path):
    source = Tracker()

    def chunks():
        for t, offset, count in ((0.0, 5.0, 2), (1.0, 5.001, 2), (2.0, -70.0, 2), (3.0, -70.0, 3)):
            source.raw_stream = RawStream("device", [{"label": "c"}] * count, 100.0)
            source.clock_offset_s = offset
            yield Chunk(Samples.from_columns(t, (0, 0)), raw=np.array([[t - offset] + [t] * count]))

    record(tmp_path / "run.xdf", chunks(), source=source)
    raws = [stream for stream in pyxdf.load_xdf(tmp_path / "run.xdf")[0] if stream["info"]["name"] == ["device"]]
    assert [stream["time_series"].shape for stream in raws] == [(2, 2), (1, 2), (1, 3)]
    np.testing.assert_allclose(np.concatenate([stream["time_stamps"] for stream in raws]), range(4), atol=0.002)


@pytest.mark.parametrize("limit", [{"rotate_mb": 0.02}, {"rotate_s": 1e-6}])
def test_rotated_files_hold_each_sample_once_and_read_as_one(tmp_path, limit):
    live = record(tmp_path / "day", pieces(eventful_run(), 50), config_with(record=limit), batch=3)
    paths = sorted((tmp_path / "day").iterdir())
    assert len(paths) > 3
    assert join_runs(reversed(paths)) == [paths]
    recording = open_run(paths, config_with())
    assert replayed(recording) == live and recording.notes == []
    alone = [[chunk for chunk in open_file(path, config_with()).chunks if chunk.samples] for path in paths]
    stamps = np.concatenate([chunk.samples.t for chunks in alone for chunk in chunks])
    np.testing.assert_array_equal(stamps, np.concatenate([c.samples.t for c in eventful_run() if c.samples]))
    assert sorted(alone[-1][0].inputs, key=str) == [Drift(3.5, 0.75, 0.1), Marker(0.0, "trial 1"), Target(2.5)]


def test_only_consecutive_files_of_one_run_are_joined(tmp_path):
    for name in "ab":
        record(tmp_path / name, simulated(3.1, rate_hz=100), config_with(record={"rotate_s": 1e-6}), batch=1)
    a, b = sorted((tmp_path / "a").iterdir()), sorted((tmp_path / "b").iterdir())
    table = tmp_path / "gaze.csv"
    table.write_text("t,x,y\n")
    assert join_runs([b[0], table, a[1], a[0], *a[3:], a[0], b[1]]) == [b[:2], [table], a[:2], a[3:], [a[0]]]
    with pytest.raises(StreamgazeError, match="not the parts of one run"):
        open_run([a[0], b[1]], config_with())
    assert "samples into its run" in open_file(a[1], config_with()).notes[0]


@pytest.mark.parametrize("kept", [0, 3, 500, 3000, "zeros"])
def test_a_part_that_a_crash_left_without_data_hides_no_other(tmp_path, kept, caplog):
    chunks = simulated(2.5, rate_hz=100)
    record(tmp_path, chunks, config_with(record={"rotate_s": 1e-6}), batch=1)
    *sound, last = sorted(tmp_path.iterdir())
    stillborn = tmp_path / "20200101T000000Z_0123abcd_0001.xdf"
    left = bytes(8192) if kept == "zeros" else last.read_bytes()[:kept]
    last.write_bytes(left)
    stillborn.write_bytes(left[:500])
    (run,) = join_runs(sorted(tmp_path.iterdir()))
    recording = open_run(run, config_with())
    np.testing.assert_array_equal(rows(recording.chunks), rows(chunks[: len(sound)]))
    assert last.name in recording.notes[0] and stillborn.name in caplog.text


def test_damaged_settings_in_a_later_part_cost_the_run_nothing(tmp_path):
    live = record(tmp_path, simulated(2.5, rate_hz=100), config_with(record={"rotate_s": 1e-6}), batch=1)
    paths = sorted(tmp_path.iterdir())
    paths[1].write_bytes(paths[1].read_bytes().replace(b'"ivt"', b'"idt"'))
    assert replayed(open_run(*join_runs(paths), config_with())) == live
    assert join_runs(paths[1:]) == [paths[1:2], paths[2:]]


def test_a_recording_that_starts_in_mid_run_has_what_was_in_force(tmp_path):
    chunks = [Chunk(Samples.from_columns(np.arange(500, 600) / 100, (1, 1)), [Marker(5.5, "now")])]
    record(tmp_path / "run.xdf", chunks, samples_before=500, context=[Drift(1.0, 2.0, 0.0), Target(4.0, 3.0, 1.0)])
    events = replayed(open_file(tmp_path / "run.xdf", config_with()))
    assert [(e.x, e.y) for e in events if e.type in ("target", "fixation.end")] == [(3, 1), (3, 1)]


def test_nothing_is_overwritten(tmp_path):
    for name, message in (("run.xdf", "never overwritten"), ("notes", "not a folder")):
        (tmp_path / name).write_text("precious")
        with pytest.raises(StreamgazeError, match=message):
            Recorder(tmp_path / name, config_with(), Tracker())
        assert (tmp_path / name).read_text() == "precious"
    with pytest.raises(StreamgazeError, match="is not a folder"):
        Recorder(tmp_path / "notes" / "run.xdf", config_with(), Tracker())


def test_a_file_cannot_load_code_or_choose_what_is_opened(tmp_path):
    settings = {"stages": ["quality", "os:system"], "source": {"calibration": "gone.json", "eye": "left"}}
    assert Recorder(tmp_path / "run.xdf", config_with(**settings), Tracker()).close()
    recording = open_own_recording(tmp_path / "run.xdf", config_with())
    assert recording.settings["stages"] == ["quality"] and "os:system" in recording.notes[0]
    assert open_own_recording(tmp_path / "run.xdf", config_with(stages=["os:system"])).notes == []
    assert recording.settings["source"] == {"eye": "left"} and not {"lsl", "record"} & recording.settings.keys()
    assert list(recording.chunks) == [] and len(pyxdf.load_xdf(tmp_path / "run.xdf")[0]) == 6


def test_an_unknown_format_version_is_named(tmp_path):
    record(tmp_path / "run.xdf", simulated(0.1))
    (tmp_path / "new.xdf").write_bytes((tmp_path / "run.xdf").read_bytes().replace(b"<format>1<", b"<format>7<"))
    with pytest.raises(StreamgazeError, match=r"format '7'.*upgrade streamgaze"):
        open_file(tmp_path / "new.xdf", config_with())


def test_a_gzipped_recording_reads_the_same(tmp_path):
    live = record(tmp_path / "run.xdf", simulated(1))
    (tmp_path / "run.xdfz").write_bytes(gzip.compress((tmp_path / "run.xdf").read_bytes()))
    assert replayed(open_file(tmp_path / "run.xdfz", config_with())) == live


@pytest.mark.parametrize("killed", [False, True])
def test_the_daemon_records_what_it_publishes(tmp_path, killed):
    path = tmp_path / "run.xdf"
    arguments = ("run", "sim", "--detector", "ivt", "--speed", 4, "--publish", free_address(), "--record", path)
    with running(*arguments, stderr=subprocess.DEVNULL) as daemon:
        wait_for(lambda: daemon.poll() is not None or (path.exists() and path.stat().st_size > 200_000))
        daemon.send_signal(signal.SIGKILL if killed else signal.SIGTERM)
        assert daemon.wait() == (-signal.SIGKILL if killed else 0)
    recording = open_file(path, config_with())
    recording.chunks = list(recording.chunks)
    data = rows(recording.chunks)
    assert len(data) > 1000 and bool(recording.notes) == killed
    np.testing.assert_array_equal(data[:, 1:], rows(simulated(len(data) / 1000))[:, 1:])
    if not killed:
        (stream,) = pyxdf.load_xdf(path, [{"name": "streamgaze.events"}])[0]
        stored = [json.loads(text) for (text,) in stream["time_series"]]
        derived = [event for event in stored if event["type"] != "status" and not event.get("system")]
        assert len(derived) < len(stored) and all(event.pop("seq") >= 0 for event in derived)
        assert [event.to_dict() for event in replayed(recording)] == derived
