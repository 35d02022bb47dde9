"""Disks that are full, slow or failing."""

import errno
import os
import shutil
import threading
from contextlib import contextmanager

import numpy as np
import pytest
import pyxdf

from streamgaze.formats import open_file
from streamgaze.formats.xdf import survey
from streamgaze.inputs import Marker
from streamgaze.recording import Recorder, disk, recorder, writing
from streamgaze.source import Chunk
from tests.recording.runs import Tracker, config_with, pieces, rows, written
from tests.support import simulated, wait_for

CHUNKS = [chunk for chunk in pieces(simulated(4), 100) if chunk.samples]


@pytest.fixture(autouse=True)
def impatient(monkeypatch):
    monkeypatch.setattr(writing, "_RETRY_S", 0.01)
    monkeypatch.setattr(writing, "_LOOK_EVERY_S", 0.01)


@contextmanager
def full_after(size):
    """The system itself refuses to let any file grow beyond `size`, after writing what still fits."""
    resource = pytest.importorskip("resource")
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def feed(live, chunks):
    for chunk in chunks:
        live.chunk(chunk)


def started(path, **settings):
    live = Recorder(path, config_with(record=settings), Tracker())
    feed(live, CHUNKS[:10])
    written(live)
    return live


def await_alert(live, name, active):
    (alert,) = wait_for(lambda: [alert for alert in live.alerts() if alert.name == name])
    assert alert.active == active and alert.system
    return alert


def test_a_full_disk_raises_one_alert_and_leaves_a_valid_file(tmp_path):
    live = started(tmp_path / "run.xdf")
    with full_after(live.status()["bytes"] + 1000):
        feed(live, CHUNKS[10:])
        assert "free some space" in await_alert(live, "disk_full", True).message
        assert live.alerts() == []
        assert not live.close()
    kept = rows(CHUNKS[:10])
    assert (live.status()["samples"], live.status()["dropped"]) == (len(kept), 4000 - len(kept))
    assert survey(tmp_path / "run.xdf").notes == []
    np.testing.assert_array_equal(pyxdf.load_xdf(tmp_path / "run.xdf")[0][0]["time_series"], kept[:, 1:])


def test_nothing_is_lost_if_space_is_freed_in_time(tmp_path):
    live = started(tmp_path / "run.xdf")
    with full_after(live.status()["bytes"] + 1000):
        feed(live, CHUNKS[10:])
        await_alert(live, "disk_full", True)
    await_alert(live, "disk_full", False)
    assert live.close()
    np.testing.assert_array_equal(rows(open_file(tmp_path / "run.xdf", config_with()).chunks), rows(CHUNKS))


def test_a_stuck_disk_never_holds_up_the_loop_and_its_loss_is_counted(tmp_path, monkeypatch):
    live, unstuck, append = started(tmp_path / "run.xdf", buffer_mb=0.1), threading.Event(), disk.DurableFile.append
    monkeypatch.setattr(disk.DurableFile, "append", lambda *arguments: unstuck.wait() and append(*arguments))
    monkeypatch.setattr(recorder, "SLOW_S", 0.05)
    feed(live, [*CHUNKS[10:35], Chunk(inputs=[Marker(3.0, "kept")])])
    await_alert(live, "disk_slow", True)
    dropped = live.status()["dropped"]
    assert dropped > 1000
    unstuck.set()
    written(live)
    monkeypatch.setattr(recorder, "SLOW_S", 100)
    assert f"{dropped} samples have been lost" in await_alert(live, "disk_slow", False).message
    feed(live, CHUNKS[35:])
    assert not live.close()
    recording = open_file(tmp_path / "run.xdf", config_with())
    chunks, resumed = list(recording.chunks), len(rows(CHUNKS[:35]))
    np.testing.assert_array_equal(rows(chunks), np.delete(rows(CHUNKS), range(resumed - dropped, resumed), 0))
    assert chunks[-1].inputs == [Marker(3.0, "kept")]
    assert f"{dropped} samples of the run are missing" in recording.notes[0]


def test_data_are_synced_while_recording_and_a_stuck_sync_holds_back_no_write(tmp_path, monkeypatch):
    live, unstuck, asked = started(tmp_path / "run.xdf"), threading.Event(), []
    monkeypatch.setattr(os, "fsync", lambda descriptor: asked.append(descriptor) or unstuck.wait())
    feed(live, CHUNKS[10:20])
    wait_for(lambda: asked)
    feed(live, CHUNKS[20:])
    wait_for(lambda: live.status()["samples"] == 4000)
    monkeypatch.setattr(recorder, "SLOW_S", 0.01)
    await_alert(live, "disk_slow", True)
    unstuck.set()
    assert live.close()


def test_slow_syncs_raise_one_alert_although_nobody_looked_while_they_were_late(tmp_path, monkeypatch):
    live = started(tmp_path / "run.xdf")
    monkeypatch.setattr(recorder, "SLOW_S", 1000)
    for longest_s, changes in ((1500, [True]), (400, []), (1500, []), (100, [False])):
        for wait_s in (longest_s, 0):
            monkeypatch.setattr(disk.DurableFile, "sync_wait_s", wait_s)
            for _ in range(2):  # the first may end in a round that was already under way
                feed(live, CHUNKS[:1])
                written(live)
        assert [alert.active for alert in live.alerts()] == changes
    assert live.close() and live.held_up


def test_a_failed_sync_counts_as_loss(tmp_path, monkeypatch):
    def fail(descriptor):
        raise OSError(errno.EIO, "Input/output error")

    live = started(tmp_path / "run.xdf")
    monkeypatch.setattr(os, "fsync", fail)
    feed(live, CHUNKS[10:])
    await_alert(live, "disk_sync", True)
    assert not live.close()


def test_a_low_disk_is_announced_and_loses_nothing(tmp_path):
    live = started(tmp_path / "run.xdf", low_disk_mb=1e9)
    assert await_alert(live, "disk_low", True).level == "warn"
    assert live.close()


def test_a_folder_goes_on_in_a_new_file_when_it_is_deleted(tmp_path):
    live = started(tmp_path)
    shutil.rmtree(tmp_path)
    await_alert(live, "disk_deleted", True)
    feed(live, CHUNKS[10:])
    assert not live.close()
    (path,) = tmp_path.iterdir()
    np.testing.assert_array_equal(rows(open_file(path, config_with()).chunks), rows(CHUNKS[10:]))
