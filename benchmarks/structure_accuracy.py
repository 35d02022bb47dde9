"""How near the incremental regions come to scikit-learn's KMeans with ten starts, on real recordings."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.cluster import KMeans

from benchmarks.common import DATA, Row, report
from streamgaze import Pipeline

SETS = {
    "Lund 2013, still images": ("lund2013/*_img_*.csv.gz", 1, 3),
    "GazeCom, every 20th file": ("gazecom/*.csv.gz", 20, 8),
    "GazeBase random saccades": ("gazebase/ran/*.csv.gz", 1, 25),
    "lookAtPoint": ("lookatpoint/*.csv.gz", 1, 25),
}


def recordings(pattern: str, step: int = 1) -> list[Path]:
    return sorted((DATA / "gaze").glob(pattern))[::step]


def events_of(path: Path, **structure: object) -> list:
    t, x, y = pl.read_csv(path, columns=["t", "x", "y"], schema_overrides=dict.fromkeys("txy", pl.Float64)).to_numpy().T
    pipeline = Pipeline({"stages": ["structure"], "structure": structure, "detector": {"method": "ivt"}})
    return pipeline.push(t, x, y) + pipeline.flush()


def ratios(path: Path, every: int) -> Iterator[tuple[bool, float]]:
    """Our WCSS over scikit-learn's on the same fixations: at every so many of them, and at the end."""
    points = []
    for event in events_of(path):
        if event.type == "fixation.end":
            points.append((event.x, event.y))
        if event.type != "structure" or not event.regions or event.fixations <= 5:
            continue
        if event.final or event.fixations % every == 0:
            held = points[event.dropped : event.dropped + event.fixations]
            yield event.final, event.wcss / KMeans(5, n_init=10, random_state=0).fit(held).inertia_


def main() -> None:
    rows = []
    for name, (pattern, step, every) in SETS.items():
        found = np.array([pair for path in recordings(pattern, step) for pair in ratios(path, every)])
        for what, values in (("at the end", found[found[:, 0] == 1, 1]), ("on the way", found[found[:, 0] == 0, 1])):
            ours = f"median {np.median(values):.3f}, worst {values.max():.3f}, {np.mean(values <= 1.05):.1%} within 5%"
            rows.append(Row(f"{name}, {what} ({len(values)})", ours, "1", "at most 1.05", values.max() <= 1.05))
    method = "WCSS of the regions (k = 5, I-VT fixations) over that of scikit-learn's KMeans with ten starts."
    report("structure_accuracy", "Incremental regions", method, rows)


if __name__ == "__main__":
    main()
