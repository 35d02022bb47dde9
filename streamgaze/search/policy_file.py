"""Policies on disk, and the ones that ship with the package."""

from pathlib import Path

import msgspec
import numpy as np

from streamgaze.errors import StreamgazeError
from streamgaze.search.policy import SHAPE, Policy
from streamgaze.stored import read_json

FORMAT = "streamgaze search policy"
VERSION = 1
MAX_WEIGHT = 1e4  # far beyond any trained weight, and small enough that scores cannot overflow
SHIPPED = {name: Path(__file__).with_name("policies") / f"{name}.json" for name in ("trained", "no-chunks")}


class _Header(msgspec.Struct):
    format: str
    version: int


class _Stored(_Header):
    chunking: bool
    seed: int
    updates: int
    weights: list[list[float]]


def load_policy(name: str | Path = "trained") -> Policy:
    """`trained`, `no-chunks`, `untrained`, or a file written by `streamgaze search train`."""
    if name == "untrained":
        return Policy.untrained()
    path = SHIPPED.get(str(name), Path(name))
    remedy = "give trained, no-chunks, untrained, or a file from `streamgaze search train`"
    header = read_json(path, _Header, "search policy", remedy)
    if header.format != FORMAT:
        raise StreamgazeError(f"{path} is not a search policy; {remedy}")
    if header.version != VERSION:
        raise StreamgazeError(
            f"{path} has policy format {header.version}, and this streamgaze reads {VERSION}; train it again"
        )
    stored = read_json(path, _Stored, "search policy", remedy)
    if [len(row) for row in stored.weights] != [SHAPE[1]] * SHAPE[0] or np.abs(stored.weights).max() > MAX_WEIGHT:
        raise StreamgazeError(f"the weights in {path} are damaged; train the policy again")
    return Policy(np.array(stored.weights, dtype=np.float32), stored.chunking)


def encode_policy(policy: Policy, seed: int, updates: int) -> bytes:
    # str gives the fewest digits that read back as the same float32.
    weights = [[float(str(weight)) for weight in row] for row in policy.weights]
    return msgspec.json.encode(_Stored(FORMAT, VERSION, policy.chunking, seed, updates, weights)) + b"\n"
