"""Finds a face once, then follows its eyes from frame to frame with the eye network."""

import math
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import chain

import numpy as np

from streamgaze.compiled import Floats
from streamgaze.drivers.webcam.faces import (
    DEEP_PIXELS,
    EVEN_LIGHT,
    QUICK_PIXELS,
    ROLLED,
    STILL_PIXELS,
    VIEWS,
    FaceFinder,
)
from streamgaze.drivers.webcam.images import Image, cut_patch
from streamgaze.drivers.webcam.network import (
    EYE_DISTANCE,
    INNER,
    IRIS,
    LOWER,
    OUTER,
    PATCH_HEIGHT,
    PATCH_WIDTH,
    UPPER,
    EyeNetwork,
)

MIN_EYE_DISTANCE_PX = 10.0
# A patch that lay further than this from its eye, as a fraction of the eye distance, is cut and read again.
SETTLED = 0.04
# How long the place of a lost face is kept for it. After that the largest face in view is taken.
RESERVED_S = 3.0
SEARCH_INTERVAL_S, CHECK_INTERVAL_S = 0.09, 0.5


@dataclass(frozen=True)
class Eyes:
    """Both eyes in one frame, the image's left one first. (0, 0) is the centre of the first pixel."""

    points: Floats  # eye; iris, outer corner, inner corner, upper lid, lower lid; xy
    presence: Floats  # the chance that there is an eye, open or closed
    error: Floats  # the expected error of the iris centre, as a fraction of the eye distance

    @property
    def irises(self) -> Floats:
        return self.points[:, IRIS]

    @cached_property
    def centres(self) -> Floats:
        """The midpoints of the corners, which move with the head and not with gaze."""
        return (self.points[:, OUTER] + self.points[:, INNER]) / 2

    @cached_property
    def openness(self) -> Floats:
        """The gap between the lids over the width of the eye: about 0.3 when open."""
        return np.array(
            [math.dist(eye[UPPER], eye[LOWER]) / math.dist(eye[OUTER], eye[INNER]) for eye in self.points.tolist()]
        )

    @property
    def confidence(self) -> Floats:
        return self.presence / (1 + (self.error / 0.03) ** 2)


def eye_distance(centres: Floats) -> float:
    return math.dist(*centres.tolist())


class EyeTracker:
    """Call `track` with each frame in turn. Frames are 8-bit grey or BGR."""

    def __init__(self) -> None:
        self._network, self._finder = EyeNetwork(), FaceFinder()
        self._usual = partial(self._finder.faces, pixels=QUICK_PIXELS)
        self._rarer = [
            *(partial(self._usual, views=[view]) for view in (EVEN_LIGHT, *ROLLED)),
            partial(self._finder.eye_pairs, pixels=2 * QUICK_PIXELS),
            partial(self._finder.faces, pixels=DEEP_PIXELS),
        ]
        self._last: Eyes | None = None
        self._t_seen = self._t_searched = -math.inf
        self._searches = 0
        self._unbroken = False

    def track(self, image: Image, t: float) -> Eyes | None:
        """The eyes in this frame, or None. A position is never carried over from an earlier frame."""
        eyes = None if self._last is None else self._settle(image, self._last.centres, passes=3)
        whole = eyes is not None and _is_face(eyes, both=True)
        if not whole:
            eyes = eyes if eyes is not None and self._continues(eyes) else None
            # A doubtful track is checked against the face detector too, but seldom, since it may last for long.
            interval_s = SEARCH_INTERVAL_S if eyes is None else CHECK_INTERVAL_S
            if t - self._t_searched >= interval_s or (eyes is None and self._unbroken):
                found = self._search(image, t)
                eyes, whole = found or eyes, found is not None
        self._unbroken = eyes is not None
        if eyes is not None:
            self._last, self._t_seen = eyes, t
        if whole:
            self._searches = 0
        return eyes

    def locate(self, image: Image) -> Eyes | None:
        """The eyes in a still picture. With no next frame to wait for, it tries every search and reads with care."""
        finder, best = self._finder, None
        for guess in chain(finder.faces(image, STILL_PIXELS, VIEWS), finder.eye_pairs(image, DEEP_PIXELS)):
            if best is not None and eye_distance(guess) < 0.6 * eye_distance(best.centres):
                break
            eyes = self._settle(image, guess, passes=4)
            if eyes is None or (best is not None and eyes.presence.sum() <= best.presence.sum()):
                continue
            if _is_face(eyes, both=False) and eyes.presence.min() > 0.1 and self._sure(image, eyes):
                best = eyes
                if _is_face(eyes, both=True):  # a doubtful reading may still be bettered from another guess
                    break
        return None if best is None else self._average(image, best)

    def _sure(self, image: Image, eyes: Eyes) -> bool:
        """Among many guesses some texture passes for eyes, so the cascade is asked about all but the clearest."""
        clear = eyes.presence.min() > 0.99 and eyes.error.max() < 0.025
        return bool(clear) or self._finder.confirms(image, eyes.centres)

    def _continues(self, eyes: Eyes) -> bool:
        """One eye keeps a track, as when a hand covers the other, if it is where it was a frame ago."""
        if self._last is None or not self._unbroken or not _is_face(eyes, both=False):
            return False
        return bool(np.abs(eyes.centres - self._last.centres).max() < 0.15 * eye_distance(eyes.centres))

    def _search(self, image: Image, t: float) -> Eyes | None:
        """One search a call, so that an empty room costs little: the usual one and, by turns, each of the others."""
        search = self._rarer[self._searches // 2 % len(self._rarer)] if self._searches % 2 else self._usual
        self._searches += 1
        self._t_searched = t
        reserved = self._last if t - self._t_seen < RESERVED_S else None
        for guess in search(image):
            if reserved is None or _could_be(guess, reserved.centres):
                eyes = self._settle(image, guess, passes=4)
                if eyes is not None and _is_face(eyes, both=True) and self._sure(image, eyes):
                    return eyes if reserved else self._largest(image, eyes)
        return None

    def _largest(self, image: Image, found: Eyes) -> Eyes:
        """One search can pass over the user's tilted face and find somebody's behind it, who would keep the track."""
        other = self.locate(image) or found
        larger = eye_distance(other.centres) > 1.1 * eye_distance(found.centres)
        return other if larger and _is_face(other, both=True) else found

    def _settle(self, image: Image, centres: Floats, passes: int) -> Eyes | None:
        """Read the eyes until the patches sit on them."""
        for _ in range(passes):
            distance = eye_distance(centres)
            if not MIN_EYE_DISTANCE_PX <= distance <= max(image.shape):
                return None
            eyes = self._read(image, centres)
            if eyes.presence.max() < 0.02:
                return None
            moves = eyes.centres - centres
            if eyes.presence.min() < 0.5 < eyes.presence.max():
                # A hidden eye goes along with the other, so that it is in place when it shows again.
                seen = int(eyes.presence.argmax())
                eyes = replace(eyes, points=eyes.points + (moves[seen] - moves)[:, None])
                moves[1 - seen] = moves[seen]
            if np.abs(moves).max() < SETTLED * distance:
                break
            centres = centres + moves
        return eyes

    def _read(self, image: Image, centres: Floats) -> Eyes:
        (x0, y0), (x1, y1) = centres.tolist()
        dx, dy = (x1 - x0) / EYE_DISTANCE, (y1 - y0) / EYE_DISTANCE
        axes = np.array([[[dx, -dy], [dy, dx]], [[-dx, -dy], [-dy, dx]]])  # the second eye is mirrored
        patches = np.empty((2, PATCH_HEIGHT, PATCH_WIDTH), np.float32)
        patches[0] = cut_patch(image, x0, y0, axes[0], PATCH_WIDTH, PATCH_HEIGHT)
        patches[1] = cut_patch(image, x1, y1, axes[1], PATCH_WIDTH, PATCH_HEIGHT)
        points, presence, error = self._network.read(patches)
        return Eyes(points @ axes.mT + centres[:, None], presence, error / EYE_DISTANCE)

    def _average(self, image: Image, eyes: Eyes) -> Eyes:
        shift = 0.02 * eye_distance(eyes.centres)
        readings = eyes, self._read(image, eyes.centres + shift), self._read(image, eyes.centres - shift)
        return replace(eyes, points=np.mean([reading.points for reading in readings], 0))


def _is_face(eyes: Eyes, both: bool) -> bool:
    """Whether the network saw eyes, and they are as wide as their distance suggests and less than 55 degrees rolled."""
    (x0, y0), (x1, y1) = eyes.centres.tolist()
    width = sum(math.dist(eye[OUTER], eye[INNER]) for eye in eyes.points.tolist()) / 2
    distance = math.hypot(x1 - x0, y1 - y0)
    low, high = sorted(eyes.presence.tolist())
    present = low > 0.6 and high > 0.9 if both else high > 0.9 or low > 0.4
    return bool(present and 0.28 * distance < width < 0.65 * distance and x1 - x0 > 0.57 * distance)


def _could_be(guess: Floats, last: Floats) -> bool:
    """Two heads cannot be closer than about two eye distances, unless one is behind the other and so smaller."""
    distance = eye_distance(last)
    return math.dist(guess.mean(0), last.mean(0)) < 1.8 * distance and 0.72 < eye_distance(guess) / distance < 1.4
