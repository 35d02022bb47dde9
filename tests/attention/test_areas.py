import numpy as np
import pytest

from streamgaze import Pipeline
from streamgaze.config.areas import Circle
from streamgaze.inputs import Pause
from streamgaze.inputs.areas import SetAreas
from tests.attention.test_triggers import eye, look
from tests.support import columns, simulated

LEFT = {"shape": "circle", "name": "left", "x": 0, "y": 0, "radius": 1, "group": "dots"}
RIGHT = {"shape": "rectangle", "name": "right", "x": 8, "y": 0, "width": 2, "height": 2}


def visits(samples, areas=(LEFT, RIGHT), inputs=(), chunk=1 << 30):
    pipeline = Pipeline({"stages": [], "areas": list(areas), "detector": {"method": "ivt"}})
    for item in inputs:
        pipeline.submit(item)
    starts = range(0, len(samples[0]), chunk)
    events = [event for i in starts for event in pipeline.push(*(column[i : i + chunk] for column in samples))]
    return [event for event in events + pipeline.flush() if event.type.startswith("area.")]


def story(events):
    return [f"{event.type[5:]} {event.name}" for event in events]


@pytest.mark.parametrize("rate_hz", [30, 250, 2000])
def test_enter_dwell_and_exit_at_any_rate(rate_hz):
    events = visits(eye(look(0, 0, 1.0), look(8, 0, 1.3), rate_hz=rate_hz))
    assert story(events) == ["enter left", "dwell left", "exit left", "enter right", "exit right"]
    assert (events[0].t, events[0].group) == (0, "dots")
    assert events[1].t == pytest.approx(0.5, abs=1 / rate_hz)
    assert events[2].duration == pytest.approx(1.008, abs=0.003 + 1 / rate_hz)
    assert [events[2].truncated, events[4].truncated] == [False, True]


def test_flying_over_an_area_is_no_visit():
    assert story(visits(eye(look(4, 0, 0.3), look(14, 0, 0.6)))) == []


@pytest.mark.parametrize("noise_deg", [0.05, 0.5])
def test_noise_on_the_edge_does_not_chatter(noise_deg):
    events = visits(eye(look(0, 0, 0.5), look(0.98, 0, 5), noise_deg=noise_deg, drift_deg_s=0))
    assert story(events) == ["enter left", "dwell left", "exit left"]
    assert events[-1].truncated


def test_a_blink_neither_ends_a_visit_nor_begins_one():
    below = {**RIGHT, "name": "below", "x": 0, "y": -4, "height": 5}
    events = visits(eye(look(0, 0, 2, blink=(1.0, 1.15))), [LEFT, below])
    assert story(events) == ["enter left", "dwell left", "exit left"]


def test_a_loss_ends_the_visit_where_gaze_was_last_seen():
    events = visits(eye(look(0, 0, 3.2, blink=(0.3, 3.0))))
    assert story(events) == ["enter left", "exit left", "enter left", "exit left"]
    assert events[1].truncated
    assert 0.25 < events[1].t_end < 0.3
    assert events[1].t_decided == pytest.approx(0.8, abs=0.01)


def test_areas_set_at_run_time_can_move_and_go():
    steps = [(0.1, [0.0]), (0.2, [0.3]), (0.4, []), (0.5, [0.0]), (0.7, [5.0])]
    inputs = [SetAreas(t, tuple(Circle(name="dot", x=x, y=0, radius=1) for x in xs)) for t, xs in steps]
    events = visits(eye(look(0, 0, 1)), [], inputs)
    assert story(events) == ["enter dot", "exit dot"] * 2
    assert [event.t for event in events] == pytest.approx([0.1, 0.399, 0.5, 0.699])
    assert [events[1].truncated, events[3].truncated] == [True, False]


def test_many_areas_give_what_each_gives_alone_in_any_chunks():
    samples, rng = columns(simulated(8, rate_hz=500, blinks_per_min=30)), np.random.default_rng(1)
    areas = [
        {**LEFT, "name": f"a{i}", "x": x, "y": y, "radius": 4} for i, (x, y) in enumerate(rng.uniform(-10, 10, (20, 2)))
    ]
    together = visits(samples, areas)
    assert len(together) > 12
    assert visits(samples, areas, chunk=1) == visits(samples, areas, chunk=37) == together
    for area in areas:
        assert visits(samples, [area]) == [event for event in together if event.name == area["name"]]


def test_no_visit_spans_a_pause_between_blocks():
    t, *rest = eye(look(0, 0, 0.6))
    t = t + 60 * (t >= 0.3)
    events = visits((t, *rest), inputs=[Pause(t[t > 60][0])])
    assert story(events) == ["enter left", "exit left"] * 2
    assert [event.duration for event in events[1::2]] == pytest.approx([0.3, 0.3], abs=0.005)
