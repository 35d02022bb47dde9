"""The policy: one small network scores every element, and the eye goes to one drawn from the softmax.

The weights are shared between elements, so one policy serves any set size.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from streamgaze.compiled import kernel
from streamgaze.search.process import N_FEATURES

HIDDEN_UNITS = 16
BIAS, OUTPUT = N_FEATURES, N_FEATURES + 1  # a hidden unit's row holds its input weights, then these two
SHAPE = (HIDDEN_UNITS, N_FEATURES + 2)


@dataclass(frozen=True, eq=False)
class Policy:
    weights: NDArray[np.float32]
    chunking: bool = True  # whether the agent that it steers can remember whole groups

    @classmethod
    def untrained(cls, seed: int = 0, chunking: bool = True) -> "Policy":
        """Where training starts: the output weights are zero, so every element is equally likely."""
        weights = np.random.default_rng(seed).normal(0.0, 0.5, SHAPE).astype(np.float32)
        weights[:, OUTPUT] = 0.0
        return cls(weights, chunking)


@kernel
def evaluate(
    weights: NDArray[np.float32],
    features: NDArray[np.float32],
    fixated: int,
    hidden: NDArray[np.float32],
    chance: NDArray[np.float32],
) -> None:
    """Fill `hidden` (units, elements) and `chance`, each element's probability. The eye must leave `fixated`."""
    count = len(chance)
    chance[:] = 0.0
    for unit in range(HIDDEN_UNITS):
        # Elements are the inner loop, which the compiler turns into vector instructions.
        for element in range(count):
            total = weights[unit, BIAS]
            for feature in range(N_FEATURES):
                total += weights[unit, feature] * features[feature, element]
            hidden[unit, element] = max(total, np.float32(0.0))
        output = weights[unit, OUTPUT]
        for element in range(count):
            chance[element] += output * hidden[unit, element]
    if fixated >= 0:
        chance[fixated] = -np.inf
    best = chance[0]
    for element in range(count):
        best = max(best, chance[element])
    total = np.float32(0.0)
    for element in range(count):
        lead = chance[element] - best
        chance[element] = math.exp(lead) if lead > -20.0 else 0.0
        total += chance[element]
    for element in range(count):
        chance[element] /= total


@kernel
def draw(chance: NDArray[np.float32], uniform: float) -> int:
    chosen = 0
    for element in range(len(chance)):
        if chance[element] > 0.0:
            chosen = element
            uniform -= chance[element]
            if uniform < 0.0:
                break
    return chosen


@kernel
def add_log_gradient(
    weights: NDArray[np.float32],
    features: NDArray[np.float32],
    hidden: NDArray[np.float32],
    chance: NDArray[np.float32],
    chosen: int,
    gradient: NDArray[np.float32],
) -> None:
    """Add the gradient of the chosen element's log probability, given what `evaluate` left."""
    for element in range(len(chance)):
        pull = np.float32(element == chosen) - chance[element]
        if abs(pull) < 1e-4:
            continue
        for unit in range(HIDDEN_UNITS):
            if hidden[unit, element] > 0.0:
                back = pull * weights[unit, OUTPUT]
                for feature in range(N_FEATURES):
                    gradient[unit, feature] += back * features[feature, element]
                gradient[unit, BIAS] += back
                gradient[unit, OUTPUT] += pull * hidden[unit, element]
