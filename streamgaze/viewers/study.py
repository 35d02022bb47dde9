"""Training on recordings, and embedding more of them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import msgspec
from msgspec.structs import replace

from streamgaze import __version__
from streamgaze.config import Settings, merge
from streamgaze.errors import StreamgazeError
from streamgaze.viewers.cache import default_cache
from streamgaze.viewers.embeddings import collect
from streamgaze.viewers.features import Featurer
from streamgaze.viewers.files import file_name
from streamgaze.viewers.groups import check_count, find_groups, load_groups
from streamgaze.viewers.model import RATE_FACTOR, About, Model, load_model
from streamgaze.viewers.progress import Progress
from streamgaze.viewers.reading import read_scanpaths
from streamgaze.viewers.recipe import Recipe
from streamgaze.viewers.results import Result
from streamgaze.viewers.scanpaths import Scanpath
from streamgaze.viewers.stimuli import Stimuli
from streamgaze.viewers.training import STEPS, train_encoder


@dataclass
class Recordings:
    files: Sequence[Path]
    settings: Settings = field(default_factory=dict)
    stimulus: Path | None = None
    viewer: str | None = None  # a regular expression for the person in a recording's name
    onset: str | None = None  # and one for the marker at which a video begins

    def read(self, recipe: Recipe, progress: Progress, defaults: Settings | None = None) -> list[Scanpath]:
        settings = merge(defaults or {}, self.settings)
        return read_scanpaths(self.files, settings, recipe, progress, self.viewer, self.onset)


def _with_features(paths: list[Scanpath], featurer: Featurer, progress: Progress) -> list[Scanpath]:
    kept = featurer.add(paths, progress)
    if lost := {path.viewer for path in paths} - {path.viewer for path in kept}:
        raise StreamgazeError(f"{min(lost)} made no fixation while the video was playing; check --onset and --stimulus")
    return kept


def train(
    recordings: Recordings, recipe: Recipe, progress: Progress, k: int | None = None, steps: int = STEPS, seed: int = 0
) -> Result:
    stimuli = Stimuli(recordings.stimulus) if recordings.stimulus else None
    featurer = Featurer(recipe, stimuli, default_cache())
    paths = recordings.read(recipe, progress)
    check_count(len({path.viewer for path in paths}), k)
    if len({path.config.detector for path in paths}) > 1:
        raise StreamgazeError("these recordings have different detector settings; choose with --detector and --set")
    rates = sorted({max(round(path.rate_hz), 1) for path in paths if math.isfinite(path.rate_hz)})
    if "dynamics" in recipe.parts and rates and rates[-1] > RATE_FACTOR * rates[0]:
        progress.note(
            f"the rates run from {rates[0]} to {rates[-1]} Hz and shape the dynamics, so groups may go by rate"
        )
    paths, config = _with_features(paths, featurer, progress), paths[0].config
    encoder = train_encoder(paths, recipe, steps, seed, lambda steps: progress.track(steps, "Training"))
    sizes = {name: encoder.sizes[name] for name in recipe.parts}
    recipe = replace(recipe, detector=config.detector)
    about = About(recipe, sizes, config.geometry.headset, featurer.fingerprints, tuple(rates), __version__, steps, seed)
    model = Model(about, encoder)
    embeddings = collect(paths, model.embed([path.fixations for path in paths], progress), stimuli)
    return Result(model.pack(), embeddings, find_groups(embeddings.viewers()[1], k, seed, progress))


def embed(
    folder: Path, recordings: Recordings, progress: Progress, resnet: str | None = None, clip: str | None = None
) -> Result:
    """New viewers, each in the nearest of the folder's groups."""
    model, groups = load_model(folder), load_groups(folder)
    featurer = model.featurer(recordings.stimulus, resnet, clip, default_cache())
    recipe = model.about.recipe
    paths = recordings.read(recipe, progress, {"detector": msgspec.to_builtins(recipe.detector)})
    for path in paths:
        model.check_gaze(path.config)
        model.check_rate(path.rate_hz, path.recording)
    paths = _with_features(paths, featurer, progress)
    vectors = model.embed([path.fixations for path in paths], progress)
    return Result((folder / file_name("model")).read_bytes(), collect(paths, vectors, featurer.stimuli), groups)
