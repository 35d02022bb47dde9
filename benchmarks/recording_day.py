"""Twenty-four hours of samples through a recording daemon, flat out. Reads /proc, so it needs Linux."""

import argparse
import os
import re
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.common import Row, report
from streamgaze.formats.xdf import survey
from streamgaze.recording.layout import GAZE
from streamgaze.transport.connection import Connection
from tests.support import free_address, running, wait_for

HOUR = 3_600_000  # samples at 1000 Hz
MAX_GROWTH_MB, MAX_SLOWING = 20, 1.2


def usage(pid):
    """CPU seconds and resident megabytes."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    cpu_s = (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")
    return cpu_s, int(fields[21]) * os.sysconf("SC_PAGE_SIZE") / 1e6


def count_and_delete(paths):
    """A day's files would take gigabytes."""
    count = 0
    for path in paths:
        found = survey(path)
        assert not found.notes, found.notes
        count += sum(found.counts[id] for id in GAZE.values())
        path.unlink()
    return count


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="two hours")
    hours = 2 if parser.parse_args().quick else 24
    address, readings, stored = free_address(), [(0, 0.0, 0.0)], 0
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        options = ("--speed", "inf", "--record", folder, "--publish", address, "--set", "record.rotate_mb=200")
        with running("run", "sim", *options, stderr=subprocess.PIPE) as daemon:
            wait_for(lambda: any(folder.iterdir()))
            with Connection(address, events=(), timeout_s=60) as connection:
                while readings[-1][0] < hours * HOUR:
                    time.sleep(0.5)
                    connection.poll()
                    readings.append((connection.request("status")["samples"], *usage(daemon.pid)))
                    stored += count_and_delete(sorted(folder.iterdir())[:-2])
                connection.request("stop")
            fed = int(re.findall(r"stopped after (\d+) samples", daemon.communicate()[1])[-1])
        stored += count_and_delete(sorted(folder.iterdir()))
    samples, cpu_s, memory_mb = np.array(readings[1:]).T
    after = memory_mb[samples >= HOUR]
    growth = after.max() - after[0]
    # A quarter of the run each, leaving out start-up.
    edges = np.linspace(samples[0], samples[-1], 5)
    costs = 1e6 * np.diff(np.interp(edges, samples, cpu_s)) / np.diff(edges)
    by_quarter = ", ".join(f"{cost:.2f}" for cost in costs) + " \u00b5s"
    rows = [
        Row(
            "Memory after the first hour, and its greatest growth",
            f"{after[0]:.0f} MB, {growth:+.1f} MB",
            goal=f"under {MAX_GROWTH_MB} MB",
            met=growth < MAX_GROWTH_MB,
        ),
        Row("CPU a sample, by quarter", by_quarter, goal="flat", met=costs[-1] < MAX_SLOWING * costs[0]),
        Row("Samples in the files", f"{stored} of {fed}", goal="all", met=stored == fed and daemon.returncode == 0),
    ]
    method = f"`run sim --speed inf --record` for {hours} hours of samples at 1000 Hz, with the default stages."
    report("recording_day", "A day of recording", method, rows)


if __name__ == "__main__":
    main()
