"""Learning the policy by REINFORCE, with minus the time of each step as the only reward.

The agent cannot see the target, so one walk over the whole layout stands for a search for every target at once:
each step's time counts by the share of targets not yet found. That is the same expected reward, with less noise.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from streamgaze.errors import StreamgazeError
from streamgaze.search.generator import CONDITIONS, generate
from streamgaze.search.layout import ABSENT, Layout
from streamgaze.search.policy import SHAPE, Policy
from streamgaze.search.simulate import GIVE_UP_PER_ELEMENT, Searches, roll_out

UPDATES = 6000
LEARNING_RATE = 0.03
WEIGHT_DECAY = 0.003  # keeps choices a little random, without which the eye can circle for ever in a large group
WALKS = 8  # of each layout in an update; each is judged against the others
RANDOM_STEP_S = 0.4  # a walk that gives up is charged for finishing at random
IRREGULAR_PER_UPDATE = 4
IRREGULAR_POOL = 1500
MAX_IRREGULAR_ELEMENTS = 64


def train(
    seed: int = 0,
    updates: int = UPDATES,
    chunking: bool = True,
    progress: Callable[[int, float], None] | None = None,
) -> Policy:
    """The same arguments give the same policy. `progress` gets each update's number and mean search time."""
    if updates < 1:
        raise StreamgazeError(f"training needs at least 1 update, not {updates}")
    rng = np.random.default_rng([seed, 1])  # a stream of its own, so no evaluation seed repeats these layouts
    policy = Policy.untrained(seed, chunking)
    pool = [_irregular_layout(rng) for _ in range(min(IRREGULAR_POOL, updates * IRREGULAR_PER_UPDATE))]
    scratch = np.empty((WALKS * GIVE_UP_PER_ELEMENT * MAX_IRREGULAR_ELEMENTS, *SHAPE), dtype=np.float32)
    mean, square = np.zeros(SHAPE), np.zeros(SHAPE)
    for update in range(1, updates + 1):
        layouts = [generate(set_size, structured, rng) for structured, set_size in CONDITIONS]
        layouts += [pool[index] for index in rng.integers(len(pool), size=IRREGULAR_PER_UPDATE)]
        gradients, times = zip(*(estimate_gradient(layout, policy, rng, scratch) for layout in layouts), strict=True)
        gradient = np.mean(gradients, axis=0)
        # Adam, with a rate that falls to zero.
        mean += 0.1 * (gradient - mean)
        square += 0.01 * (gradient**2 - square)
        direction = mean / (1 - 0.9**update) / (np.sqrt(square / (1 - 0.99**update)) + 1e-8)
        policy.weights[:] += LEARNING_RATE * (1 - (update - 1) / updates) * (direction - WEIGHT_DECAY * policy.weights)
        if progress:
            progress(update, float(np.mean(times[: len(CONDITIONS)])))
    return policy


def estimate_gradient(
    layout: Layout, policy: Policy, rng: np.random.Generator, scratch: NDArray[np.float32]
) -> tuple[NDArray[np.float64], float]:
    """The gradient of the expected reward per element, so that large layouts do not drown small ones; and the time."""
    walks = roll_out(
        layout, policy, np.full(WALKS, ABSENT), rng, (0.0, 0.0), GIVE_UP_PER_ELEMENT * len(layout), scratch
    )
    advantage, time_s = _advantages(walks)
    # einsum adds in a fixed order, whatever the number of BLAS threads.
    gradient = np.einsum("s,suw->uw", advantage.astype(np.float32), scratch[: len(advantage)])
    return gradient.astype(np.float64) / (WALKS * len(layout)), time_s


def _advantages(walks: Searches) -> tuple[NDArray[np.float64], float]:
    """By step: how much sooner the search ends from here than in the other walks, once they had seen as much."""
    count = len(walks.layout)
    walk, last = walks.search_of_step, walks.offsets[1:] - 1
    new = ~walks.revisit
    seen_after = walks.running(new).astype(np.int64)
    seen = seen_after - new
    cost = walks.step_s * (1 - seen / count)
    penalty = (count - seen_after[last]) * RANDOM_STEP_S
    spent = walks.running(cost)
    to_go = (spent[last] + penalty)[walk] - spent + cost

    by_seen = np.bincount(walk * count + seen, cost, len(walks) * count).reshape(len(walks), count)
    from_seen = np.cumsum(by_seen[:, ::-1], axis=1)[:, ::-1] + penalty[:, None]
    others = (from_seen.sum(axis=0) - from_seen) / (len(walks) - 1)
    return others[walk, seen] - to_go, float(from_seen[:, 0].mean())


def _irregular_layout(rng: np.random.Generator) -> Layout:
    """A layout such as users bring: a grid, a scatter or clusters, at any scale, with groups of any size."""
    if rng.random() < 0.5:
        columns, rows = rng.integers(2, 9, size=2)
        cells = np.argwhere(np.ones((columns, rows))) - [(columns - 1) / 2, (rows - 1) / 2]
        xy = (cells + rng.normal(0.0, rng.choice([0.01, 0.5]), cells.shape)) * rng.uniform(1.0, 6.0, size=2)
        group = np.arange(len(xy)) // rng.choice([1, rows, rows, 2 * rows, len(xy)])
    else:
        sizes = rng.integers(1, 13, size=rng.integers(2, 6))
        group = np.repeat(np.arange(len(sizes)), sizes)
        xy = rng.uniform(-20.0, 20.0, (len(sizes), 2))[group] + rng.normal(0.0, rng.uniform(0.5, 3.0), (len(group), 2))
    return Layout.of(xy, None if rng.random() < 0.3 else [[str(number)] for number in group])
