"""The monitor at 2000 Hz on a virtual screen: frames, lag and memory, and what a frozen one costs the daemon.

It needs Linux and Xvfb.
"""

import os
import signal
import subprocess
import tempfile
import time
from contextlib import closing
from pathlib import Path

import numpy as np

from benchmarks.common import Row, report
from streamgaze.clock import now
from streamgaze.monitor.link import Link
from streamgaze.transport.connection import Connection
from tests.monitor.screen import virtual_screen
from tests.support import free_address, running, wait_for

SETTLE_S = 10.0  # until the traces are full
DEFAULT_S, DAEMON_S = 15.0, 8.0
SIZE = (1920, 1080)
SETTINGS = ("--set", "sim.rate_hz=2000", "--set", 'stages=["gct", "quality", "scanpath", "structure"]')


def resident_mb(pid="self"):
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6


def cpu_s(pid):
    return sum(int((task / "schedstat").read_text().split()[0]) for task in Path(f"/proc/{pid}/task").iterdir()) / 1e9


def stimulus(folder):
    from PySide6.QtGui import QImage

    noise = np.random.default_rng(0).integers(0, 255, (SIZE[1], SIZE[0]), np.uint8)
    QImage(noise.data, *SIZE, QImage.Format.Format_Grayscale8).save(str(path := Path(folder, "noise.png")))
    return path


def measure_window(address, seconds):
    """Every layer is on. A frame counts when the traces have been painted with new gaze."""
    from streamgaze.monitor.display import application

    app = application("install Xvfb")
    from PySide6.QtCore import QTimer

    from streamgaze.monitor.pictures import Pictures
    from streamgaze.monitor.window import open_window

    # Preallocated, so that the measuring adds nothing to the memory that it measures.
    frames, count = np.full((int(100 * (seconds + SETTLE_S)), 2), np.nan), 0
    memory, cpu = [], []
    with closing(Link(address)) as link, tempfile.TemporaryDirectory() as folder:
        window = open_window([link], Pictures(stimulus(folder)), SIZE)
        window.buttons["heat"].trigger()
        station, start = window.station, now() + SETTLE_S
        paint = station.traces.paintEvent

        def painted(event):
            nonlocal count
            paint(event)
            newest = station.history.newest_t
            if now() > start and not (count and frames[count - 1, 1] == newest):
                frames[count], count = (now(), newest), count + 1

        def each_second():
            if now() > start:
                memory.append(resident_mb())
                cpu.append(time.process_time())
            if len(memory) > seconds:
                window.close()

        station.traces.paintEvent = painted
        timer = QTimer(interval=1000, timeout=each_second)
        timer.start()
        app.exec()
        if window.failure:
            raise window.failure
    shown, newest = frames[:count].T
    rate = (count - 1) / (shown[-1] - shown[0])
    # What is on the screen is at its oldest just before the next frame replaces it.
    p50, p99 = 1000 * np.percentile(shown[1:] - newest[:-1], (50, 99))
    tenth = max(1, len(memory) // 10)
    early, late = np.median(memory[tenth : 2 * tenth]), np.median(memory[-tenth:])
    share = (cpu[-1] - cpu[0]) / (len(cpu) - 1)
    return [
        Row("Frames a second", f"{rate:.1f}", goal="at least 30", met=rate >= 30),
        Row("Age of the gaze on screen, p50 / p99", f"{p50:.0f} / {p99:.0f} ms", goal="under 100 ms", met=p99 < 100),
        Row("CPU time", f"{1000 * share / rate:.1f} ms a frame, {share:.0%} of a core"),
        Row("Memory, second and last tenth", f"{early:.1f} and {late:.1f} MB", goal="flat", met=late - early < 5),
    ]


def daemon_load(connection, pid):
    """The median of each second's p99 latency, the share of a core, and the growth in memory."""
    connection.poll()
    start, before, memory = now(), cpu_s(pid), resident_mb(pid)
    time.sleep(DAEMON_S)
    share = (cpu_s(pid) - before) / (now() - start)
    p99 = np.median([status.latency_ms["p99"] for status in connection.poll()])
    return p99, share, resident_mb(pid) - memory


def measure_frozen(address, daemon):
    with Connection(address, ["status"]) as connection:
        alone = daemon_load(connection, daemon.pid)
        with running("monitor", address) as monitor:
            # By then it has started and is drawing.
            wait_for(lambda: cpu_s(monitor.pid) > 3)
            monitor.send_signal(signal.SIGSTOP)
            frozen = daemon_load(connection, daemon.pid)
    words = "p99 {:.2f} ms, {:.1%} of a core, {:+.1f} MB"
    met = frozen[0] < 1.5 * alone[0] + 0.2
    return [
        Row(
            "Daemon with a frozen monitor",
            words.format(*frozen),
            "no monitor: " + words.format(*alone),
            "no later",
            met,
        )
    ]


def main(seconds=DEFAULT_S):
    address = free_address()
    with (
        virtual_screen(SIZE) as environment,
        running("run", "sim", "--publish", address, *SETTINGS, stderr=subprocess.DEVNULL) as daemon,
    ):
        os.environ.update(environment)
        with Connection(address, ["status"]) as connection:
            wait_for(lambda: connection.poll(0.1))
        rows = measure_window(address, seconds)
        if seconds == DEFAULT_S:
            rows += measure_frozen(address, daemon)
        report(
            "monitor" if seconds == DEFAULT_S else "monitor_long",
            f"The monitor over {seconds:g} seconds",
            f"A daemon simulates 2000 Hz with every analysis on. The {SIZE[0]}x{SIZE[1]} window is drawn in software "
            "on Xvfb, with a stimulus and every layer. A frozen monitor is one stopped by SIGSTOP.",
            rows,
        )


if __name__ == "__main__":
    main()
