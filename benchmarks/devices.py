"""How soon a lost LSL sender is announced and picked up again, and how fast another program's XDF file is read."""

import os
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.common import ROOT, Row, median_times, report

os.environ["LSLAPICFG"] = str(ROOT / "tests" / "lsl_loopback.cfg")

import pyxdf

from streamgaze.config import make_config
from streamgaze.formats import open_file
from tests.devices.mocks import eyelink
from tests.devices.rig import COUNTING_SENDER, Reader, stream_pieces, unique, write_xdf
from tests.support import columns, simulated

REPEATS = 3
FILE_S = 600


def seconds_until(reader: Reader, lost: bool) -> float:
    start = time.perf_counter()
    reader.until_alert("sender_lost", lost)
    return time.perf_counter() - start


def outages() -> list[Row]:
    name, settings = unique(), {"lsl": {"channels": {"x": 0, "y": 1}}, "geometry": {"units": "deg"}}
    command = [sys.executable, "-c", COUNTING_SENDER, name]
    frozen, killed, back = [], [], []
    sender = subprocess.Popen(command)
    try:
        with Reader(f"lsl:{name}", settings) as reader:
            for _ in range(REPEATS):
                reader.until_received(reader.received + 20)
                sender.send_signal(signal.SIGSTOP)
                frozen.append(seconds_until(reader, True))
                sender.send_signal(signal.SIGCONT)
                reader.until_received(reader.received + 20)
                sender.kill()
                killed.append(seconds_until(reader, True))
                sender.wait()
                sender = subprocess.Popen(command)
                back.append(seconds_until(reader, False))
    finally:
        sender.kill()
    cases = {"A killed sender is announced": killed, "A frozen sender is announced": frozen}
    cases["A restarted sender is read again (from its launch)"] = back
    return [
        Row(what, f"{statistics.median(s):.2f} s, at most {max(s):.2f} s", "", "1 s", max(s) < 1)
        for what, s in cases.items()
    ]


def reading() -> Row:
    t, x, y, _ = columns(simulated(FILE_S))
    mock = eyelink(t, x, y)
    config = make_config({"geometry": mock.geometry})
    with tempfile.TemporaryDirectory() as folder:
        pieces = stream_pieces(1, mock, t, offsets=[(s, 0.0) for s in range(0, FILE_S, 5)], block=500)
        path = write_xdf(Path(folder) / "eyelink.xdf", pieces)
        jobs = {
            "ours": lambda: list(open_file(path, config).chunks),
            "pyxdf": lambda: pyxdf.load_xdf(path, dejitter_timestamps=False),
        }
        ours, peer = (len(t) / seconds / 1e6 for seconds in median_times(jobs, REPEATS).values())
    return Row("An EyeLink's XDF file, into degrees", f"{ours:.1f} M samples/s", f"pyxdf, loading alone: {peer:.2f} M")


def main() -> None:
    method = (
        f"A 100 Hz sender in another process is frozen, killed and restarted {REPEATS} times. The file holds "
        f"{FILE_S // 60} minutes of ten channels at 1000 Hz, in LabRecorder's half-second chunks."
    )
    report("devices", "Devices", method, [*outages(), reading()])


if __name__ == "__main__":
    main()
