"""Reading .asc files beside pymovements, and time and memory for a three-hour file."""

import multiprocessing
import resource
import tempfile
import time
import warnings
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.common import DATA, Row, median_times, report
from streamgaze.config import make_config
from streamgaze.formats import open_file

FILES = ("eyelinker_mono2000.asc", "eyeris_memory.asc", "mne_test_eyelink.asc")
HEAD = {
    ".asc": "MSG\t1 GAZE_COORDS 0 0 1919 1079\nSTART\t1 \tLEFT\tRIGHT\tSAMPLES\nSAMPLES\tGAZE\tLEFT\tRIGHT\n",
    ".csv": "t,x,y,pupil\n",
}
ROW = {
    ".asc": "@{0:03d}\t{1:7.1f}\t{2:7.1f}\t 1000.0\t{1:7.1f}\t{2:7.1f}\t 1000.0\t.....\n",
    ".csv": "@.{0:03d},{3:.4f},{4:.4f},1000\n",
}
EVENTS = "SFIX L   @000\nEFIX L   @000\t@200\t201\t 1.0\t 1.0\t 900\nESACC L  @200\t@240\t41\t1\t1\t9\t9\t0.3\t40\n"


def read(path: Path) -> int:
    return sum(len(chunk.samples) for chunk in open_file(path, make_config()).chunks if chunk.samples)


def write_long(path: Path, seconds: int) -> None:
    """1000 Hz in a single block, which is the worst case for .asc: its resolution stands at the very end."""
    places = np.random.default_rng(0).normal(0, 0.02, (1000, 2)) + np.repeat([[-3, 2], [4, -1]], 500, axis=0)
    second = "".join(ROW[path.suffix].format(i, 960 + 40 * x, 540 - 40 * y, x, y) for i, (x, y) in enumerate(places))
    if path.suffix == ".asc":
        second += 6 * EVENTS + "MSG\t@999 frame\n"
    with path.open("w") as file:
        file.write(HEAD[path.suffix])
        file.writelines(second.replace("@", str(1000 + index)) for index in range(seconds))
        file.write("END\t99999999 \tSAMPLES\tRES\t 40.00\t 40.00\n" if path.suffix == ".asc" else "")


def measure(short: Path, long: Path) -> tuple[float, float, float]:
    """Seconds for each file and peak megabytes, in a process of its own."""
    read(short)
    times = []
    for path in (short, long):
        start = time.perf_counter()
        read(path)
        times.append(time.perf_counter() - start)
    return times[0], times[1], resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def long_rows(suffix: str) -> list[Row]:
    with tempfile.TemporaryDirectory() as folder, multiprocessing.get_context("spawn").Pool(1) as pool:
        short, long = Path(folder, "short" + suffix), Path(folder, "long" + suffix)
        write_long(short, 1080)
        write_long(long, 10800)
        short_s, long_s, peak_mb = pool.apply(measure, (short, long))
        what = f"Three hours at 1000 Hz, {suffix} of {long.stat().st_size / 1e6:.0f} MB"
    growth = long_s / short_s
    return [
        Row(f"{what}: time", f"{long_s:.1f} s, {growth:.1f}x a tenth of it", goal="linear", met=growth < 13),
        Row(f"{what}: peak memory", f"{peak_mb:.0f} MB", goal="under 1 GB", met=peak_mb < 1000),
    ]


def main() -> None:
    # Before the peer is loaded, since a child's peak memory starts at its parent's.
    scaling = long_rows(".asc") + long_rows(".csv")
    import pymovements

    warnings.simplefilter("ignore")
    rows = []
    for name in FILES:
        path = DATA / "gaze" / "eyelink_asc" / name
        taken = median_times({"ours": partial(read, path), "peer": partial(pymovements.gaze.from_asc, path)}, 3)
        ratio = taken["peer"] / taken["ours"]
        ours, peer = f"{taken['ours'] * 1e3:.1f} ms ({ratio:.0f}x)", f"pymovements: {taken['peer'] * 1e3:.0f} ms"
        rows.append(Row(f"{name}, {read(path):,} samples", ours, peer, "5x", ratio >= 5))
    method = (
        "From the path to every sample in degrees and every marker, against `pymovements.gaze.from_asc`, which stops "
        "at pixels. The long files are synthetic, and are read in a process of their own."
    )
    report("files", "Reading files", method, rows + scaling)


if __name__ == "__main__":
    main()
