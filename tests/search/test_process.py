"""The generator, EMMA, memory and the policy's arithmetic, each against a plain reference."""

import math

import numpy as np
import pytest
from scipy.spatial.distance import pdist

from streamgaze.errors import StreamgazeError
from streamgaze.search.emma import step_time_s
from streamgaze.search.generator import CONDITIONS, GRIDS, generate
from streamgaze.search.layout import Layout
from streamgaze.search.policy import HIDDEN_UNITS, OUTPUT, SHAPE, add_log_gradient, evaluate
from streamgaze.search.process import FEATURES, N_FEATURES, new_state, observe, remember


def groups_of(layout):
    return sorted(np.flatnonzero(members).tolist() for members in layout.membership.T)


@pytest.mark.parametrize(("structured", "set_size"), CONDITIONS)
def test_generated_layouts_follow_the_appendix(structured, set_size):
    rng = np.random.default_rng(1)
    layouts = [generate(set_size, structured, rng) for _ in range(20)]
    for layout in layouts:
        assert layout.membership.shape == (set_size, set_size // 4)
        assert pdist(layout.xy).min() >= (1.7 if structured else 2.6)
        assert (np.abs(layout.xy) <= (16, 10)).all()
        assert layout.membership[np.arange(set_size), np.arange(set_size) // 4].all()
    in_several = np.mean([layout.membership.sum(axis=1) > 1 for layout in layouts])
    assert in_several == 0 if structured else 0.1 < in_several < 0.5


@pytest.mark.parametrize("set_size", GRIDS)
def test_structured_elements_are_further_apart_on_average(set_size):
    rng = np.random.default_rng(2)
    apart = [np.mean([pdist(generate(set_size, s, rng).xy) for _ in range(20)]) for s in (True, False)]
    assert apart[0] > apart[1]


def test_proximity_finds_the_groups_of_structured_layouts():
    rng = np.random.default_rng(3)
    for set_size in [*GRIDS] * 10:
        layout = generate(set_size, True, rng)
        assert groups_of(Layout.of(layout.xy)) == groups_of(layout)


def test_proximity_keeps_groups_within_memory_and_splits_at_gaps():
    sizes = Layout.of(np.argwhere(np.ones((9, 9)))).membership.sum(axis=0)
    assert sizes.sum() == 81 and 2 <= sizes.min() <= sizes.max() <= 6
    assert groups_of(Layout.of([(0, 0), (1, 0), (9, 0), (10, 0)])) == [[0, 1], [2, 3]]


def test_only_elements_without_a_group_are_grouped_by_proximity():
    layout = Layout.of([(0, 0), (1, 0), (2, 0), (9, 0)], [["a"], [], [], ["a", "b"]])
    assert groups_of(layout) == [[0, 3], [1, 2], [3]]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([(0, 0)],), "2 to 400"),
        ((np.zeros((401, 2)),), "2 to 400"),
        (([(0, 0), (960, 540)],), "--units"),
        (([(0, 0), (math.nan, 1)],), "element 2"),
        (([(1, 1), (1, 1)],), "same position"),
        (([(0, 0), (1, 1)], None, ["a", "a"]), "named 'a'"),
        (([(0, 0), (1, 1)], ["menu", "menu"]), "must be a list"),
    ],
)
def test_bad_layouts_are_refused(arguments, message):
    with pytest.raises(StreamgazeError, match=message):
        Layout.of(*arguments)


@pytest.mark.parametrize(
    ("distance", "seconds"),
    [
        (0.0, 0.150 + 0.02763),
        (2.0, 0.150 + 0.06149),  # encoded before the saccade is ready
        (4.5, 0.150 + 0.214),  # encoded while the eye moves
        (10.0, 0.150 + 0.225 + (1 - 0.225 / 1.5086) * 0.02763),  # finished after landing
    ],
)
def test_emma_times(distance, seconds):
    assert step_time_s(distance) == pytest.approx(seconds, abs=1e-4)


@pytest.mark.parametrize("chunking", [True, False])
def test_memory_and_chunks_match_a_plain_reference(chunking):
    rng = np.random.default_rng(4)
    layout = generate(24, False, rng)
    groups = [set(members) for members in groups_of(layout)]
    state = new_state(24, 6)
    memory, chunked = [], set()
    for element in (np.arange(150) // 3 + rng.integers(3, size=150)) % 24:
        memory = [element, *(item for item in memory if item != element)][:6]
        for group in groups:
            if chunking and group <= chunked | set(memory):
                chunked |= group
        remember(state, element)
        observe(state, layout.xy, layout.links, *layout.xy[element], chunking)
        seen = {name: set(np.flatnonzero(row)) for name, row in zip(FEATURES, state.features, strict=True)}
        assert state.memory[: len(memory)].tolist() == memory
        assert seen["in_memory"] == set(memory)
        assert seen["in_chunk"] == chunked
        assert seen["shares_group_with_eye"] == set().union(*(group for group in groups if element in group))
    assert bool(chunked) == chunking


def test_an_element_that_left_memory_looks_unvisited():
    layout = Layout.of([(x, 0) for x in range(9)], [["row"]] * 9)
    views = []
    for path in ([0, 2, 3, 4, 5, 6, 7], [1, 2, 3, 4, 5, 6, 7]):
        state = new_state(9, 1)
        for element in path:
            remember(state, element)
            observe(state, layout.xy, layout.links, *layout.xy[element], True)
        views.append(state.features)
    assert np.array_equal(*views)


def test_probabilities_and_their_gradient_match_numpy():
    rng = np.random.default_rng(5)
    weights = rng.normal(0, 0.3, SHAPE).astype(np.float32)
    features = rng.random((N_FEATURES, 10), dtype=np.float32)

    def log_chance(w):
        scores = w[:, OUTPUT] @ np.maximum(w[:, :N_FEATURES] @ features + w[:, [N_FEATURES]], 0)
        scores[3] = -np.inf
        return scores - np.log(np.exp(scores).sum())

    hidden, chance = np.empty((HIDDEN_UNITS, 10), np.float32), np.empty(10, np.float32)
    evaluate(weights, features, 3, hidden, chance)
    assert chance == pytest.approx(np.exp(log_chance(weights)), abs=1e-6)

    gradient = np.zeros(SHAPE, np.float32)
    add_log_gradient(weights, features, hidden, chance, 7, gradient)
    nudges = 1e-6 * np.eye(weights.size).reshape(-1, *SHAPE)
    numeric = [(log_chance(weights + nudge)[7] - log_chance(weights - nudge)[7]) / 2e-6 for nudge in nudges]
    assert gradient.ravel() == pytest.approx(numeric, abs=1e-4)
