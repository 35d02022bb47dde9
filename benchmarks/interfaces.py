"""Each way of calling streamgaze, on small, large and awkward inputs that nothing was tuned to."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import polars as pl

import streamgaze as sg
from benchmarks.common import DATA, Row, median_times, report
from streamgaze.config.core import SimSettings
from streamgaze.drivers.replay import until
from streamgaze.drivers.simulator import random_saccades
from streamgaze.transport.connection import Connection
from tests.support import COMMAND, columns, free_address, running, simulated, wait_for

SEED = 2027
HOUR_S = 3600
GAZEBASE_WINDOWS = 176_200


def seconds(job: Callable[[], object]) -> float:
    start = time.perf_counter()
    job()
    return time.perf_counter() - start


def command(*arguments: object) -> float:
    return seconds(lambda: subprocess.run([*COMMAND, *map(str, arguments)], check=True, capture_output=True))


def under(what: str, taken: float, limit: float) -> Row:
    return Row(what, f"{taken:.2f} s", "", f"under {limit:g} s", taken < limit)


def until_first_gaze(**environment: str) -> float:
    address, start = free_address(), time.perf_counter()
    options = {"env": os.environ | environment, "stderr": subprocess.DEVNULL}
    with Connection(address) as connection, running("run", "sim", "--publish", address, **options):
        wait_for(connection.newest_gaze)
        return time.perf_counter() - start


def start_up(folder: Path) -> Iterator[Row]:
    importing = [sys.executable, "-c", "import streamgaze; streamgaze.Client"]
    taken = median_times({"help": lambda: command("--help"), "import": lambda: subprocess.run(importing, check=True)})
    yield under("`streamgaze --help`", taken["help"], 0.3)
    yield under("Starting Python and importing the client", taken["import"], 0.3)
    yield under("`run`, to the first gaze", float(np.median([until_first_gaze() for _ in range(3)])), 2)
    yield under("The very first `run`, which compiles", until_first_gaze(NUMBA_CACHE_DIR=str(folder / "cache")), 20)


def cost(gaze: tuple[np.ndarray, ...], one_by_one: bool = False, **settings: object) -> str:
    pipeline = sg.Pipeline(settings)
    if one_by_one:
        samples = np.transpose(gaze).tolist()
        taken = seconds(lambda: [pipeline.push(*sample) for sample in samples])
    else:
        taken = seconds(lambda: pipeline.push(*gaze))
    return f"{1e6 * taken / len(gaze[0]):.2f} us"


def pushes(hour: tuple[np.ndarray, ...]) -> Iterator[Row]:
    t = np.arange(60_000) / 1000
    noise = np.random.default_rng(SEED).normal(0, 1, (2, len(t)))
    inputs = {
        "2 s at 1000 Hz": tuple(column[:2000] for column in hour),
        "one hour at 1000 Hz": hour,
        "one hour at 30 Hz": columns(simulated(HOUR_S, rate_hz=30, seed=SEED)),
        "ten minutes at 2000 Hz": columns(simulated(600, rate_hz=2000, seed=SEED)),
        "a minute of one motionless fixation": (t, 0 * t, 0 * t),
        "a minute of pure noise, SD 1 degree": (t, *noise),
        "a minute of pursuit at 3 deg/s": (t, 6 * np.cos(t / 2) + noise[0] / 50, 6 * np.sin(t / 2) + noise[1] / 50),
    }
    cost(inputs["one hour at 30 Hz"])  # loads the kernels
    for name, gaze in inputs.items():
        minute = tuple(column[:60_000] for column in gaze)
        text = f"arrays {cost(gaze)} ({cost(gaze, stages=[])}); "
        text += f"one by one {cost(minute, True)} ({cost(minute, True, stages=[])})"
        yield Row(f"`push`, {name}", text)
    for stage in ("gct", "quality", "scanpath", "structure"):
        yield Row(
            f"`push`, arrays, ten minutes, `{stage}` alone", cost(tuple(c[:600_000] for c in hour), stages=[stage])
        )

    pipeline, hours = sg.Pipeline(), [0.0] * 10
    for chunk in until(random_saccades(SimSettings(seed=SEED)).chunks, 10 * HOUR_S):
        if chunk.samples:
            hours[int(chunk.samples.t[0] // HOUR_S)] += seconds(lambda: pipeline.push_chunk(chunk))  # noqa: B023
    yield Row(
        "Ten hours at 1000 Hz with targets and trials",
        f"{hours[0]:.1f} s for the first, {hours[-1]:.1f} s for the last",
    )


def commands(folder: Path, hour: tuple[np.ndarray, ...]) -> Iterator[Row]:
    times: dict[str, list[float]] = {}
    for count in (2000, 2000, len(hour[0])):  # the first only warms up
        table, out = folder / "gaze.csv", Path(tempfile.mkdtemp(dir=folder))
        pl.DataFrame([c[:count] for c in hour], ["t", "x", "y", "pupil"]).write_csv(table, float_precision=4)
        recording, screen = (
            out / "run.xdf",
            ("--screen-px", "1920x1080", "--screen-mm", "530x300", "--distance-mm", 700),
        )
        jobs = {
            "`analyze` a table": ("analyze", table),
            "`analyze --tables`": ("analyze", table, "--tables", out / "tables"),
            "`analyze --events`": ("analyze", table, "--events", out / "events.jsonl"),
            "`run --speed inf --record`": (
                "run",
                table,
                "--speed",
                "inf",
                "--record",
                recording,
                "--publish",
                free_address(),
                *screen,
            ),
            "`analyze` that recording": ("analyze", recording),
            "`repair` it": ("repair", recording, "--out", out / "repaired.xdf"),
            "`export` it as CSV": ("export", recording, "--out", out / "out.csv"),
            "`export` it as BIDS": ("export", recording, "--out", out / "bids", "--format", "bids"),
            "`report` on it": ("report", recording, "--out", out / "report.html"),
        }
        for name, arguments in jobs.items():
            times.setdefault(name, []).append(command(*arguments))
    yield from (
        Row(name, f"{short:.1f} s for 2 s, {long:.1f} s for an hour") for name, (_, short, long) in times.items()
    )


def study(folder: Path) -> Iterator[Row]:
    (folder / "study").mkdir()
    for copy in range(20):
        for path in (DATA / "gaze" / "gazebase" / "ran").iterdir():
            (folder / "study" / f"{copy}_{path.name}").symlink_to(path)
    taken = command("analyze", folder / "study", "--tables", folder / "tables")
    rate = pl.read_csv(folder / "tables" / "windows.csv").filter(pl.col("partial").not_()).height / taken
    text = f"{rate:,.0f} windows/s, so {GAZEBASE_WINDOWS / rate:.0f} s for all {GAZEBASE_WINDOWS:,} of GazeBase"
    yield Row("`analyze --tables` on 240 GazeBase files (ours, 20 times over)", text)


def main() -> None:
    hour = tuple(np.ascontiguousarray(column) for column in columns(simulated(HOUR_S, seed=SEED)))
    with tempfile.TemporaryDirectory() as name:
        parts = {"start": start_up(Path(name)), "push": pushes(hour), "commands": commands(Path(name), hour)}
        parts["study"] = study(Path(name))
        rows = [row for part in sys.argv[1:] or parts for row in parts[part]]
    method = (
        "Simulated gaze with a seed that is used nowhere else, and default settings. For `push` the figure is the time "
        "a sample, with the detector alone in brackets. Commands are timed whole, at 1000 Hz, start-up included."
    )
    report("interfaces", "Every interface", method, rows)


if __name__ == "__main__":
    main()
