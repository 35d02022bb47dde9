"""Simulation, training, the shipped policies and the paper's table."""

import json
from itertools import pairwise

import numpy as np
import pytest

from streamgaze.errors import StreamgazeError
from streamgaze.search.emma import step_time_s
from streamgaze.search.generator import generate
from streamgaze.search.layout import ABSENT, Layout
from streamgaze.search.policy_file import encode_policy, load_policy
from streamgaze.search.predict import outcomes, predict
from streamgaze.search.simulate import simulate
from streamgaze.search.table import PAPER, condition_row, human_fit, structured_advantage, table
from streamgaze.search.train import train


@pytest.fixture(scope="module")
def rows():
    return table(load_policy(), layouts=80, seed=11)


def test_a_search_ends_on_its_target_and_its_measures_add_up():
    rng = np.random.default_rng(1)
    layout = generate(16, False, rng)
    searches = simulate(layout, load_policy("untrained"), 60, rng, start=(3.0, -2.0))
    measures = outcomes(searches)
    for search, target in enumerate(searches.targets):
        path = searches.elements[searches.steps(search)].tolist()
        moves = list(pairwise(path))
        distances = np.linalg.norm(np.diff([(3.0, -2.0), *layout.xy[path]], axis=0), axis=1)
        assert path.index(target) == len(path) - 1
        assert all(a != b for a, b in moves)
        assert measures.fixations[search] == len(path)
        assert measures.revisits[search] == len(path) - len(set(path))
        assert measures.time_s[search] == pytest.approx(sum(map(step_time_s, distances)))
        shared = [(layout.membership[a] & layout.membership[b]).any() for a, b in moves]
        assert measures.within_group_share[search] == pytest.approx(np.mean(shared or [np.nan]), nan_ok=True)


def test_the_path_does_not_depend_on_the_target():
    layout = generate(24, False, np.random.default_rng(2))
    whole = simulate(layout, load_policy(), 1, np.random.default_rng(3), ABSENT).elements
    assert set(whole) == set(range(24))
    for target in range(24):
        path = simulate(layout, load_policy(), 1, np.random.default_rng(3), target).elements
        assert np.array_equal(path, whole[: len(path)])


@pytest.mark.parametrize("target", [None, 5, ABSENT])
def test_predictions_agree_with_separate_searches(target):
    rng = np.random.default_rng(4)
    layout, policy = generate(16, False, rng), load_policy("no-chunks")
    expected = predict(layout, policy, rng, target, walks=3000)
    measures = outcomes(simulate(layout, policy, 3000, rng, target))
    assert expected.fixations.mean == pytest.approx(measures.fixations.mean(), rel=0.06)
    assert expected.time_s.mean == pytest.approx(measures.time_s.mean(), rel=0.06)
    assert expected.time_s.low < expected.time_s.mean < expected.time_s.high


def test_an_agent_that_is_stuck_gives_up_and_says_so():
    layout = Layout.of([(x, 0) for x in range(7)] + [(80, 0)], [["all"]] * 8)
    stuck = load_policy("untrained")
    stuck.weights[:] = 0
    stuck.weights[0, [0, -1]] = 1, -1000  # always the nearest element
    prediction = predict(layout, stuck, np.random.default_rng(5), target=7, walks=3)
    assert (prediction.gave_up_share, prediction.fixations.mean, prediction.oversized_groups) == (1, 160, ["all"])


def test_the_table_meets_the_papers(rows):
    assert [(row.structured, row.set_size) for row in rows] == list(PAPER)
    for row in rows:
        paper = PAPER[row.structured, row.set_size][0]
        assert row.fixations >= (row.set_size + 1) / 2  # perfect memory
        assert abs(row.fixations / paper - 1) < 0.15 if row.set_size <= 24 else row.fixations <= paper


def test_advantage_and_fit_follow_from_the_rows(rows):
    fixations, time_s = structured_advantage(rows)[36]
    assert fixations.mean == rows[6].fixations - rows[2].fixations
    assert time_s.low < rows[6].time_s - rows[2].time_s < time_s.high
    assert np.mean([human_fit(rows)(rows[index].time_s) for index in (0, 4, 2, 6)]) == pytest.approx(3.275)


@pytest.mark.parametrize("name", ["untrained", "no-chunks"])
def test_ablated_agents_are_clearly_worse_at_48(rows, name):
    for row in (rows[3], rows[7]):
        assert condition_row(load_policy(name), row.structured, 48, 40, 11).fixations > 1.4 * row.fixations


def test_the_shipped_policy_serves_sizes_that_it_never_saw():
    layout = Layout.of(np.random.default_rng(6).uniform(-20, 20, (150, 2)))
    assert predict(layout, load_policy(), np.random.default_rng(7), walks=5).fixations.mean < 1.1 * 75.5


def test_searching_group_by_group_is_learned():
    before = condition_row(load_policy("untrained"), True, 48, 20, 1)
    after = condition_row(train(seed=3, updates=120), True, 48, 20, 1)
    assert before.within_group_share < 0.1 and before.revisits > 15
    assert after.within_group_share > 0.7 and after.revisits < before.revisits / 3


def test_training_is_seeded_and_a_saved_policy_reads_back(tmp_path):
    policy = train(seed=1, updates=3, chunking=False)
    assert np.array_equal(policy.weights, train(seed=1, updates=3, chunking=False).weights)
    assert not np.array_equal(policy.weights, train(seed=2, updates=3, chunking=False).weights)
    (tmp_path / "p.json").write_bytes(encode_policy(policy, 1, 3))
    loaded = load_policy(tmp_path / "p.json")
    assert np.array_equal(loaded.weights, policy.weights) and not loaded.chunking


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 2}, "policy format 2"),
        ({"format": "other"}, "not a search policy"),
        ({"weights": [[1.0]]}, "damaged"),
        ({"weights": [[1e300] * 13] * 16}, "damaged"),
        ({"weights": None}, "not a search policy"),
    ],
)
def test_bad_policy_files_are_refused(tmp_path, change, message):
    (tmp_path / "p.json").write_text(json.dumps(json.loads(encode_policy(load_policy(), 0, 1)) | change))
    with pytest.raises(StreamgazeError, match=message):
        load_policy(tmp_path / "p.json")
