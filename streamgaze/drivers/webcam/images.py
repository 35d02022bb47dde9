"""Pictures, and the small grey patches that are cut out of them."""

import math

import cv2
import numpy as np
from numpy.typing import NDArray

from streamgaze.compiled import Floats

Image = NDArray[np.uint8]
Patches = NDArray[np.float32]


def to_grey(image: Image) -> Image:
    return image if image.ndim == 2 else np.asarray(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), np.uint8)


def cut_patch(image: Image, x: float, y: float, axes: Floats, width: int, height: int, finest: int = 3) -> Patches:
    """A grey patch around (x, y). The columns of `axes` are the image steps for one patch pixel right and down."""
    (a, b), (c, d) = axes.tolist()
    # A large face is sampled finely and then averaged down, which lowers noise where skipping pixels would alias.
    fine = min(max(1, round(math.hypot(a, c) + 0.2)), finest)
    a, b, c, d = a / fine, b / fine, c / fine, d / fine
    across, down = (width * fine - 1) / 2, (height * fine - 1) / 2
    patch = cv2.warpAffine(
        image,
        np.array([[a, b, x - a * across - b * down], [c, d, y - c * across - d * down]]),
        (width * fine, height * fine),
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_REPLICATE,
    )
    grey = to_grey(np.asarray(patch, np.uint8)).astype(np.float32)
    return np.asarray(cv2.resize(grey, (width, height), interpolation=cv2.INTER_AREA), np.float32) if fine > 1 else grey
