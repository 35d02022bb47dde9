"""Embedded scanpaths, with the fixations and backdrops that their heat maps need."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from streamgaze.errors import StreamgazeError
from streamgaze.geometry import half_tangents
from streamgaze.viewers.cache import Features
from streamgaze.viewers.directions import Floats, to_angles, to_vectors, unit
from streamgaze.viewers.files import damaged, pack, unpack
from streamgaze.viewers.scanpaths import Scanpath
from streamgaze.viewers.stimuli import Stimuli
from streamgaze.viewers.viewports import Image, Surface

_BACKDROP_PX, _MAX_BACKDROPS = 480, 64


class Entry(msgspec.Struct):
    viewer: str
    recording: str
    scene: str  # the trial's name, or else the stimulus's
    fixations: int


class _About(msgspec.Struct):
    entries: list[Entry]
    headset: bool
    reach_deg: tuple[float, float]


@dataclass
class Embeddings:
    entries: list[Entry]
    vectors: Features  # a row an entry
    fixations: list[Floats]  # for each entry, rows of x, y and duration
    headset: bool
    reach_deg: tuple[float, float]  # from the middle of a heat map to its edges
    backdrops: dict[str, Image]  # by scene

    def viewers(self) -> tuple[list[str], Floats]:
        """Everybody's name, and the mean of their scanpaths as a unit vector."""
        names, owners = np.unique([entry.viewer for entry in self.entries], return_inverse=True)
        sums = np.zeros((len(names), self.vectors.shape[1]))
        np.add.at(sums, owners, self.vectors * np.array([[entry.fixations] for entry in self.entries]))
        return names.tolist(), unit(sums)

    def of_scene(self, scene: str) -> "Embeddings":
        rows = [row for row, entry in enumerate(self.entries) if entry.scene == scene]
        if not rows:
            known = ", ".join(map(repr, sorted({entry.scene for entry in self.entries})[:20]))
            raise StreamgazeError(f"there is no scene {scene!r}; choose from {known}")
        entries, fixations = [self.entries[row] for row in rows], [self.fixations[row] for row in rows]
        return Embeddings(entries, self.vectors[rows], fixations, self.headset, self.reach_deg, self.backdrops)

    def pack(self) -> bytes:
        backdrops = {f"backdrop:{scene}": image for scene, image in self.backdrops.items()}
        arrays: dict[str, NDArray[Any]] = {
            "vectors": self.vectors,
            "fixations": np.concatenate(self.fixations),
            **backdrops,
        }
        return pack("embeddings", arrays, _About(self.entries, self.headset, self.reach_deg))


def load_embeddings(folder: Path) -> Embeddings:
    arrays, about = unpack(folder, "embeddings", _About, "vectors", "fixations")
    vectors, ends = arrays.pop("vectors"), np.cumsum([entry.fixations for entry in about.entries])
    if not 0 < len(vectors) == len(ends):
        raise damaged(folder, "embeddings", "its vectors and their names differ in number")
    fixations = np.split(arrays.pop("fixations"), ends[:-1])
    backdrops = {name.removeprefix("backdrop:"): image for name, image in arrays.items()}
    return Embeddings(about.entries, vectors, fixations, about.headset, about.reach_deg, backdrops)


def combine(sets: Sequence[Embeddings]) -> Embeddings:
    """Viewers of the same name are one person, and a scanpath that several sets hold counts once."""
    kept: dict[tuple[str, bytes], tuple[Entry, Features, Floats]] = {}
    for one in sets:
        rows = zip(one.entries, one.vectors, one.fixations, strict=True)
        new = {(entry.recording, looks.tobytes()): (entry, vector, looks) for entry, vector, looks in rows}
        shared = {name for name, _ in new.keys() & kept.keys()}
        if clashes := ({name for name, _ in new} & {name for name, _ in kept}) - shared:
            raise StreamgazeError(
                f"these results hold different recordings named {min(clashes)!r}, which may not be one person's; "
                "rename one, or `embed` both in one command, so that their folders tell them apart"
            )
        kept = kept | new
    entries, vectors, fixations = zip(*kept.values(), strict=True)
    first = sets[0]
    fitting = [one for one in reversed(sets) if one.reach_deg == first.reach_deg]
    return Embeddings(
        list(entries),
        np.array(vectors),
        list(fixations),
        first.headset,
        first.reach_deg,
        {scene: image for one in fitting for scene, image in one.backdrops.items()},
    )


def collect(paths: Sequence[Scanpath], vectors: Features, stimuli: Stimuli | None) -> Embeddings:
    geometry = paths[0].config.geometry
    scenes = [path.scene or (path.stimulus.stem if path.stimulus else "") for path in paths]
    entries = [Entry(p.viewer, p.recording, scene, len(p.fixations)) for p, scene in zip(paths, scenes, strict=True)]
    fixations = [
        np.column_stack((*to_angles(path.fixations.directions, geometry.headset), path.fixations.duration))
        for path in paths
    ]
    if geometry.headset:
        x, y = 180.0, 90.0
    elif half := half_tangents(geometry):
        x, y = np.degrees(np.arctan(half)).tolist()
    else:
        x, y = (1 + np.percentile(abs(np.concatenate(fixations)[:, :2]), 99, axis=0)).tolist()
    backdrops = _backdrops(paths, scenes, stimuli, x, y) if stimuli else {}
    return Embeddings(entries, vectors, fixations, geometry.headset, (x, y), backdrops)


def _backdrops(paths: Sequence[Scanpath], scenes: list[str], stimuli: Stimuli, x: float, y: float) -> dict[str, Image]:
    """A frame from the middle of each of the commonest scenes, on the heat map's grid of degrees."""
    grid = np.meshgrid(np.linspace(-x, x, _BACKDROP_PX), np.linspace(y, -y, max(2, round(_BACKDROP_PX * y / x))))
    rays = to_vectors(grid[0], grid[1], paths[0].config.geometry.headset)
    backdrops = {}
    for scene, _ in Counter(scenes).most_common(_MAX_BACKDROPS):
        path, *others = (path for path, name in zip(paths, scenes, strict=True) if name == scene)
        # A trial's name may stand for a different stimulus in each recording.
        if path.stimulus and all(other.stimulus == path.stimulus for other in others):
            frame = stimuli.open(path.stimulus).frame(float(np.median(path.fixations.t)) - path.onset)
            if frame is not None:
                backdrops[scene] = Surface(path.config.geometry, frame.shape, path.stimulus.name).look(frame, rays)
    return backdrops
