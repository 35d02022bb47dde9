import gzip
import json
import math

import pytest
from numpy.testing import assert_allclose

from streamgaze.formats import text
from streamgaze.formats.companions import without_companions
from tests.formats.reading import degrees, read, refusal

STEM = "sub-1_task-a_recording-eye1_"
SCREEN = {
    "ScreenDistance": 0.65,
    "ScreenResolution": [1920, 1080],
    "ScreenSize": [0.528, 0.297],
    "ScreenOrigin": ["top", "left"],
}


@pytest.fixture
def physio(tmp_path):
    """A dataset whose screen is inherited from its root, and whose time unit follows from its rate."""
    folder = tmp_path / "sub-1" / "beh"
    folder.mkdir(parents=True)
    sidecar = {
        "Columns": ["timestamp", "x_coordinate", "y_coordinate"],
        "SamplingFrequency": 500,
        "StartTime": -1.0,
        "RecordedEye": "right",
        "x_coordinate": {"Units": "pixel"},
    }
    (tmp_path / "task-a_events.json").write_text(json.dumps({"StimulusPresentation": SCREEN}))
    (tmp_path / "task-b_events.json").write_text("not for this task")
    (folder / "sub-1_task-a_events.tsv").write_text("onset\tduration\ttrial_type\n0.5\t0\tgo\n")
    (folder / f"{STEM}physio.json").write_text(json.dumps(sidecar))
    (folder / f"{STEM}physioevents.json").write_text('{"Columns": ["onset", "message"], "OnsetSource": "timestamp"}')
    (folder / f"{STEM}physioevents.tsv.gz").write_bytes(gzip.compress(b"7002\thello\n7004\tn/a\n"))
    path = folder / f"{STEM}physio.tsv.gz"
    path.write_bytes(gzip.compress(b"7000\t1920\t0\n7002\tn/a\tn/a\n7004\t960\t540\n"))
    return path


def test_samples_screen_and_markers(physio):
    for path in (physio, physio.with_name(f"{STEM}physio.json")):
        result = read(path)
        assert_allclose(result.data[::2, :3], [[7, degrees(264), degrees(148.5)], [7.004, 0, 0]])
        assert result.config.source.eye == "right"
        assert result.markers == [(pytest.approx(7.002), "hello"), (8.5, "go")]


@pytest.mark.parametrize("table", ["Onset,Duration,Trial Type\n0.5,0,go\n", "My task\n\nonset;value\n0,5;go\n"])
def test_events_that_a_spreadsheet_saved_give_their_markers(physio, table):
    events = physio.with_name("sub-1_task-a_events.tsv")
    events.write_text(table)
    assert read(physio).markers[-1] == (8.5, "go")
    events.write_text("0.5\t0\tgo\n")
    assert "no column 'onset'" in refusal(physio)


def test_what_is_missing_is_named(physio, tmp_path):
    assert "no left eye" in refusal(physio, source={"eye": "left"})
    for change, cause in (
        ({"ScreenDistance": "n/a"}, "pass --distance-mm"),
        ({"ScreenOrigin": ["center", "center"]}, "geometry.origin"),
    ):
        (tmp_path / "task-a_events.json").write_text(json.dumps({"StimulusPresentation": SCREEN | change}))
        assert cause in refusal(physio)
    sidecar = physio.with_name(f"{STEM}physio.json")
    sidecar.write_text("{")
    assert "not a valid BIDS sidecar" in refusal(physio)
    sidecar.unlink()
    assert "lacks its BIDS sidecar" in refusal(physio)


def add_left_eye(physio, rows):
    left = physio.with_name(physio.name.replace("eye1", "eye2"))
    for suffix in ("physio.json", "physioevents.json", "physioevents.tsv.gz"):
        data = physio.with_name(STEM + suffix).read_bytes().replace(b'"right"', b'"left"')
        physio.with_name(STEM.replace("eye1", "eye2") + suffix).write_bytes(data)
    left.write_bytes(gzip.compress(rows))
    return left


@pytest.mark.parametrize("size", [1, 1 << 20])
def test_either_eyes_file_stands_for_both(physio, monkeypatch, size):
    monkeypatch.setattr(text, "BLOCK_CHARS", size)
    left = add_left_eye(physio, b"6998\t960\t540\n7000.4\t960\t540\n7002.4\t960\t540\n")
    nan, right = math.nan, degrees(264)
    for path in (physio, left):
        result = read(path)
        expected = [[6.998, 0, nan], [7.0004, 0, right], [7.0024, 0, nan], [7.004, nan, 0]]
        assert_allclose(result.data[:, [0, 1, 5]], expected)
        assert result.config.source.eye == "both"
        assert [said for _, said in result.markers] == ["hello", "go"]
        assert_allclose(read(path, source={"eye": "right"}).data[:, :2], [[7, right], [7.002, nan], [7.004, 0]])
    assert without_companions([physio, left]) == [physio]


def test_another_run_is_not_the_other_eye(physio):
    left = add_left_eye(physio, b"7000\t960\t540\n")
    for file in physio.parent.glob("*eye2*"):
        file.rename(file.with_name(file.name.replace("_recording", "_run-2_recording")))
    assert not left.exists()
    assert read(physio).data.shape == (3, 5)
