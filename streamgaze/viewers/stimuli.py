"""Which image or video a scene showed, and its frame at a given time."""

import math
import re
from collections import defaultdict
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np

from streamgaze.errors import StreamgazeError
from streamgaze.stimulus.files import SUFFIXES as IMAGES
from streamgaze.stimulus.files import read_picture
from streamgaze.stimulus.placing import is_number
from streamgaze.viewers.scanpaths import Scanpath
from streamgaze.viewers.viewports import Image

VIDEOS = (".mp4", ".m4v", ".mov", ".avi", ".mkv", ".webm", ".mpg", ".mpeg", ".wmv")
MAX_SIDE_PX = 32_000  # OpenCV's remap goes no further
_SEEK_S = 5.0  # nearer than this, decoding on is quicker than seeking


class Still:
    def __init__(self, path: Path) -> None:
        self._image: Image = np.asarray(read_picture(path, MAX_SIDE_PX)[0], np.uint8)

    def frame(self, t: float) -> Image | None:
        return self._image


class Video:
    """Quickest when asked for rising times. It goes by the frames' own stamps, since rates can vary."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._steady = True
        self._rewind(0.0)
        if self._next_s == math.inf:
            raise StreamgazeError(f"cannot read {path} as a video; give an image, or a video such as H.264 in MP4")

    def _grab(self) -> None:
        self._next_s = self._capture.get(cv2.CAP_PROP_POS_MSEC) / 1000 if self._capture.grab() else math.inf

    def _rewind(self, t: float) -> None:
        self._capture = cv2.VideoCapture(str(self._path.absolute()), cv2.CAP_FFMPEG)
        self._period_s = 1 / max(self._capture.get(cv2.CAP_PROP_FPS), 1.0)
        self._shown: Image | None = None
        self._shown_s = -math.inf
        if t > 1:
            self._capture.set(cv2.CAP_PROP_POS_MSEC, 1000 * (t - 1))
        self._grab()
        if t > 1 and self._next_s > t:  # seeking is approximate
            self._rewind(0.0)

    def frame(self, t: float) -> Image | None:
        """The frame that is up `t` seconds after the start; None before it and after the end."""
        if not t >= 0:
            return None
        if t + 1e-6 < self._shown_s + (self._shown is None) * self._period_s or t > self._next_s + _SEEK_S:
            self._rewind(t)
        while self._next_s <= t + 1e-6:
            # Only the next frame's stamp shows that this is the last before t; a steady rate lets us foresee it.
            passed = self._steady and self._next_s < t - 2 * self._period_s
            self._shown = None if passed else np.asarray(self._capture.retrieve()[1], np.uint8)
            self._shown_s = self._next_s
            self._grab()
            if passed and t + 1e-6 < self._next_s < math.inf:
                self._steady = False
                self._rewind(t)
        if self._shown is None or (self._next_s == math.inf and t >= self._shown_s + self._period_s):
            return None
        return np.asarray(cv2.cvtColor(self._shown, cv2.COLOR_BGR2RGB), np.uint8)


def is_video(path: Path) -> bool:
    return path.suffix.lower() in VIDEOS


class Stimuli:
    """One file for everything, or a folder with a file for each scene or recording."""

    def __init__(self, path: Path) -> None:
        if not path.exists():
            raise StreamgazeError(f"there is no stimulus {path}; check the path")
        self.path = path
        self._files: dict[str, list[Path]] = defaultdict(list)
        for file in sorted(path.iterdir()) if path.is_dir() else [path]:
            if file.suffix.lower() in IMAGES + VIDEOS:
                self._files[file.stem.casefold()].append(file)
        if not self._files:
            raise StreamgazeError(f"{path} is no stimulus and holds none; give {', '.join(IMAGES + VIDEOS)} files")
        self.open = lru_cache(2)(self._open)

    @staticmethod
    def _open(file: Path) -> Still | Video:
        return Video(file) if is_video(file) else Still(file)

    def _named(self, name: str, numbers: bool) -> Path | None:
        """The file whose stem is the name, or the longest end of it that starts a word."""
        for suffix in IMAGES + VIDEOS:
            name = name.casefold().removesuffix(suffix)
        for start in (0, *(match.end() for match in re.finditer(r"[\W_]", name))):
            if (files := self._files.get(name[start:])) and (numbers or not is_number(name[start:])):
                if len(files) > 1:
                    raise StreamgazeError(f"both {files[0]} and {files[1].name} could be meant; keep one of them")
                return files[0]
        return None

    def find(self, path: Scanpath) -> tuple[Path, float]:
        """The scanpath's stimulus, and when that began."""
        if not self.path.is_dir():
            return self.path, path.onset
        # With trials, a number counts trials or people: 3.png need not come third.
        if file := self._named(path.scene, numbers=False):
            return file, path.scene_onset
        if file := self._named(path.recording, numbers=not path.scene):
            return file, path.onset
        what = f"the scene {path.scene!r} of {path.recording}" if path.scene else path.recording
        caveat = ", with more than a number" if path.scene else ""
        raise StreamgazeError(f"{self.path} has no stimulus for {what}; name an image or a video after it{caveat}")
