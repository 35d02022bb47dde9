"""The highest input rate that the daemon holds over LSL without a backlog."""

import time

import numpy as np
import psutil

from benchmarks.common import Row, report
from streamgaze.bench.parties import gaze_outlet
from streamgaze.bench.rig import Rig
from streamgaze.clock import now
from streamgaze.transport.connection import Connection
from tests.support import columns, simulated, wait_for

RATES = (25_000, 50_000, 75_000, 100_000, 150_000, 200_000)
SECONDS = 5
CAUGHT_UP_S = 0.1


def held(rate: int, record: bool) -> float | None:
    """The daemon's share of a core if it had every sample within 0.1 s of the last push."""
    values = np.ascontiguousarray(np.transpose(columns(simulated(SECONDS, rate_hz=rate))[1:]))
    with Rig(None) as rig:
        outlet = gaze_outlet(rig.name, rate)
        command = rig.daemon(*(("--record", str(rig.folder / "run.xdf")) if record else ()))
        with rig.running(command) as process, Connection(rig.address, timeout_s=90) as connection:
            wait_for(outlet.have_consumers)
            connection.request("status")
            start, sent, before = now(), 0, sum(psutil.Process(process.pid).cpu_times()[:2])
            while sent < len(values):
                time.sleep(0.001)
                due = min(len(values), int((now() - start) * rate))
                outlet.push_chunk(values[sent:due], start + (due - 1) / rate)
                sent = due
                connection.poll()
            time.sleep(CAUGHT_UP_S)
            status = connection.request("status")
            share = (sum(psutil.Process(process.pid).cpu_times()[:2]) - before) / SECONDS
            on_time = now() - start < SECONDS + 2 * CAUGHT_UP_S
    return share if on_time and status["samples"] == sent and not status["drops"]["recorder"] else None


def main() -> None:
    rows = []
    for record in (False, True):
        best, text = 0, f"under {RATES[0]:,}"
        for rate in RATES:
            if (share := held(rate, record)) is None:
                break
            best, text = rate, f"{rate:,} samples/s, at {share:.0%} of a core"
        text += " (the highest tried)" * (best == RATES[-1])
        rows.append(Row("Default chain" + ", recording" * record, text, "", "50,000", best >= 50_000))
    method = (
        f"Simulated gaze with true stamps at each rate, pushed over LSL every millisecond for {SECONDS} s, with a "
        "client attached. A rate is held if the daemon has processed every sample 0.1 s after the last was sent."
    )
    report("throughput", "Highest input rate", method, rows)


if __name__ == "__main__":
    main()
