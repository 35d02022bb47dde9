"""Measures how the head has turned from the shift of the nose against the eyes.

The nose stands some 25 mm in front of the eye corners, so it slides across them as the head turns or moves past the
camera. It is matched against a picture taken at calibration, which needs no training and cannot drift.
"""

import cv2
import numpy as np

from streamgaze.compiled import Floats
from streamgaze.drivers.webcam.images import Image, Patches, cut_patch

PIXELS_PER_EYE_DISTANCE = 36
NOSE_SHAPE = 14, 20  # rows, columns
NOSE_BELOW_EYES = 0.58  # eye distances
REACH = 9  # pixels; a turn of about 35 degrees
MIN_MATCH = 0.4


def _surroundings(image: Image, centres: Floats) -> Patches:
    """The upright area around the nose, without the slow shading that changes with the light."""
    (x0, y0), (x1, y1) = centres.tolist()
    dx, dy = x1 - x0, y1 - y0
    x, y = (x0 + x1) / 2 - NOSE_BELOW_EYES * dy, (y0 + y1) / 2 + NOSE_BELOW_EYES * dx
    axes = np.array([[dx, -dy], [dy, dx]]) / PIXELS_PER_EYE_DISTANCE
    patch = cut_patch(image, x, y, axes, NOSE_SHAPE[1] + 2 * REACH, NOSE_SHAPE[0] + 2 * REACH, finest=2)
    return np.asarray(cv2.GaussianBlur(patch, (3, 3), 0) - cv2.blur(patch, (9, 9)), np.float32)


def nose_picture(image: Image, centres: Floats) -> Patches:
    return _surroundings(image, centres)[REACH:-REACH, REACH:-REACH].copy()


def nose_shift(image: Image, centres: Floats, nose: Patches) -> complex | None:
    """How far the nose lies right of (real) and below (imaginary) its place in `nose`, in eye distances."""
    match = cv2.matchTemplate(_surroundings(image, centres), nose, cv2.TM_CCOEFF_NORMED)
    _, best, _, (x, y) = cv2.minMaxLoc(match)
    if best < MIN_MATCH or not (0 < x < 2 * REACH and 0 < y < 2 * REACH):
        return None
    right, down = _peak(*match[y, x - 1 : x + 2].tolist()), _peak(*match[y - 1 : y + 2, x].tolist())
    return complex(x + right - REACH, y + down - REACH) / PIXELS_PER_EYE_DISTANCE


def _peak(before: float, top: float, after: float) -> float:
    """Where the parabola through three equally spaced values has its top."""
    return (after - before) / (2 * (2 * top - before - after) + 1e-12)
