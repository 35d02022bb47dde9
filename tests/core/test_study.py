import csv
import json

import numpy as np
import pytest
from distributed import LocalCluster

from streamgaze.study.batch import outcomes
from streamgaze.study.outcome import Outcome
from tests.support import cli, columns, simulated


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    (folder / "day 2").mkdir()
    for seed, name in enumerate(("=a.csv", "b.csv", "day 2/c.csv")):
        rows = np.transpose(columns(simulated(4, rate_hz=250, seed=seed)))
        np.savetxt(folder / name, rows, "%.4f", ",", header="t,x,y,pupil", comments="")
    (folder / "broken.csv").write_text("nothing,useful\n1,2\n")
    return folder


def table(folder, name):
    with (folder / f"{name}.csv").open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def test_a_bad_file_is_reported_and_the_rest_finish_alike_on_any_number_of_cores(study, tmp_path):
    results = [cli("analyze", ".", "--tables", tmp_path / jobs, "--jobs", jobs, cwd=study) for jobs in "12"]
    for result in results:
        assert result.returncode == 1
        assert "broken.csv" in result.stderr
        assert result.stdout.count("1,000 samples at 250 Hz") == 3
    for name in ("events", "windows", "trials"):
        assert table(tmp_path / "1", name) == table(tmp_path / "2", name)
    assert len(table(tmp_path / "1", "windows")) == 12
    trials, events = table(tmp_path / "1", "trials"), table(tmp_path / "1", "events")
    assert trials[0]["file"] == "'=a.csv"
    assert sum(int(row["fixations"]) for row in trials) == sum(row["type"] == "fixation" for row in events) > 9


def test_an_unforeseen_failure_costs_only_its_own_file(tmp_path):
    def job(run):
        return Outcome(run[0].name, samples=6 // int(run[0].name))

    first, failed, last = outcomes(job, [[tmp_path / name] for name in "103"], 1, None)
    assert (first.samples, last.samples) == (6, 2)
    assert str(tmp_path / "0") in failed.error and "ZeroDivisionError" in failed.error


def test_a_dask_cluster_gives_the_same_events(study):
    files = (study / "b.csv", study / "day 2" / "c.csv")
    options = {"n_workers": 1, "threads_per_worker": 1, "processes": False, "protocol": "tcp://"}
    with LocalCluster(host="127.0.0.1", dashboard_address=None, **options) as cluster:
        remote = cli("analyze", *files, "--events", "-", "--dask", cluster.scheduler_address)
    assert remote.stdout == cli("analyze", *files, "--events", "-").stdout
    assert {json.loads(line)["file"] for line in remote.stdout.splitlines()} == set(map(str, files))


def test_events_replace_an_earlier_result_but_never_a_recording(study, tmp_path):
    before, out = (study / "b.csv").read_bytes(), tmp_path / "events.jsonl"
    assert "not an earlier result" in cli("analyze", "--events", study / "b.csv", study / "=a.csv").stderr
    assert (study / "b.csv").read_bytes() == before
    out.write_text('{"type":"old"}\n')
    assert "fixations" in cli("analyze", study / "b.csv", "--events", out).stdout
    assert json.loads(out.read_text().splitlines()[0])["type"] != "old"
