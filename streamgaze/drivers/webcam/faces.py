"""Viola-Jones searches that say roughly where a pair of eyes may be. The eye network has the last word."""

import math
from collections.abc import Iterator, Sequence
from itertools import combinations, product
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from streamgaze.compiled import Floats
from streamgaze.drivers.webcam.images import Image, cut_patch, to_grey

# Where the eyes lie in a face box, as fractions of its side.
EYES_IN_BOX = np.array([[0.297, 0.386], [0.683, 0.386]])
WINDOW = 20  # the side of the face cascade's box, in pixels
SIZE_STEP = 1.15
# Pixels around the scaled picture, so that the cascade sees a face that the edge cuts.
MARGIN = 4
# How many pixels a search may scale the picture to. At 4:3 a face is then found from 1/10, 1/20 and 1/32 of the width.
QUICK_PIXELS, DEEP_PIXELS, STILL_PIXELS = 200 * 150, 400 * 300, 640 * 480


class View(NamedTuple):
    """A way to show the picture to the cascade, which knows only upright faces of fair contrast."""

    roll_deg: float = 0
    even_light: bool = False
    lag: int = 0  # by how many sizes it trails the plain view: what is seldom needed is tried late


PLAIN, EVEN_LIGHT = View(), View(even_light=True, lag=3)
ROLLED = View(25, lag=2), View(-25, lag=2)
# The small rolls are a second chance for an upright face that the first views passed over.
VIEWS = PLAIN, *ROLLED, EVEN_LIGHT, View(45, lag=6), View(-45, lag=6), View(10, True, 7), View(-10, True, 7)


class Pyramid:
    """A picture in grey at any scale, without aliasing and without going through all its pixels each time."""

    def __init__(self, image: Image) -> None:
        self._halvings = [to_grey(image)]

    def view(self, scale: float, view: View = PLAIN) -> tuple[Image, Floats]:
        """The picture, and the affine map from its pixels back to the original's."""
        level = max(0, math.floor(-math.log2(scale)))
        while len(self._halvings) <= level:
            self._halvings.append(np.asarray(cv2.pyrDown(self._halvings[-1]), np.uint8))
        height, width = self._halvings[0].shape
        cos, sin = math.cos(math.radians(view.roll_deg)) / scale, math.sin(math.radians(view.roll_deg)) / scale
        # Large enough for the rolled corners, unless the picture is a long strip.
        columns, rows = (
            round(scale * min(scale * (side * cos + other * abs(sin)), 2 * side)) + 2 * MARGIN
            for side, other in ((width, height), (height, width))
        )
        x, y = (width - cos * columns + sin * rows) / 2, (height - sin * columns - cos * rows) / 2
        back = np.array([[cos, -sin, x], [sin, cos, y]])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        grey = cv2.warpAffine(
            self._halvings[level], back / 2**level, (columns, rows), None, flags, cv2.BORDER_REPLICATE
        )
        if view.even_light:
            grey = cv2.createCLAHE(6, (max(1, columns // WINDOW), max(1, rows // WINDOW))).apply(grey)
        return np.asarray(grey, np.uint8), back


class Cascade:
    def __init__(self, name: str) -> None:
        folder = Path(cv2.__file__).with_name("data")
        # OpenCV cannot open every path on Windows, so Python reads the file.
        text = (folder / f"haarcascade_{name}.xml").read_text("utf-8")
        storage = cv2.FileStorage(text, cv2.FILE_STORAGE_READ | cv2.FILE_STORAGE_MEMORY)
        self._classifier = cv2.CascadeClassifier()
        self._classifier.read(storage.getFirstTopLevelNode())

    def boxes(self, grey: Image, step: float = SIZE_STEP, neighbours: int = 0, largest: int = 0) -> Floats:
        """Rows of left, top, width and height, the largest first."""
        found = self._classifier.detectMultiScale(grey, step, neighbours, maxSize=(largest, largest))
        return np.array(sorted(np.reshape(found, (-1, 4)).tolist(), key=lambda box: (-box[2], box)), np.float64)


class FaceFinder:
    """Its searches give pairs of eye positions, the image's left one first, from large faces to small.

    They give false hits too, and go on until the scaled picture has `pixels`. Small faces cost by far the most to look
    for, so a caller that stops at the first true hit saves most of the work.
    """

    def __init__(self) -> None:
        self._face, self._eye = Cascade("frontalface_alt2"), Cascade("eye")

    def faces(self, image: Image, pixels: int, views: Sequence[View] = (PLAIN,)) -> Iterator[Floats]:
        pyramid = Pyramid(image)
        # At full scale the eyes in the cascade's box would be too small to read.
        for size, scale in enumerate(_scales(image, min(pixels, image.shape[0] * image.shape[1] * 2 // 3))):
            for view in views:
                if size >= view.lag:
                    grey, back = pyramid.view(scale / SIZE_STEP**view.lag, view)
                    for box in self._face.boxes(grey, largest=WINDOW):
                        yield _mapped(box[:2] + box[2] * EYES_IN_BOX, back)

    def eye_pairs(self, image: Image, pixels: int) -> Iterator[Floats]:
        """For a face that is too close, or partly covered."""
        pyramid = Pyramid(image)
        larger: list[Floats] = []
        for scale in _scales(image, pixels):
            grey, back = pyramid.view(scale)
            eyes = [_mapped(box[:2] + WINDOW / 2, back) for box in self._eye.boxes(grey, largest=WINDOW)]
            for one, other in [*combinations(eyes, 2), *product(eyes, larger)]:
                across, down = np.abs(other - one) * scale / WINDOW
                if 1.1 < across < 2.6 and down < 0.4 * across:
                    yield np.array([one, other] if one[0] < other[0] else [other, one])
            larger = eyes

    def surest_face(self, image: Image) -> Floats | None:
        """The usual, slower use of the cascade, for a caller that cannot check a hit."""
        pyramid = Pyramid(image)
        for view in PLAIN, EVEN_LIGHT:
            grey, back = pyramid.view(_finest_scale(image, QUICK_PIXELS), view)
            for box in self._face.boxes(grey, neighbours=1):
                return _mapped(box[:2] + box[2] * EYES_IN_BOX, back)
        return None

    def confirms(self, image: Image, centres: Floats) -> bool:
        """Whether there is a face around these eyes, when it is shown upright and at the best size."""
        (x0, y0), (x1, y1) = centres.tolist()
        dx, dy = x1 - x0, y1 - y0
        axes = np.array([[dx, -dy], [dy, dx]]) / 9.3
        face = cut_patch(image, (x0 + x1) / 2 - 0.3 * dy, (y0 + y1) / 2 + 0.3 * dx, axes, 34, 34, finest=8)
        return len(self._face.boxes(np.asarray(cv2.equalizeHist(face.astype(np.uint8)), np.uint8), step=1.1)) >= 2


def _finest_scale(image: Image, pixels: int) -> float:
    return min(math.sqrt(pixels / (image.shape[0] * image.shape[1])), 1.0)


def _scales(image: Image, pixels: int) -> Iterator[float]:
    scale = (WINDOW - 2 * MARGIN) / min(image.shape[:2])
    while scale <= _finest_scale(image, pixels):
        yield scale
        scale *= SIZE_STEP


def _mapped(points: Floats, affine: Floats) -> Floats:
    return np.asarray(points @ affine[:, :2].T + affine[:, 2])
