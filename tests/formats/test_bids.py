import gzip
import json

import pytest
from numpy.testing import assert_allclose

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
