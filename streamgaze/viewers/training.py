"""Contrastive training: views of one viewer's scanpaths are drawn together, and other viewers' pushed away."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence

import numpy as np
import torch
from torch import Tensor

from streamgaze.errors import StreamgazeError
from streamgaze.viewers.directions import axes, unit
from streamgaze.viewers.dynamics import SPEED_POWERS
from streamgaze.viewers.fixations import Fixations
from streamgaze.viewers.network import Encoder, best_device
from streamgaze.viewers.recipe import Recipe
from streamgaze.viewers.scanpaths import MIN_FIXATIONS, Scanpath

STEPS = 300
_VIEWS = 48  # in a batch
_TEMPERATURE, _LEARNING_RATE, _WEIGHT_DECAY = 0.1, 2e-3, 0.1
_SPEED_SPREAD, _SHIFT_DEG = 0.03, 1.5
# Training takes mostly short crops, since whole scanpaths are told apart so easily that they teach little. Whitening
# takes long ones, or chance within a scanpath would hide how scenes differ, and viewers would be grouped by scene.
_TRAINING_CROP, _WHITENING_CROP = 0.0, 0.6
_WHITENING_BATCHES, _SHRINKAGE = 60, 0.1


def augment(path: Fixations, least_share: float, rng: np.random.Generator) -> Fixations:
    """A random stretch, played a little faster or slower, and shifted as by a calibration error."""
    shortest = max(least_share * len(path), min(len(path), MIN_FIXATIONS - 1))
    count = round(shortest * (len(path) / shortest) ** rng.random())
    first = int(rng.integers(len(path) - count + 1))
    view = path[first : first + count]
    dynamics = view.parts["dynamics"].copy()
    dynamics[:, : len(SPEED_POWERS)] += rng.normal(0, _SPEED_SPREAD) * np.array(SPEED_POWERS)
    (right, up), (dx, dy) = axes(view.directions), np.radians(rng.normal(0, _SHIFT_DEG, 2))
    view.parts |= {"dynamics": dynamics, "coordinates": unit(view.directions + dx * right + dy * up).astype(np.float32)}
    return view


def contrastive_loss(vectors: Tensor, owners: Tensor) -> Tensor:
    """NT-Xent over unit vectors, with every other view of the same owner as a positive."""
    itself = torch.eye(len(vectors), dtype=torch.bool, device=vectors.device)
    log_odds = (vectors @ vectors.T / _TEMPERATURE).masked_fill(itself, -1e4).log_softmax(1)
    return -log_odds[(owners[:, None] == owners) & ~itself].mean()


def _draw(
    viewers: Sequence[Sequence[Fixations]], crop: float, rng: np.random.Generator
) -> tuple[list[Fixations], list[int]]:
    """Views of several viewers, each from different scanpaths where there are enough."""
    chosen = rng.permutation(len(viewers))[: _VIEWS // 2].tolist()
    each = _VIEWS // len(chosen)
    views = [
        augment(viewers[v][int(i)], crop, rng)
        for v in chosen
        for i in np.resize(rng.permutation(len(viewers[v])), each)
    ]
    return views, [viewer for viewer in chosen for _ in range(each)]


def train_encoder(
    paths: Sequence[Scanpath],
    recipe: Recipe,
    steps: int = STEPS,
    seed: int = 0,
    track: Callable[[range], Iterable[int]] = iter,
) -> Encoder:
    """It needs to know only which scanpaths are one person's. `track` wraps the steps, to show progress."""
    by_viewer: dict[str, list[Fixations]] = defaultdict(list)
    for path in paths:
        by_viewer[path.viewer].append(path.fixations)
    viewers = list(by_viewer.values())
    if len(viewers) < 2:
        raise StreamgazeError(
            "training contrasts viewers, and there is only one; give more recordings, or check --viewer"
        )
    rng, device = np.random.default_rng(seed), best_device()
    torch.manual_seed(seed)
    encoder = Encoder({name: viewers[0][0].parts[name].shape[1] for name in recipe.parts}, recipe.length)
    encoder.fit_scalers([path.fixations for path in paths])
    encoder.to(device)
    fit_whitening(encoder, viewers, rng)
    optimiser = torch.optim.AdamW(encoder.parameters(), weight_decay=_WEIGHT_DECAY)
    for step in track(range(steps)):
        optimiser.param_groups[0]["lr"] = _LEARNING_RATE * min((step + 1) / 20, math.cos(math.pi / 2 * step / steps))
        views, owners = _draw(viewers, _TRAINING_CROP, rng)
        summaries = encoder.summarise(encoder.batch(views))
        # Centred on the batch, or the easiest way down would be to make all embeddings alike.
        vectors = torch.nn.functional.normalize((summaries - summaries.mean(0)) @ encoder.whitening, dim=-1)
        loss = contrastive_loss(vectors, torch.tensor(owners, device=device))
        optimiser.zero_grad()
        torch.autograd.backward(loss)
        optimiser.step()
    fit_whitening(encoder.eval(), viewers, rng)
    return encoder


@torch.no_grad()
def fit_whitening(encoder: Encoder, viewers: Sequence[Sequence[Fixations]], rng: np.random.Generator) -> None:
    """Scale the embedding so that what varies within a viewer, from scene to scene, counts for little."""
    drawn = (_draw(viewers, _WHITENING_CROP, rng) for _ in range(_WHITENING_BATCHES))
    batches = [(encoder.summarise(encoder.batch(views)).cpu().numpy(), who) for views, who in drawn]
    vectors, owners = (np.concatenate(column).astype(np.float64) for column in zip(*batches, strict=True))
    encoder.centre.copy_(torch.from_numpy(vectors.mean(0)))
    for owner in np.unique(owners):
        vectors[owners == owner] -= vectors[owners == owner].mean(0)
    within = vectors.T @ vectors / len(vectors)
    variances = np.diag(within) + 1e-4
    strengths, directions = np.linalg.eigh((1 - _SHRINKAGE) * within + _SHRINKAGE * np.diag(variances))
    encoder.whitening.copy_(torch.from_numpy(directions / np.sqrt(strengths)))
