"""Viola-Jones searches that say roughly where a pair of eyes may be. The eye network has the last word."""

from collections.abc import Callable
from itertools import permutations
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from streamgaze.compiled import Floats

Image = NDArray[np.uint8]
Search = Callable[[Image], list[Floats]]

# Where the eyes lie in a face box, as fractions of its side.
EYES_IN_BOX = np.array([[0.297, 0.386], [0.683, 0.386]])


def to_grey(image: Image) -> Image:
    return image if image.ndim == 2 else np.asarray(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), np.uint8)


def shrunk(image: Image, pixels: int) -> tuple[Image, float]:
    """The image in grey with at most this many pixels, and the factor that was applied."""
    factor = min(1.0, (pixels / (image.shape[0] * image.shape[1])) ** 0.5)
    size = max(1, round(image.shape[1] * factor)), max(1, round(image.shape[0] * factor))
    return np.asarray(cv2.resize(to_grey(image), size, interpolation=cv2.INTER_AREA), np.uint8), factor


class Cascade:
    def __init__(self, name: str) -> None:
        folder = Path(cv2.__file__).with_name("data")
        # OpenCV cannot open every path on Windows, so Python reads the file.
        text = (folder / f"haarcascade_{name}.xml").read_text("utf-8")
        storage = cv2.FileStorage(text, cv2.FILE_STORAGE_READ | cv2.FILE_STORAGE_MEMORY)
        self._classifier = cv2.CascadeClassifier()
        self._classifier.read(storage.getFirstTopLevelNode())

    def boxes(self, grey: Image, step: float, neighbours: int, smallest: int = 0) -> Floats:
        """Rows of left, top, width and height, the largest first."""
        found = self._classifier.detectMultiScale(grey, step, neighbours, minSize=(smallest, smallest))
        return np.array(sorted(np.reshape(found, (-1, 4)).tolist(), key=lambda box: (-box[2], box)), np.float64)


class FaceFinder:
    """Offers several searches, the likeliest first. Each returns pairs of eye positions, the largest face first."""

    def __init__(self) -> None:
        self._face, self._eye = Cascade("frontalface_alt2"), Cascade("eye")
        self.searches: list[Search] = [
            self._faces,
            lambda image: self._faces(image, margin=0.15, even_light=True),
            lambda image: self._faces(image, roll_deg=25),
            lambda image: self._faces(image, roll_deg=-25),
            self._eye_pairs,
            lambda image: self._faces(image, pixels=400 * 300),
        ]

    def large_faces(self, image: Image) -> list[Floats]:
        """A quick look for a face that fills a fifth of the picture's width or more."""
        return self._faces(image, pixels=108 * 81)

    def _faces(
        self,
        image: Image,
        pixels: int = 200 * 150,
        margin: float = 0,
        roll_deg: float = 0,
        even_light: bool = False,
    ) -> list[Floats]:
        """A margin lets the cascade see a face that the edge of the picture cuts."""
        grey, factor = shrunk(image, pixels)
        if even_light:
            grey = np.asarray(cv2.createCLAHE(3, (4, 4)).apply(grey), np.uint8)
        height, width = grey.shape
        border = round(margin * min(height, width))
        turn = cv2.getRotationMatrix2D((width / 2, height / 2), roll_deg, 1)
        turn[:, 2] += border
        view = cv2.warpAffine(grey, turn, (width + 2 * border, height + 2 * border), borderMode=cv2.BORDER_REPLICATE)
        back = cv2.invertAffineTransform(turn)
        boxes = self._face.boxes(np.asarray(view, np.uint8), 1.15, 1, smallest=28 if border else 22)
        return [((box[:2] + box[2] * EYES_IN_BOX) @ back[:, :2].T + back[:, 2]) / factor for box in boxes[:6]]

    def _eye_pairs(self, image: Image) -> list[Floats]:
        """For a face that is too close, or partly covered."""
        grey, factor = shrunk(image, 320 * 240)
        eyes = [(box[:2] + box[2:] / 2, box[2]) for box in self._eye.boxes(grey, 1.2, 2)[:6]]
        return [
            np.array([left, right]) / factor
            for (left, size), (right, _) in permutations(eyes, 2)
            if size < right[0] - left[0] < 3 * size and abs(right[1] - left[1]) < 0.5 * (right[0] - left[0])
        ]
