"""The preallocated ring buffer of cleaned samples, and its columns."""

import numpy as np

from streamgaze.compiled import Floats

T = 0  # seconds, strictly increasing until the clock steps back (which flushes everything)
DECIDED = 1  # the stamp, as pushed, of the sample whose arrival released this row
X, Y = 2, 3  # the gaze to report; NaN when lost
U, V = 4, 5  # the gaze to subtract: X and Y on a screen, locally flat and seamless for a headset
PUPIL = 6
PERIOD = 7  # the latched time between samples
ABSENT = 8  # 0 for a real sample; a lost row that marks missing rows holds how many it stands for
TARGET_X, TARGET_Y = 9, 10
LEFT_X, LEFT_Y, RIGHT_X, RIGHT_Y = 11, 12, 13, 14
EYES = 15  # how many eyes the source sends
WIDTH = 16

CAPACITY = 1 << 15
MASK = CAPACITY - 1
BATCH = 4096  # samples taken in one step
MAX_HELD = 2048  # samples that clean-up may hold back
MAX_NEW_ROWS = BATCH + MAX_HELD + 4  # rows written in one step
HISTORY = CAPACITY - MAX_NEW_ROWS  # rows before the new ones that are always still there

# Durations that are equal on paper differ by rounding once they are differences of stamps.
TIME_SLACK = 1e-6


class Ring:
    """Row number `i`, counted from the start of the run, is `data[i & MASK]`."""

    def __init__(self) -> None:
        self.data: Floats = np.zeros((CAPACITY, WIDTH))
        self.head = 0  # the number of rows written

    def rows(self, start: int, stop: int) -> Floats:
        """Rows in order: a view, or a copy where they wrap around."""
        first = start & MASK
        end = first + stop - start
        if end <= CAPACITY:
            return self.data[first:end]
        return np.concatenate((self.data[first:], self.data[: end - CAPACITY]))
