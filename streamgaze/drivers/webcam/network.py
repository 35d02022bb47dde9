"""The eye network: two small grey patches in, the landmarks of both eyes out."""

from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from streamgaze.compiled import Floats
from streamgaze.drivers.webcam.images import Patches

WEIGHTS = Path(__file__).with_name("eyes.onnx")
PATCH_WIDTH, PATCH_HEIGHT = 48, 32
EYE_DISTANCE = 64.0  # in patch pixels
IRIS, OUTER, INNER, UPPER, LOWER = range(POINTS := 5)
# Where the network's cells lie, as x and y from the middle of the patch.
CELLS = (np.mgrid[0:PATCH_HEIGHT:4, 0:PATCH_WIDTH:4][::-1].reshape(2, -1) - [[23.5], [15.5]]).astype(np.float32)


class Reading(NamedTuple):
    points: Floats  # eye, point, xy; in patch pixels from the middle
    presence: Floats  # the chance that each patch shows an eye, open or closed
    error: Floats  # the expected error of each iris, in patch pixels


def standardise(patches: Patches) -> Patches:
    """Remove brightness and contrast. The added grey level keeps the noise of a blank patch from being blown up."""
    pixels, count = patches.reshape(len(patches), -1), PATCH_WIDTH * PATCH_HEIGHT
    centred = pixels - pixels.sum(1, keepdims=True) / count
    return np.asarray(centred / (np.sqrt(np.vecdot(centred, centred) / count)[:, None] + 1)).reshape(patches.shape)


def decode(maps: Patches) -> Reading:
    """Each point is the weighted mean of the cells' votes."""
    maps = maps.reshape(len(maps), 3 * POINTS + 2, -1)
    weights = np.exp(maps[:, :POINTS] - maps[:, :POINTS].max(2, keepdims=True))
    weights /= weights.sum(2, keepdims=True)
    votes = maps[:, POINTS : 3 * POINTS].reshape(len(maps), POINTS, 2, -1) + CELLS
    return Reading(
        np.vecdot(votes, weights[:, :, None]).astype(np.float64),
        0.5 + 0.5 * np.tanh(maps[:, -2].sum(1, dtype=np.float64) / (2 * maps.shape[2])),
        np.exp(np.vecdot(maps[:, -1], weights[:, IRIS]), dtype=np.float64),
    )


class EyeNetwork:
    """Not to be shared between threads."""

    def __init__(self) -> None:
        self._net = cv2.dnn.readNetFromONNX(np.fromfile(WEIGHTS, np.uint8))
        self.read(np.zeros((2, PATCH_HEIGHT, PATCH_WIDTH), np.float32))  # the first pass sets the layers up

    def read(self, patches: Patches) -> Reading:
        """Both patches show an upright eye with the nose to its right."""
        self._net.setInput(standardise(patches)[:, None])
        return decode(np.asarray(self._net.forward(), np.float32))
