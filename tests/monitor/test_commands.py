"""The command line and the terminal view, as processes."""

import os
import select
import signal
import struct
import subprocess
import sys

import pytest

from streamgaze.transport.connection import Connection
from tests.support import PATIENCE_S, cli, free_address, running, wait_for

NO_DISPLAY = {name: value for name, value in os.environ.items() if "DISPLAY" not in name and name != "QT_QPA_PLATFORM"}


def one_line(done):
    assert done.returncode == 1 and done.stderr.count("\n") == 1, done.stderr
    return done.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
@pytest.mark.parametrize("display", [{}, {"QT_QPA_PLATFORM": "xcb"}])
def test_without_a_display_one_line_says_what_to_do(display):
    pytest.importorskip("PySide6.QtWidgets", exc_type=ImportError)
    assert "monitor --terminal" in one_line(cli("monitor", "sim", env=NO_DISPLAY | display))


def test_without_the_extra_one_line_says_how_to_install_it():
    script = "import sys; sys.modules['PySide6'] = None; from streamgaze.cli import main; main()"
    done = subprocess.run([sys.executable, "-c", script, "monitor"], capture_output=True, text=True)
    assert 'pip install ".[gui]"' in one_line(done)


def test_settings_for_a_running_daemon_are_refused():
    assert "keeps its own settings" in one_line(cli("monitor", "--terminal", free_address(), "--detector", "ivt"))


def test_a_source_that_cannot_start_gives_its_own_line(tmp_path):
    done = cli("monitor", "--terminal", tmp_path / "absent.csv", "--publish", free_address())
    assert "absent.csv" in one_line(done)


def test_a_source_is_started_recorded_photographed_and_stopped(tmp_path):
    pytest.importorskip("PySide6.QtWidgets", exc_type=ImportError)
    picture, recording = tmp_path / "m.png", tmp_path / "r.xdf"
    options = "--screenshot", picture, "--duration", 0.5, "--size", "1366x768", "--record", recording
    done = cli("monitor", "sim", "--publish", free_address(), *options)
    assert done.returncode == 0 and "stopped after" in done.stderr and "Traceback" not in done.stderr
    assert struct.unpack(">II", picture.read_bytes()[16:24]) == (1366, 768)
    assert b"sample_count" in recording.read_bytes()


def test_nine_stations_fit_a_small_terminal():
    ports = [free_address().rpartition(":")[2] for _ in range(9)]
    done = cli("monitor", "--terminal", *ports, "--duration", 0.1, env=os.environ | {"COLUMNS": "80", "LINES": "24"})
    assert len(done.stdout.splitlines()) <= 24 and all(f"--publish {port}" in done.stdout for port in ports)


def test_on_a_terminal_run_shows_the_essentials_and_restores_it():
    pty = pytest.importorskip("pty")
    (ours, theirs), address, shown = pty.openpty(), free_address(), bytearray()

    def showing(text):
        while select.select([ours], [], [], 0.05)[0]:
            shown.extend(os.read(ours, 1 << 16))
        return text in shown

    environment = os.environ | {"TERM": "xterm", "COLUMNS": "80", "LINES": "24"}
    with running("demo", "--publish", address, stdout=theirs, stderr=theirs, env=environment) as daemon:
        wait_for(lambda: showing(b"of 1000 Hz"))
        with Connection(address, []) as experiment:
            experiment.request("marker", text="[red]x[/] \x1b]0;title\x07")
        wait_for(lambda: showing(b"[red]x[/]"))
        daemon.send_signal(signal.SIGTERM)
        wait_for(lambda: showing(b"stopped after"))
        assert daemon.wait(PATIENCE_S) == 0
    os.close(ours)
    os.close(theirs)
    assert all(word in shown for word in (b"Tracking", b"Latency", b"Recording", b"GCT", b"@"))
    assert b"\x1b]0;" not in shown and b"Traceback" not in shown
    assert shown.rfind(b"\x1b[?25h") > shown.rfind(b"\x1b[?25l")  # the cursor is back
