"""What recording costs, and how fast XDF is read, repaired and exported."""

import itertools
import tempfile
import time
from pathlib import Path

import pyxdf

from benchmarks.common import DATA, Row, median_times, report
from streamgaze.config import make_config
from streamgaze.drivers.replay import Replay, until
from streamgaze.drivers.simulator import random_saccades
from streamgaze.formats.export.bids import Entities, export_bids
from streamgaze.formats.export.csv import export_csv
from streamgaze.formats.xdf import XdfReader
from streamgaze.offline import open_run
from streamgaze.pipeline import Pipeline
from streamgaze.recording import Recorder
from streamgaze.recording.repair import repair
from streamgaze.source import Chunk

SECONDS = 300


def record(path, config):
    """Five minutes at 1000 Hz, written in batches of a tenth of a second as a live run is."""
    simulation = random_saccades(config.sim)
    chunks = list(until(simulation.chunks, SECONDS))
    recorder, pipeline = Recorder(path, config, Replay(simulation)), Pipeline(config)
    hot_s = 0.0
    for chunk in chunks:
        for start in range(0, len(chunk.samples), 100):
            samples, inputs = chunk.samples[start : start + 100], () if start else chunk.inputs
            singles = [Chunk(samples[k : k + 1], () if k else inputs) for k in range(len(samples))]
            before = time.perf_counter()
            for single in singles:
                recorder.chunk(single)
            hot_s += time.perf_counter() - before
            recorder.events(pipeline.push_chunk(Chunk(samples, inputs)))
            recorder._drained.clear()
            recorder._wake.set()
            recorder._drained.wait()
    assert recorder.close()
    return hot_s


def beside_pyxdf(what, path, read):
    times = median_times(
        {"ours": lambda: list(read()), "pyxdf": lambda: pyxdf.load_xdf(path, synchronize_clocks=False)}, 3
    )
    ours, peer = (f"{1000 * taken:.1f} ms" for taken in times.values())
    return Row(what, ours, f"pyxdf {peer}", "2x", 2 * times["ours"] <= times["pyxdf"])


def main():
    config, numbers = make_config(random_saccades(make_config().sim).settings), itertools.count()
    with tempfile.TemporaryDirectory() as name:
        folder, path = Path(name), Path(name) / "run.xdf"
        hot_s = record(path, config)
        rows = [
            Row("The live loop's share, a sample", f"{1e3 * hot_s / SECONDS:.2f} \u00b5s"),
            Row("File size, an hour", f"{path.stat().st_size / SECONDS * 3600 / 1e6:.0f} MB"),
            beside_pyxdf("Read every stream, checksums checked", path, XdfReader(path).read),
            beside_pyxdf("Read it for analysis", path, lambda: open_run([path], {})[0].chunks),
        ]
        for other in sorted((DATA / "gaze" / "xdf").glob("*.xdf")):
            if other.stat().st_size > 1e6:
                rows.append(beside_pyxdf(f"Read {other.name}", other, XdfReader(other).read))
        jobs = {
            "Repair": lambda: repair(path, folder / f"{next(numbers)}.xdf"),
            "Export CSV": lambda: export_csv(*open_run([path], {}), folder / str(next(numbers))),
            "Export BIDS": lambda: export_bids(*open_run([path], {}), folder / str(next(numbers)), Entities("a", "b")),
        }
        rows += [Row(what, f"{taken:.2f} s") for what, taken in median_times(jobs, 1).items()]
    report(
        "recording", "Recording", "Five minutes of simulated gaze at 1000 Hz, with the default stages' events.", rows
    )


if __name__ == "__main__":
    main()
