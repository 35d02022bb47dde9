"""What people get wrong on the command line, and what lies about in a study's folder."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import typer

import streamgaze as sg
from streamgaze.cli import build, interrupt
from streamgaze.config import make_config
from streamgaze.drivers import open_source
from streamgaze.recording import Recorder
from streamgaze.report import write_report
from streamgaze.study import outcome
from streamgaze.study.finding import find_files
from streamgaze.transport.address import endpoints
from tests.core.test_docs import ROOT, blocks
from tests.support import COMMAND, PATIENCE_S, columns, running, simulated

APP = typer.main.get_command(build())
posix = pytest.mark.skipif(os.name != "posix", reason="needs links, signals and named pipes")


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])
    np.savetxt("a.csv", np.transpose(columns(simulated(3, rate_hz=100))), "%.4f", ",", header="t,x,y,p", comments="")


def command(line):
    """Past the top level, which tunes the garbage collector for a whole process."""
    name, *words = line.split()
    APP.commands[name].main(words, standalone_mode=False)


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("analyze a.csv --events e.csv", r"mislead.*\.jsonl"),
        ("analyze a.csv --events mine", "is a folder"),
        ("analyze --events --tables a.csv", "looks like an option"),
        ("analyze a.csv --events a.csv/e.jsonl", "a.csv is not a folder"),
        ("analyze a.csv --tables t.csv", "mislead.*a folder"),
        ("analyze a.csv --tables a.csv", "not a folder"),
        ("analyze a.csv --events e.jsonl --tables mine", "not an earlier result"),
        ("analyze a.csv --dask nonsense", "no Dask cluster"),
        ("export a.csv --out b.tsv", r"mislead.*a folder or .*\.csv"),
        ("export a.csv --out b.csv --format bids", "mislead.*a folder"),
        ("export a.csv --out set --subject 02", "--format bids"),
        ("repair a.csv --out b.xdf.gz", r"mislead.*\.xdf"),
        ("keys a.csv", "not a folder"),
        ("ctl areas empty.toml", r"no \[\[areas\]\]"),
    ],
)
def test_a_mistake_is_explained_and_changes_no_file(line, message):
    Path("mine").mkdir()
    Path("mine/trials.csv").write_text("file,trial,response\n")
    Path("empty.toml").touch()
    before = contents()
    with pytest.raises(sg.StreamgazeError, match=message):
        command(line)
    assert contents() == before


def test_a_recording_is_not_put_in_a_folder_named_like_a_table():
    with pytest.raises(sg.StreamgazeError, match=r"mislead.*a folder or .*\.xdf"):
        Recorder(Path("p01.csv"), make_config(), open_source("sim", make_config()))


def test_a_port_may_be_a_number():
    assert endpoints(5591) == endpoints("tcp://127.0.0.1:5591")


def test_earlier_results_are_never_taken_for_recordings():
    command("analyze a.csv --tables new/results --events other/events.txt")
    write_report(["a.csv"], "report.html", tables="tables", pictures=0)
    Path("tables/fixations_p1.csv").write_text("recording,t,x,y\n", encoding="utf-8-sig")
    Path("other/events.csv").write_text("file,trial,t,x,y\n")
    assert find_files([Path()]) == [Path("a.csv"), Path("other/events.csv"), Path("tables/fixations_p1.csv")]


@posix
def test_no_participant_is_silently_missing_or_counted_twice(monkeypatch):
    for name in (".Trash/p1.csv", "~$p1.csv", "p1.csv", "closed/p2.csv", "asc/p3.asc", "eeg.edf", "../away/p6.csv"):
        Path("study", name).resolve().parent.mkdir(parents=True, exist_ok=True)
        Path("study", name).write_text("0")
    for name in ("p3.edf", "p4.EDF"):
        Path("study", name).write_text("SR_RESEARCH_COMB_FILE")
    for name, target in (("p5.csv", "unfetched"), ("linked", "../away"), ("loop", "."), ("up", "..")):
        Path("study", name).symlink_to(target)
    scandir = os.scandir

    def refusing(path):  # permissions do not stop root
        if Path(path).name == "closed":
            raise PermissionError(13, "Permission denied", path)
        return scandir(path)

    monkeypatch.setattr(os, "scandir", refusing)
    found = [path.relative_to("study").as_posix() for path in find_files([Path("study"), Path("study").absolute()])]
    assert found == ["asc/p3.asc", "closed", "linked/p6.csv", "p1.csv", "p4.EDF", "p5.csv"]


def test_a_run_that_is_interrupted_or_reads_nothing_leaves_earlier_results(monkeypatch, capsys):
    Path("b.csv").write_bytes(Path("a.csv").read_bytes())
    line = "analyze a.csv b.csv --tables results --events e.jsonl"
    command(line)
    before, analyze_run = contents(), outcome.analyze_run

    def interrupted(paths, **options):
        if paths == [Path("b.csv")]:
            raise KeyboardInterrupt
        return analyze_run(paths, **options)

    with pytest.raises(SystemExit):
        command(line.replace(".csv", ".typo"))
    monkeypatch.setattr(outcome, "analyze_run", interrupted)
    command(line)
    assert "stopped after 1 of 2" in capsys.readouterr().err
    assert contents() == before


@posix
def test_kill_clears_away_unfinished_files():
    os.mkfifo("pipe")
    before = contents()
    line = "analyze a.csv --tables results --events pipe --set gct.update_interval_s=0 --detector ivt"
    with running(*line.split(), stderr=subprocess.PIPE) as process, Path("pipe").open("rb") as pipe:
        pipe.read(1)  # it has more events than a pipe holds, so it cannot have finished
        process.send_signal(signal.SIGTERM)
        pipe.read()
        assert "no file was written" in process.stderr.read()
        assert process.wait(PATIENCE_S) != 0
    assert contents() == before


def test_the_echo_of_an_interrupt_is_not_raised_but_a_further_one_kills(monkeypatch):
    handlers = {}
    monkeypatch.setattr(signal, "signal", handlers.__setitem__)
    with pytest.raises(KeyboardInterrupt) as raised:
        try:
            interrupt(signal.SIGINT, None)
        finally:
            interrupt(signal.SIGINT, None)
    assert raised.value.__context__ is None
    assert handlers == {signal.SIGINT: signal.SIG_DFL}
    monkeypatch.undo()


@posix
def test_a_reader_that_has_gone_is_no_traceback():
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "wb") as closed:
        buffered = os.environ | {"PYTHONUNBUFFERED": ""}
        result = subprocess.run([*COMMAND, "--version"], stdout=closed, stderr=subprocess.PIPE, env=buffered)
    assert (result.returncode, result.stderr) == (1, b"")


def test_the_manuals_stage_and_driver_load_from_the_current_folder():
    Path("my_module.py").write_text("".join(blocks(ROOT / "docs" / "architecture.md", "python")))
    assert len(open_source("python:my_module:MyTracker", make_config()).read(0.1).samples) == 1
    assert type(sg.Pipeline({"stages": ["my_module:LongLooks"]}).stages[-1]).__name__ == "LongLooks"
    for name, message in (
        ("my_module", "module:Name"),
        ("my_module.py:MyTracker", "module:Name"),
        ("my_module:pipeline", "cannot be called"),
        ("my_module:LongLooks", "gives an sg.Source"),
    ):
        with pytest.raises(sg.StreamgazeError, match=message):
            open_source(f"python:{name}", make_config())
