"""Whether planted viewer types are recovered, with and without what they looked at. Takes a few minutes.

Settings were chosen on other rooms and viewers, with the seeds 101 and 102.
"""

import tempfile
from pathlib import Path

import numpy as np
from sklearn.metrics import adjusted_rand_score

from benchmarks.viewers_scene import plant
from streamgaze.viewers import study
from streamgaze.viewers.progress import Progress
from streamgaze.viewers.recipe import Recipe
from streamgaze.viewers.results import Result

SETTINGS = {"geometry": {"units": "deg", "headset": True}}
TYPES, SEEDS = 3, (0, 1, 2)
VARIANTS = (("coordinates", "dynamics", "visual"), ("coordinates", "visual"), ("coordinates",))


def _recordings(folder: Path) -> study.Recordings:
    return study.Recordings([folder / "gaze"], SETTINGS, folder / "rooms", viewer="^[^_]+")


def _agreement(result: Result, truth: dict[str, int]) -> float:
    found = {row.viewer: row.group for row in result.viewers()}
    return adjusted_rand_score(list(truth.values()), [found[name] for name in truth])


def main() -> None:
    quiet = Progress(quiet=True)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        truth = plant(folder / "first", 18, TYPES, rooms=24, seen=4, looks=20, seed=201)
        later = plant(folder / "later", 12, TYPES, rooms=12, seen=3, looks=20, seed=202)
        print("parts | groups chosen | silhouette | adjusted Rand index | of new viewers in new rooms, by seed")
        for parts in VARIANTS:
            figures = []
            for seed in SEEDS:
                result = study.train(_recordings(folder / "first"), Recipe(parts), quiet, seed=seed)
                result.save(out := folder / f"{'-'.join(parts)}-{seed}")
                new = study.embed(out, _recordings(folder / "later"), quiet)
                count = len(result.groups.centres)
                figures.append(
                    (count, result.groups.silhouettes[count], _agreement(result, truth), _agreement(new, later))
                )
            print(", ".join(parts), *np.round(figures, 2).T.tolist(), sep=" | ", flush=True)


if __name__ == "__main__":
    main()
