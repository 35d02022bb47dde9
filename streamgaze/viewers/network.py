"""The encoder: tokens fused from their parts, and a Transformer that sums them up.

Saved models depend on every constant and step here; a change needs a new format version that still reads the old.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from streamgaze.viewers.fixations import Fixations
from streamgaze.viewers.scanpaths import sample

WIDTH, HEADS, LAYERS = 48, 2, 2
FEATURE_AXES = 32  # principal axes that are kept of a pretrained model's features
_SOFT_LIMIT = 1.5  # standard deviations; a blink's wild values must not outweigh a scanpath
_CLS_GAIN = 0.01  # with more, the few viewers in training are learnt by heart
_POSITION_GAIN = 0.3
_FITTED_ROWS = 20_000
_MEASURED = ("coordinates", "dynamics")


def best_device() -> torch.device:
    return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")


class Batch(NamedTuple):
    parts: dict[str, Tensor]  # scanpaths, tokens, values
    weights: Tensor  # of each token; the repeats of a fixation share a weight of one


def make_batch(paths: Sequence[Fixations], parts: Sequence[str], length: int, device: torch.device) -> Batch:
    picks = [sample(path.duration, length) for path in paths]
    weights = torch.tensor(np.array([1 / np.bincount(rows)[rows] for rows in picks], np.float32), device=device)
    stacked = {name: np.stack([p.parts[name][rows] for p, rows in zip(paths, picks, strict=True)]) for name in parts}
    tensors = {name: torch.from_numpy(values).to(device) for name, values in stacked.items()}
    return Batch(tensors, weights)


class Scaler(nn.Module):
    """Brings one part to a common scale. Measures are standardised; features are reduced to their main axes."""

    centre: Tensor
    matrix: Tensor

    def __init__(self, size: int, measured: bool) -> None:
        super().__init__()
        self.measured = measured
        self.size = size if measured else min(size, FEATURE_AXES)
        self.register_buffer("centre", torch.zeros(size))
        self.register_buffer("matrix", torch.zeros(size, self.size))

    def fit(self, rows: Tensor) -> None:
        self.centre.copy_(rows.nanmean(0).nan_to_num())
        rows = rows - self.centre
        if self.measured:
            spread = rows.square().nanmean(0).sqrt()
            # What never varied in training is ignored, not magnified.
            self.matrix.copy_(torch.where(spread > 1e-5, 1 / spread, 0).diag())
        else:
            _, strengths, axes = torch.svd_lowrank(rows, min(self.size, len(rows)), niter=4)
            spread = strengths[:8].square().mean().sqrt() / len(rows) ** 0.5
            self.matrix[:, : axes.shape[1]] = axes / spread if spread > 1e-5 else 0

    def forward(self, values: Tensor) -> Tensor:
        return torch.tanh((values - self.centre).nan_to_num(0, 0, 0) @ self.matrix / _SOFT_LIMIT)


class Encoder(nn.Module):
    """`sizes` gives the number of values in each part of a token."""

    centre: Tensor
    whitening: Tensor

    def __init__(self, sizes: Mapping[str, int], length: int) -> None:
        super().__init__()
        self.sizes, self.length = dict(sizes), length
        scalers = {name: Scaler(size, name in _MEASURED) for name, size in sizes.items()}
        self.scalers = nn.ModuleDict(scalers)
        self.embeddings = nn.ModuleDict({name: nn.Linear(scaler.size, WIDTH) for name, scaler in scalers.items()})
        self.fusion = nn.Linear(WIDTH * len(sizes), WIDTH)
        self.cls = nn.Parameter(torch.zeros(1, 1, WIDTH))
        waves = torch.linspace(0, torch.pi, length)[:, None] * torch.arange(1, WIDTH + 1) ** 0.5
        self.positions = nn.Parameter(_POSITION_GAIN * waves.cos())
        self.layers = nn.Sequential(
            *(
                nn.TransformerEncoderLayer(WIDTH, HEADS, 2 * WIDTH, dropout=0.0, batch_first=True, norm_first=True)
                for _ in range(LAYERS)
            )
        )
        self.size = sum(scaler.size for scaler in scalers.values())
        self.head = nn.Linear(WIDTH, self.size, bias=False)
        self.gate = nn.Linear(WIDTH, 1, bias=False)
        for layer in (self.head, self.gate):
            nn.init.zeros_(layer.weight)
        self.register_buffer("centre", torch.zeros(self.size))
        self.register_buffer("whitening", torch.eye(self.size))

    def fit_scalers(self, paths: Sequence[Fixations]) -> None:
        stride = 1 + sum(map(len, paths)) // _FITTED_ROWS
        for name, scaler in self.scalers.items():
            assert isinstance(scaler, Scaler)
            scaler.fit(torch.from_numpy(np.concatenate([path.parts[name][::stride] for path in paths])))

    def batch(self, paths: Sequence[Fixations]) -> Batch:
        return make_batch(paths, list(self.sizes), self.length, self.centre.device)

    def summarise(self, batch: Batch) -> Tensor:
        """The [CLS] token's output, added to a mean of the inputs in which the Transformer weighs each fixation.

        The mean keeps differences which none of the few viewers in training happened to show. Which fixations tell
        much about a viewer is the same for everybody, so the weights carry over to new viewers.
        """
        scaled = {name: scale(batch.parts[name]) for name, scale in self.scalers.items()}
        tokens = self.fusion(torch.cat([self.embeddings[name](values) for name, values in scaled.items()], -1))
        encoded = self.layers(torch.cat((self.cls.expand(len(tokens), -1, -1), tokens + self.positions), 1))
        encoded = nn.functional.layer_norm(encoded, (WIDTH,))
        weights = batch.weights[..., None] * self.gate(encoded[:, 1:]).sigmoid()
        means = (torch.cat(list(scaled.values()), -1) * weights).sum(1) / weights.sum(1)
        summary: Tensor = means + _CLS_GAIN * self.head(encoded[:, 0])
        return summary

    def forward(self, batch: Batch) -> Tensor:
        """Unit embeddings."""
        return nn.functional.normalize((self.summarise(batch) - self.centre) @ self.whitening, dim=-1)
