"""Cuts randomly placed, turned and lit training patches out of rendered and photographed eyes."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from streamgaze.drivers.webcam.network import EYE_DISTANCE, PATCH_HEIGHT, PATCH_WIDTH, standardise
from training.webcam.bioid import Face
from training.webcam.render import Eye, Plane

GRID_X = (np.arange(PATCH_WIDTH, dtype=np.float32) - (PATCH_WIDTH - 1) / 2)[None, None, :]
GRID_Y = (np.arange(PATCH_HEIGHT, dtype=np.float32) - (PATCH_HEIGHT - 1) / 2)[None, :, None]


@dataclass(frozen=True)
class Views:
    """Patches with the way back from them: patch point p lies at `axes @ p + centres` in the eye's picture."""

    patches: Plane
    axes: Plane
    centres: Plane
    points: Plane  # in patch pixels from the patch's middle


def real_eyes(face: Face) -> list[Eye]:
    """Both eyes of a face, the second mirrored so that its nose is on the right too. Only the iris is labelled."""
    image, (left, right) = face.image(), face.irises
    distance = float(np.linalg.norm(right - left))
    mirrored = np.array([image.shape[1] - 1 - right[0], right[1]])
    return [
        Eye(picture, np.tile(iris, (5, 1)).astype(np.float32), distance)
        for picture, iris in ((image, left), (cv2.flip(image, 1), mirrored))
    ]


def not_an_eye(rng: Generator, eye: Eye) -> Eye:
    """A place in a photograph that is clear of both eyes: often brow, nose or mouth, at any size."""
    iris, distance = eye.points[0], eye.eye_distance_px
    while True:
        near = rng.random() < 0.6
        place = iris + distance * rng.normal(0.3, 0.7, 2) if near else rng.random(2) * eye.image.shape[::-1]
        dx, dy = (place - iris) / distance
        if abs(dy) > 0.33 or min(abs(dx), abs(dx - 1)) > 0.42:
            size = distance * rng.uniform(0.5, 1.1 if near else 2)
            return Eye(eye.image, np.tile(place, (5, 1)).astype(np.float32), size)


def cut(rng: Generator, eyes: list[Eye], slide_iris: bool = False) -> Views:
    """Most patches are as well placed as in tracking; the others as badly as after a face detector.

    People in photographs look at the camera. `slide_iris` moves the iris sideways between its corners, so that the
    network cannot learn to answer with the middle of the eye.
    """
    n = len(eyes)
    points = np.stack([eye.points for eye in eyes])
    unit = np.array([eye.eye_distance_px / EYE_DISTANCE for eye in eyes])
    rough = np.where(rng.random(n) < 0.3, 1.0, 0.4)
    scale, angle = unit * np.exp(rng.normal(0, 0.16, n) * rough), rng.normal(0, 0.17, n) * rough
    cos, sin, aspect = scale * np.cos(angle), scale * np.sin(angle), np.exp(rng.normal(0, 0.05, n))
    axes = np.stack([cos, -sin * aspect, sin, cos * aspect], 1).reshape(n, 2, 2).astype(np.float32)
    shift = np.clip(rng.normal(0, 5, (n, 2)), -10, 10) * (rough * unit)[:, None]
    centres = (points[:, 1:3].mean(1) + shift).astype(np.float32)
    map_x, map_y = (
        axes[:, k, 0, None, None] * GRID_X + axes[:, k, 1, None, None] * GRID_Y + centres[:, k, None, None]
        for k in (0, 1)
    )
    if slide_iris:
        slide = (rng.uniform(-3.2, 3.2, n) * unit).astype(np.float32)
        points[:, 0, 0] += slide
        size = unit.astype(np.float32)[:, None, None]
        dx, dy = (map_x - points[:, 0, 0, None, None]) / size, (map_y - points[:, 0, 1, None, None]) / size
        ahead = 13.5 - np.sign(dx) * slide[:, None, None] / size
        pull = np.clip((ahead - np.abs(dx)) / (ahead - 6), 0, 1) * np.clip((9 - np.abs(dy)) / 4, 0, 1)
        map_x -= slide[:, None, None] * pull
    patches = np.stack(
        [
            cv2.remap(eye.image, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
            for eye, x, y in zip(eyes, map_x, map_y, strict=True)
        ]
    )
    in_patch = np.einsum("nij,nkj->nki", np.linalg.inv(axes), points - centres[:, None])
    return Views(relight(rng, patches.astype(np.float32)), axes, centres, in_patch)


def relight(rng: Generator, patches: Plane) -> Plane:
    def normal(spread: float) -> Plane:
        return spread * rng.standard_normal((len(patches), 1, 1), np.float32)

    for index in np.flatnonzero(rng.random(len(patches)) < 0.2):
        patches[index] = cv2.GaussianBlur(patches[index], (5, 5), rng.uniform(0.5, 1.3))
    for index in np.flatnonzero(rng.random(len(patches)) < 0.08):
        smear = (int(rng.choice([3, 5])), 1)  # a moving head
        patches[index] = cv2.blur(patches[index], smear if rng.random() < 0.6 else smear[::-1])
    for index in np.flatnonzero(rng.random(len(patches)) < 0.1):
        x, y, width, height = rng.uniform([-14, -9, 2, 1], [14, 6, 10, 4])  # a reflection in glasses
        shape = np.exp(-(((GRID_X[0] - x) / width) ** 2) - ((GRID_Y[0] - y) / height) ** 2)
        speckle = cv2.resize(rng.standard_normal((11, 16), np.float32), (PATCH_WIDTH, PATCH_HEIGHT))
        patches[index] += rng.uniform(0.5, 1.8) * patches[index].mean() * shape * np.maximum(speckle + 0.3, 0)
    light = np.log(patches / 255 + 0.004) * np.exp(normal(0.25)) + normal(0.007) * GRID_X + normal(0.007) * GRID_Y
    patches = np.minimum(255 * np.exp(light + normal(0.25) - 0.1), 255)
    grain = rng.random(patches.shape, np.float32) - 0.5
    return standardise(patches + grain * normal(0.25) * patches.std((1, 2), keepdims=True))
