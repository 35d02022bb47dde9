"""Simulated searches: the agent acting in a layout."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from streamgaze.compiled import kernel
from streamgaze.errors import StreamgazeError
from streamgaze.search.emma import step_time_s
from streamgaze.search.layout import Layout
from streamgaze.search.policy import HIDDEN_UNITS, SHAPE, Policy, add_log_gradient, draw, evaluate
from streamgaze.search.process import State, forget, new_state, observe, remember

GIVE_UP_PER_ELEMENT = 20  # fixations
MAX_STEPS = 10_000_000  # searches times elements, in one call

_NO_GRADIENTS = np.empty((0, *SHAPE), dtype=np.float32)


@dataclass(frozen=True, eq=False)
class Searches:
    """Searches of one layout. Search i is the steps from `offsets[i]` up to `offsets[i + 1]`."""

    layout: Layout
    targets: NDArray[np.int64]  # by search
    found: NDArray[np.bool_]  # by search; false if the agent gave up
    offsets: NDArray[np.int64]
    elements: NDArray[np.int16]  # by step: the element fixated
    step_s: NDArray[np.float32]  # by step: the time to get there and read it
    revisit: NDArray[np.bool_]  # by step: whether the search had been there before

    def __len__(self) -> int:
        return len(self.targets)

    def steps(self, search: int) -> slice:
        return slice(self.offsets[search], self.offsets[search + 1])

    @property
    def fixations(self) -> NDArray[np.int64]:
        return np.diff(self.offsets)

    @cached_property
    def search_of_step(self) -> NDArray[np.int64]:
        return np.repeat(np.arange(len(self)), self.fixations)

    def running(self, by_step: NDArray[Any]) -> NDArray[np.float64]:
        """By step: the sum of the values so far in that search, the step's own included."""
        total = np.cumsum(by_step, dtype=np.float64)
        total -= (total - by_step)[self.offsets[:-1]][self.search_of_step]
        return total


def simulate(
    layout: Layout,
    policy: Policy,
    searches: int,
    rng: np.random.Generator,
    target: int | None = None,
    start: tuple[float, float] = (0.0, 0.0),
) -> Searches:
    """Search from `start` for one element, for `ABSENT`, or by default for a random element each time."""
    most = MAX_STEPS // len(layout)
    if not 1 <= searches <= most:
        raise StreamgazeError(f"ask for 1 to {most:,} searches of {len(layout)} elements, not {searches:,}")
    layout.check_target(target)
    targets = rng.integers(len(layout), size=searches) if target is None else np.full(searches, target)
    return roll_out(layout, policy, targets, rng, start, GIVE_UP_PER_ELEMENT * len(layout), _NO_GRADIENTS)


def roll_out(
    layout: Layout,
    policy: Policy,
    targets: NDArray[np.int64],
    rng: np.random.Generator,
    start: tuple[float, float],
    limit: int,
    gradients: NDArray[np.float32],
) -> Searches:
    """One search of at most `limit` steps for each target. `gradients`, unless empty, gets one entry a step."""
    state = new_state(len(layout), len(layout.group_names))
    offsets = np.zeros(len(targets) + 1, dtype=np.int64)
    found = np.zeros(len(targets), dtype=np.bool_)
    room = limit + len(targets) * len(layout)
    steps = np.empty(room, np.int16), np.empty(room, np.float32), np.empty(room, np.bool_)
    agent = policy.weights, policy.chunking, float(start[0]), float(start[1]), limit
    done = 0
    while True:
        done = _run(state, layout.xy, layout.links, agent, rng, targets, done, found, offsets, steps, gradients)
        if done == len(targets):
            break
        room *= 2
        steps = np.resize(steps[0], room), np.resize(steps[1], room), np.resize(steps[2], room)
    used = offsets[-1]
    return Searches(layout, targets, found, offsets, steps[0][:used], steps[1][:used], steps[2][:used])


@kernel
def _run(
    state: State,
    xy: NDArray[np.float64],
    links: NDArray[np.int64],
    agent: tuple[NDArray[np.float32], bool, float, float, int],
    rng: np.random.Generator,
    targets: NDArray[np.int64],
    first: int,
    found: NDArray[np.bool_],
    offsets: NDArray[np.int64],
    steps: tuple[NDArray[np.int16], NDArray[np.float32], NDArray[np.bool_]],
    gradients: NDArray[np.float32],
) -> int:
    """Run the searches from `first` on while `steps` has room, and return how many are done."""
    weights, chunking, start_x, start_y, limit = agent
    elements, step_s, revisit = steps
    count = len(xy)
    hidden = np.empty((HIDDEN_UNITS, count), np.float32)
    chance = np.empty(count, np.float32)
    last_search = np.full(count, -1)  # the environment's record of visits, which the agent never sees
    for search in range(first, len(targets)):
        step = offsets[search]
        if step + limit > len(elements):
            return search
        forget(state)
        eye_x, eye_y, unseen = start_x, start_y, count
        while step < offsets[search] + limit and not found[search]:
            observe(state, xy, links, eye_x, eye_y, chunking)
            evaluate(weights, state.features, state.memory[0], hidden, chance)
            element = draw(chance, rng.random())
            if len(gradients):
                gradients[step][:] = 0.0
                add_log_gradient(weights, state.features, hidden, chance, element, gradients[step])
            remember(state, element)
            eye_x, eye_y = xy[element, 0], xy[element, 1]
            elements[step] = element
            step_s[step] = step_time_s(state.distance[element])
            revisit[step] = last_search[element] == search
            last_search[element] = search
            unseen -= not revisit[step]
            found[search] = element == targets[search] or unseen == 0
            step += 1
        offsets[search + 1] = step
    return len(targets)
