import csv
import gzip
import json
import shutil
import subprocess

import numpy as np
import pytest
from typer.testing import CliRunner

from streamgaze.cli import build
from streamgaze.drivers.simulator import SCREEN
from streamgaze.errors import StreamgazeError
from streamgaze.formats.export import bids
from streamgaze.formats.export import csv as csv_export
from streamgaze.inputs import Drift, Marker, Target
from streamgaze.offline import open_run
from streamgaze.samples import Samples
from streamgaze.source import Chunk
from tests.recording.runs import config_with, pieces, record, rows
from tests.support import of_type, simulated

TEXTS = ["=HYPERLINK(1)", " +1", "@x", "-2", 'a,"b"\n\u00e9\tc', ""]
DATA = rows(simulated(3, rate_hz=250, blinks_per_min=60))
INPUTS = [Target(1.0, 2.0, 3.0), Drift(2.0, 1.0, 0.0), *(Marker(0.5, text) for text in TEXTS)]
TWO_EYES = np.hstack([DATA, DATA[:, 1:] + (0.5, 0, 1, 0)])
KINDS = {
    "screen": (TWO_EYES, SCREEN),
    "degrees": (DATA, {}),
    "unposed": (DATA, {"headset": True}),
    "headset": (np.hstack([TWO_EYES, np.tile((1.0, 0, 0, 0), (len(DATA), 1))]), {"headset": True}),
}


def recorded(folder, kind):
    data, geometry = KINDS[kind]
    config = config_with(geometry=geometry, record={"rotate_s": 1e-6})
    return record(folder / kind, pieces([Chunk(Samples(data), INPUTS)], 300), config, batch=2)


def export(*arguments):
    return CliRunner().invoke(build(), ["export", *map(str, arguments)], catch_exceptions=False).output


def numbers(lines):
    return np.array([[float(cell if cell not in ("", "n/a") else "nan") for cell in line] for line in lines])


def table(path):
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file, delimiter="," if path.suffix == ".csv" else "\t"))


def test_csv_has_every_sample_exactly_and_the_live_events(tmp_path, monkeypatch):
    monkeypatch.setattr(csv_export, "BLOCK_ROWS", 100)
    live = recorded(tmp_path, "screen")
    export(tmp_path / "screen", "--out", tmp_path / "out.csv")
    names, *lines = table(tmp_path / "out.csv")
    assert names[:7] == ["t", "x", "y", "pupil", "target_x", "target_y", "left_x"]
    found, t = numbers(lines), DATA[:, 0]
    np.testing.assert_array_equal(found[:, [0, *range(6, 14)]], TWO_EYES)
    np.testing.assert_allclose(found[:, 1], DATA[:, 1] + 0.25 + (t >= 2))
    np.testing.assert_array_equal(found[:, 5], np.where(t >= 1, 3, np.nan))
    names, *lines = table(tmp_path / "out_events.csv")
    events = [dict(zip(names, line, strict=True)) for line in lines]
    fixations = [(float(event["t_start"]), float(event["x"])) for event in events if event["type"] == "fixation"]
    assert fixations == [(event.t_start, event.x) for event in of_type(live, "fixation.end")]
    texts = [event["text"] for event in events if event["type"] == "marker"]
    assert texts == ["'" + text for text in TEXTS[:4]] + TEXTS[4:]


def test_bids_has_each_eye_in_pixels_with_its_own_pupil(tmp_path, monkeypatch):
    monkeypatch.setattr(bids, "BLOCK_ROWS", 100)
    recorded(tmp_path, "screen")
    export(tmp_path / "screen", "--format", "bids", "--out", tmp_path / "set", "--subject", "p7", "--run", "2")
    stem = tmp_path / "set" / "sub-p7" / "beh" / "sub-p7_task-gaze_run-2"
    for number, side, first in ((1, "left", 1), (2, "right", 5)):
        sidecar = json.loads(stem.with_name(f"{stem.name}_recording-eye{number}_physio.json").read_text())
        assert (sidecar["RecordedEye"], sidecar["SamplingFrequency"]) == (side, 250)
        found = numbers(table(stem.with_name(f"{stem.name}_recording-eye{number}_physio.tsv.gz")))
        x, y = np.tan(np.radians([TWO_EYES[:, first] + (DATA[:, 0] >= 2), TWO_EYES[:, first + 1]])) * 700
        expected = [DATA[:, 0], 960 + x * 1920 / 530, 540 - y * 1080 / 298, TWO_EYES[:, first + 2]]
        target = (960, 540) + np.tan(np.radians([2, -3])) * 700 * (1920 / 530, 1080 / 298)
        expected += [np.where(DATA[:, 0] >= 1, place, np.nan) for place in target]
        np.testing.assert_allclose(found.T, expected, atol=1e-5)
        kinds = {line[2] for line in table(stem.with_name(f"{stem.name}_recording-eye{number}_physioevents.tsv.gz"))}
        assert kinds >= {"fixation", "saccade", "blink", "marker"}
    messages = [line[3] for line in table(stem.with_name(f"{stem.name}_events.tsv"))]
    assert messages == ["message", "'=HYPERLINK(1)", "' +1", "'@x", "'-2", 'a,"b" \u00e9 c', "n/a"]


@pytest.mark.parametrize("kind", ["screen", "unposed"])
@pytest.mark.parametrize("form", ["csv", "bids"])
def test_an_export_reads_back_with_its_targets_and_its_kind_of_source(tmp_path, kind, form):
    recorded(tmp_path, kind)
    export(tmp_path / kind, "--format", form, "--out", tmp_path / "out")
    path = min(tmp_path.glob("out/samples.csv" if form == "csv" else "out/**/*_physio.tsv.gz"))
    recording, config = open_run([path], {})
    (target,) = [item for chunk in recording.chunks for item in chunk.inputs if isinstance(item, Target)]
    assert (target.t, target.x, target.y) == pytest.approx((1, 2, 3))
    assert config.geometry.headset == (kind != "screen")


OFFLINE = ("unshare", "--map-root-user", "--net")


@pytest.mark.skipif(not shutil.which("bids-validator-deno"), reason="the BIDS validator is not installed")
def test_the_bids_validator_accepts_every_kind_of_source(tmp_path):
    if not shutil.which("unshare") or subprocess.run([*OFFLINE, "true"]).returncode:
        pytest.skip("the validator may look for updates, and cannot be cut off from the network here")
    for kind in KINDS:
        recorded(tmp_path, kind)
        export(tmp_path / kind, "--format", "bids", "--out", tmp_path / "set", "--subject", kind, "--session", "a")
    result = subprocess.run([*OFFLINE, "bids-validator-deno", tmp_path / "set"], capture_output=True, text=True)
    assert result.returncode == 0, result.stdout


def test_a_refused_export_changes_nothing(tmp_path):
    recorded(tmp_path, "degrees")
    recorded(tmp_path, "screen")
    (tmp_path / "out_events.csv").write_text("precious")
    before = sorted(tmp_path.rglob("*"))
    for arguments, message in (
        (["--out", tmp_path / "out.csv"], "never overwritten"),
        (["--out", tmp_path / "set", "--format", "bids", "--subject", "../up"], "only letters and digits"),
        ([tmp_path / "screen", "--out", tmp_path / "both.csv"], "these are 2 recordings"),
    ):
        with pytest.raises(StreamgazeError, match=message):
            export(tmp_path / "degrees", *arguments)
    assert sorted(tmp_path.rglob("*")) == before and (tmp_path / "out_events.csv").read_text() == "precious"
