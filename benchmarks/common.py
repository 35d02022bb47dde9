"""What the benchmarks share: where data are, timing, and the form of a result."""

import json
import statistics
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
DATA = ROOT.parent / "shared" / "data"
RESULTS = ROOT / "benchmarks" / "results"


@dataclass
class Row:
    """One line of docs/benchmarks.md. `met` says whether the goal was reached; None if there is no goal."""

    what: str
    ours: str
    peer: str = ""
    goal: str = ""
    met: bool | None = None


def median_times(jobs: dict[str, Callable[[], object]], repeats: int = 5) -> dict[str, float]:
    """Median seconds of each job, warmed up and then interleaved, so that a noisy machine treats all alike."""
    times: dict[str, list[float]] = {name: [] for name in jobs}
    for _ in range(repeats + 1):
        for name, job in jobs.items():
            start = time.perf_counter()
            job()
            times[name].append(time.perf_counter() - start)
    return {name: statistics.median(taken[1:]) for name, taken in times.items()}


def report(name: str, title: str, method: str, rows: list[Row]) -> None:
    """Print a benchmark's result and keep it for the docs. `name` is the module's."""
    print(f"{title}\n{method}")
    for row in rows:
        verdict = {True: "met", False: "MISSED", None: ""}[None if row.met is None else bool(row.met)]
        print("  " + " | ".join(filter(None, (row.what, row.ours, row.peer, row.goal, verdict))))
    RESULTS.mkdir(exist_ok=True)
    result = {"title": title, "method": method, "rows": [asdict(row) for row in rows]}
    (RESULTS / f"{name}.json").write_text(json.dumps(result, indent=1, default=bool))
