"""The BioID faces, and which people are kept out of training."""

import csv
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

# Every third person. The shipped weights have never seen them.
HELD_OUT = frozenset({"p03", "p06", "p09", "p12", "p15"})
# The labels lie this far right of and below the iris centre, with (0, 0) at the centre of the first pixel.
LABEL_OFFSET_PX = 0.7


@dataclass(frozen=True)
class Face:
    path: Path
    subject: str
    irises: NDArray[np.float64]  # the image's left one first

    def image(self) -> NDArray[np.uint8]:
        return np.asarray(cv2.imread(str(self.path), cv2.IMREAD_GRAYSCALE), np.uint8)


def read_faces(folder: Path) -> list[Face]:
    """Read `labels.csv` (file, subject, left_x, left_y, right_x, right_y), whose left is the person's own."""
    with (folder / "labels.csv").open(newline="") as file:
        return [
            Face(
                folder / "images" / Path(row["file"]).name,
                row["subject"],
                np.array([[float(row[f"{eye}_{axis}"]) for axis in "xy"] for eye in ("right", "left")])
                - LABEL_OFFSET_PX,
            )
            for row in csv.DictReader(file)
        ]
