"""Draws what the tracker sees, so that a person can get into position."""

import math

import cv2
import numpy as np

from streamgaze.compiled import Floats
from streamgaze.drivers.webcam.images import Image
from streamgaze.drivers.webcam.measure import IRISES
from streamgaze.drivers.webcam.network import INNER, LOWER, OUTER, UPPER
from streamgaze.drivers.webcam.tracker import Eyes, eye_distance

WIDTH = 960
GOOD, POOR, IRIS_COLOUR = (60, 220, 130), (255, 180, 40), (80, 200, 255)
READY = "Good. Sit as you will during the task"
# A degree of gaze moves the iris by 1/350 of the eye distance, so fewer pixels than this give noisy gaze.
MIN_EYE_DISTANCE_PX = 50
_FACE_BOX = np.array([-1.1 - 0.9j, 1.1 - 0.9j, 1.1 + 1.7j, -1.1 + 1.7j])


def advice(image: Image, row: Floats, eyes: Eyes | None) -> str:
    """The first thing to put right, or READY."""
    irises = row[IRISES].reshape(2, 2)
    if eyes is None and np.isnan(irises).all():
        return "No face found. Face the camera, with light from the front"
    centres = irises if eyes is None else eyes.centres
    (x, y), distance = centres.mean(0), eye_distance(centres)
    height, width = image.shape[:2]
    if not (1.2 * distance < x < width - 1.2 * distance and 0.6 * distance < y < height - 1.2 * distance):
        return "Move to the middle of the picture"
    if distance < MIN_EYE_DISTANCE_PX:
        return "Come closer, or raise webcam.size_px"
    if image[int(y) : int(y + distance), int(x - distance) : int(x + distance)].mean() < 35:
        return "Too dark. Put more light on your face"
    return "An eye is closed or unclear. Avoid reflections in glasses" if np.isnan(irises).any() else READY


def draw_preview(image: Image, row: Floats, eyes: Eyes | None) -> Image:
    """The BGR frame as a mirror shows it, in RGB, with the face, the eyes' outlines, the irises and advice."""
    scale = WIDTH / max(image.shape[:2])
    picture = cv2.cvtColor(cv2.flip(cv2.resize(image, None, fx=scale, fy=scale), 1), cv2.COLOR_BGR2RGB)
    words = advice(image, row, eyes)
    colour = GOOD if words == READY else POOR

    def outline(points: Floats, colour: tuple[int, int, int], thickness: int = 1) -> None:
        shown = ((points + 0.5) * (-scale, scale) + (picture.shape[1] - 0.5, -0.5)) * 16
        cv2.polylines(picture, [shown.round().astype(np.int32)], True, colour, thickness, cv2.LINE_AA, 4)

    irises = row[IRISES].reshape(2, 2)
    centres = irises if eyes is None else eyes.centres
    if np.isfinite(centres).all():
        left, right = centres @ np.array([1, 1j])
        box = (left + right) / 2 + (right - left) * _FACE_BOX
        outline(np.column_stack([box.real, box.imag]), colour, 2)
        for eye in [] if eyes is None else eyes.points:
            outline(
                np.vstack([_lid(eye[OUTER], eye[UPPER], eye[INNER]), _lid(eye[INNER], eye[LOWER], eye[OUTER])]), colour
            )
        turn = np.linspace(0, math.tau, 24)
        for iris in irises[np.isfinite(irises[:, 0])]:
            for radius in 0.093, 0.004:
                outline(iris + radius * abs(right - left) * np.column_stack([np.cos(turn), np.sin(turn)]), IRIS_COLOUR)
    picture[-44:] = picture[-44:] // 4
    size = 0.8 * picture.shape[1] / WIDTH
    cv2.putText(picture, words, (14, len(picture) - 14), cv2.FONT_HERSHEY_SIMPLEX, size, colour, 1, cv2.LINE_AA)
    return np.asarray(picture, np.uint8)


def _lid(start: Floats, middle: Floats, end: Floats) -> Floats:
    """The parabola through the three points."""
    along = np.linspace(-1, 1, 11)[:, None]
    return np.asarray(middle + along * (end - start) / 2 + along**2 * ((start + end) / 2 - middle))
