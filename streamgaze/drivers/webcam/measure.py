"""Turns each frame into one row of measurements: what is recorded, calibrated on and mapped to the screen."""

import hashlib

import cv2
import numpy as np

from streamgaze.compiled import Floats
from streamgaze.drivers.webcam.head import nose_picture, nose_shift
from streamgaze.drivers.webcam.hough import HoughTracker
from streamgaze.drivers.webcam.images import Image, Patches
from streamgaze.drivers.webcam.network import WEIGHTS
from streamgaze.drivers.webcam.tracker import Eyes, EyeTracker

# Columns, the image's left eye first. NaN is unknown; a closed or doubtful eye has no iris.
IRISES, CENTRES, OPENNESS, CONFIDENCE, NOSE = slice(0, 4), slice(4, 8), slice(8, 10), slice(10, 12), slice(12, 14)
_SIDES = ("image_left", "image_right")
CHANNELS = (
    *(
        {"label": f"{side}_{part}_{axis}", "unit": "pixels"}
        for part in ("iris", "eye")
        for side in _SIDES
        for axis in "xy"
    ),
    *({"label": f"{side}_{part}", "unit": "normalized"} for part in ("openness", "confidence") for side in _SIDES),
    *({"label": f"nose_shift_{axis}", "unit": "eye distances"} for axis in "xy"),
)

MIN_CONFIDENCE = 0.5
# An eye is closed below this openness, or below this share of how far the person's eyes are usually open.
CLOSED, CLOSED_SHARE = 0.1, 0.55
USUAL_OPENNESS_S = 10.0
# Lids that are lower than this share and move this fast (shares a second) are blinking, and blur the iris.
LOWERED_SHARE, BLINK_SPEED = 0.8, 4.0
# The nose's picture is taken once the eyes have been open for this long, when tracking has settled.
SETTLE_S = 0.1


class NetworkMeter:
    def __init__(self) -> None:
        self._tracker = EyeTracker()
        self.eyes: Eyes | None = None
        self.nose: Patches | None = None  # set to None to have a new picture taken
        self.nose_seen = True
        self._shift = 0j
        self._usual_openness = 0.22
        self._t = self._t_unsettled = -np.inf

    def measure(self, image: Image, t: float) -> Floats:
        row = np.full(len(CHANNELS), np.nan)
        elapsed, self._t = min(t - self._t, 0.1), t
        before, self.eyes = self.eyes, self._tracker.track(image, t)
        if self.eyes is None:
            row[CONFIDENCE] = 0
            return row
        centres, openness, confidence = self.eyes.centres, self.eyes.openness, self.eyes.confidence
        usable = (openness > max(CLOSED, CLOSED_SHARE * self._usual_openness)) & (confidence >= MIN_CONFIDENCE)
        if before is not None:
            fast = np.abs(openness - before.openness) > BLINK_SPEED * self._usual_openness * max(elapsed, 1 / 30)
            usable &= ~(fast & (openness < LOWERED_SHARE * self._usual_openness))
        if (widest := float(openness.max())) > CLOSED:
            self._usual_openness += (widest - self._usual_openness) * elapsed / USUAL_OPENNESS_S
        if before is None or not usable.any():
            self._t_unsettled = t
        row[IRISES] = np.where(usable[:, None], self.eyes.irises, np.nan).ravel()
        row[CENTRES], row[OPENNESS], row[CONFIDENCE] = centres.ravel(), openness, confidence * usable
        if self.nose is None and usable.all() and t - self._t_unsettled >= SETTLE_S:
            self.nose = nose_picture(image, centres)
        if self.nose is not None:
            shift = nose_shift(image, centres, self.nose)
            # With the nose covered the eyes are still measured, and the head is taken not to have turned.
            self.nose_seen, self._shift = shift is not None, self._shift if shift is None else shift
            row[NOSE] = self._shift.real, self._shift.imag
        return row


class HoughMeter:
    def __init__(self) -> None:
        self._tracker = HoughTracker()

    def measure(self, image: Image, t: float) -> Floats:
        row = np.full(len(CHANNELS), np.nan)
        irises = self._tracker.track(image)
        row[CONFIDENCE] = irises is not None
        if irises is not None:
            row[IRISES] = irises.ravel()
        return row


def model_of(method: str) -> str:
    """Names what measures the frames. Another model puts the same eye's landmarks elsewhere, by degrees of gaze."""
    return f"eyes-{hashlib.sha256(WEIGHTS.read_bytes()).hexdigest()[:12]}" if method == "network" else "hough-1"


def make_meter(method: str) -> NetworkMeter | HoughMeter:
    # The patches are so small that OpenCV's threads would only add waiting.
    cv2.setNumThreads(1)
    return NetworkMeter() if method == "network" else HoughMeter()
