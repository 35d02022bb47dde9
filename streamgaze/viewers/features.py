"""Adding what was looked at to each fixation: the viewport's features, and those of the words for it."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from streamgaze.attention.shapes import Shapes
from streamgaze.config import make_config, read_toml
from streamgaze.config.areas import Area
from streamgaze.config.core import Geometry
from streamgaze.errors import StreamgazeError, require_extra
from streamgaze.viewers.cache import Features, cached
from streamgaze.viewers.directions import to_angles
from streamgaze.viewers.progress import Progress
from streamgaze.viewers.recipe import Recipe
from streamgaze.viewers.scanpaths import Scanpath
from streamgaze.viewers.stimuli import Stimuli, is_video
from streamgaze.viewers.viewports import Image, Surface

if TYPE_CHECKING:
    from streamgaze.viewers.pretrained import Clip, ResNet

_BATCH = 16


def _shapes(stimulus: Path | None, areas: tuple[Area, ...], geometry: Geometry) -> Shapes:
    """The areas in a TOML file of the stimulus's name, or else those of the settings."""
    if stimulus and (file := stimulus.with_suffix(".toml")).is_file():
        try:
            return Shapes(make_config(read_toml(file)).areas, geometry)
        except StreamgazeError as error:
            raise StreamgazeError(str(error) if str(file) in str(error) else f"{file}: {error}") from error
    return Shapes(areas, geometry)


class Featurer:
    """Loads what the recipe needs. Without a `cache` file, nothing is kept on disk."""

    def __init__(self, recipe: Recipe, stimuli: Stimuli | None, cache: Path | None = None) -> None:
        if recipe.needs_pictures and stimuli is None:
            raise StreamgazeError("these tokens hold what was looked at; give --stimulus an image, a video or a folder")
        self.recipe, self.stimuli, self._cache = recipe, stimuli, cache
        self._shapes = lru_cache(64)(_shapes)
        self._resnet: ResNet | None = None
        self._clip: Clip | None = None
        if "visual" in recipe.parts or "text" in recipe.parts:
            require_extra("viewers", "transformers")
            from streamgaze.viewers import pretrained  # Transformers takes seconds to import

            self._resnet = pretrained.ResNet(recipe.resnet) if "visual" in recipe.parts else None
            self._clip = pretrained.Clip(recipe.clip) if "text" in recipe.parts else None

    @property
    def fingerprints(self) -> dict[str, str]:
        models = {"resnet": self._resnet, "clip": self._clip}
        return {option: model.fingerprint.hex() for option, model in models.items() if model}

    def warm_up(self) -> None:
        if self.stimuli and self.recipe.needs_pictures:
            if not self.stimuli.path.is_dir():
                self.stimuli.open(self.stimuli.path)
            self._see([np.zeros((self.recipe.viewport_px, self.recipe.viewport_px, 3), np.uint8)])

    def add(self, paths: Sequence[Scanpath], progress: Progress) -> list[Scanpath]:
        """The same scanpaths with every part of the recipe. Fixations at a time with no frame are left out."""
        found = [self.stimuli.find(path) if self.stimuli else (None, 0.0) for path in paths]
        paths = [
            replace(path, fixations=path.fixations[:], stimulus=file, onset=onset)
            for path, (file, onset) in zip(paths, found, strict=True)
        ]
        if self._clip and not self.recipe.labels:
            for path in paths:
                path.fixations.parts["text"] = self._areas_in_view(path, self._clip)
        return self._add_pictures(paths, progress) if self.recipe.needs_pictures else paths

    def _areas_in_view(self, path: Scanpath, clip: "Clip") -> Features:
        shapes = self._shapes(path.stimulus, path.config.areas, path.config.geometry)
        if not len(shapes):
            raise StreamgazeError(
                f"nothing describes what {path.recording} shows; give --label, or areas in the settings or in a "
                "TOML file of the stimulus's name"
            )
        places = zip(*to_angles(path.fixations.directions, path.config.geometry.headset), strict=True)
        gaps = np.array([shapes.distances(x, y) for x, y in places])
        # An area counts in full when it is looked at, and fades towards the viewport's edge.
        weights = (1 - gaps / (self.recipe.viewport_deg / 2)).clip(0, 1)
        weights /= np.maximum(weights.sum(1, keepdims=True), 1)
        return np.asarray(weights @ clip.texts(shapes.names), np.float32)

    def _add_pictures(self, paths: Sequence[Scanpath], progress: Progress) -> list[Scanpath]:
        # In the order of the stimuli's own time, so that a video is decoded once for all viewers.
        wanted = sorted(
            (file, t - path.onset if is_video(file) else 0.0, index, row)
            for index, path in enumerate(paths)
            if (file := path.stimulus)
            for row, t in enumerate(path.fixations.t)
            if not (is_video(file) and np.isnan(path.onset))
        )
        seen = [np.zeros(len(path.fixations), bool) for path in paths]
        for first in progress.track(range(0, len(wanted), _BATCH), "Viewing"):
            views = {
                (index, row): view
                for file, t, index, row in wanted[first : first + _BATCH]
                if (view := self._viewport(file, t, paths[index], row)) is not None
            }
            for name, features in (self._see(list(views.values())) if views else {}).items():
                for (index, row), values in zip(views, features, strict=True):
                    parts = paths[index].fixations.parts
                    if name not in parts:
                        parts[name] = np.zeros((len(seen[index]), len(values)), np.float32)
                    parts[name][row], seen[index][row] = values, True
        if missed := sum(int((~rows).sum()) for rows in seen):
            progress.note(f"left out {missed} of {sum(map(len, seen))} fixations, made while no video was playing")
        return [replace(p, fixations=p.fixations[rows]) for p, rows in zip(paths, seen, strict=True) if rows.any()]

    def _viewport(self, file: Path, t: float, path: Scanpath, row: int) -> Image | None:
        assert self.stimuli
        frame = self.stimuli.open(file).frame(t)
        if frame is None:
            return None
        surface = Surface(path.config.geometry, frame.shape, file.name)
        return surface.viewport(
            frame, path.fixations.directions[row], self.recipe.viewport_deg, self.recipe.viewport_px
        )

    def _see(self, views: list[Image]) -> dict[str, Features]:
        def through(model: "ResNet | Clip") -> Features:
            return cached(self._cache, model.fingerprint, views, model.images) if self._cache else model.images(views)

        parts = {"visual": through(self._resnet)} if self._resnet else {}
        if self._clip and self.recipe.labels:
            parts["text"] = self._clip.choose(through(self._clip), self.recipe.labels)
        return parts
