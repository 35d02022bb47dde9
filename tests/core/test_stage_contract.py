"""What every stage promises, checked for each one that the settings can name."""

import numpy as np
import pytest

import streamgaze as sg
from streamgaze.config import STAGES
from streamgaze.ring import WIDTH
from tests.support import columns, simulated

AREAS = [
    {"shape": "circle", "name": f"a{x}{y}", "x": x, "y": y, "radius": 3.0} for x in (-10, -3, 3, 10) for y in (-5, 5)
]


class Guard(sg.Stage):
    """Fails if a stage before it has written to the rows."""

    def process(self, rows, events):
        assert (np.diff(rows[:, 0]) > 0).all()
        return []


def pipeline(stage):
    made = sg.Pipeline({"stages": [stage], "areas": AREAS}, [Guard])
    for second in range(8):
        made.set_target(second + 0.01, second - 4.0, 1.0)
    for t, text in ((1.0, "trial 1"), (4.2, "trial_end"), (4.5, "trial 2")):
        made.mark(t, text)
    return made


@pytest.fixture(scope="module")
def gaze():
    """With blinks, absent rows, a long loss, a long gap, repeated and stray stamps and a clock step."""
    t, x, y, pupil = (column.copy() for column in columns(simulated(12, rate_hz=250, blinks_per_min=30)))
    x[1500:1700] = np.nan
    t[801:900:2] = t[800:899:2]
    t[1900:] += 2
    t[1100] += 50
    t[2500:] -= 7
    kept = np.r_[:600, 640 : len(t)]
    return t[kept], x[kept], y[kept], pupil[kept]


@pytest.mark.parametrize("stage", STAGES)
def test_chunking_changes_nothing_and_input_is_left_alone(stage, gaze):
    copies = [column.copy() for column in gaze]
    whole = pipeline(stage)
    expected = [event.to_dict() for event in whole.push(*gaze) + whole.flush()]
    assert any(event["type"].startswith(stage) for event in expected)

    single = pipeline(stage)
    events = []
    for sample in zip(*(column.tolist() for column in gaze), strict=True):
        events += single.push(*sample)
    assert [event.to_dict() for event in events + single.flush()] == expected

    chunked = pipeline(stage)
    cuts = np.sort(np.random.default_rng(0).integers(0, len(gaze[0]), 200))
    parts = zip(*(np.split(column, cuts) for column in gaze), strict=True)
    events = [event for part in parts for event in chunked.push(*part)]
    assert [event.to_dict() for event in events + chunked.flush()] == expected
    np.testing.assert_array_equal(gaze, copies)


@pytest.mark.parametrize("stage", STAGES)
def test_an_event_comes_with_the_sample_that_decides_it(stage, gaze):
    made = pipeline(stage)
    for sample in zip(*(column[:2400].tolist() for column in gaze), strict=True):
        assert all(event.t_decided == sample[0] for event in made.push(*sample))


@pytest.mark.parametrize("stage", STAGES)
def test_no_input_gives_no_events(stage):
    made = sg.Pipeline({"stages": [stage]})
    assert made.push([], [], []) == []
    assert all(each.process(np.empty((0, WIDTH)), []) == [] for each in made.stages)
    assert made.flush() == made.flush() == []
