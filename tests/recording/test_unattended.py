"""The daemon as a process that is killed, or whose disk fills."""

import shlex
import subprocess
import sys
from pathlib import Path

import pytest
import pyxdf
from typer.testing import CliRunner

from streamgaze.cli import build
from streamgaze.transport.connection import Connection
from tests.core.test_docs import ROOT, blocks
from tests.support import PATIENCE_S, free_address, of_type, running, wait_for


def test_the_guides_commands_recover_a_killed_recording(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with running("run", "sim", "--record", "recordings", "--publish", free_address()):
        wait_for(lambda: any(path.stat().st_size > 100_000 for path in tmp_path.glob("recordings/*")))
    for line in blocks(ROOT / "docs" / "recording.md", "sh")[1].splitlines():
        words = [str(*Path().glob(word)) if "*" in word else word for word in shlex.split(line)[1:]]
        result = CliRunner().invoke(build(), words)
        assert result.exit_code == 0, result.output
        told = Path("report.html").read_text(encoding="utf-8") if words[0] == "report" else result.output
        assert "was not closed" in told or "breaks off" in told
    samples = len(pyxdf.load_xdf("sound.xdf")[0][0]["time_stamps"])
    assert samples == len(Path("p01.csv").read_text().splitlines()) - 1 > 500
    assert "name one of its files" in str(CliRunner().invoke(build(), ["repair", "recordings", "--out", "b"]).exception)


def test_a_disk_that_was_full_shows_in_the_exit_code_even_if_nothing_is_lost(tmp_path):
    resource = pytest.importorskip("resource")
    if not hasattr(resource, "prlimit"):
        pytest.skip("only Linux can limit the files of a running process")
    address, path = free_address(), tmp_path / "run.xdf"
    arguments = ("run", "sim", "--record", path, "--publish", address)
    with running(*arguments, stderr=subprocess.PIPE) as process, Connection(address, timeout_s=PATIENCE_S) as daemon:
        wait_for(lambda: of_type(daemon.poll(0.1), "status"))
        before = resource.getrlimit(resource.RLIMIT_FSIZE)
        for limit, full in (((path.stat().st_size, before[1]), True), (before, False)):
            resource.prlimit(process.pid, resource.RLIMIT_FSIZE, limit)
            wait_for(lambda full=full: ("disk_full" in daemon.request("status")["alerts"]) == full)
        daemon.request("stop")
        log = process.communicate(timeout=PATIENCE_S)[1]
    assert process.returncode == 3 and "nothing is missing" in log


SLOW_DISK = """
import os, time
from streamgaze import cli
from streamgaze.recording import disk, recorder

def sync(descriptor):
    while not os.path.exists("unstuck"):
        time.sleep(0.02)

disk._sync, recorder.SLOW_S = sync, 0.2
cli.main()
"""


def test_a_slow_disk_keeps_events_flowing_and_shows_in_the_exit_code(tmp_path):
    address = free_address()
    command = [sys.executable, "-c", SLOW_DISK, "run", "sim", "--record", "run.xdf", "--publish", address]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as process:
        try:
            with Connection(address, timeout_s=PATIENCE_S) as daemon:
                wait_for(lambda: "disk_slow" in daemon.request("status")["alerts"])
                daemon.poll()
                wait_for(lambda: of_type(daemon.poll(0.1), "gct.update"))
                (tmp_path / "unstuck").touch()
                daemon.request("stop")
            log = process.communicate(timeout=PATIENCE_S)[1]
        finally:
            process.kill()
    assert process.returncode == 3 and "faster one" in log and "nothing is missing" in log
