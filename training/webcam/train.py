"""Trains the eye network and writes it as ONNX. Needs torch and onnx.

python -m training.webcam.train BIOID_FOLDER
"""

import argparse
import time
from pathlib import Path

import cv2
import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn import functional

from streamgaze.drivers.webcam.network import CELLS, EYE_DISTANCE, PATCH_HEIGHT, PATCH_WIDTH, POINTS, WEIGHTS
from training.webcam.batches import cut, not_an_eye, real_eyes
from training.webcam.bioid import HELD_OUT, read_faces
from training.webcam.render import Eye, render_eye

# A batch: rendered eyes, real eyes (each seen twice) and places without an eye.
RENDERED, REAL, EMPTY = 38, 10, 6


def layer(inputs: int, outputs: int, size: int = 3, stride: int = 1) -> nn.Sequential:
    convolution = nn.Conv2d(inputs, outputs, size, stride, size // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


class EyeNet(nn.Module):
    """Each 4x4 cell votes, with a weight and an offset, for each point; two more maps give presence and error."""

    def __init__(self) -> None:
        super().__init__()
        self.fine = nn.Sequential(layer(1, 16, 5, 2), layer(16, 16), layer(16, 32, stride=2), layer(32, 32))
        self.coarse = nn.Sequential(
            layer(32, 64, stride=2), layer(64, 64), layer(64, 64), layer(64, 32, 1), nn.Upsample(scale_factor=2)
        )
        self.merge = layer(32, 32)
        self.head = nn.Conv2d(32, 3 * POINTS + 2, 1)

    def forward(self, patches: Tensor) -> Tensor:
        fine = self.fine(patches)
        merged = self.merge(fine + self.coarse(fine))
        with torch.autocast("cpu", enabled=False):  # half precision is too coarse for sub-pixel offsets
            return self.head(merged.float())


def decode(maps: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """The differentiable twin of `network.decode`: points, presence logit, log iris error and the votes' weights."""
    maps = maps.flatten(2)
    weights = maps[:, :POINTS].softmax(2)
    votes = maps[:, POINTS : 3 * POINTS].unflatten(1, (POINTS, 2)) + torch.from_numpy(CELLS)
    return (
        (votes * weights[:, :, None]).sum(3),
        maps[:, -2].mean(1),
        (maps[:, -1] * weights[:, 0].detach()).sum(1),
        weights,
    )


def distance(a: Tensor, b: Tensor, slack: float = 0.1) -> Tensor:
    return ((a - b).square().sum(-1) + slack**2).sqrt()


def batch_loss(net: EyeNet, rng: Generator, rendered: list[list[Eye]], real: list[Eye]) -> dict[str, Tensor]:
    """`rendered` holds each person at one moment or at two."""
    moments = len(rendered[0])
    drawn = [eye for i in rng.integers(len(rendered), size=RENDERED // moments) for eye in rendered[i]]
    photos = [real[i] for i in rng.integers(len(real), size=REAL)]
    empty = [not_an_eye(rng, eye) for eye in photos[:EMPTY]]
    plain, slid = cut(rng, empty + drawn + photos), cut(rng, photos, slide_iris=True)
    patches, axes, centres, truth = (
        torch.from_numpy(np.concatenate([getattr(plain, name), getattr(slid, name)]))
        for name in ("patches", "axes", "centres", "points")
    )
    with torch.autocast("cpu", torch.bfloat16):
        maps = net(patches[:, None].contiguous(memory_format=torch.channels_last))
    points, presence, log_error, weights = decode(maps)
    is_eye = (torch.arange(len(patches)) >= EMPTY).float()
    eyes, made, shot = slice(EMPTY, None), slice(EMPTY, EMPTY + RENDERED), slice(EMPTY + RENDERED, None)
    error = distance(points, truth)
    seen = torch.tensor([max(eye.iris_seen, 0.15) for eye in drawn])

    # Real eyes have no labelled corners or lids. Those must be the same in both views, and of a likely size and place.
    first, second = (torch.einsum("nij,nkj->nki", axes[shot], points[shot]) + centres[shot, None]).split(REAL)
    first_gaze, second_gaze = (torch.einsum("nij,nj->ni", axes[shot], (points - truth)[shot, 0])).split(REAL)
    size = torch.tensor([eye.eye_distance_px for eye in photos])
    width = distance(first[:, 1], first[:, 2]) / size
    off_centre = distance(first[:, 1:3].mean(1), torch.from_numpy(np.stack([e.points[0] for e in photos]))) / size

    spread = ((torch.from_numpy(CELLS) - points.detach()[..., None]).square().sum(2) * weights).sum(2)
    losses = {
        "iris": 1.5 * (error[made, 0] * seen).mean(),
        "outline": 0.7 * error[made, 1:].mean(),
        "real": 0.7 * distance(points[shot, 0], truth[shot, 0], 0.7).mean(),
        "same": 0.5 * distance(first[:, 1:], second[:, 1:]).mean() + 0.5 * distance(first_gaze, second_gaze).mean(),
        "likely": 10 * (((width - 0.43).abs() - 0.05).relu() + (off_centre - 0.07).relu()).mean(),
        "presence": 2 * functional.binary_cross_entropy_with_logits(presence, is_eye),
        "error": 0.1 * (error[eyes, 0].detach() * (-log_error[eyes]).exp() + log_error[eyes]).mean(),
        "focus": 0.003 * spread[eyes].mean(),
    }
    if moments == 2:
        # Calibration removes a person's constant error. What spoils gaze is error that changes from moment to moment.
        unit = torch.tensor([eye.eye_distance_px / EYE_DISTANCE for eye in drawn])[:, None, None]
        miss = torch.einsum("nij,nkj->nki", axes[made], (points - truth)[made]) / unit
        iris, middle, both_seen = miss[:, 0], miss[:, 1:3].mean(1), seen[::2] * seen[1::2]
        losses["steady"] = 2 * sum(
            (distance(part[::2], part[1::2], 0.05) * both_seen).mean() for part in (middle, iris - middle)
        )
    return losses


def train(net: EyeNet, rng: Generator, rendered: list[list[Eye]], real: list[Eye], steps: int, rate: float) -> None:
    optimiser = torch.optim.AdamW(net.parameters(), weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, rate, total_steps=steps, pct_start=0.05, anneal_strategy="linear", final_div_factor=50
    )
    history = []
    for step in range(1, steps + 1):
        losses = batch_loss(net, rng, rendered, real)
        optimiser.zero_grad()
        total = torch.stack(list(losses.values()))
        total.sum().backward()
        optimiser.step()
        schedule.step()
        history.append(total.detach().numpy())
        if step % 500 == 0:
            means = " ".join(f"{k} {v:.3f}" for k, v in zip(losses, np.mean(history[-500:], 0), strict=True))
            print(f"step {step} cpu {time.process_time():.0f} s: {means}", flush=True)


def export(net: EyeNet, path: Path) -> None:
    example = torch.zeros(2, 1, PATCH_HEIGHT, PATCH_WIDTH)
    torch.onnx.export(net.eval().to(memory_format=torch.contiguous_format), (example,), path, dynamo=False)


def learn_eyes(net: EyeNet, real: list[Eye], effort: float) -> None:
    rng = np.random.default_rng(0)
    count = round(80_000 * effort)
    rendered = [[render_eye(rng, real[rng.integers(len(real))] if i % 2 else None)] for i in range(count)]
    train(net, rng, rendered, real, round(36_000 * effort), 5e-3)


def learn_steadiness(net: EyeNet, real: list[Eye], effort: float) -> None:
    rng = np.random.default_rng(1)
    photos = [real[rng.integers(len(real))] if i % 2 else None for i in range(round(20_000 * effort))]
    pairs = [
        [render_eye(np.random.default_rng([2, i]), photo, rng) for _ in range(2)] for i, photo in enumerate(photos)
    ]
    train(net, rng, pairs, real, round(12_000 * effort), 1.5e-3)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bioid", type=Path, help="folder with labels.csv and images/")
    parser.add_argument("--out", type=Path, default=WEIGHTS)
    parser.add_argument("--effort", type=float, default=1.0, help="scales the numbers of rendered eyes and of steps")
    parser.add_argument("--also-hold-out", nargs="*", default=[], metavar="SUBJECT", help="people to tune on")
    options = parser.parse_args()
    torch.set_num_threads(1)
    cv2.setNumThreads(1)
    torch.manual_seed(0)
    left_out = HELD_OUT | set(options.also_hold_out)
    real = [eye for face in read_faces(options.bioid) if face.subject not in left_out for eye in real_eyes(face)]
    net = EyeNet().to(memory_format=torch.channels_last)
    learn_eyes(net, real, options.effort)
    learn_steadiness(net, real, options.effort)
    export(net, options.out)


if __name__ == "__main__":
    main()
