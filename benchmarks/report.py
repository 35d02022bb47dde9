"""How long `streamgaze report` takes, beside three plots by pymovements."""

import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from PIL import Image

from benchmarks.common import ROOT, Row, median_times, report
from benchmarks.report_peer import DISTANCE_MM, SCREEN_MM, SCREEN_PX
from streamgaze.config import make_config
from streamgaze.drivers.replay import until
from streamgaze.drivers.simulator import random_saccades
from streamgaze.geometry import projection

GOAL_S = 10
METHOD = (
    "Whole commands, start-up included, on simulated gaze at 1000 Hz in pixels in a CSV file, over a picture. "
    "streamgaze writes the whole page, with the default detector, and every CSV table. pymovements loads the file, "
    "finds fixations (I-VT) and saccades (Engbert and Kliegl), and saves a scanpath without arrows, a heat map and the "
    "main sequence as PNG; it makes no page, quality figures, regions or GCT."
)


def write_gaze(path: Path, seconds: float) -> None:
    config = make_config({"geometry": {"screen_px": SCREEN_PX, "screen_mm": SCREEN_MM, "distance_mm": DISTANCE_MM}})
    chunks = until(random_saccades(config.sim).chunks, seconds)
    samples = np.concatenate([chunk.samples.data for chunk in chunks if chunk.samples])
    x, y = projection(config.geometry).from_degrees(samples[:, 1], samples[:, 2])
    table = pl.DataFrame({"t": (samples[:, 0] * 1000).round().astype(int), "x": x, "y": y})
    table.fill_nan(None).write_csv(path, float_precision=2)


def main() -> None:
    ours = "-m streamgaze report gaze.csv --out report.html --tables tables --stimulus picture.png --units px"
    ours += " --time-unit ms --screen-px {}x{} --screen-mm {}x{} --distance-mm {}"
    commands = {
        "ours": ours.format(*SCREEN_PX, *SCREEN_MM, DISTANCE_MM),
        "peer": "-m benchmarks.report_peer gaze.csv picture.png",
    }
    rows = []
    with tempfile.TemporaryDirectory() as name:
        folder, environment = Path(name), os.environ | {"PYTHONPATH": str(ROOT)}
        Image.effect_noise(SCREEN_PX, 40).save(folder / "picture.png")
        run = partial(subprocess.run, cwd=folder, env=environment, check=True, capture_output=True)
        jobs = {who: partial(run, [sys.executable, *command.split()]) for who, command in commands.items()}
        for what, seconds in (("Ten seconds", 10), ("Ten minutes", 600)):
            write_gaze(folder / "gaze.csv", seconds)
            own, peer = median_times(jobs, 2).values()
            goal = (f"under {GOAL_S} s", own < GOAL_S) if seconds == 600 else ()
            rows.append(Row(what, f"{own:.1f} s ({peer / own:.1f}x)", f"pymovements {peer:.1f} s", *goal))
    report("report", "Report", METHOD, rows)


if __name__ == "__main__":
    main()
