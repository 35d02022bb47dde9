"""Which of the given pictures is on, and where on the screen it lies."""

import math
import re
from collections.abc import Sequence
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

from streamgaze.config import Config
from streamgaze.geometry import half_tangents, projection
from streamgaze.stimulus.files import SUFFIXES
from streamgaze.stimulus.showing import Shown

# EyeLink's message: after the file come x and y, and then perhaps the width and height, all in pixels.
_IMGLOAD = re.compile(r"!V IMGLOAD (?P<how>FILL|CENTER|TOP_LEFT) .*?(?P<numbers>( +-?\d{1,9}(\.\d*)?){0,4})$", re.I)
_SAME_SHAPE_PX = 1.01
_SAME_SHAPE_MM = 1.07  # pixels are not always square, nor screens measured well


class Box(NamedTuple):
    """In degrees."""

    left: float
    bottom: float
    right: float
    top: float

    @classmethod
    def centred(cls, width: float, height: float) -> "Box":
        return cls(-width / 2, -height / 2, width / 2, height / 2)

    @property
    def size(self) -> tuple[float, float]:
        return self.right - self.left, self.top - self.bottom

    def holds(self, x: float, y: float) -> bool:
        return self.left <= x <= self.right and self.bottom <= y <= self.top


def is_number(name: str) -> bool:
    """Such a trial's name says when it came, not what it showed."""
    return re.fullmatch(r"(trial[ _-]?(start|id)?|start[ _-]trial)?[\d\W_]*", name, re.IGNORECASE) is not None


class Choice:
    """A marker only ever picks from `files`, so it cannot name a file elsewhere."""

    def __init__(self, files: Sequence[Path]) -> None:
        self._files = [(file.stem.casefold(), file) for file in files]
        self._first: str | None = None
        # A single picture goes under everything, until something names it or markers name different ones.
        self.fallback = files[0] if len(files) == 1 else None

    def named(
        self, shown: Sequence[Shown], trial: str | None, recording: str = "", together: bool = True
    ) -> Path | None:
        """By the markers, or else by the trial's or the file's name. `together` is false if the markers took turns."""
        if shown:
            found = {self._find(name) for name in {marker.name for marker in shown}} - ({None} if together else set())
            file = found.pop() if len(found) == 1 else None
        elif trial is None:
            file = self._find(recording)
        else:
            # A number in a trial's name, or in that of a file of trials, is no picture's: 3.png need not come third.
            file = self._find(trial, numbers=False) or self._find(recording, numbers=False)
        self._first = self._first or (shown[0].stem if shown else None)
        if file or any(marker.stem != self._first for marker in shown):
            self.fallback = None
        return file

    def _find(self, text: str, numbers: bool = True) -> Path | None:
        """The picture that a path names, or the one whose name is the longest to stand as a word. None in a tie."""
        text = text.casefold()
        path, scores = PureWindowsPath(text), {}  # which takes either slash
        for name, file in self._files:
            if name not in text or (not numbers and is_number(name)):
                continue
            if path.suffix in SUFFIXES:
                if name == path.stem:
                    folders = zip(path.parts[::-1], file.resolve().parts[::-1], strict=False)
                    scores[file] = sum(given == own.casefold() for given, own in folders)
            elif re.search(rf"(?<![^\W_]){re.escape(name)}(?![^\W_])", text):
                scores[file] = len(name)
        best = [file for file, score in scores.items() if score == max(scores.values())]
        return best[0] if len(best) == 1 else None


def place(file: Path, size_px: tuple[int, int], shown: Sequence[Shown], config: Config) -> tuple[Box | None, str]:
    """Where it lies and how that is known, or None and why it is not known."""
    geometry, half = config.geometry, half_tangents(config.geometry)
    texts = {marker.text for marker in shown if len(shown) == 1 or Choice([file]).named([marker], None)}
    loads = [match for text in texts if (match := _IMGLOAD.match(text))]
    if len(loads) > 1:
        return None, "its IMGLOAD messages differ, so it has no one place"
    if size := config.structure.stimulus_deg:
        return Box.centred(*size), "taken as centred"
    if geometry.headset or not half:
        return None, "the screen's size is unknown"
    how, numbers = (loads[0]["how"].upper(), list(map(float, loads[0]["numbers"].split()))) if loads else ("", [])
    if how == "FILL":
        return _spanning(*half), "placed by its IMGLOAD message"
    if len(numbers) < 2:
        (width, height), same = (geometry.screen_px, _SAME_SHAPE_PX) if geometry.screen_px else (half, _SAME_SHAPE_MM)
        ratio = size_px[0] / size_px[1] * height / width
        ratio = 1 if 1 / same < ratio < same else ratio
        return _spanning(half[0] * min(ratio, 1), half[1] * min(1 / ratio, 1)), "taken as centred and as large as fits"
    if not geometry.screen_px:
        return None, "the screen's size in pixels is unknown"
    x, y, *given = numbers
    width, height = given if len(given) == 2 and min(given) > 0 else size_px
    if how == "CENTER":
        x, y = x - width / 2, y - height / 2
    xs, ys = projection(geometry).to_degrees((x, x + width), (y, y + height))
    box = Box(*map(float, (xs.min(), ys.min(), xs.max(), ys.max())))
    return (box, "placed by its IMGLOAD message") if math.isfinite(sum(box)) else (None, "it lies far off the screen")


def _spanning(*half_tangents: float) -> Box:
    return Box.centred(*(2 * math.degrees(math.atan(tangent)) for tangent in half_tangents))
