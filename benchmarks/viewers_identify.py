"""Rank-1 identification of GazeCom's observers from one 20 s video. Takes a few minutes.

Every third observer is a test observer, as for the detector's networks. `--validate` leaves them out altogether, and
measures on two halves of the others in turn; settings are chosen on that.
"""

import sys
from collections.abc import Callable

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from benchmarks.common import DATA
from streamgaze.events.movements import FixationEnd, PursuitEnd, SaccadeEnd
from streamgaze.offline import open_run
from streamgaze.pipeline import Pipeline
from streamgaze.viewers.directions import to_angles, unit
from streamgaze.viewers.reading import scenes_of
from streamgaze.viewers.recipe import Recipe
from streamgaze.viewers.scanpaths import Scanpath, thinned
from streamgaze.viewers.training import STEPS, train_encoder

SEEDS, SPLITS, FEWEST_VIDEOS = (0, 1, 2), 20, 10

# From the recordings for training and those to be identified, a vector for each of the latter.
Method = Callable[[list["Viewing"], list["Viewing"], int], np.ndarray]


class Viewing:
    def __init__(self, file) -> None:
        self.observer, _, self.video = file.name.removesuffix(".csv.gz").partition("_")
        recording, config = open_run([file], {"stages": []})
        chunks = list(recording.chunks)
        (self.path,) = scenes_of(chunks, config, self.observer, file.name)
        self.path.fixations = thinned(self.path.fixations, Recipe().length)
        events = list(Pipeline(config).run(chunks))
        samples = np.concatenate([chunk.samples.data[:, :3] for chunk in chunks if chunk.samples])
        self.statistics = _statistics(events)
        self.noise = _noise(samples, [event for event in events if isinstance(event, FixationEnd)])
        x, y = to_angles(self.path.fixations.directions, False)
        cells = np.histogram2d(x, y, (8, 5), ((-24, 24), (-14, 14)), weights=self.path.fixations.duration)[0]
        self.histogram = cells.ravel() / cells.sum()


def _statistics(events) -> np.ndarray:
    """Nine means, then the spread and quartiles of the same measures, and the number of saccades: 46 in all."""
    saccades = [e for e in events if isinstance(e, SaccadeEnd)]
    amplitude, peak, duration, dx, dy = np.array(
        [
            (e.amplitude + 0.1, e.peak_velocity + 1, e.duration + 1e-3, e.x - e.x_start, e.y - e.y_start)
            for e in saccades
        ]
    ).T
    looks = [e.duration + 1e-3 for e in events if isinstance(e, FixationEnd | PursuitEnd)]
    ratios = peak / amplitude**0.55, duration / amplitude**0.35, peak * duration / amplitude
    measures = [*map(np.log, (looks, amplitude, peak, duration, *ratios)), abs(dx) / amplitude, dy / amplitude]
    rest = [value for one in measures for value in (one.std(), *np.percentile(one, (25, 50, 75)))]
    return np.array([*(one.mean() for one in measures), *rest, len(saccades)])


def _noise(samples: np.ndarray, fixations) -> np.ndarray:
    """The size of steps within fixations, over 1, 2, 3 and 6 samples, in x and in y."""
    inside = [samples[(samples[:, 0] > e.t_start + 0.03) & (samples[:, 0] < e.t_end - 0.01), 1:] for e in fixations]
    steps = (np.concatenate([abs(rows[lag:] - rows[:-lag]) for rows in inside]) for lag in (1, 2, 3, 6))
    return np.concatenate([np.nanmean(np.log(one + 0.005), 0) for one in steps])


def by_hand(name: str, columns: int | None = None, lda: bool = False, scaled: bool = True) -> Method:
    def method(train: list[Viewing], test: list[Viewing], seed: int) -> np.ndarray:
        known, new = (np.array([getattr(one, name)[:columns] for one in part]) for part in (train, test))
        if lda:
            return LinearDiscriminantAnalysis().fit(known, [one.observer for one in train]).transform(new)
        return (new - known.mean(0)) / (known.std(0) if scaled else 1)

    return method


def learned(parts: tuple[str, ...], steps: int = STEPS) -> Method:
    def method(train: list[Viewing], test: list[Viewing], seed: int) -> np.ndarray:
        paths: list[Scanpath] = [one.path for one in train]
        encoder = train_encoder(paths, Recipe(parts), steps, seed)
        return encoder(encoder.batch([one.path.fixations for one in test])).detach().cpu().numpy()

    return method


METHODS = {
    "gaze-position histogram": by_hand("histogram", scaled=False),
    "9 standardised statistics": by_hand("statistics", 9),
    "46 statistics and LDA": by_hand("statistics", lda=True),
    "tracker noise alone, and LDA": by_hand("noise", lda=True),
    "coordinates-only tokens": learned(("coordinates",)),
    "default tokens, no training steps": learned(("coordinates", "dynamics"), steps=0),
    "default tokens": learned(("coordinates", "dynamics")),
}


def rank_one(vectors: np.ndarray, viewings: list[Viewing], seed: int) -> float:
    """Everybody is enrolled on a random half of the videos; each viewing of another video is a probe."""
    vectors, rng = unit(vectors.astype(float)), np.random.default_rng(seed)
    who, videos = np.array([(one.observer, one.video) for one in viewings]).T
    names, hits = np.unique(who), []
    for _ in range(SPLITS):
        enrolled = np.isin(videos, rng.permutation(np.unique(videos))[:9])
        gallery = unit(np.array([vectors[enrolled & (who == name)].mean(0) for name in names]))
        hits.append(np.mean(names[(vectors[~enrolled] @ gallery.T).argmax(1)] == who[~enrolled]))
    return float(np.mean(hits))


def main() -> None:
    files = sorted((DATA / "gaze" / "gazecom").glob("*.csv.gz"))
    owners = [file.name.partition("_")[0] for file in files]
    tested = sorted(set(owners))[::3]
    folds = [tested]
    if "--validate" in sys.argv:
        files = [file for file, owner in zip(files, owners, strict=True) if owner not in tested]
        others = [name for name in sorted(set(owners) - set(tested)) if owners.count(name) >= FEWEST_VIDEOS]
        folds = [others[::2], others[1::2]]
    viewings = [Viewing(file) for file in files]
    parts = [[[one for one in viewings if (one.observer in fold) == held] for held in (False, True)] for fold in folds]
    print(f"{len(folds[0])} observers, {len(parts[0][1])} viewings; chance is {1 / len(folds[0]):.1%}")
    for name, method in METHODS.items():
        rates = [np.mean([rank_one(method(train, test, seed), test, seed) for train, test in parts]) for seed in SEEDS]
        print(f"{name:<36}{np.mean(rates):.1%} ({min(rates):.1%} to {max(rates):.1%})", flush=True)


if __name__ == "__main__":
    main()
