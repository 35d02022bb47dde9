"""From an LSL push to a subscriber, beside a bare relay and ezmsg. Arguments: rounds, and seconds a round."""

import sys
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

import numpy as np
import psutil
from matplotlib.figure import Figure

from benchmarks import latency_aged
from benchmarks.common import ROOT, Row, report
from streamgaze.bench.rig import TYPES, Rig, percentiles
from streamgaze.config import Config
from streamgaze.offline import open_runs
from streamgaze.transport.address import free_address
from streamgaze.transport.connection import Connection

RELAY, EZMSG, DEFAULT = "bare relay", "ezmsg", "streamgaze"
RECORDING, STRUCTURE = "recording, with a stuck subscriber", "with the structure stage"
AGED = "with the structure stage, in the tenth hour"
CATCH_UP_S = 2.0
WITH_STRUCTURE = ("--set", f"stages={[*Config().stages, 'structure']}")

Delays = dict[tuple[str, str], list[float]]


@contextmanager
def aged_daemon(rig: Rig) -> Iterator[tuple[psutil.Process, str]]:
    """It takes minutes to age, so one serves every round, and is suspended while the others have their turn."""
    address = free_address()
    run = ("run", "python:benchmarks.latency_aged:Aged", "--publish", address, "--set", f"lsl.stream={rig.name}")
    with rig.running([sys.executable, "-m", "streamgaze", *run, *WITH_STRUCTURE]) as started:
        with Connection(address, events=[], timeout_s=90) as connection:
            while connection.request("status")["samples"] <= latency_aged.SAMPLES + 1000:
                time.sleep(1)
        process = psutil.Process(started.pid)
        process.suspend()
        try:
            yield process, address
        finally:
            process.kill()


def measure(rounds: int, seconds: float) -> tuple[Delays, dict[str, float], int]:
    """Delays by contender and type, each one's share of a core, and the samples missing from the recordings."""
    delays: Delays = defaultdict(list)
    cpu: dict[str, float] = defaultdict(float)
    with Rig(1000.0) as rig, aged_daemon(rig) as (aged, aged_address):
        contenders = {
            RELAY: rig.relay(),
            DEFAULT: rig.daemon(),
            EZMSG: [sys.executable, "-m", "benchmarks.latency_ezmsg", rig.name, rig.address],
            RECORDING: rig.daemon("--record", str(rig.folder / "recordings")),
            STRUCTURE: rig.daemon(*WITH_STRUCTURE),
        }
        for _ in range(rounds):
            for name, command in contenders.items():
                stuck = rig.subscribe("") if name == RECORDING else nullcontext()
                with rig.running(command) as process, rig.subscribe(*TYPES) as socket, stuck:
                    rig.await_gaze(socket, process)
                    before = sum(psutil.Process(process.pid).cpu_times()[:2])
                    for kind, values in rig.delays_ms(socket, seconds).items():
                        delays[name, kind] += values
                    cpu[name] += (sum(psutil.Process(process.pid).cpu_times()[:2]) - before) / seconds / rounds
            aged.resume()
            with rig.subscribe(*TYPES, address=aged_address) as socket:
                rig.delays_ms(socket, CATCH_UP_S)
                for kind, values in rig.delays_ms(socket, seconds).items():
                    delays[AGED, kind] += values
            aged.suspend()
        stops = [line.split() for line in (rig.folder / "log").read_text().splitlines() if "stopped after" in line]
        processed = sum(int(words[words.index("after") + 1]) for words in stops[1::3])
        runs = open_runs(sorted((rig.folder / "recordings").iterdir()), {})
        stored = sum(len(chunk.samples or ()) for recording, _ in runs for chunk in recording.chunks)
    return delays, cpu, processed - stored


def plot(delays: Delays) -> None:
    figure = Figure(figsize=(7.5, 3.8), layout="constrained")
    axes = figure.subplots()
    lines = {
        RELAY: ((RELAY, "gaze"), "0.4", "--"),
        EZMSG: ((EZMSG, "gaze"), "tab:orange", "-."),
        "streamgaze: gaze": ((DEFAULT, "gaze"), "tab:blue", "-"),
        "streamgaze: gaze, recording": ((RECORDING, "gaze"), "tab:green", ":"),
    }
    for label, (key, colour, style) in lines.items():
        values = np.sort(delays[key])
        axes.plot(values, 1 - np.arange(len(values)) / len(values), style, color=colour, label=label)
    axes.set(xscale="log", yscale="log", ylim=(1e-3, 1.1), xlim=(0.04, 2))
    axes.set(xlabel="from LSL push to subscriber (ms)", ylabel="share of samples that took longer")
    axes.set_xticks([0.05, 0.1, 0.2, 0.5, 1, 2], ["0.05", "0.1", "0.2", "0.5", "1", "2"])
    axes.set_yticks([1, 0.5, 0.1, 0.01, 0.001], ["100%", "50%", "10%", "1%", "0.1%"])
    axes.minorticks_off()
    axes.grid(alpha=0.3)
    axes.legend()
    figure.savefig(ROOT / "docs" / "images" / "latency.png", dpi=110)


def main(rounds: int = 10, seconds: int = 8) -> None:
    delays, cpu, missing = measure(rounds, seconds)
    p50, p99 = ({key: percentiles(values)[at] for key, values in delays.items() if values} for at in (0, 2))
    relay50, relay99 = p50[RELAY, "gaze"], p99[RELAY, "gaze"]

    def against_relay(what: str, ours: float, relay: float, most: float) -> Row:
        text = f"{ours:.3f} ms ({ours / relay:.2f}x)"
        return Row(what, text, f"relay {relay:.3f} ms", f"at most {most:g}x", ours <= most * relay)

    rows = []
    for name in (DEFAULT, RECORDING, STRUCTURE, AGED):
        note = "" if name == DEFAULT else f", {name}"
        rows += [
            against_relay(f"`gaze` p50{note}", p50[name, "gaze"], relay50, 1.25),
            against_relay(f"`gaze` p99{note}", p99[name, "gaze"], relay99, 2),
            against_relay(f"`saccade.start` p50{note}", p50[name, "saccade.start"], relay50, 1.5),
        ]
    ours, theirs = p50[DEFAULT, "gaze"], p50[EZMSG, "gaze"]
    rows += [
        Row(
            "`gaze` p50 beside ezmsg",
            f"{ours:.3f} ms ({ours / theirs:.2f}x)",
            f"ezmsg {theirs:.3f} ms, p99 {p99[EZMSG, 'gaze']:.3f} ms",
            "aim: half",
            ours <= theirs / 2,
        ),
        Row(
            "Share of a core",
            f"{cpu[DEFAULT]:.1%} ({cpu[RECORDING]:.1%} recording)",
            f"ezmsg {cpu[EZMSG]:.1%}, relay {cpu[RELAY]:.1%}",
            "at most half ezmsg's",
            cpu[DEFAULT] <= cpu[EZMSG] / 2,
        ),
        Row("Samples missing from the recordings", str(missing), "", "none", missing == 0),
    ]
    method = (
        "A sender pushes simulated gaze over LSL at 1000 Hz; a pyzmq subscriber in a third process times each message "
        "from the push of the sample that decided it. streamgaze runs its default chain; the pylsl-to-pyzmq relay and "
        "ezmsg pass samples on untouched (ezmsg with Python's own way of starting pool threads, since its own fails on "
        f"3.15). {rounds} interleaved rounds of {seconds} s each. The tenth hour follows "
        "nine hours of samples fed flat out, all in one trial.\n\n"
        "![The distribution of delays](images/latency.png)"
    )
    plot(delays)
    report("latency", "Latency", method, rows)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
