"""The irises in a single picture."""

import math
import threading
from typing import Any

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from streamgaze.drivers.webcam.images import Image
from streamgaze.drivers.webcam.tracker import EyeTracker
from streamgaze.errors import StreamgazeError

_own = threading.local()


def locate_irises(image: ArrayLike) -> tuple[tuple[float, float], tuple[float, float]] | None:
    """The iris centres of the largest face as (x, y) pixels, the image's left one first, or None if there is no face.

    The image is grey, BGR or BGRA, as OpenCV reads it, of any range. (0, 0) is the centre of the first pixel.
    """
    pixels = np.asarray(image)
    shaped = pixels.ndim == 2 or (pixels.ndim == 3 and pixels.shape[2] in (1, 3, 4))
    kind = pixels.dtype.kind
    if not shaped or pixels.size == 0 or kind not in "uif" or (kind == "f" and not np.isfinite(pixels).all()):
        found = "None (did cv2.imread find the file?)" if image is None else f"shape {pixels.shape}, {pixels.dtype}"
        raise StreamgazeError(
            f"locate_irises needs a grey, BGR or BGRA image as an array of finite numbers, not {found}"
        )
    if not hasattr(_own, "tracker"):
        _own.tracker = EyeTracker()
    eyes = _own.tracker.locate(_full_range_grey(np.atleast_3d(pixels)))
    if eyes is None:
        return None
    (x0, y0), (x1, y1) = eyes.irises.tolist()
    return (x0, y0), (x1, y1)


def _full_range_grey(pixels: NDArray[Any]) -> Image:
    """Stretched to 0..255, since the cascade passes over places of low contrast."""
    deep = pixels.dtype != np.uint8
    pixels = np.ascontiguousarray(pixels, np.float32 if deep else np.uint8)
    grey = pixels[..., 0] if pixels.shape[2] == 1 else cv2.cvtColor(pixels, cv2.COLOR_BGR2GRAY)
    if deep:  # a few hot pixels must not squeeze the rest into one grey level
        step = 1 + math.isqrt(grey.size) // 100
        low, high = np.percentile(grey[::step, ::step], [0.1, 99.9]).tolist()
        grey = np.clip(grey, low - (high - low) / 2, high + (high - low) / 2)
    return np.asarray(cv2.normalize(grey, np.empty(grey.shape, np.uint8), 0, 255, cv2.NORM_MINMAX, cv2.CV_8U), np.uint8)
