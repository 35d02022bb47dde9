"""A cut or damaged recording gives a clear error or true samples, and its repaired copy opens in pyxdf."""

import gzip
import logging

import numpy as np
import pytest
import pyxdf
from hypothesis import given, settings
from hypothesis import strategies as st
from typer.testing import CliRunner

from streamgaze.cli import build
from streamgaze.errors import StreamgazeError
from streamgaze.formats.xdf import Block, XdfReader, chunks
from streamgaze.inputs import Marker, Tick
from streamgaze.recording import open_own_recording
from streamgaze.recording.repair import repair
from streamgaze.samples import Samples
from streamgaze.source import Chunk
from tests.recording.runs import config_with, record, rows
from tests.support import simulated

DATA = rows(simulated(0.04))
CONFIG = config_with()


@pytest.fixture(scope="module")
def sound(tmp_path_factory):
    """Four batches of ten samples."""
    path = tmp_path_factory.mktemp("sound") / "run.xdf"
    run = [Chunk(Samples(part), [Marker(part[0, 0], "m")]) for part in np.split(DATA, 4)]
    record(path, run, batch=1)
    return path.read_bytes()


@pytest.fixture(scope="module")
def scratch(tmp_path_factory):
    return tmp_path_factory.mktemp("scratch") / "damaged.xdf"


def gaze_chunk_ends(data):
    at, ends = len(chunks.MAGIC), []
    while at < len(data):
        length, start = chunks.read_length(data, at)
        at = start + length
        ends += [at] * (data[start : start + 6] == b"\x03\0\x01\0\0\0")
    return ends


def repaired_gaze(path):
    out = path.with_name("repaired.xdf")
    out.unlink(missing_ok=True)
    repair(path, out)
    streams = [stream for stream in pyxdf.load_xdf(out)[0] if stream["info"]["stream_id"] == 1]
    return np.column_stack([streams[0]["time_stamps"], streams[0]["time_series"]]) if streams else np.empty((0, 5))


def test_a_cut_at_any_byte_keeps_every_whole_chunk_and_invents_nothing(sound, scratch, caplog):
    ends = gaze_chunk_ends(sound)
    assert len(ends) == 4
    scratch.write_bytes(sound)
    with scratch.open("r+b") as file:
        for size in range(len(sound), len(chunks.MAGIC) - 1, -1):
            file.truncate(size)
            expected = DATA[: 10 * sum(end <= size for end in ends)]
            blocks = [item for item in XdfReader(scratch).read({1}) if isinstance(item, Block)]
            assert b"".join(block.values.tobytes() for block in blocks) == expected[:, 1:].tobytes()
            if size % 97 == 0 or size + 1 in ends or size in ends:
                recording = open_own_recording(scratch, CONFIG)
                np.testing.assert_array_equal(rows(recording.chunks if recording else ()), expected)
                assert not recording or recording.notes or size == len(sound)
                np.testing.assert_array_equal(repaired_gaze(scratch), expected)
    assert not [entry for entry in caplog.records if entry.levelno >= logging.ERROR]


@pytest.mark.parametrize("kept", [1, 5, 30, 300])
def test_zeros_after_a_power_cut_are_not_taken_for_samples(sound, scratch, kept):
    cut = gaze_chunk_ends(sound)[2] - kept
    scratch.write_bytes(sound[:cut] + bytes(len(sound) - cut))
    np.testing.assert_array_equal(rows(open_own_recording(scratch, CONFIG).chunks), DATA[:20])


def test_damage_in_the_middle_costs_only_its_batch(sound, scratch):
    at = gaze_chunk_ends(sound)[1] - 20
    scratch.write_bytes(sound[:at] + bytes([sound[at] ^ 1]) + sound[at + 1 :])
    recording, expected = open_own_recording(scratch, CONFIG), np.delete(DATA, range(10, 20), 0)
    np.testing.assert_array_equal(rows(recording.chunks), expected)
    assert "damaged in 1 place" in recording.notes[0] and "10 samples of the run are missing" in recording.notes[1]
    np.testing.assert_array_equal(repaired_gaze(scratch), expected)


def test_a_tick_after_samples_that_were_cut_off_makes_up_no_silence(tmp_path):
    record(tmp_path / "run.xdf", [Chunk(Samples(DATA)), Chunk(inputs=[Tick(9.0), Marker(9.0, "real")])])
    data = (tmp_path / "run.xdf").read_bytes()
    (tmp_path / "run.xdf").write_bytes(data[: gaze_chunk_ends(data)[-1] - 1])
    found = open_own_recording(tmp_path / "run.xdf", CONFIG).chunks
    assert not any(isinstance(item, Tick) for chunk in found for item in chunk.inputs)


EDITS = st.lists(st.tuples(st.floats(0, 1), st.sampled_from([0, 1, 1, 9, 400]), st.binary(max_size=9)), max_size=3)


@settings(max_examples=250)
@given(EDITS, st.booleans(), st.booleans())
def test_any_damage_gives_a_clear_error_or_true_samples(sound, scratch, edits, in_place, zipped):
    data = bytearray(gzip.compress(sound, 1, mtime=0) if zipped else sound)
    for place, removed, added in edits:
        at = int(place * len(data))
        data[at : at + (len(added) if in_place else removed)] = added
    scratch.write_bytes(data)
    true = {row.tobytes() for row in DATA}
    try:
        recording = open_own_recording(scratch, CONFIG)
        found = rows(recording.chunks) if recording else ()
        copied = repaired_gaze(scratch)
    except StreamgazeError as error:
        assert "; " in str(error) and scratch.name in str(error)
        return
    assert {row.tobytes() for row in found} <= true and {row.tobytes() for row in copied} <= true
    assert not recording or len(found) == len(DATA) or recording.notes


@pytest.mark.parametrize("name", [b"gaze", b"inputs", b"checksums"])
@pytest.mark.parametrize(("old", "new"), [(b"</name>", b"</\0ame>"), (b"<type>", b"<type>x"), (b"count>", b"count>1")])
def test_a_damaged_stream_header_costs_no_sample_and_lets_no_changed_one_through(sound, scratch, name, old, new):
    data = bytearray(sound)
    at = data.index(old, data.index(b"<name>streamgaze." + name))
    data[at : at + len(new)] = new
    data[gaze_chunk_ends(sound)[-1] - 12] ^= 1
    scratch.write_bytes(data)
    recording = open_own_recording(scratch, CONFIG)
    found = list(recording.chunks)
    np.testing.assert_array_equal(rows(found), DATA[:30])
    assert sum(len(chunk.inputs) for chunk in found) == 4 and "damaged" in recording.notes[0]
    np.testing.assert_array_equal(repaired_gaze(scratch), DATA[:30])


def test_damaged_settings_are_refused_and_repair_keeps_the_samples(sound, scratch):
    scratch.write_bytes(sound.replace(b'"velocity_deg_s":30', b'"velocity_deg_s":90'))
    with pytest.raises(StreamgazeError, match=r"settings .* are damaged.*streamgaze repair"):
        open_own_recording(scratch, CONFIG)
    np.testing.assert_array_equal(repaired_gaze(scratch), DATA)
    assert open_own_recording(scratch.with_name("repaired.xdf"), CONFIG) is None


def test_the_command_writes_a_copy_and_overwrites_nothing(sound, tmp_path):
    cut, out = tmp_path / "cut.xdf", tmp_path / "out.xdf"
    cut.write_bytes(sound[: gaze_chunk_ends(sound)[-1] - 3])
    result = CliRunner().invoke(build(), ["repair", str(cut), "--out", str(out)])
    assert "30 samples  streamgaze.gaze" in result.output and "breaks off" in result.output
    np.testing.assert_array_equal(rows(open_own_recording(out, CONFIG).chunks), DATA[:30])
    for taken in (cut, out):
        before = taken.read_bytes()
        with pytest.raises(StreamgazeError, match="never overwritten"):
            repair(cut, taken)
        assert taken.read_bytes() == before
