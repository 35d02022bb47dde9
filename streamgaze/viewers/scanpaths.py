"""Scanpaths: one viewer's fixations in one scene, and how they are brought to a fixed length."""

import math
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from streamgaze.config import Config
from streamgaze.viewers.directions import Floats
from streamgaze.viewers.fixations import Fixations

MIN_FIXATIONS = 4


@dataclass
class Scanpath:
    viewer: str
    recording: str
    scene: str  # the trial's name; empty in a recording without trials
    fixations: Fixations
    config: Config
    # When the scene's own video began, and one that runs through all scenes; NaN if it has not, or nobody saw it.
    scene_onset: float = 0.0
    onset: float = 0.0
    stimulus: Path | None = None
    rate_hz: float = math.nan


def sample(duration: Floats, length: int) -> NDArray[np.intp]:
    """`length` indices in order. Too few fixations are repeated evenly; of too many, each run keeps its longest."""
    count = len(duration)
    slots = np.arange(length) * count // length
    if count <= length:
        return slots
    runs = np.searchsorted(slots, np.arange(count), "right")
    return np.lexsort((-duration, runs))[slots]


def thinned(fixations: Fixations, length: int) -> Fixations:
    """Only those that become tokens, so that no others need a viewport."""
    return fixations[np.unique(sample(fixations.duration, length))]


def windows(path: Scanpath, window_s: float, length: int) -> list[Scanpath]:
    """A long scene as several scanpaths with equal shares of its fixations; none if it has too few."""
    fixations, count = path.fixations, len(path.fixations)
    if count < MIN_FIXATIONS:
        return []
    pieces = np.clip(round((fixations.t[-1] - fixations.t[0]) / window_s), 1, count // MIN_FIXATIONS)
    edges = np.arange(pieces + 1) * count // pieces
    return [replace(path, fixations=thinned(fixations[first:stop], length)) for first, stop in pairwise(edges)]
