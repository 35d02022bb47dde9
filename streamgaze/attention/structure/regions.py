"""Which region each fixation belongs to: the choice of k, and ids that last."""

import math

import numpy as np
from numpy.typing import ArrayLike

from streamgaze.attention.structure.kmeans import KMeans, Scratch
from streamgaze.compiled import Floats, Ints, lean_kernel
from streamgaze.config.structure import StructureSettings
from streamgaze.events.structure import ClusterCount

_WORK = 40_000  # distances for each new fixation
_CHALLENGES = 24  # at most; the work runs out first, unless there are few fixations
SILHOUETTE_SAMPLE = 150
_TABLE_SAMPLE, _TABLE_ROUNDS = 4000, 12
_SWITCH = 0.02  # how much better another k's silhouette must be, while fixations still come


class Regions:
    def __init__(self, settings: StructureSettings) -> None:
        self._auto = settings.k == "auto"
        ks = range(2, settings.max_k + 1) if settings.k == "auto" else [settings.k]
        self.models = [KMeans(k) for k in ks]
        self.chosen = self.models[0]
        self.id_limit = self.models[-1].k + 1  # ids run from 1; 0 is none
        self._overlap = np.zeros((self.id_limit, self.id_limit), np.int64)
        self._turn = 0

    def update(self, x: Floats, y: Floats, ids: Ints, scratch: Scratch, final: bool = False) -> bool:
        """Bring each point's region id up to date. False if there are too few different points."""
        if len(x) < self.models[0].k + self._auto:
            return False
        if self._auto:
            self._choose(x, y, scratch, final)
            self.chosen.improve(x, y, scratch, _WORK // 4, 0 if final else 1)
        else:
            self.chosen.improve(x, y, scratch, _WORK, _CHALLENGES)
        if self.chosen.wcss == math.inf:
            return False
        _inherit(scratch.labels[0], ids, self.chosen.k, self._overlap)
        return True

    def choices(self) -> tuple[ClusterCount, ...]:
        return _rows(self.models)

    def _choose(self, x: Floats, y: Floats, scratch: Scratch, final: bool) -> None:
        """The values of k take turns, so a score may be a few fixations old until the end."""
        models = self.models
        for _ in range(len(models) if final else min(max(60 // len(x), 1), len(models))):
            self._turn += 1
            model = models[self._turn % len(models)]
            if model.k < len(x):
                model.improve(x, y, scratch, _WORK // 2, _CHALLENGES if final or len(x) > 30 else 4)
                model.score(x, y, scratch, SILHOUETTE_SAMPLE)
        best = max(models, key=lambda model: model.silhouette)
        if best.silhouette > self.chosen.silhouette + (0 if final else _SWITCH):
            self.chosen = best


def cluster_table(points: ArrayLike, max_k: int = 7) -> tuple[ClusterCount, ...]:
    """The silhouette and WCSS of rows of x and y, for each k from 2 that they allow."""
    x, y = np.array(np.reshape(points, (-1, 2)).T, np.float64, order="C")
    models = [KMeans(k) for k in range(2, min(max_k + 1, len(x)))]
    scratch = Scratch(len(x))
    for model in models:
        for _ in range(_TABLE_ROUNDS):
            model.improve(x, y, scratch, 40 * len(x) * model.k, _CHALLENGES)
        model.score(x, y, scratch, _TABLE_SAMPLE)
    return _rows(models)


def _rows(models: list[KMeans]) -> tuple[ClusterCount, ...]:
    return tuple(ClusterCount(m.k, m.silhouette, m.wcss) for m in models if m.silhouette > -math.inf)


@lean_kernel
def _inherit(labels: Ints, ids: Ints, k: int, overlap: Ints) -> None:
    """Give each cluster the id that most of its points had, largest overlap first; one left over gets a free id.

    `overlap[label + 1, id]` counts points. Column 0 ends up with each label's id, and row 0 marks the ids in use.
    """
    limit = len(overlap)
    for row in range(limit):
        for column in range(limit):
            overlap[row, column] = 0
    for i in range(len(ids)):
        if ids[i]:
            overlap[labels[i] + 1, ids[i]] += 1
    for _ in range(k):
        most, label, given = -1, 0, 0
        for row in range(1, k + 1):
            for column in range(1, limit):
                if not overlap[row, 0] and not overlap[0, column] and overlap[row, column] > most:
                    most, label, given = overlap[row, column], row, column
        overlap[label, 0], overlap[0, given] = given, 1
    for i in range(len(ids)):
        ids[i] = overlap[labels[i] + 1, 0]
