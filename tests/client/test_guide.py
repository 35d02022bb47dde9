"""The snippets of docs/gaze-contingent.md, as they stand."""

import csv
from types import SimpleNamespace

from typer.testing import CliRunner

from streamgaze.cli import build
from tests.client.rig import Puppet, daemon
from tests.core.test_docs import ROOT, blocks, commands
from tests.support import free_address

GUIDE = ROOT / "docs" / "gaze-contingent.md"


def test_the_boundary_trial_runs_against_a_daemon(capsys):
    puppet, address = Puppet(), free_address()
    puppet.look(-10, 0)
    looks = iter([(8, 0)])
    preview = SimpleNamespace(draw=lambda: [puppet.look(*place) for place in looks])
    names = {"preview": preview, "target": SimpleNamespace(draw=list), "window": SimpleNamespace(flip=list)}
    with daemon(puppet, address):
        exec(blocks(GUIDE, "python")[0].replace("Client()", f"Client({address!r}, timeout_s=60)"), names)
    assert names["boundary"].fired.x >= 2
    assert capsys.readouterr().out in ("in_time\n", "late\n")  # a busy machine may flip late


def test_the_trials_on_simulated_gaze_run_and_their_verdicts_come_again_offline(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    exec(blocks(GUIDE, "python")[1], {})
    printed = capsys.readouterr().out.splitlines()
    assert len(printed) == 2 and not printed[1].startswith("2 in_time")
    assert CliRunner().invoke(build(), commands(GUIDE)[1]).exit_code == 0
    events = csv.DictReader((tmp_path / "results" / "verdicts.csv").read_text().splitlines())
    assert [f"{e['trial']} {e['verdict']} {e['margin_s'] or None}" for e in events] == printed
