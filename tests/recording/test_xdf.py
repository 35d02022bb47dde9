"""Other programs' XDF files."""

import gzip
import struct

import numpy as np
import pytest
import pyxdf
from hypothesis import given, settings
from hypothesis import strategies as st

from streamgaze.errors import StreamgazeError
from streamgaze.formats.xdf import Block, XdfReader, chunks, reader, survey, writer
from streamgaze.recording.repair import repair

NUMBERS = writer.make_stream(7, "numbers", "EEG", [{"label": "a"}, {"label": "b"}], 10.0, "int16")
TEXTS = writer.make_stream(8, "texts", "Markers", [{"label": "text"}], 0.0, "string")


def xdf(*pieces):
    headers = [writer.file_header(), writer.stream_header(NUMBERS), writer.stream_header(TEXTS)]
    return chunks.MAGIC + b"".join(map(bytes, [*headers, *pieces]))


def sparse(*samples):
    """Samples of (stamp or None, a, b), as LabRecorder writes them."""
    body = [(b"\0" if t is None else struct.pack("<Bd", 8, t)) + struct.pack("<hh", a, b) for t, a, b in samples]
    return writer.Piece(chunks.SAMPLES, struct.pack("<IBB", 7, 1, len(samples)) + b"".join(body))


def blocks(path, id):
    found = [item for item in XdfReader(path).read({id}) if isinstance(item, Block)]
    return [t for block in found for t in block.stamps], [row for block in found for row in block.values.tolist()]


@pytest.mark.parametrize("name", ["minimal", "clock_resets", "empty_streams", "piconeo2eye_gaze_head_eeg"])
def test_real_files_and_their_repaired_copies_read_as_in_pyxdf(shared, tmp_path, name):
    path = shared / "data" / "gaze" / "xdf" / f"{name}.xdf"
    assert repair(path, tmp_path / "copy.xdf").notes == []
    found = survey(path)
    for file in (path, tmp_path / "copy.xdf"):
        for stream in pyxdf.load_xdf(file, synchronize_clocks=False, dejitter_timestamps=False)[0]:
            id = stream["info"]["stream_id"]
            stamps, values = blocks(path, id)
            np.testing.assert_allclose(stamps, stream["time_stamps"], rtol=0, atol=1e-6)
            assert values == np.array(stream["time_series"]).tolist() and found.counts[id] == len(values)
            assert found.offsets[id] == list(zip(stream["clock_times"], stream["clock_values"], strict=True))


def test_omitted_stamps_count_on_across_chunks_but_not_across_damage(tmp_path):
    first, second = sparse((5.0, 1, 2), (None, 3, 4), (6.0, 8, 8)), sparse((None, 5, 6), (9.0, 0, 0))
    (tmp_path / "a.xdf").write_bytes(xdf(first, second))
    assert blocks(tmp_path / "a.xdf", 7) == ([5, 5.1, 6, 6.1, 9], [[1, 2], [3, 4], [8, 8], [5, 6], [0, 0]])
    (tmp_path / "b.xdf").write_bytes(xdf(first, b"\xff" * 50, writer.BOUNDARY, second))
    assert blocks(tmp_path / "b.xdf", 7)[0] == [5, 5.1, 6, 9]
    assert survey(tmp_path / "b.xdf").notes == ["b.xdf is damaged in 1 place; 70 bytes were left out"]


def test_chunks_that_straddle_reads_and_a_cut_gzip_file(tmp_path, monkeypatch):
    monkeypatch.setattr(reader, "_READ_BYTES", 7)
    texts = [[f"\u00e9{k}" * k] for k in range(150)]
    data = xdf(*(writer.samples(TEXTS, [k], [row]) for k, row in enumerate(texts)))
    (tmp_path / "a.xdfz").write_bytes(gzip.compress(data)[:-100])
    stamps, values = blocks(tmp_path / "a.xdfz", 8)
    assert 100 < len(values) < 150 and values == texts[: len(values)] and stamps == list(range(len(values)))
    assert "breaks off" in survey(tmp_path / "a.xdfz").notes[0]


def test_what_is_beyond_the_limits_is_refused_unread_and_repair_leaves_it_out(tmp_path):
    wide = NUMBERS.header.replace(b"count>2<", b"count>999999999<").replace(b"\x07\0", b"\x09\0", 1)
    (tmp_path / "wide.xdf").write_bytes(xdf(writer.Piece(chunks.STREAM_HEADER, wide), sparse((1.0, 2, 3))))
    with pytest.raises(StreamgazeError, match="999999999 channels, and the limit is 65536"):
        survey(tmp_path / "wide.xdf")
    assert repair(tmp_path / "wide.xdf", tmp_path / "out.xdf").samples == [("numbers", 1), ("texts", 0)]
    (tmp_path / "long.xdfz").write_bytes(gzip.compress(xdf(struct.pack("<BQH", 8, 1 << 40, chunks.SAMPLES))))
    with pytest.raises(StreamgazeError, match="the limit is 256 MB"):
        survey(tmp_path / "long.xdfz")


def test_bad_chunks_inside_bad_chunks_are_not_read_over_and_over(tmp_path, monkeypatch):
    sizes, read_samples = [], chunks.read_samples
    monkeypatch.setattr(chunks, "read_samples", lambda *given: sizes.append(len(given[1])) or read_samples(*given))
    too_long = struct.pack("<BIHIBB", 4, 500_000, chunks.SAMPLES, TEXTS.id, 1, 1) + bytes(writer.BOUNDARY)
    (tmp_path / "a.xdf").write_bytes(xdf(too_long * 30_000))
    assert blocks(tmp_path / "a.xdf", TEXTS.id) == ([], []) and 0 < sum(sizes) < 20e6


@pytest.mark.parametrize(
    ("content", "message"), [(b"", "holds no data"), (b"t,x,y\n", "not an XDF file"), (b"\x1f\x8bnot gzip!!", "unpack")]
)
def test_other_files_are_named_as_such_and_leave_no_copy(tmp_path, content, message):
    (tmp_path / "a.xdf").write_bytes(content)
    with pytest.raises(StreamgazeError, match=message):
        repair(tmp_path / "a.xdf", tmp_path / "out.xdf")
    assert not (tmp_path / "out.xdf").exists()


SOUND = xdf(
    *[sparse((1.0, 1, 2), (None, 3, 4)), writer.samples(TEXTS, [1, 2], [["a"], [""]]), writer.BOUNDARY] * 8,
    writer.clock_offset(NUMBERS, 1.0, 0.5),
    writer.stream_footer(NUMBERS, 1.0, 1.1, 16),
)


@settings(max_examples=250)
@given(st.lists(st.tuples(st.integers(4, len(SOUND)), st.integers(0, 9), st.binary(max_size=9)), max_size=4))
def test_whatever_the_damage_pyxdf_reads_from_the_copy_what_we_read(tmp_path_factory, edits):
    data, folder = bytearray(SOUND), tmp_path_factory.getbasetemp()
    for at, removed, added in edits:
        data[at : at + removed] = added
    (folder / "fuzzed.xdf").write_bytes(data)
    (folder / "mended.xdf").unlink(missing_ok=True)
    counts = [count for _, count in repair(folder / "fuzzed.xdf", folder / "mended.xdf").samples]
    streams = pyxdf.load_xdf(folder / "mended.xdf", synchronize_clocks=False, dejitter_timestamps=False)[0]
    assert [len(stream["time_stamps"]) for stream in streams] == counts
    assert survey(folder / "mended.xdf").notes == []
