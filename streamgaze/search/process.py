"""The decision process: what the agent remembers, and what it knows of each element when it chooses.

The state is the eye's position, the distances from it, the groups, short-term memory and the chunks. Neither the
target nor the list of elements really visited is part of it.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from streamgaze.compiled import kernel

MEMORY_ITEMS = 6

# What the policy is told of one element. The last six describe its groups, taken together.
FEATURES = (
    "distance",
    "nearness",
    "in_memory",
    "recency",
    "in_chunk",
    "shares_group_with_eye",
    "group_remembered",
    "group_in_memory",
    "group_unremembered",
    "group_distance",
    "group_count",
)
N_FEATURES = len(FEATURES)


class State(NamedTuple):
    memory: NDArray[np.int64]  # the last elements fixated, newest first; -1 is an empty slot
    in_chunk: NDArray[np.bool_]  # by element
    distance: NDArray[np.float64]  # by element, from the eye
    features: NDArray[np.float32]  # (features, elements)
    tally: NDArray[np.float32]  # (5, groups), scratch space


def new_state(elements: int, groups: int) -> State:
    return State(
        np.full(MEMORY_ITEMS, -1, dtype=np.int64),
        np.zeros(elements, dtype=np.bool_),
        np.zeros(elements),
        np.zeros((N_FEATURES, elements), dtype=np.float32),
        np.zeros((5, groups), dtype=np.float32),
    )


@kernel
def forget(state: State) -> None:
    state.memory[:] = -1
    state.in_chunk[:] = False


@kernel
def remember(state: State, element: int) -> None:
    """Put the element at the front of short-term memory; if it is new there, the oldest item goes."""
    carried = element
    for slot in range(MEMORY_ITEMS):
        carried, state.memory[slot] = state.memory[slot], carried
        if carried == element:
            break


@kernel
def observe(
    state: State, xy: NDArray[np.float64], links: NDArray[np.int64], eye_x: float, eye_y: float, chunking: bool
) -> None:
    """Make a chunk of every group that is wholly remembered, then describe each element in `state.features`."""
    memory, in_chunk, distance, features, tally = state
    features[:] = 0.0
    tally[:] = 0.0
    for element in range(len(xy)):
        distance[element] = math.sqrt((xy[element, 0] - eye_x) ** 2 + (xy[element, 1] - eye_y) ** 2)
        # Bounded, so that a display larger than any in training gives no unheard-of input.
        features[0, element] = 3.0 * distance[element] / (distance[element] + 15.0)
        features[1, element] = 2.0 / (1.0 + (distance[element] / 4.0) ** 2)
    for slot in range(MEMORY_ITEMS):
        if memory[slot] >= 0:
            features[2, memory[slot]] = 1.0
            features[3, memory[slot]] = 1.0 - slot / MEMORY_ITEMS

    size, remembered, in_memory, under_eye, far = tally[0], tally[1], tally[2], tally[3], tally[4]
    for link in range(len(links)):
        element, group = links[link, 0], links[link, 1]
        size[group] += 1
        remembered[group] += in_chunk[element] or features[2, element] > 0
        in_memory[group] += features[2, element] > 0 and not in_chunk[element]
        under_eye[group] += element == memory[0]
        far[group] += features[0, element]
    for link in range(len(links)):
        element, group = links[link, 0], links[link, 1]
        complete = remembered[group] == size[group]
        in_chunk[element] |= chunking and complete
        features[4, element] = in_chunk[element]
        features[5, element] = max(features[5, element], under_eye[group])
        features[6, element] = max(features[6, element], remembered[group] / size[group])
        features[7, element] = max(features[7, element], 0.0 if complete else in_memory[group] / 3.0)
        left = min(size[group] - remembered[group], 2.0 * MEMORY_ITEMS) / 4.0
        first = features[10, element] == 0
        features[8, element] = left if first else min(features[8, element], left)
        features[9, element] = max(features[9, element], far[group] / size[group])
        features[10, element] = min(features[10, element] + 0.5, 2.0)
