"""A trained encoder with its recipe."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import msgspec
import numpy as np
import torch

from streamgaze.config import Config
from streamgaze.config.base import Count
from streamgaze.errors import StreamgazeError
from streamgaze.viewers.cache import Features
from streamgaze.viewers.features import Featurer
from streamgaze.viewers.files import damaged, pack, unpack
from streamgaze.viewers.fixations import Fixations
from streamgaze.viewers.network import Encoder, best_device
from streamgaze.viewers.progress import Progress
from streamgaze.viewers.recipe import Part, Recipe
from streamgaze.viewers.stimuli import Stimuli

_BATCH = 64
RATE_FACTOR = 1.5  # rates that differ by more give other dynamics


class About(msgspec.Struct):
    recipe: Recipe
    sizes: dict[Part, Count]
    headset: bool
    # Of the pretrained models' weights: a name on the hub or a folder can come to hold others.
    fingerprints: dict[str, str]
    rates_hz: tuple[Count, ...]  # of the recordings in training
    # How it was made. A later release's detector may place fixations a little differently.
    release: str
    steps: int
    seed: int


@dataclass
class Model:
    about: About
    encoder: Encoder

    @torch.inference_mode()
    def embed(self, paths: Sequence[Fixations], progress: Progress | None = None) -> Features:
        """A unit vector for each scanpath."""
        starts = (progress or Progress(quiet=True)).track(range(0, len(paths), _BATCH), "Embedding")
        return np.concatenate([self.encoder(self.encoder.batch(paths[i : i + _BATCH])).cpu().numpy() for i in starts])

    def pack(self) -> bytes:
        return pack("model", {name: part.cpu().numpy() for name, part in self.encoder.state_dict().items()}, self.about)

    def featurer(self, stimulus: Path | None, resnet: str | None, clip: str | None, cache: Path | None) -> Featurer:
        """What made the features in training; `resnet` and `clip` say where those models are now."""
        recipe = self.about.recipe
        recipe = msgspec.structs.replace(recipe, resnet=resnet or recipe.resnet, clip=clip or recipe.clip)
        featurer = Featurer(recipe, Stimuli(stimulus) if stimulus else None, cache)
        for option, fingerprint in featurer.fingerprints.items():
            if self.about.fingerprints.get(option) != fingerprint:
                raise StreamgazeError(f"this model was trained on other {option} weights; give those with --{option}")
        return featurer

    def check_rate(self, rate_hz: float, what: str) -> None:
        known = min(self.about.rates_hz, key=lambda rate: abs(math.log(rate / rate_hz)), default=rate_hz)
        if "dynamics" in self.about.sizes and max(known / rate_hz, rate_hz / known) > RATE_FACTOR:
            raise StreamgazeError(
                f"{what} is at {rate_hz:.0f} Hz, and the model knows the dynamics of gaze at {known} Hz; "
                "train one on such recordings, or with --parts that leave out dynamics"
            )

    def check_gaze(self, config: Config) -> None:
        """Embeddings of other kinds of fixation would look fine and mean nothing."""
        if config.geometry.headset != self.about.headset:
            kinds = ("screen", "headset")
            raise StreamgazeError(
                f"the model is for gaze from a {kinds[self.about.headset]}, and this is from a "
                f"{kinds[config.geometry.headset]}; train one on such recordings, or check geometry.headset"
            )
        used = msgspec.structs.asdict(config.detector)
        for name, value in msgspec.structs.asdict(self.about.recipe.detector).items():
            if used[name] != value:
                raise StreamgazeError(
                    f"the model knows fixations found with detector.{name} = {value}, not {used[name]}; "
                    "use the detector settings that it was trained with, or train anew"
                )


def load_model(folder: Path) -> Model:
    arrays, about = unpack(folder, "model", About)
    encoder = Encoder({str(name): size for name, size in about.sizes.items()}, about.recipe.length)
    try:
        encoder.load_state_dict({name: torch.tensor(array) for name, array in arrays.items()})
    except RuntimeError as error:
        raise damaged(folder, "model", error) from error
    return Model(about, encoder.eval().to(best_device()))
