"""Rank-1 identification of GazeCom's observers from one 20 s video, or from a few fixations. Takes a few minutes.

Every third observer is a test observer, as for the detector's networks. `--validate` leaves them out altogether, and
measures on two halves of the others in turn; settings are chosen on that. `--masked` drowns the tracker's own noise in
white noise, to show what is left without it.
"""

import sys
import warnings
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from benchmarks.common import DATA
from benchmarks.viewers_baselines import saccade_measures, statistics, steps_at_rest
from streamgaze.offline import open_run
from streamgaze.pipeline import Pipeline
from streamgaze.viewers.directions import to_angles, unit
from streamgaze.viewers.fixations import Fixations
from streamgaze.viewers.reading import scenes_of
from streamgaze.viewers.recipe import Recipe
from streamgaze.viewers.scanpaths import thinned
from streamgaze.viewers.training import STEPS, train_encoder

SEEDS, SPLITS, FEWEST_VIDEOS = (0, 1, 2), 20, 10
SHORT_PROBES = (20, 10)  # fixations; `viewers live` begins with ten
SHRINKAGE, MASK_DEG = 0.1, 0.2


class Viewing:
    def __init__(self, file, noise_deg: float, rng: np.random.Generator) -> None:
        self.observer, _, self.video = file.name.removesuffix(".csv.gz").partition("_")
        recording, config = open_run([file], {"stages": []})
        chunks = list(recording.chunks)
        for data in (chunk.samples.data for chunk in chunks if chunk.samples):
            data[:, 1:3] += rng.normal(0, noise_deg, (len(data), 2))
        (self.path,) = scenes_of(chunks, config, self.observer, file.name)
        events = list(Pipeline(config).run(chunks))
        samples = np.concatenate([chunk.samples.data[:, :3] for chunk in chunks if chunk.samples])
        self.saccades, self.steps = saccade_measures(events, samples), steps_at_rest(events, samples)


class Stretch(NamedTuple):
    viewing: Viewing
    fixations: Fixations

    def rows(self, times: np.ndarray, rows: np.ndarray) -> np.ndarray:
        return rows[(times >= self.fixations.t[0] - 1e-6) & (times <= self.fixations.t[-1] + 1e-6)]


def stretches(viewings: list[Viewing], count: int | None = None) -> list[Stretch]:
    """Whole viewings, or `count` fixations from the start, the middle and the end of each."""
    if count is None:
        return [Stretch(one, one.path.fixations) for one in viewings]
    return [
        Stretch(one, one.path.fixations[first : first + count])
        for one in viewings
        for first in np.linspace(0, max(len(one.path.fixations) - count, 0), 3).astype(int)
    ]


Embedder = Callable[[list[Stretch]], np.ndarray]
Method = Callable[[list[Viewing], int], Embedder]  # from the viewings for training, and a seed


def histogram(stretch: Stretch) -> np.ndarray:
    x, y = to_angles(stretch.fixations.directions, False)
    cells = np.histogram2d(x, y, (8, 5), ((-24, 24), (-14, 14)), weights=stretch.fixations.duration)[0]
    return cells.ravel() / max(cells.sum(), 1e-9)


def all_statistics(stretch: Stretch) -> np.ndarray:
    return statistics(stretch.rows(*stretch.viewing.saccades))


def noise(stretch: Stretch) -> np.ndarray:
    rows = stretch.rows(*stretch.viewing.steps)
    return rows.mean(0) if len(rows) else np.full(rows.shape[1], np.nan)


def plain(describe: Callable[[Stretch], np.ndarray], lda: bool = False, scaled: bool = True) -> Method:
    def method(train: list[Viewing], seed: int) -> Embedder:
        known = np.array([describe(one) for one in stretches(train)])
        centre, spread = np.nanmean(known, 0), np.nanstd(known, 0) if scaled else 1
        axes = np.eye(len(centre))
        if lda:
            # All axes are kept, and not only those on which the observers in training differ: that is far better.
            fit = LinearDiscriminantAnalysis(solver="eigen", shrinkage=SHRINKAGE)
            axes = fit.fit(np.nan_to_num((known - centre) / spread), [one.observer for one in train]).scalings_
        return lambda new: np.nan_to_num((np.array([describe(one) for one in new]) - centre) / spread) @ axes

    return method


def learned(parts: tuple[str, ...], steps: int = STEPS) -> Method:
    def method(train: list[Viewing], seed: int) -> Embedder:
        recipe = Recipe(parts)
        paths = [replace(one.path, fixations=thinned(one.path.fixations, recipe.length)) for one in train]
        encoder = train_encoder(paths, recipe, steps, seed).requires_grad_(False)
        return lambda new: encoder(encoder.batch([one.fixations for one in new])).cpu().numpy()

    return method


METHODS = {
    "coordinates-only tokens": learned(("coordinates",)),
    "gaze-position histogram": plain(histogram, scaled=False),
    "9 standardised statistics": plain(lambda stretch: all_statistics(stretch)[:9]),
    "tracker noise alone, and LDA": plain(noise, lda=True),
    "46 statistics and LDA": plain(all_statistics, lda=True),
    "default tokens, no training steps": learned(("coordinates", "dynamics"), steps=0),
    "default tokens": learned(("coordinates", "dynamics")),
}


def rank_one(embed: Embedder, viewings: list[Viewing], count: int | None, seed: int) -> float:
    """Everybody is enrolled on a random half of the videos; each stretch of another video is a probe."""
    probes, rng = stretches(viewings, count), np.random.default_rng(seed)
    whole, vectors = unit(embed(stretches(viewings)).astype(float)), embed(probes)
    who, videos = np.array([(one.observer, one.video) for one in viewings]).T
    whose, shown = np.array([(one.viewing.observer, one.viewing.video) for one in probes]).T
    names, hits = np.unique(who), []
    for _ in range(SPLITS):
        enrolment = rng.permutation(np.unique(videos))[:9]
        gallery = unit(np.array([whole[np.isin(videos, enrolment) & (who == name)].mean(0) for name in names]))
        unseen = ~np.isin(shown, enrolment)
        hits.append(np.mean(names[(vectors[unseen] @ gallery.T).argmax(1)] == whose[unseen]))
    return float(np.mean(hits))


def main() -> None:
    warnings.filterwarnings("ignore", "Only one sample")  # one observer in training saw a single video
    files = sorted((DATA / "gaze" / "gazecom").glob("*.csv.gz"))
    owners = [file.name.partition("_")[0] for file in files]
    tested = sorted(set(owners))[::3]
    folds = [tested]
    if "--validate" in sys.argv:
        files = [file for file, owner in zip(files, owners, strict=True) if owner not in tested]
        others = [name for name in sorted(set(owners) - set(tested)) if owners.count(name) >= FEWEST_VIDEOS]
        folds = [others[::2], others[1::2]]
    noise_deg, rng = MASK_DEG * ("--masked" in sys.argv), np.random.default_rng(0)
    viewings = [Viewing(file, noise_deg, rng) for file in files]
    parts = [[[one for one in viewings if (one.observer in fold) == held] for held in (False, True)] for fold in folds]
    print(f"{len(folds[0])} observers, {len(parts[0][1])} viewings; chance is {1 / len(folds[0]):.1%}")
    print("method", "whole video", *(f"{count} fixations" for count in SHORT_PROBES), sep=" | ")
    for name, method in METHODS.items():
        rates = np.zeros((1 + len(SHORT_PROBES), len(SEEDS)))
        for column, seed in enumerate(SEEDS):
            for train, test in parts:
                embed = method(train, seed)
                rates[:, column] += [100 * rank_one(embed, test, n, seed) / len(parts) for n in (None, *SHORT_PROBES)]
        print(
            name, *(f"{row.mean():.1f}% ({row.min():.1f} to {row.max():.1f})" for row in rates), sep=" | ", flush=True
        )


if __name__ == "__main__":
    main()
