"""Gaze as unit vectors (x right, y up, z forward), many at a time."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]


def unit(vectors: Floats) -> Floats:
    scaled: Floats = vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)
    return scaled


def to_vectors(x: Floats, y: Floats, headset: bool) -> Floats:
    """A headset gives azimuth and elevation; on a screen each angle is the arc tangent of its own offset."""
    a, e = np.radians(x), np.radians(y)
    if headset:
        return np.stack((np.cos(e) * np.sin(a), np.sin(e), np.cos(e) * np.cos(a)), -1)
    return unit(np.stack((np.tan(a), np.tan(e), np.ones_like(a)), -1))


def to_angles(vectors: Floats, headset: bool) -> tuple[Floats, Floats]:
    x, y, z = np.moveaxis(vectors, -1, 0)
    return np.degrees(np.arctan2(x, z)), np.degrees(np.arctan2(y, np.hypot(x, z) if headset else z))


def axes(ahead: Floats) -> tuple[Floats, Floats]:
    """Right and up for an upright viewer who faces `ahead`. They are defined at the poles too."""
    azimuth = np.arctan2(ahead[..., 0], ahead[..., 2])
    right = np.stack((np.cos(azimuth), np.zeros_like(azimuth), -np.sin(azimuth)), -1)
    return right, np.cross(ahead, right)


def offsets(centres: Floats, vectors: Floats) -> NDArray[np.complex128]:
    """Degrees right (real) and up (imaginary) of each centre (n, 3) to its own vectors (n, k, 3)."""
    right, up, ahead = (np.einsum("nd,nkd->nk", axis, vectors) for axis in (*axes(centres), centres))
    aside = right + 1j * up
    found: NDArray[np.complex128] = aside * np.degrees(np.arctan2(abs(aside), ahead)) / np.maximum(abs(aside), 1e-12)
    return found
