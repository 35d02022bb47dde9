"""The trained networks: three dense layers each, stored as plain arrays and run without any library."""

import functools
from importlib import resources

import numpy as np
from numpy.typing import NDArray

from streamgaze.compiled import inner_kernel
from streamgaze.errors import StreamgazeError

Singles = NDArray[np.float32]

NAMES = ("alarm", "label", "slow_alarm", "slow_label", "landing", "arrival", "pursuit")
ALARM, LABEL, SLOW_ALARM, SLOW_LABEL, LANDING, ARRIVAL, PURSUIT = range(len(NAMES))
FORMAT_VERSION = 1
WIDTH = 64  # of the widest layer
# Rows of the scratch array that a network works in.
INPUTS, OUTPUTS = 0, 3
_BIAS, _SHAPE = WIDTH, WIDTH + 1


def scratch() -> Singles:
    return np.zeros((OUTPUTS + 1, WIDTH), np.float32)


@functools.cache
def load_weights() -> Singles:
    """All layers, padded to one shape: [network, layer, input or bias or shape, output]."""
    weights = np.zeros((len(NAMES), 3, WIDTH + 2, WIDTH), np.float32)
    with (resources.files(__package__) / "weights.npz").open("rb") as file, np.load(file) as stored:
        if stored["version"] != FORMAT_VERSION:
            raise StreamgazeError(f"The detector's weights have version {stored['version']}. Reinstall streamgaze.")
        for network, name in enumerate(NAMES):
            for layer in range(3):
                matrix = stored[f"{name}_{layer}"]
                inputs, outputs = len(matrix) - 1, matrix.shape[1]
                weights[network, layer, :inputs, :outputs] = matrix[:-1]
                weights[network, layer, _BIAS, :outputs] = matrix[-1]
                weights[network, layer, _SHAPE, :2] = inputs, outputs
    return weights


@inner_kernel
def run(weights: Singles, network: int, work: Singles) -> None:
    """From `work[INPUTS]` to `work[OUTPUTS]`. Adding whole rows lets the loop be vectorised without fast-math."""
    for layer in range(3):
        outputs = int(weights[network, layer, _SHAPE, 1])
        for j in range(outputs):
            work[layer + 1, j] = weights[network, layer, _BIAS, j]
        for i in range(int(weights[network, layer, _SHAPE, 0])):
            value = work[layer, i]
            if layer == 0 or value > 0:
                for j in range(outputs):
                    work[layer + 1, j] += value * weights[network, layer, i, j]
