"""The commands, their files, and the live subscriber beside a real daemon."""

import csv
import shutil
import subprocess

import numpy as np
import pytest
from typer.testing import CliRunner

from streamgaze.cli import build
from streamgaze.errors import StreamgazeError
from streamgaze.transport.connection import Connection
from tests.support import free_address, running, wait_for

HEADSET = ("--units", "deg", "--set", "geometry.headset=true")
pytestmark = pytest.mark.usefixtures("torch")


def viewers(*arguments):
    result = CliRunner().invoke(build(), ["viewers", *map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def table(folder):
    with (folder / "viewers.csv").open(newline="") as file:
        return {row["viewer"]: int(row["group"]) for row in csv.DictReader(file)}


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """Hasty and slow viewers, some with names that look like markup; all but the last of each are trained on."""
    from streamgaze.config.core import SimSettings
    from streamgaze.drivers.simulator import Look, render

    folder, rng = tmp_path_factory.mktemp("study"), np.random.default_rng(0)
    for name in ("=hasty", "[red]hasty", "$hasty^$", "new hasty", "slow1", "slow2", "slow3", "new slow"):
        ends = np.cumsum(rng.uniform(1, 1.3, 90) * (0.2 if "hasty" in name else 0.5))
        looks = [Look(*rng.uniform(-10, 10, 2), until) for until in ends]
        rows = np.concatenate([chunk.samples.data[:, :3] for chunk in render(looks, SimSettings(rate_hz=120))])
        path = folder / ("new" if "new" in name else "known") / f"{name}.csv"
        path.parent.mkdir(exist_ok=True)
        np.savetxt(path, rows, "%.5f", ",", header="t,x,y", comments="")
    np.savetxt(folder / "coarse.csv", rows[:1200:2], "%.5f", ",", header="t,x,y", comments="")
    shown = viewers("train", folder / "known", *HEADSET, "--steps", 5, "--length", 32, "--out", folder / "model")
    assert "[red]hasty" in shown and "identify people" in shown and "different scenes" not in shown
    return folder


def test_train_finds_the_groups_and_draws_them(study):
    import cv2

    groups = table(study / "model")
    assert groups["'=hasty"] == groups["[red]hasty"] == groups["$hasty^$"] != groups["slow1"] == groups["slow3"]
    assert all(cv2.imread(str(study / "model" / name)).std() > 5 for name in ("groups.png", "heatmaps.png"))


def test_embed_places_new_viewers_and_cluster_joins_them(study, tmp_path):
    viewers("embed", study / "model", study / "new", *HEADSET, "--out", tmp_path / "new")
    known, new = table(study / "model"), table(tmp_path / "new")
    assert new == {"new hasty": known["[red]hasty"], "new slow": known["slow1"]}
    viewers("cluster", study / "model", tmp_path / "new", "-k", 3, "--out", tmp_path / "all")
    assert len(table(tmp_path / "all")) == 8 and set(table(tmp_path / "all").values()) == {1, 2, 3}


def test_joining_counts_a_scanpath_once_and_does_not_merge_namesakes(study):
    from streamgaze.viewers.embeddings import combine, load_embeddings

    known, other = (load_embeddings(study / "model") for _ in range(2))
    assert combine([known, other]).entries == known.entries
    other.fixations = [rows + 1 for rows in other.fixations]
    with pytest.raises(StreamgazeError, match="different recordings named"):
        combine([known, other])


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("train known --parts colour", "choose from coordinates"),
        ("train known --parts visual", "give --stimulus"),
        ("train known --viewer (", "not a regular expression"),
        ("train known --viewer slow", "finds no name"),
        ("train known/slow1.csv --units deg", "at least two viewers"),
        ("train new --units deg -k 3", "2 viewers in 3 groups"),
        ("embed model new --units deg", "for gaze from a headset"),
        ("embed model new --units deg --set geometry.headset=true --detector ivt", "method = auto, not ivt"),
        ("embed model coarse.csv --units deg --set geometry.headset=true", "at 60 Hz, .* at 120 Hz"),
        ("train known --parts coordinates --label door", "--label is for the text part"),
        ("embed known new", "there is no known/model.safetensors"),
        ("cluster model --scene library", "no scene 'library'"),
        ("cluster model --out model", "never overwritten"),
    ],
)
def test_bad_input_is_explained_and_writes_nothing(study, monkeypatch, command, message):
    monkeypatch.chdir(study)
    verb, *rest = command.split()
    with pytest.raises(StreamgazeError, match=message):
        viewers(verb, "--out", "refused", *rest)
    assert not (study / "refused").exists()


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda data: data[:-9], "damaged"),
        (lambda data: data.replace(b'"version":"1"', b'"version":"7"'), "version '7'"),
    ],
)
def test_a_damaged_or_newer_model_is_refused(study, tmp_path, spoil, message):
    file = shutil.copytree(study / "model", tmp_path / "model") / "model.safetensors"
    file.write_bytes(spoil(file.read_bytes()))
    with pytest.raises(StreamgazeError, match=message):
        viewers("live", tmp_path / "model")


def test_live_sends_a_marker_for_each_viewer_as_daemons_come_and_go(study):
    address, known = free_address(), table(study / "model")
    with running(
        "viewers", "live", study / "model", address, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
    ) as live:
        assert "waiting" in live.stderr.readline()
        for name, like in (("new slow", "slow1"), ("new hasty", "[red]hasty")):
            options = (study / "new" / f"{name}.csv", *HEADSET, "--speed", 3, "--publish", address, "--plain")
            with Connection(address, ["marker"]) as listener, running("run", *options, stdout=subprocess.DEVNULL):
                assert wait_for(listener.poll)[0].text == f"viewer group {known[like]}"
