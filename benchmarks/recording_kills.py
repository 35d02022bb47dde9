"""Kill a recording daemon at random moments, and see what its files hold. Needs fork."""

import argparse
import multiprocessing
import random
import tempfile
import time
from itertools import filterfalse
from pathlib import Path

import numpy as np
import pyxdf

from benchmarks.common import Row, report
from streamgaze.clock import now
from streamgaze.config import make_config
from streamgaze.daemon.serve import serve
from streamgaze.daemon.start import warm_up
from streamgaze.offline import find_runs, open_run
from streamgaze.recording.parts import is_blank
from streamgaze.recording.repair import repair
from streamgaze.transport.server import Server
from tests.support import free_address, simulated, wait_for

RATE_HZ = 2000
MAX_LOST_S = 0.5


def daemon(folder):
    with Server(free_address(), None, False) as server:
        serve("sim", {"sim": {"rate_hz": RATE_HZ}, "record": {"rotate_s": 0.25}}, server, folder)


def kill_once(folder, delay_s, truth):
    """How much of the end is missing, and whether both readers give exactly the start of the simulation."""
    # Forked from this warm process, since starting afresh fifty times would take minutes.
    process = multiprocessing.get_context("fork").Process(target=daemon, args=(folder,))
    process.start()
    try:
        wait_for(lambda: any(folder.glob("*.xdf")))
        began = now()
        time.sleep(delay_s)
    finally:
        killed = now()
        process.kill()
        process.join()
    paths = sorted(folder.iterdir())
    (run,) = find_runs(paths)
    ours = np.concatenate([truth[:0], *(c.samples.data for c in open_run(run, {})[0].chunks if c.samples)])
    theirs = [truth[:0, 1:]]
    for path in filterfalse(is_blank, paths):
        repair(path, copy := folder / f"copy_{path.name}")
        theirs += [s["time_series"] for s in pyxdf.load_xdf(copy)[0] if s["info"]["name"] == ["streamgaze.gaze"]]
    expected = truth[: len(ours), 1:]
    exact = all(np.array_equal(found, expected, equal_nan=True) for found in (ours[:, 1:], np.concatenate(theirs)))
    return killed - (ours[-1, 0] if len(ours) else began), exact


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="five kills")
    kills = 5 if parser.parse_args().quick else 50
    warm_up(make_config())
    truth = np.concatenate([chunk.samples.data for chunk in simulated(10, rate_hz=RATE_HZ)])
    rng = random.Random(0)
    with tempfile.TemporaryDirectory() as name:
        results = [kill_once(Path(name) / str(k), rng.uniform(0.05, 1.2), truth) for k in range(kills)]
    lost_s, exact = np.array(results).T
    lost = f"median {np.median(lost_s):.3f} s, at most {lost_s.max():.3f} s"
    rows = [
        Row(
            "Runs recovered exactly, by our reader and by pyxdf after repair",
            f"{exact.sum():.0f} of {kills}",
            goal="all",
            met=exact.all(),
        ),
        Row("Missing at the end", lost, goal=f"{MAX_LOST_S} s", met=lost_s.max() <= MAX_LOST_S),
    ]
    method = f"SIGKILL 0.05 to 1.2 s into a {RATE_HZ} Hz run whose files rotate four times a second."
    report("recording_kills", "Killing the recorder", method, rows)


if __name__ == "__main__":
    main()
