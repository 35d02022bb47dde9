"""One recording through a mock outlet of each profile, over real LSL."""

import csv

import numpy as np
import pylsl
import pytest

from streamgaze.config import make_config
from streamgaze.drivers import open_recording
from streamgaze.drivers.replay import until
from streamgaze.profiles.matching import built_in
from streamgaze.samples import Samples
from streamgaze.source import Chunk
from tests.devices.mocks import MOCKS, eyelink, questpro
from tests.devices.rig import Reader, events_of, outlet_of, unique
from tests.support import columns, of_type


def fixations(events):
    return np.array([(e.t_start, e.t_end, e.x, e.y) for e in of_type(events, "fixation.end")])


def compare_with_file(profile, t, x, y):
    mock = MOCKS[profile](t, x, y)
    name = unique(mock.name)
    outlet = outlet_of(mock, name)
    # Every row is a fresh measurement here, and the file has no such setting.
    settings = {"geometry": mock.geometry, "cleanup": {"stale_repeats": False}}
    with Reader(f"{'lsl' if profile == 'generic' else profile}:{name}", settings) as reader:
        start = pylsl.local_clock()
        outlet.push_chunk(mock.rows, (start + t).tolist())
        reader.until_received(len(t))
    assert f"profile {profile}" in reader.source.notes[0]
    raw = np.concatenate([chunk.raw for chunk in reader.chunks if chunk.raw is not None])
    np.testing.assert_allclose(raw, np.column_stack([start + t, mock.rows]), rtol=1e-6)
    assert len(reader.source.raw_stream.channels) == mock.rows.shape[1]

    headset = reader.source.settings.get("geometry", {}).get("headset", False)
    from_file = events_of([Chunk(Samples.from_columns(start + t, (x, y)))], {"geometry": {"headset": headset}})
    live = reader.events()
    assert len(fixations(from_file)) >= 5
    # The EyeLink's pixels per degree are rounded to a tenth.
    np.testing.assert_allclose(
        fixations(live), fixations(from_file), rtol=0, atol=0.03 if profile == "eyelink" else 1e-3
    )
    assert len(of_type(live, "blink.end")) == len(of_type(from_file, "blink.end")) > 0


def test_every_profile_has_a_mock():
    assert {name for name, profile in built_in().items() if profile.channels} | {"generic"} == set(MOCKS)


@pytest.mark.parametrize("profile", MOCKS)
def test_a_simulated_recording_gives_the_same_fixations(profile, gaze):
    compare_with_file(profile, *gaze)


@pytest.mark.parametrize("profile", MOCKS)
def test_a_real_recording_gives_the_same_fixations(profile, shared):
    path = shared / "data/gaze/lund2013/UL31_img_konijntjes.csv.gz"
    t, x, y, _ = columns(list(until(open_recording(str(path), make_config()).chunks, 10)))
    compare_with_file(profile, t, x, y)


def test_a_real_quest_log_sent_as_raw_poses_gives_the_files_events(shared):
    path = shared / "data/gaze/questpro/original/p1_calibration_20230731113116.csv"
    with path.open() as file:
        log = list(csv.DictReader(file))
    recording = open_recording(str(path), make_config())
    chunks = [Chunk(chunk.samples) for chunk in recording.chunks]
    t = columns(chunks)[0]
    mock = questpro(t, 0 * t, 0 * t)
    for first, part in ((0, "Gaze_Left"), (9, "Gaze_Right"), (18, "Camera_Center")):
        unity = np.array([[row[f"{part} Eye Rotation_{axis}"] for axis in "xyzw"] for row in log], float)
        mock.rows[:, first : first + 4] = unity * [-1, -1, 1, 1]
    outlet = outlet_of(mock, name := unique())
    with Reader(f"questpro:{name}") as reader:
        start = pylsl.local_clock() - t[0]
        outlet.push_chunk(mock.rows, (start + t).tolist())
        reader.until_received(len(t))
    for chunk in chunks:
        chunk.samples.t[:] += start
    auto = {"method": "auto"}
    live, from_file = reader.events(detector=auto), events_of(chunks, recording.settings, {"detector": auto})
    assert len(fixations(live)) > 10
    np.testing.assert_allclose(fixations(live), fixations(from_file), rtol=0, atol=1e-3)
    assert len(of_type(live, "blink.end")) == len(of_type(from_file, "blink.end")) > 0


def test_eyelink_velocities_follow_the_trackers_time_not_the_jittered_stamps(gaze):
    rng = np.random.default_rng(0)
    kept = rng.random(len(gaze[0])) > 0.1
    t, x, y = (column[kept] for column in gaze)
    mock = eyelink(t, x, y)
    polled = np.sort(np.r_[np.arange(len(t)), rng.integers(len(t), size=100)])  # some samples are sent twice
    late = np.maximum.accumulate(t[polled] + rng.uniform(0, 0.015, len(polled)))
    name = unique()
    outlet = outlet_of(mock, name)
    with Reader(f"eyelink:{name}", {"geometry": mock.geometry}) as reader:
        start = pylsl.local_clock()
        outlet.push_chunk(mock.rows[polled], (start + late).tolist())
        reader.until_received(len(polled))
    stamps = reader.data[:, 0]
    np.testing.assert_allclose(np.diff(stamps), np.diff(t), rtol=0.0051)
    assert abs(stamps[-1] - start - t[-1]) < 0.005
    window = {"velocity_window_s": 0.014}  # no whole number of periods, so that it holds the same samples for both
    expected = of_type(events_of([Chunk(Samples.from_columns(t, (x, y)))], {"detector": window}), "saccade.end")
    peaks = [saccade.peak_velocity for saccade in of_type(reader.events(detector=window), "saccade.end")]
    assert len(expected) >= 4
    assert peaks == pytest.approx([saccade.peak_velocity for saccade in expected], rel=0.02)
