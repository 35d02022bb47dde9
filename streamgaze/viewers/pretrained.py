"""ResNet and CLIP, by their names on the Hugging Face hub or from folders."""

import hashlib
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import torch
import transformers
from transformers.utils import constants

from streamgaze.errors import StreamgazeError
from streamgaze.viewers.cache import Features
from streamgaze.viewers.network import best_device
from streamgaze.viewers.viewports import Image


class Pretrained:
    def __init__(self, kind: Any, name: str, option: str) -> None:
        self._name, self._option = name, option
        transformers.logging.set_verbosity_error()  # it would list the classifier's weights, which are not needed
        transformers.logging.disable_progress_bar()
        model, report = self._load(kind, output_loading_info=True)
        # Transformers fills what a checkpoint lacks with random numbers.
        if any(not key.endswith("num_batches_tracked") for key in report["missing_keys"]):
            raise StreamgazeError(f"{name} does not hold the weights of a {kind.__name__}; check {option}")
        self._device = best_device()
        self._model = model.float().eval().to(self._device)

    def _load(self, kind: Any, **options: Any) -> Any:
        try:
            return kind.from_pretrained(self._name, **options)
        except Exception as error:  # the hub, the file formats and the models each have errors of their own
            cause = (str(error).strip().splitlines() or [type(error).__name__])[0][:200]
            raise StreamgazeError(
                f"cannot load {self._name} ({cause}); give {self._option} a name on the hub or a folder with the "
                "model, or train with other --parts"
            ) from error

    @cached_property
    def fingerprint(self) -> bytes:
        """Saved models hold this, so it must not depend on how a release of Transformers names or orders weights."""
        starts = (weights.detach().flatten()[:4096].cpu().numpy().tobytes() for weights in self._model.parameters())
        return hashlib.sha256(b"".join(sorted(starts))).digest()

    def _pixels(self, views: Sequence[Image], mean: Sequence[float], spread: Sequence[float]) -> torch.Tensor:
        pixels = (np.stack(views).astype(np.float32) / 255 - np.array(mean, np.float32)) / np.array(spread, np.float32)
        return torch.from_numpy(pixels).to(self._device).permute(0, 3, 1, 2)


class ResNet(Pretrained):
    def __init__(self, name: str) -> None:
        super().__init__(transformers.ResNetModel, name, "--resnet")
        self._model.to(memory_format=torch.channels_last)

    @torch.inference_mode()
    def images(self, views: Sequence[Image]) -> Features:
        pixels = self._pixels(views, constants.IMAGENET_DEFAULT_MEAN, constants.IMAGENET_DEFAULT_STD)
        return np.asarray(self._model(pixels).pooler_output.flatten(1).cpu())


class Clip(Pretrained):
    def __init__(self, name: str) -> None:
        super().__init__(transformers.CLIPModel, name, "--clip")
        self._tokenizer = self._load(transformers.AutoTokenizer)
        self._texts: dict[str, Features] = {}
        self.size: int = self._model.config.projection_dim

    @torch.inference_mode()
    def images(self, views: Sequence[Image]) -> Features:
        pixels = self._pixels(views, constants.OPENAI_CLIP_MEAN, constants.OPENAI_CLIP_STD)
        side = self._model.config.vision_config.image_size
        pixels = torch.nn.functional.interpolate(pixels, (side, side), mode="bicubic")
        return _unit_rows(self._model.get_image_features(pixel_values=pixels).pooler_output)

    @torch.inference_mode()
    def texts(self, things: Sequence[str]) -> Features:
        """A unit vector for each description."""
        longest = self._model.config.text_config.max_position_embeddings
        for thing in things:
            if thing not in self._texts:
                prompt = f"a photo of {thing.replace('_', ' ')}"
                ids = self._tokenizer(prompt, truncation=True, max_length=longest, return_tensors="pt").input_ids
                self._texts[thing] = _unit_rows(self._model.get_text_features(ids.to(self._device)).pooler_output)[0]
        return np.array([self._texts[thing] for thing in things], np.float32).reshape(-1, self.size)

    @torch.inference_mode()
    def choose(self, images: Features, labels: Sequence[str]) -> Features:
        """For each image's features, the labels' text features, weighted by how likely CLIP finds each."""
        texts = self.texts(labels)
        odds = torch.from_numpy(images @ texts.T) * self._model.logit_scale.exp().cpu()
        return np.asarray(odds.softmax(1).numpy() @ texts)


def _unit_rows(rows: torch.Tensor) -> Features:
    return np.asarray(torch.nn.functional.normalize(rows, dim=1).cpu())
