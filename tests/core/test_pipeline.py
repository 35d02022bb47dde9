import subprocess
import sys

import msgpack
import msgspec
import numpy as np
import pytest

import streamgaze as sg
from streamgaze.config import make_config, read_toml
from streamgaze.drivers.replay import Replay
from streamgaze.events import event_types
from streamgaze.inputs import Marker
from streamgaze.source import Recording
from tests.support import columns, of_type, simulated

SCREEN = {"screen_px": (1920, 1080), "screen_mm": (530, 300), "distance_mm": 600}


def test_to_dict_is_what_any_msgpack_reader_gets():
    for event in sg.Pipeline().run(simulated(3)):
        fields = event.to_dict()
        assert fields == msgpack.unpackb(msgspec.msgpack.encode(event))
        assert msgspec.convert(fields, event_types()[event.type]).to_dict() == fields
        assert all(value == value for value in fields.values())


def test_inputs_apply_by_stamp_and_late_ones_from_the_next_sample():
    pipeline, t = sg.Pipeline({"stages": []}), np.arange(100) / 100
    pipeline.mark(0.505, "second")
    pipeline.mark(0.2, "first")
    events = pipeline.push(t, 0 * t, 0 * t)
    pipeline.mark(0.1, "late")
    pipeline.mark(9.0, "never reached")
    events += pipeline.push(1.0, 0, 0) + pipeline.flush()
    assert [(e.text, e.t, e.t_decided) for e in of_type(events, "marker")] == [
        ("first", 0.2, 0.2),
        ("second", 0.505, 0.51),
        ("late", 0.1, 1.0),
        ("never reached", 9.0, 1.0),
    ]
    assert pipeline.counts["late_inputs"] == 1


def test_any_numeric_arrays_will_do():
    t = np.arange(200) / 64
    x = np.repeat([0, 5], 100)

    def run(*arrays):
        return sg.Pipeline({"stages": []}).push(*arrays)

    expected = run(t, x * 1.0, x * 1.0)
    assert of_type(expected, "saccade.end")
    assert run(t.astype("f4"), x, x.tolist()) == run(np.repeat(t, 2)[::2], x.astype(">f8"), x.astype("i2")) == expected


def test_pixels_need_a_geometry_and_then_become_degrees():
    with pytest.raises(sg.StreamgazeError, match=r"--screen-mm WIDTHxHEIGHT --distance-mm"):
        sg.Pipeline({"geometry": {"units": "px", "screen_px": (1920, 1080)}})
    pipeline = sg.Pipeline({"geometry": {"units": "px", **SCREEN}})
    events = [event for i in range(50) for event in pipeline.push(i / 100, 1920.0, 0.0)]
    (fixation,) = of_type(events + pipeline.flush(), "fixation.end")
    assert (fixation.x, fixation.y) == pytest.approx(np.degrees(np.arctan([265 / 600, 150 / 600])))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([0, 1], [0], [0]), "lengths"),
        ((np.nan, 0.0, 0.0), "not a finite"),
        ((0, "left", 0), "must be numbers"),
        ((np.arange(99) // 2, *np.zeros((2, 99))), "cannot be seconds"),
        ((-np.arange(99) / 100, *np.zeros((2, 99))), "run backwards"),
        ((np.arange(99) / 100, 960 + np.arange(99), np.full(99, 540)), "cannot be degrees"),
    ],
)
def test_bad_samples_are_refused(arguments, message):
    with pytest.raises(sg.StreamgazeError, match=message):
        sg.Pipeline().push(*arguments)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"detector": {"method": "magic"}}, "detector.method = 'magic'; choose from .*auto"),
        ({"detector": {"velocity": 3}}, "no setting detector.velocity; choose from .*velocity_deg_s"),
        ({"gct": {"eps_deg": -1}}, "gct.eps_deg = -1: expected float > 0"),
        ({"gct": {"window_s": float("nan")}}, "gct.window_s = nan"),
        ({"stages": ["gtc"]}, "no stage 'gtc'; choose from gct"),
        ({"stages": ["nowhere:Stage"]}, "cannot load"),
        ({"trials": {"start": "("}}, "not a regular expression"),
        ("settings.toml", "give a Config"),
    ],
)
def test_a_bad_setting_is_named_with_its_remedy(settings, message):
    with pytest.raises(sg.StreamgazeError, match=message):
        sg.Pipeline(settings)


def test_a_settings_file_from_notepad_is_read(tmp_path):
    path = tmp_path / "settings.toml"
    path.write_bytes(b"\xef\xbb\xbf[gct]\r\nupdate_interval_s = inf\r\neps_deg = 1\r\n")
    assert make_config({"gct": {"eps_deg": 2, "window_s": 3}}, read_toml(path)).gct.eps_deg == 1


@pytest.mark.parametrize(
    ("text", "started", "ends"),
    [
        ("trial 1", "1", False),
        ("TRIALID 7", "7", False),
        ("trial_start a b", "a b", False),
        ("trial_end", None, True),
        ("TRIAL_RESULT 0", None, True),
        ("TRIAL_VAR x 1", None, False),
        ("trials are fun", None, False),
    ],
)
def test_markers_that_start_and_end_trials(text, started, ends):
    assert (sg.Config().trials.started(text), sg.Config().trials.ends(text)) == (started, ends)


def test_the_simulator_is_seeded_and_follows_the_main_sequence():
    np.testing.assert_array_equal(columns(simulated(2, seed=4)), columns(simulated(2, seed=4)))
    assert not np.array_equal(columns(simulated(2, seed=5)), columns(simulated(2, seed=4)), equal_nan=True)
    events = list(sg.Pipeline({"stages": []}).run(simulated(40)))
    amplitude, peak = np.transpose([(e.amplitude, e.peak_velocity) for e in of_type(events, "saccade.end")])
    assert np.corrcoef(np.log(amplitude), np.log(peak))[0, 1] > 0.9
    assert 300 < np.median(peak[amplitude > 10]) < 750
    assert of_type(events, "pso.end")


@pytest.mark.parametrize("speed", [20.0, float("inf")])
def test_replay_gives_every_sample_and_input_with_its_intervals_kept(speed):
    chunks = simulated(2)
    source, played = Replay(Recording("sim", chunks), speed), []
    while (chunk := source.read(0.01)) is not None:
        played.append(chunk)
    (t, x, *_), (original_t, original_x, *_) = columns(played), columns(chunks)
    np.testing.assert_array_equal(x, original_x)
    np.testing.assert_allclose(t - t[0], original_t, atol=1e-6)
    assert [item.t - t[0] for chunk in played for item in chunk.inputs] == pytest.approx([0, 0, 1], abs=1e-6)


def test_a_replay_that_is_stopped_early_has_given_no_marker_of_its_future():
    t = np.arange(3000) / 1000
    markers = [Marker(2.5, "trial end"), Marker(0.5, "trial 1")]
    source = Replay(Recording("file", [sg.Chunk(sg.Samples.from_columns(t, (0.0, 0.0)), markers)]), float("inf"))
    assert [[item.text for item in source.read(0.01).inputs] for _ in range(3)] == [["trial 1"], [], ["trial end"]]


def test_the_client_and_the_help_load_nothing_heavy():
    script = (
        "import sys, streamgaze.cli; streamgaze.Client; streamgaze.cli.build();"
        "print(*{'numba', 'numpy', 'sklearn', 'PySide6', 'cv2', 'torch', 'pylsl'} & set(sys.modules))"
    )
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout == "\n"


def test_a_cached_kernel_notices_a_change_in_a_helpers_file(tmp_path):
    header = "from streamgaze.compiled import kernel\n"
    (tmp_path / "outer.py").write_text(f"{header}from inner import value\n@kernel\ndef call():\n    return value()\n")
    for value in ("1", "22"):
        (tmp_path / "inner.py").write_text(f"{header}@kernel\ndef value():\n    return {value}\n")
        command = [sys.executable, "-c", "import outer; print(outer.call())"]
        assert subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout.strip() == value
