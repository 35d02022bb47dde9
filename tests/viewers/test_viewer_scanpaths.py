"""From samples to scanpaths. None of this needs PyTorch."""

import re
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamgaze.config import make_config
from streamgaze.inputs import Marker
from streamgaze.samples import Samples
from streamgaze.source import Chunk
from streamgaze.viewers.directions import to_angles
from streamgaze.viewers.reading import recording_names, scenes_of
from streamgaze.viewers.scanpaths import sample, windows
from tests.support import columns, simulated


@pytest.fixture(scope="module")
def rows():
    return np.column_stack(columns(simulated(75, rate_hz=250))[:3])


def scenes(rows, markers=(), size=10**6, onset=None, **settings):
    blocks = (rows[first : first + size].T for first in range(0, len(rows), size))
    chunks = [
        Chunk(inputs=[Marker(*m) for m in markers]),
        *(Chunk(Samples.from_columns(t, (x, y))) for t, x, y in blocks),
    ]
    return scenes_of(chunks, make_config(settings), "v", "r", onset and re.compile(onset))


@given(st.lists(st.floats(0.05, 2), min_size=1, max_size=200), st.integers(4, 64))
def test_sampling_keeps_the_order_and_as_many_fixations_as_fit(durations, length):
    picks = sample(np.array(durations), length)
    assert len(picks) == length and (np.diff(picks) >= 0).all()
    assert len(set(picks)) == min(length, len(durations))
    assert np.argmax(durations) in picks


def test_tokens_do_not_depend_on_chunking(rows):
    (whole,), (pieces,) = scenes(rows), scenes(rows, size=97)
    assert len(whole.fixations) > 75
    for name, part in whole.fixations.parts.items():
        np.testing.assert_allclose(pieces.fixations.parts[name], part, atol=1e-5)


def test_dynamics_are_the_same_across_the_seam(rows):
    rows = rows[:5000]
    turned = np.column_stack((rows[:, 0], rows[:, 1] % 360 - 180, rows[:, 2]))
    (ahead,), (behind,) = (scenes(r, geometry={"headset": True}, detector={"method": "ivt"}) for r in (rows, turned))
    assert abs(to_angles(behind.fixations.directions, True)[0]).min() > 160
    np.testing.assert_allclose(behind.fixations.parts["dynamics"], ahead.fixations.parts["dynamics"], atol=1e-3)


def test_markers_cut_scenes_and_start_videos(rows):
    markers = [(5, "trial church"), (6, "play"), (15, "trial end"), (20, "trial gate"), (25, "viewer group 2")]
    church, gate = scenes(rows[:8000], markers)
    assert [(p.scene, p.scene_onset, p.onset) for p in (church, gate)] == [("church", 5, 5), ("gate", 20, 5)]
    assert 5 <= church.fixations.t.min() < church.fixations.t.max() < 15 and gate.fixations.t.min() >= 20
    *_, church, gate = scenes(rows[:8000], markers, onset="play")
    assert (church.scene_onset, gate.onset) == (6, 6) and np.isnan(gate.scene_onset)


def test_fixations_go_on_after_the_clock_steps_back(rows):
    first, second = scenes(np.vstack((rows[:5000] + np.array([100, 0, 0]), rows[:5000])))
    assert first.onset == 100 and np.isnan(second.onset)
    assert abs(len(first.fixations) - len(second.fixations)) <= 3


def test_a_long_scene_is_cut_without_losing_fixations(rows):
    (path,) = scenes(rows)
    cut = windows(path, 20, 64)
    assert len(cut) == 4 and np.concatenate([one.fixations.t for one in cut]).tolist() == path.fixations.t.tolist()


def test_recordings_keep_apart_whatever_their_names():
    assert recording_names([Path("s/a/gaze.csv.gz"), Path("s/b/gaze.csv")]) == ["a/gaze", "b/gaze"]
    assert recording_names([Path("p.csv"), Path("p.asc")]) == ["p.csv", "p.asc"]
