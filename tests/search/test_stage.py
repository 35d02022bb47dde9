"""The search stage and `sim:search`, through the real pipeline."""

import itertools

import numpy as np
import pytest
from msgspec.structs import replace

from streamgaze.config import make_config
from streamgaze.drivers import open_recording
from streamgaze.drivers.replay import until
from streamgaze.drivers.search import trials
from streamgaze.drivers.simulator import Look, render
from streamgaze.errors import StreamgazeError
from streamgaze.events.movements import PursuitEnd, PursuitStart
from streamgaze.inputs import Marker
from streamgaze.inputs.areas import SetAreas
from streamgaze.pipeline import Pipeline
from streamgaze.search.predict import outcomes
from streamgaze.search.stage import SearchStage
from streamgaze.source import Chunk
from tests.support import of_type

PLACES = {"a": (-8, 3), "b": (-8, -3), "c": (8, 3), "d": (8, -3), "centre": (0, 0), "a2": (-7.2, 4.2)}
AREAS = [
    {"shape": "rectangle", "name": name, "x": x, "y": y, "width": 3, "height": 3, "group": "left" if x < 0 else "right"}
    for name, (x, y) in list(PLACES.items())[:4]
]
SCREEN = {"screen_px": (1000, 1000), "screen_mm": (500, 500), "distance_mm": 500}


def watch(path, inputs=(), **settings):
    """Events of an eye that spends 0.3 s at each place."""
    config = make_config({"stages": ["search"], "areas": AREAS, "detector": {"method": "ivt"}}, settings)
    looks = [Look(*PLACES[place], 0.3 * number) for number, place in enumerate(path.split(), 1)]
    return list(Pipeline(config).run([Chunk(inputs=inputs), *render(looks, config.sim)]))


def finals(events):
    return [event for event in of_type(events, "search") if event.final]


def test_a_trial_is_measured_from_marker_to_marker():
    events = watch("d a a2 b centre c a d b", [Marker(0.2, "trial 7"), Marker(2.3, "trial end")])
    *running, last = of_type(events, "search")
    assert [event.fixations for event in running] == [1, 1, 2, 2, 3, 4]
    assert (last.trial, last.final, last.truncated, last.element) == ("7", True, False, "d")
    assert (last.fixations, last.revisits, last.off_element, last.within_group_share) == (5, 1, 1, 0.25)
    assert last.elapsed_s == pytest.approx(2.1)
    assert (last.expected_fixations, last.expected_revisits) == ((1, 4), (0, 0))
    assert last.outside == ("fixations", "revisits", "within_group_share", "elapsed_s")
    assert running[0].outside == ()


def test_a_new_trial_ends_the_one_before():
    events = watch("a b c d a", [Marker(0.25, "trial 1"), Marker(0.85, "trial 2")])
    assert [(e.trial, e.fixations, e.revisits, e.truncated) for e in finals(events)] == [
        ("1", 2, 0, False),
        ("2", 2, 0, True),
    ]


def test_an_element_under_the_eye_at_the_start_counts_if_it_is_read():
    assert [finals(watch("a b", [Marker(start, "trial 1")]))[0].fixations for start in (0.1, 0.2)] == [2, 1]


def test_a_drifting_look_that_is_called_pursuit_counts():
    stage = SearchStage(make_config({"areas": AREAS}))
    stage.apply(Marker(0.0, "trial 1"), 0.0)
    drift = PursuitEnd(0.6, 0.6, 1, 0.1, 0.6, False, -7.5, 3.0, -8.5, 3.0, 1.0, 2.0)
    (first,) = stage.process(np.empty(0), [drift, PursuitStart(0.7, 0.9, 2, 8.0, 3.0)])
    (last,) = stage.apply(Marker(1.0, "trial end"), 1.0)
    assert (first.element, last.element, last.fixations) == ("a", "c", 2)


def test_without_markers_the_recording_is_one_search():
    (last,) = finals(watch("a b a"))
    assert (last.trial, last.fixations, last.revisits, last.truncated) == (None, 3, 1, True)


def test_ignored_areas_are_not_elements():
    cross = {"shape": "circle", "name": "cross", "x": 0, "y": 0, "radius": 1}
    (last,) = finals(watch("a centre b", areas=[*AREAS, cross], search={"ignore": ["cross"]}))
    assert (last.fixations, last.off_element, last.expected_fixations) == (2, 1, (1, 4))


def test_missing_or_unusable_areas_raise_an_alert_that_clears():
    areas = make_config({"areas": AREAS}).areas
    events = watch(
        "a b c d a b c", [SetAreas(0.8, areas), SetAreas(1.4, (areas[0], replace(areas[0], name="twin")))], areas=[]
    )
    alerts = of_type(events, "alert")
    assert [alert.active for alert in alerts] == [True, False, True]
    assert "fewer than two areas" in alerts[0].message and "same position" in alerts[2].message
    assert [event.fixations for event in finals(events)] == [2]


def test_unusable_areas_in_the_settings_are_refused():
    with pytest.raises(StreamgazeError, match="same position"):
        Pipeline({"stages": ["search"], "areas": [AREAS[0], AREAS[0] | {"name": "twin"}]})


def test_areas_of_any_shape_and_unit_are_elements():
    areas = [
        {"shape": "polygon", "name": "a", "points": [(-10, 2), (-6, 2), (-8, 5)], "group": "p"},
        {"shape": "circle", "name": "c", "x": 640, "y": 448, "radius": 10, "units": "px", "group": "q | p"},
    ]
    (last,) = finals(watch("a c d", areas=areas, geometry=SCREEN))
    assert (last.fixations, last.off_element, last.element, last.within_group_share) == (2, 1, "c", 1)


def test_warming_up_leaves_the_stage_as_it_was():
    stage = SearchStage(make_config({"areas": AREAS}))
    stage.warm_up()
    stage.apply(Marker(0.0, "trial 1"), 0.0)
    (event,) = stage.apply(Marker(1.0, "trial end"), 1.0)
    assert (event.fixations, event.expected_fixations) == (0, (1, 4))


def simulated(count, **settings):
    config = make_config(settings)
    truth = list(itertools.islice(trials(config), count))
    recording = open_recording("sim:search", config)
    chunks = list(until(recording.chunks, truth[-1].step_ends_s[-1] + 0.5))
    return truth, make_config(recording.settings, settings), chunks


@pytest.mark.parametrize(
    "settings",
    [{}, {"search": {"structured": False, "policy": "no-chunks"}, "sim": {"rate_hz": 250}}, {"areas": AREAS}],
)
def test_the_pipeline_recovers_the_simulated_searches(settings):
    truth, config, chunks = simulated(6, stages=["search"], detector={"method": "ivt"}, **settings)
    found = finals(Pipeline(config).run(chunks))
    assert [event.trial for event in found] == list("123456")
    for trial, event in zip(truth, found, strict=True):
        fixations, revisits, time_s, _ = (measure[0] for measure in outcomes(trial.search))
        assert (event.fixations, event.revisits, event.off_element) == (fixations, revisits, 0)
        assert event.element == trial.search.layout.names[trial.search.targets[0]]
        assert event.elapsed_s == pytest.approx(time_s)


def test_the_source_turns_the_stage_on_and_chunking_changes_nothing():
    _, config, chunks = simulated(2, sim={"rate_hz": 120})
    single = []
    for chunk in chunks:
        single += [Chunk(inputs=chunk.inputs), *(Chunk(chunk.samples[i : i + 1]) for i in range(len(chunk.samples)))]
    assert "search" in config.stages
    config = make_config(config, {"stages": ["search"]})
    whole = of_type(Pipeline(config).run(chunks), "search")
    assert whole and whole == of_type(Pipeline(config).run(single), "search")


def test_the_source_is_seeded():
    first, again, other = (simulated(1, sim={"seed": seed})[2][1].samples.data for seed in (1, 1, 2))
    assert np.array_equal(first, again, equal_nan=True) and not np.array_equal(first, other, equal_nan=True)
