"""Which of the given pictures is on."""

import re
from collections.abc import Sequence
from pathlib import Path, PureWindowsPath

from streamgaze.stimulus.files import SUFFIXES
from streamgaze.stimulus.showing import Shown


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
