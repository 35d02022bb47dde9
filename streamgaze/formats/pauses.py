"""Where a tracker was switched off. One that writes a row for every lost sample has no other cause to write none."""

import math

import numpy as np

from streamgaze.compiled import Floats
from streamgaze.inputs import Pause


class Pauses:
    """Follows a file's times. A silence longer than `longest_s` is a pause."""

    def __init__(self, longest_s: float) -> None:
        self._longest_s = longest_s
        self._last = math.nan

    def before(self, t: Floats) -> list[Pause]:
        """The pauses that end at any of these samples."""
        steps = np.diff(t, prepend=self._last)
        self._last = float(t[-1])
        return [Pause(stamp) for stamp in t[steps > self._longest_s].tolist()]
