"""The sample record that every driver hands over."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from streamgaze.errors import StreamgazeError

# Columns. An eye is x, y, pupil, confidence; the head is a quaternion w, x, y, z.
TIME, LEFT, RIGHT, HEAD = 0, 1, 5, 9
# The widths that a record may have.
ONE_EYE, TWO_EYES, WITH_HEAD = 5, 9, 13
COLUMNS = (
    "t",
    *(f"{eye}_{name}" for eye in ("left", "right") for name in ("x", "y", "pupil", "confidence")),
    *(f"head_{part}" for part in "wxyz"),
)


@dataclass(slots=True)
class Samples:
    """Rows of the first 5, 9 or 13 of `COLUMNS`: C-ordered float64, seconds and degrees, NaN where unknown.

    A source with one signal (one eye, or the device's own average) puts it in the left eye's columns.
    With a head pose, x and y are azimuth and elevation in the head's frame, and the quaternion turns that frame
    into the world's, on axes x right, y up, z forward.
    """

    data: NDArray[np.float64]

    def __post_init__(self) -> None:
        self.data = np.ascontiguousarray(self.data, np.float64)
        if self.data.ndim != 2 or self.data.shape[1] not in (ONE_EYE, TWO_EYES, WITH_HEAD):
            raise StreamgazeError(f"samples have shape {self.data.shape}; give rows of 5, 9 or 13 columns")

    def __len__(self) -> int:
        return len(self.data)

    def __getitem__(self, rows: slice) -> "Samples":
        return Samples(self.data[rows])

    @property
    def t(self) -> NDArray[np.float64]:
        return self.data[:, TIME]

    @classmethod
    def from_columns(
        cls,
        t: ArrayLike,
        left: tuple[ArrayLike | None, ...],
        right: tuple[ArrayLike | None, ...] | None = None,
        head: ArrayLike | None = None,
    ) -> "Samples":
        """Each eye is (x, y), then optionally pupil and confidence; `head` has rows of w, x, y, z."""
        stamps = np.atleast_1d(np.asarray(t, np.float64))
        width = WITH_HEAD if head is not None else TWO_EYES if right is not None else ONE_EYE
        data = np.full((len(stamps), width), np.nan)
        data[:, TIME] = stamps
        for first, eye in ((LEFT, left), (RIGHT, right or ())):
            for column, values in enumerate(eye, first):
                if values is not None:
                    data[:, column] = values
        if head is not None:
            data[:, HEAD:] = head
        return cls(data)
