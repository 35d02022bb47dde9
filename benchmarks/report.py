"""How long `streamgaze report` takes for ten minutes at 1000 Hz."""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from PIL import Image

from benchmarks.common import Row, median_times, report
from streamgaze.config import make_config
from streamgaze.drivers.replay import until
from streamgaze.drivers.simulator import random_saccades

GOAL_S = 10


def main() -> None:
    chunks = until(random_saccades(make_config().sim).chunks, 600)
    samples = np.concatenate([chunk.samples.data for chunk in chunks if chunk.samples])[:, :3]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        pl.DataFrame(samples, ["t", "x", "y"], orient="row").fill_nan(None).write_csv(folder / "ten.csv")
        Image.effect_noise((1920, 1080), 40).save(folder / "picture.png")
        command = [sys.executable, "-m", "streamgaze", "report", "ten.csv", "--out", "report.html"]
        command += ["--stimulus", "picture.png", "--stimulus-deg", "40x22.5"]
        run = partial(subprocess.run, cwd=folder, check=True, capture_output=True)
        jobs = {"The page": partial(run, command), "The page and every CSV": partial(run, [*command, "--tables", "t"])}
        times = median_times(jobs, 2)
    rows = [Row(what, f"{taken:.1f} s", "", f"under {GOAL_S} s", taken < GOAL_S) for what, taken in times.items()]
    method = "The whole command, start-up included, on ten simulated minutes at 1000 Hz in a CSV file, over a picture."
    report("report", "Report", method, rows)


if __name__ == "__main__":
    main()
