"""The folder that `train`, `embed` and `cluster` each write, and the table that they end in."""

import csv
import io
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from rich.table import Table
from rich.text import Text

from streamgaze.errors import StreamgazeError
from streamgaze.formats.export.cells import as_text
from streamgaze.formats.export.files import NewFiles
from streamgaze.viewers.directions import Floats
from streamgaze.viewers.embeddings import Embeddings, combine, load_embeddings
from streamgaze.viewers.files import file_name
from streamgaze.viewers.groups import Groups, find_groups
from streamgaze.viewers.picture import groups_picture, heat_picture
from streamgaze.viewers.progress import Progress

NAMES = (*map(file_name, ("model", "embeddings", "groups")), "groups.png", "heatmaps.png", "viewers.csv")
_SCENE_AGREEMENT = 0.3  # adjusted mutual information; about 0 if everybody saw the same, or scenes were dealt at random
_LISTED = 12  # names of a group's members in the terminal


class Viewer(NamedTuple):
    viewer: str
    group: int
    similarity: float
    margin: float
    scanpaths: int
    fixations: int
    median_fixation_s: float


def check_free(folder: Path) -> None:
    """Before the work, which can be long."""
    if taken := next((folder / name for name in NAMES if (folder / name).exists()), None):
        raise StreamgazeError(f"{taken} exists, and is never overwritten; choose another folder for --out")
    nearest = next(parent for parent in (folder.absolute(), *folder.absolute().parents) if parent.exists())
    if not nearest.is_dir():
        raise StreamgazeError(f"{nearest} is a file; give --out a folder")


@dataclass
class Result:
    model: bytes  # as saved
    embeddings: Embeddings
    groups: Groups

    def viewers(self) -> list[Viewer]:
        durations: dict[str, list[Floats]] = defaultdict(list)
        for entry, fixations in zip(self.embeddings.entries, self.embeddings.fixations, strict=True):
            durations[entry.viewer].append(fixations[:, 2])
        names, vectors = self.embeddings.viewers()
        rows = []
        for name, group, similarity, margin in zip(names, *self.groups.nearest(vectors), strict=True):
            times = np.concatenate(durations[name])
            rows.append(
                Viewer(name, int(group), similarity, margin, len(durations[name]), len(times), np.median(times))
            )
        return sorted(rows, key=lambda row: row.group)

    def goes_by_scene(self) -> bool:
        """Whether a viewer's group can largely be told from which scenes they were shown."""
        from sklearn.metrics import adjusted_mutual_info_score

        group_of = {row.viewer: row.group for row in self.viewers()}
        seen = {(entry.viewer, entry.scene) for entry in self.embeddings.entries}
        scenes, groups = zip(*((scene, group_of[viewer]) for viewer, scene in seen), strict=True)
        return bool(adjusted_mutual_info_score(scenes, groups) > _SCENE_AGREEMENT)

    def save(self, folder: Path) -> None:
        text = io.StringIO()
        rows = ([as_text(row.viewer), *(round(value, 4) for value in row[1:])] for row in self.viewers())
        csv.writer(text).writerows([Viewer._fields, *rows])
        pictures = groups_picture(self.embeddings, self.groups), heat_picture(self.embeddings, self.groups)
        contents = self.model, self.embeddings.pack(), self.groups.pack(), *pictures, text.getvalue().encode()
        with NewFiles() as files:
            for name, content in zip(NAMES, contents, strict=True):
                files.create(folder / name).write(content)

    def table(self) -> Table:
        table, viewers = Table("group", "viewers", "similarity", "fixation (ms)", "who", box=None), self.viewers()
        for group in range(1, len(self.groups.centres) + 1):
            members = [row for row in viewers if row.group == group]
            if not members:
                table.add_row(str(group), "0")
                continue
            who = ", ".join(row.viewer for row in members[:_LISTED]) + ", ..." * (len(members) > _LISTED)
            similarity = np.mean([row.similarity for row in members])
            fixation_ms = 1000 * np.median([row.median_fixation_s for row in members])
            table.add_row(str(group), str(len(members)), f"{similarity:.2f}", f"{fixation_ms:.0f}", Text(who))
        return table


def cluster(
    folders: Sequence[Path], progress: Progress, k: int | None = None, scene: str | None = None, seed: int = 0
) -> Result:
    """New groups among the viewers of earlier results."""
    embeddings = [load_embeddings(folder) for folder in folders]
    model, *others = ((folder / file_name("model")).read_bytes() for folder in folders)
    if any(other != model for other in others):
        raise StreamgazeError("these embeddings come from different models; `embed` all the recordings with one")
    chosen = combine(embeddings) if scene is None else combine(embeddings).of_scene(scene)
    return Result(model, chosen, find_groups(chosen.viewers()[1], k, seed, progress))
