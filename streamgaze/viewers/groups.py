"""Groups of viewers: k-means on their embeddings."""

from dataclasses import dataclass
from pathlib import Path

import msgspec
import numpy as np
from numpy.typing import NDArray

from streamgaze.errors import StreamgazeError
from streamgaze.viewers.directions import Floats, unit
from streamgaze.viewers.files import pack, unpack
from streamgaze.viewers.progress import Progress

MAX_CHOSEN, MAX_GROUPS = 10, 40
WEAK_SILHOUETTE = 0.25
_SILHOUETTE_VIEWERS = 4000  # its cost is quadratic


class _About(msgspec.Struct):
    silhouettes: dict[int, float]


@dataclass
class Groups:
    centres: Floats  # unit vectors, the largest group's first; group 1 is row 0
    silhouettes: dict[int, float]  # of each number of groups that was tried

    def nearest(self, vectors: Floats) -> tuple[NDArray[np.intp], Floats, Floats]:
        """For each unit vector: its group from 1, the cosine to that group's centre, and the lead over the next."""
        cosines = vectors @ self.centres.T
        ranked = np.sort(cosines, 1)
        return cosines.argmax(1) + 1, ranked[:, -1], ranked[:, -1] - ranked[:, -2]

    def pack(self) -> bytes:
        return pack("groups", {"centres": self.centres}, _About(self.silhouettes))


def load_groups(folder: Path) -> Groups:
    arrays, about = unpack(folder, "groups", _About, "centres")
    return Groups(arrays["centres"], about.silhouettes)


def check_count(viewers: int, k: int | None) -> None:
    if viewers < 2:
        raise StreamgazeError("groups need at least two viewers; give more recordings, or check --viewer")
    if k is not None and not 2 <= k <= min(viewers, MAX_GROUPS):
        raise StreamgazeError(
            f"cannot put {viewers} viewers in {k} groups; give -k from 2 to {min(viewers, MAX_GROUPS)}"
        )


def find_groups(vectors: Floats, k: int | None, seed: int, progress: Progress) -> Groups:
    """`k` groups, or as many as give the best silhouette."""
    from sklearn.cluster import KMeans
    from sklearn.metrics import silhouette_score

    check_count(len(vectors), k)
    distinct = len(np.unique(vectors.round(5), axis=0))
    if distinct < (k or 2):
        raise StreamgazeError(f"only {distinct} of the embeddings differ; check for copies among the recordings")
    fits, silhouettes = {}, {}
    for count in progress.track([k] if k else range(2, max(min(MAX_CHOSEN, distinct - 1), 2) + 1), "Grouping"):
        fits[count] = KMeans(count, n_init=20, random_state=seed).fit(vectors)
        if count < len(vectors):
            silhouettes[count] = float(
                silhouette_score(
                    vectors, fits[count].labels_, metric="cosine", sample_size=_SILHOUETTE_VIEWERS, random_state=seed
                )
            )
    best = fits[max(fits, key=lambda count: silhouettes.get(count, 0.0))]
    return Groups(unit(best.cluster_centers_[np.argsort(-np.bincount(best.labels_), kind="stable")]), silhouettes)
