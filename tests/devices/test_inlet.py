"""What goes wrong between a sender and its reader."""

import signal
import subprocess
import sys
import threading
import time

import numpy as np
import pylsl
import pytest

from streamgaze.config import make_config
from streamgaze.drivers import open_recording, open_source
from streamgaze.drivers.lsl import discovery, watch
from streamgaze.drivers.lsl.discovery import Found, find_successor
from streamgaze.errors import StreamgazeError
from streamgaze.inputs import Marker, Target
from streamgaze.recording.recorder import Recorder
from tests.devices.mocks import Mock, eyelink, generic, labelled, table, tobii_pro
from tests.devices.rig import (
    COUNTING_SENDER,
    Reader,
    events_of,
    marker_outlet,
    numbered,
    numbers_read,
    outlet_of,
    steady,
    stream_pieces,
    unique,
    write_xdf,
)
from tests.support import PATIENCE_S, check_life_cycles, of_type, wait_for


def push(outlet, mock, stamps):
    outlet.push_chunk(mock.rows[: len(stamps)], stamps.tolist())


def test_a_large_chunk_size_holds_nothing_back():
    t = np.arange(5) / 60
    mock, name = tobii_pro(t, t, t), unique()
    outlet = outlet_of(mock, name, chunk_size=1200)
    with Reader(f"tobii:{name}", {"geometry": mock.geometry}) as reader:
        for count, row in enumerate(mock.rows, 1):
            outlet.push_sample(row, pushthrough=False)
            reader.until_received(count)
    assert len(reader.data) == 5


def test_a_read_returns_with_its_sample_not_at_its_timeout(monkeypatch):
    monkeypatch.setattr("streamgaze.drivers.lsl.source._SILENCE_S", PATIENCE_S)
    _, mock = steady(1)
    outlet = outlet_of(mock, name := unique())
    with Reader(f"lsl:{name}") as reader:
        sender, start = threading.Timer(0.1, outlet.push_sample, [mock.rows[0]]), time.monotonic()
        sender.start()
        assert len(reader.read(PATIENCE_S).samples) == 1
        assert time.monotonic() - start < PATIENCE_S / 2
        sender.join()


def test_what_was_queued_when_the_sender_died_is_still_read():
    t, mock = steady(3000)
    outlet = outlet_of(mock, name := unique())
    with Reader(f"lsl:{name}") as reader:
        push(outlet, mock, pylsl.local_clock() + t)
        wait_for(lambda: reader.source._link.waiting == len(t))
        del outlet
        time.sleep(0.1)
        reader.until_alert("sender_lost", True)
    assert reader.received == len(t)


def test_a_slow_reader_has_a_bounded_backlog_and_counts_what_it_lost():
    t, mock = steady(1801, 1000.0)
    mock.rate_hz = 1000
    outlet = outlet_of(mock, name := unique())
    with Reader(f"lsl:{name}", {"lsl": {"buffer_s": 1}}) as reader:
        stamps = pylsl.local_clock() + t
        push(outlet, mock, stamps[:1])
        reader.until_received(1)
        link = reader.source._link
        push(outlet, mock, stamps[1:901])
        wait_for(lambda: link.waiting == 900)
        push(outlet, mock, stamps[901:])
        wait_for(lambda: link.waiting == 1000)
        time.sleep(0.2)
        reader.until(lambda: reader.data[-1, 0] == stamps[-1])
        reader.until_alert("samples_dropped", False)
    assert reader.source.dropped > 0
    assert reader.source.dropped + reader.received == len(t)


def test_unix_stamps_are_followed_and_latency_is_unknown(gaze):
    t, mock = gaze[0], generic(*gaze)
    outlet, markers = outlet_of(mock, name := unique()), marker_outlet(f"{name}-m")
    with Reader(f"lsl:{name}", {"lsl": {"markers": f"{name}-m"}}) as reader:
        before, epoch = pylsl.local_clock(), time.time()
        push(outlet, mock, epoch + t)
        reader.until_received(len(t))
        markers.push_sample(["late"], epoch + t[-1])
        reader.until(lambda: reader.inputs)
    stamps = reader.data[:, 0]
    assert before <= stamps[0] <= pylsl.local_clock()
    np.testing.assert_allclose(np.diff(stamps), np.diff(t), rtol=0.006)
    assert reader.inputs[0].t == pytest.approx(stamps[-1], abs=1e-5)
    assert reader.source.clock_offset_s is None
    assert [(a.name, "latency is unknown" in a.message) for a in reader.alerts] == [("clock_unsynchronised", True)]
    assert len(of_type(reader.events(), "saccade.end")) >= 4


def test_start_up_finishes_when_clock_correction_never_answers(monkeypatch):
    def never(self, timeout):
        assert timeout <= 2
        raise pylsl.util.TimeoutError

    monkeypatch.setattr(pylsl.StreamInlet, "time_correction", never)
    t, mock = steady(100)
    outlet = outlet_of(mock, name := unique())
    with Reader(f"lsl:{name}") as reader:
        assert any("unsynchronised" in note for note in reader.source.notes)
        before = pylsl.local_clock()
        push(outlet, mock, 17 + t)
        reader.until_received(len(t))
        assert reader.source.clock_offset_s is None
        assert before <= reader.data[0, 0] <= pylsl.local_clock()
        monkeypatch.undo()
        reader.until(lambda: reader.source._offset_s is not None)


def test_the_clock_offset_is_added_and_a_gap_keeps_its_length(monkeypatch):
    monkeypatch.setattr(pylsl.StreamInlet, "time_correction", lambda self, timeout: -1234.5)
    t, mock = steady(120, 60.0)
    t[60:] += 0.2
    mock.rate_hz = 600
    outlet = outlet_of(mock, name := unique())
    with Reader(f"lsl:{name}") as reader:
        start = pylsl.local_clock()
        push(outlet, mock, start + 1234.5 + t)
        reader.until_received(len(t))
    np.testing.assert_allclose(reader.data[:, 0] - start, t, atol=1e-8)
    assert (reader.source.clock_offset_s, reader.alerts) == (-1234.5, [])


@pytest.mark.parametrize(("first_id", "second_id"), [("same", "same"), ("old", "new"), ("", "")])
def test_a_restarted_sender_is_announced_and_picked_up(first_id, second_id):
    t, mock = steady(100)
    name = unique()
    outlet = outlet_of(mock, name, first_id and name + first_id)
    with Reader(f"lsl:{name}") as reader:
        push(outlet, mock, pylsl.local_clock() - t[::-1])
        reader.until_received(100)
        del outlet
        lost = reader.until_alert("sender_lost", True)
        time.sleep(0.4)
        outlet = outlet_of(mock, name, second_id and name + second_id)
        reader.until_alert("sender_lost", False)
        push(outlet, mock, pylsl.local_clock() - t[::-1])
        reader.until_received(200)
    events = reader.events()
    check_life_cycles(events)
    assert lost.system and len(reader.data) == 200
    first, second = of_type(events, "fixation.end")
    assert first.t_end < lost.t < second.t_start


@pytest.mark.skipif(sys.platform == "win32", reason="a process cannot be frozen by a signal")
def test_a_frozen_sender_is_announced_and_loses_nothing_when_it_thaws():
    name, settings = unique(), {"lsl": {"channels": {"x": 0, "y": 1}}, "geometry": {"units": "deg"}}
    with subprocess.Popen([sys.executable, "-c", COUNTING_SENDER, name]) as sender:
        try:
            with Reader(f"lsl:{name}", settings) as reader:
                reader.until_received(10)
                sender.send_signal(signal.SIGSTOP)
                reader.until_alert("sender_lost", True)
                sender.send_signal(signal.SIGCONT)
                reader.until_alert("sender_lost", False)
                reader.until_received(reader.received + 10)
        finally:
            sender.kill()
    assert (np.diff([row[1] for chunk in reader.chunks if chunk.raw is not None for row in chunk.raw]) == 1).all()


def test_a_wrong_declared_rate_and_a_gap_survive_recording(gaze, tmp_path):
    t, x, y = (np.delete(column[::4], range(100, 112)) for column in gaze)
    mock = generic(t, x, y)
    mock.rate_hz = 600
    outlet = outlet_of(mock, name := unique())
    with Reader(f"lsl:{name}") as reader:
        push(outlet, mock, pylsl.local_clock() + t)
        reader.until_received(len(t))
    recorder = Recorder(tmp_path / "a.xdf", make_config(reader.source.settings), reader.source)
    for chunk in reader.chunks:
        recorder.chunk(chunk)
    assert recorder.close()
    replayed = events_of(open_recording(str(tmp_path / "a.xdf"), make_config()).chunks)
    assert replayed == reader.events()
    assert len(of_type(replayed, "saccade.end")) >= 3
    np.testing.assert_allclose(np.diff(reader.data[:, 0]), np.diff(t), atol=1e-8)


def test_a_silent_sender_is_not_called_lost():
    t, mock = steady(10)
    outlet = outlet_of(mock, name := unique())
    with Reader(f"lsl:{name}") as reader:
        end = time.monotonic() + 0.6
        reader.until(lambda: time.monotonic() > end)
        push(outlet, mock, pylsl.local_clock() + t)
        reader.until_received(10)
    assert reader.alerts == []


def test_neither_a_neighbours_stream_nor_another_layout_takes_a_lost_ones_place(monkeypatch):
    monkeypatch.setattr("streamgaze.drivers.lsl.LOOK_S", 0.8)
    _, mock = steady(1)
    name = unique()
    ours, neighbour = outlet_of(mock, name, f"{name}-a"), outlet_of(mock, name, f"{name}-b")
    with Reader(f"lsl:{name}-a") as reader:
        del ours
        reader.until_alert("sender_lost", True)
        mock.channels.reverse()
        swapped = outlet_of(mock, name, f"{name}-a")
        reader.until_alert("sender_changed", True)
        # liblsl reconnects by itself to whatever has the old name, width and source id.
        end = time.monotonic() + 2.5
        while time.monotonic() < end:
            swapped.push_sample([1, 2])
            neighbour.push_sample([1, 2])
            reader.read()
    assert reader.received == 0
    assert not neighbour.have_consumers()


def test_markers_are_placed_by_stamp_not_by_arrival():
    t, mock = steady(100)
    outlet, markers = outlet_of(mock, name := unique()), marker_outlet(f'{name}\'s "marks"')
    with Reader(f"lsl:{name}", {"lsl": {"markers": f'{name}\'s "marks"'}}) as reader:
        start = pylsl.local_clock()
        for text, index in (("trial 2", 60), ("target 3 -2.5", 50), ("trial 1 \u00e9", 20), ("target none", 70)):
            markers.push_sample([text], start + t[index] - 0.001)
        reader.until(lambda: len(reader.inputs) == 4)
        push(outlet, mock, start + t)
        reader.until_received(100)
    told = [event for event in reader.events() if event.type in ("marker", "target")]
    assert [getattr(e, "text", None) or (e.x, e.y) for e in told] == [
        "trial 1 \u00e9",
        (3, -2.5),
        "trial 2",
        (None, None),
    ]
    assert [event.t_decided - start for event in told] == pytest.approx(t[[20, 50, 60, 70]], abs=1e-6)


def test_a_marker_stream_may_come_late_and_be_restarted():
    outlet = outlet_of(steady(1)[1], name := unique())
    codes = Mock("", "Markers", "int32", 0, [], np.zeros((1, 1)))
    targets = Mock("", "Targets", "float32", 0, labelled("target_x target_y"), np.zeros((1, 2)))
    with Reader(f"lsl:{name}", {"lsl": {"markers": f"{name}'m"}}) as reader:
        for count, (mock, rows) in enumerate(((codes, [[7]]), (targets, [[1, 2], [1, 2], [np.nan, 0]]))):
            reader.until_alert("markers_missing", True)
            markers = outlet_of(mock, f"{name}'m")
            reader.until_alert("markers_missing", False)
            markers.push_chunk(rows)
            reader.until(lambda: len(reader.inputs) == 1 + 2 * count)  # noqa: B023
            del markers
    assert outlet
    a, b, c = (item.t for item in reader.inputs)
    assert reader.inputs == [Marker(a, "7"), Target(b, 1, 2), Target(c)]


def test_channels_that_the_user_names():
    mock = Mock("", "Misc", "int16", 100, labelled("count gx gy"), table([1], [3], [-4]))
    outlet = outlet_of(mock, name := unique())
    with pytest.raises(StreamgazeError, match=r"0 count, 1 gx, 2 gy.*--channels"):
        Reader(f"lsl:{name}")
    with Reader(f"lsl:{name}", {"lsl": {"channels": {"x": "GX", "y": "2"}}, "geometry": {"units": "deg"}}) as reader:
        outlet.push_sample([1, 3, -4])
        reader.until_received(1)
    assert reader.data[0, 1:3].tolist() == [3, -4]


def test_an_absent_stream_gets_a_bounded_wait_a_list_and_advice():
    outlet = outlet_of(steady(1)[1], name := unique())
    with pytest.raises(StreamgazeError, match=rf"within 1 s.*{name}.*QuestProGazeSender.*--peer.*Android"):
        open_source(f"questpro:{unique()}", make_config({"source": {"wait_s": 1}}))
    with pytest.raises(StreamgazeError, match="has the profile generic, not eyelink"):
        Reader(f"eyelink:{name}")
    with pytest.raises(StreamgazeError, match=r"'eyelnk' is not a file, a source or a profile.*eyelink"):
        Reader("eyelnk")
    assert not outlet.have_consumers()


def test_a_sender_that_does_not_answer_at_first_is_asked_until_the_wait_is_over(monkeypatch):
    outlet, ask, refusals = outlet_of(steady(1)[1], name := unique()), discovery.ask, [2]

    def slow_to_answer(info):
        found = ask(info)
        refusals[0] -= info.name() == name
        return Found(info, found.stream, found.answered and refusals[0] < 0)

    monkeypatch.setattr(discovery, "ask", slow_to_answer)
    with Reader(f"lsl:{name}"):
        assert refusals[0] < 0 and outlet.have_consumers()


def test_liblsl_never_subscribes_to_a_restarted_sender_in_our_place(monkeypatch):
    """A sender that waits for a reader would begin, and its first samples would go to an inlet that is given up."""
    _, mock = steady(1)
    outlet, may_look = outlet_of(mock, name := unique()), threading.Event()
    monkeypatch.setattr(watch, "find_successor", lambda *args: may_look.is_set() and find_successor(*args))
    with Reader(f"lsl:{name}") as reader:
        wait_for(lambda: reader.source._link.clock_offset(1.0) is not None)
        del outlet
        reader.until_alert("sender_lost", True)
        outlet = outlet_of(mock, name)
        reader.until(lambda: reader.source._link.broken)
        may_look.set()
        reader.until_alert("sender_lost", False)
        outlet.push_chunk(numbered(0, 50))
        reader.until_received(50)
    np.testing.assert_allclose(numbers_read(reader), range(50))


def test_a_sender_that_is_wrongly_taken_for_lost_is_still_read(monkeypatch):
    monkeypatch.setattr(watch, "ask", lambda info, timeout_s: Found(info, None, answered=False))
    monkeypatch.setattr(watch, "find_successor", lambda *args: None)
    outlet = outlet_of(steady(1)[1], name := unique())
    with Reader(f"lsl:{name}") as reader:
        wait_for(lambda: reader.source._link.clock_offset(1.0) is not None)
        reader.until_alert("sender_lost", True)
        outlet.push_chunk(numbered(0, 50))
        reader.until_received(50)
    np.testing.assert_allclose(numbers_read(reader), range(50))


def test_choosing_the_eye_that_is_not_tracked_is_told_until_it_comes(gaze, tmp_path):
    t, x, y = (column[:60] for column in gaze)
    mock, settings = eyelink(t, x, y), {"source": {"eye": "left"}, "geometry": {"screen_px": [1920, 1080]}}
    seen = np.where(mock.rows[:, :2] == 0, mock.rows[:, 2:4], mock.rows[:, :2])
    mock.rows[:, :4] = np.column_stack([0 * seen, seen])
    path = write_xdf(tmp_path / "a.xdf", stream_pieces(1, mock, t))
    with pytest.raises(StreamgazeError, match="only the right eye; leave out --eye left"):
        list(open_recording(str(path), make_config(settings)).chunks)
    outlet = outlet_of(mock, name := unique())
    with Reader(f"eyelink:{name}", settings) as reader:
        push(outlet, mock, pylsl.local_clock() + t)
        assert "only the right eye" in reader.until_alert("eye_missing", True).message
        outlet.push_sample([*seen[0], *mock.rows[-1, 2:]])
        reader.until_alert("eye_missing", False)
