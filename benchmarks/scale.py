"""The main commands on a ten-hour file, and at the slowest and the fastest tracker's rate."""

import os
import subprocess
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import polars as pl

from benchmarks.common import Row, report
from benchmarks.interfaces import HOUR_S, SEED
from streamgaze.config.core import SimSettings
from streamgaze.drivers.replay import until
from streamgaze.drivers.simulator import random_saccades
from tests.support import COMMAND, free_address

INPUTS = {"an hour at 30 Hz": (1, 30), "an hour at 2000 Hz": (1, 2000), "ten hours at 1000 Hz": (10, 1000)}


def write_table(path: Path, hours: int, rate_hz: int) -> None:
    with path.open("wb") as file:
        file.write(b"t,x,y,pupil\n")
        for chunk in until(random_saccades(SimSettings(rate_hz=rate_hz, seed=SEED)).chunks, hours * HOUR_S):
            if chunk.samples:
                pl.from_numpy(chunk.samples.data[:, :4], orient="row").write_csv(
                    file, include_header=False, float_precision=4
                )


def cost(*arguments: object) -> str:
    start = time.perf_counter()
    process = subprocess.Popen([*COMMAND, *map(str, arguments)], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, process.args)
    return f"{time.perf_counter() - start:.1f} s, {usage.ru_maxrss / 1024:.0f} MB"


def main() -> None:
    costs = defaultdict(list)
    for size in INPUTS.values():
        with tempfile.TemporaryDirectory() as name:
            table, recorded, out = (Path(name, part) for part in ("gaze.csv", "recorded", "out"))
            write_table(table, *size)
            playing = ("--speed", "inf", "--publish", free_address(), "--plain")
            jobs = {
                "`analyze --tables` on a table": ("analyze", table, "--tables", out),
                "`run --speed inf --record`": ("run", table, *playing, "--record", recorded),
                "`analyze` that recording": ("analyze", recorded),
                "`report` on it": ("report", recorded, "--out", out / "report.html"),
            }
            for what, arguments in jobs.items():
                costs[what].append(cost(*arguments))
    method = f"Time and peak memory of each whole command on simulated gaze with default settings: {'; '.join(INPUTS)}."
    report(
        "scale", "Long, slow and fast recordings", method, [Row(what, "; ".join(all_)) for what, all_ in costs.items()]
    )


if __name__ == "__main__":
    main()
