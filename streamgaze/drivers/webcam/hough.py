"""The classic method: Viola-Jones finds the eye region and the circular Hough transform the irises in it.

It expects a chin rest, since the region stays where it is until the irises are lost.
"""

import cv2
import numpy as np

from streamgaze.compiled import Floats
from streamgaze.drivers.webcam.faces import FaceFinder
from streamgaze.drivers.webcam.images import Image, Patches, cut_patch
from streamgaze.drivers.webcam.tracker import eye_distance

# The region is scaled so that the eyes are this far apart; the constraints can then be the same for every camera.
EYE_DISTANCE = 120
REGION = 210, 56
RADIUS = 8, 14  # constraint I
APART_X, APART_Y = (92, 148), (0, 18)  # constraint II
CIRCLES = 20  # the best-voted ones of each eye
MIN_LIKENESS = 0.6


class HoughTracker:
    def __init__(self) -> None:
        self._finder = FaceFinder()
        self.region: Floats | None = None  # where the face detector expects the two eyes
        self._as_found: Patches | None = None

    def track(self, image: Image) -> Floats | None:
        """The two iris centres in pixels, the image's left one first, or None."""
        irises = self._irises(image)
        if irises is None:
            self.region = self._finder.surest_face(image)
            self._as_found = None
            irises = self._irises(image)
        return irises

    def _irises(self, image: Image) -> Floats | None:
        if self.region is None:
            return None
        (x, y), step = self.region.mean(0), eye_distance(self.region) / EYE_DISTANCE
        band = np.asarray(cv2.GaussianBlur(cut_patch(image, x, y, step * np.eye(2), *REGION), (0, 0), 1.2), np.float32)
        if self._as_found is None:
            self._as_found = band
        # Any texture yields circles, so the region itself must show whether the person has left it.
        if cv2.matchTemplate(band, self._as_found, cv2.TM_CCOEFF_NORMED)[0, 0] < MIN_LIKENESS:
            return None
        start = REGION[0] // 2 + 20
        pair = best_pair(_circles(band[:, : REGION[0] - start]), _circles(band[:, start:]) + np.array([start, 0, 0]))
        return None if pair is None else np.asarray((pair - (np.array(REGION) - 1) / 2) * step + (x, y))


def best_pair(left: Floats, right: Floats) -> Floats | None:
    """Of the circles (x, y, brightness) that meet constraint II, the centres of the darkest two."""
    dx, dy = np.abs(right[None, :, :2] - left[:, None, :2]).transpose(2, 0, 1)
    allowed = np.argwhere((APART_X[0] <= dx) & (dx <= APART_X[1]) & (APART_Y[0] <= dy) & (dy <= APART_Y[1]))
    if not len(allowed):
        return None
    i, j = allowed[np.argmin(left[allowed[:, 0], 2] + right[allowed[:, 1], 2])]
    return np.array([left[i, :2], right[j, :2]])


def _circles(half: Patches) -> Floats:
    """Rows of x, y and brightness."""
    grey = ((half - half.min()) * (255 / max(float(np.ptp(half)), 30))).astype(np.uint8)
    found = cv2.HoughCircles(
        grey, cv2.HOUGH_GRADIENT, 1, 6, param1=80, param2=5, minRadius=RADIUS[0], maxRadius=RADIUS[1]
    )
    if found is None:
        return np.empty((0, 3))
    x, y = found.reshape(-1, 3)[:CIRCLES, :2].T.astype(np.float64) - 0.5  # it counts from the pixel's corner
    return np.column_stack([x, y, cv2.blur(grey, (13, 13))[y.astype(int), x.astype(int)]])
