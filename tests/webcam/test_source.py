import json
import shutil
from pathlib import Path

import cv2
import numpy as np
import pytest

from benchmarks.webcam_scene import PEOPLE, Head, draw, film, grid, looks, settings
from benchmarks.webcam_session import calibrate, fixation_errors, play
from streamgaze.clock import now
from streamgaze.config import make_config
from streamgaze.drivers import open_source
from streamgaze.drivers.webcam import open_calibrator
from streamgaze.drivers.webcam.calibration import read_calibration
from streamgaze.errors import StreamgazeError
from tests.support import check_life_cycles, cli, free_address, of_type

FACE = draw((10, 5))[0]


@pytest.fixture
def short(tmp_path):
    return film(tmp_path / "short ü.avi", [FACE] * 12, rate_hz=25)


def gaze(chunks):
    data = np.concatenate([chunk.samples.data for chunk in chunks])
    return (data[:, 1:3] + data[:, 5:7]) / 2


def alerts(chunks):
    return [(alert.name, alert.active) for chunk in chunks for alert in chunk.alerts]


def test_fixations_are_found_within_two_degrees_while_the_head_moves(calibration, tmp_path):
    places = np.array([(-15, 8), (12, -6), (4, 9), (-8, -9), (17, 5), (0, -2), (-17, -3), (9, 3)])
    video = film(tmp_path / "task.avi", looks(places, 18, 0.7, seed=1, speed=1.5))
    chunks, events = play(video, calibration, stages=["gct"])
    check_life_cycles(events)
    assert len(of_type(events, "fixation.end")) == len(places)
    assert fixation_errors(chunks, events, places, 18).max() < 2
    assert all(window.n_clusters in (2, 3) for window in of_type(events, "gct.window") if not window.partial)
    assert not alerts(chunks)


def test_a_blink_and_an_empty_seat_are_told_apart(calibration, tmp_path):
    frames = [FACE] * 10 + [draw(lids=0)[0]] * 4 + [FACE] * 10 + [np.full_like(FACE, 150)] * 25 + [FACE] * 10
    chunks, events = play(film(tmp_path / "away.avi", frames), calibration)
    assert np.flatnonzero(np.isnan(gaze(chunks)[:, 0])).tolist() == [*range(10, 14), *range(24, 49)]
    assert len(of_type(events, "blink.end")) == len(of_type(events, "loss.end")) == 1


def test_a_covered_nose_is_announced(calibration, tmp_path):
    masked = FACE.copy()
    masked[345:] = 220
    chunks, _ = play(film(tmp_path / "mask.avi", [FACE] + [masked] * 12 + [FACE], rate_hz=10), calibration)
    assert alerts(chunks) == [("webcam.head", True), ("webcam.head", False)]
    assert gaze(chunks) == pytest.approx(np.tile((10, 5), (14, 1)), abs=2)


@pytest.mark.parametrize("place", [(0, 70, 420), (-170, 70, 600)], ids=["another lens", "camera turned"])
def test_a_face_far_from_its_calibrated_place_is_announced(calibration, tmp_path, place):
    chunks, _ = play(film(tmp_path / "moved.avi", [draw(head=Head(place))[0]] * 4, rate_hz=2), calibration)
    assert ["far from where" in alert.message for chunk in chunks for alert in chunk.alerts] == [True]


def test_a_video_plays_on_its_own_frame_times(calibration, short):
    with open_source(f"webcam:{short}", make_config({"source": {"calibration": calibration}})) as source:
        start = now()
        t = [chunk.samples.t[0] for chunk in iter(lambda: source.read(0.01), None) if chunk.samples]
    assert np.diff(t) == pytest.approx([0.04] * 11)
    assert start <= t[0] and t[-1] <= now()
    assert make_config(source.settings).geometry.screen_mm == (530, 300)


def test_an_uncalibrated_video_gives_landmarks_but_no_degrees(short):
    chunks, events = play(short, None)
    assert np.isnan(gaze(chunks)).all() and not of_type(events, "fixation.start")
    assert alerts(chunks) == [("webcam.calibration", True)]
    assert "streamgaze calibrate webcam" in chunks[0].alerts[0].message
    assert chunks[-1].raw[0, 1:5] == pytest.approx(draw((10, 5))[1].ravel(), abs=0.7)


def test_another_distance_gives_the_same_point_on_the_screen(calibration, short):
    near = gaze(play(short, calibration)[0])
    far = gaze(play(short, calibration, geometry={"distance_mm": 1200})[0])
    assert np.tan(np.radians(near)) == pytest.approx(2 * np.tan(np.radians(far)), rel=0.002)


def test_the_default_file_is_reloaded_and_gives_what_the_calibrator_predicted(tmp_path):
    video = film(tmp_path / "five.avi", looks(grid(5), 10, 0, PEOPLE[3]))
    calibrator = calibrate(video, grid(5), 10, None)
    chunks, _ = play(video, None)
    assert calibrator.predict([chunk.raw[0, 1:] for chunk in chunks]) == pytest.approx(gaze(chunks))
    assert gaze(chunks).reshape(5, 10, 2).mean(1) == pytest.approx(grid(5), abs=2)
    assert calibrator.preview().shape == (720, 960, 3)


def test_one_target_corrects_the_saved_calibration(calibration, tmp_path):
    places = np.array([(0, 0), (-14, 7), (15, -6)])
    video, corrected = film(tmp_path / "later.avi", looks(places, 14, 0, PEOPLE[1])), tmp_path / "corrected.json"
    with pytest.raises(StreamgazeError, match="calibrate on all points first"):
        calibrate(video, places[:1], 14, corrected)
    calibrate(video, places[:1], 14, None, source={"calibration": shutil.copy(calibration, corrected)})
    errors = fixation_errors(*play(video, corrected), places, 14)
    assert errors[0] < 0.4 and errors.max() < 2.5


def test_the_classic_method_gives_cells(tmp_path, short):
    hough = {"method": "hough"}
    targets = open_calibrator(str(short), make_config(settings(webcam=hough))).targets(9)
    places = np.vstack([targets, targets[:3] * (1, -1), targets[3] * (-1, 1)])
    video = film(tmp_path / "cells.avi", looks(places, 9, 0))
    calibrate(video, targets, 9, tmp_path / "cells.json", webcam=hough)
    found = gaze(play(video, tmp_path / "cells.json")[0])
    assert len(np.unique(np.abs(found).round(3))) <= 4
    assert np.isclose(np.median(found.reshape(-1, 9, 2), 1), places).mean() >= 0.75


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 2, "new": 1}, "format version 2"),
        ({"kind": "gaze"}, "not a webcam's"),
        ({"nose": [1.0]}, "not a webcam calibration"),
        ({"nose": None}, "lacks the reference"),
        ({"model": "eyes-0123"}, "made with the eye model 'eyes-0123'"),
        ({"frame_px": [0, 2**40]}, "not a webcam calibration"),
        ({"frame_px": [1280, 720]}, "640x480 pixels but the calibration was made at 1280x720"),
    ],
)
def test_calibrations_that_do_not_fit_are_refused(calibration, short, tmp_path, change, message):
    path = tmp_path / "changed.json"
    path.write_text(json.dumps(json.loads(calibration.read_text()) | change))
    with pytest.raises(StreamgazeError, match=message):
        play(short, path)


def test_settings_that_contradict_the_calibration_are_refused(calibration, short):
    with pytest.raises(StreamgazeError, match="screen of 530x300 mm"):
        play(short, calibration, geometry={"screen_mm": (340, 190)})
    with pytest.raises(StreamgazeError, match="not for the hough method"):
        play(short, calibration, webcam={"method": "hough"})


def test_a_stored_file_keeps_its_meaning(short):
    """If this fails, so will the files that users have, or they will give other gaze."""
    path = Path(__file__).with_name("calibration_v1.json")
    rows = np.array([[270.5, 315.0, 349.0, 319.5, 273.0, 314.0, 351.0, 318.5, 0.3, 0.3, 1, 1, 0.03, -0.02]])
    assert read_calibration(path).degrees(rows).ravel() == pytest.approx([7.965, 0.517, 6.03, 0.036], abs=1e-3)
    assert gaze(play(short, path)[0]).mean(0) == pytest.approx((10, 5), abs=1.5)


def test_bad_files_are_named(short, tmp_path, capfd):
    (text := tmp_path / "text.mp4").write_text("no video")
    for video, saved, message in [
        (tmp_path / "absent.mp4", None, "no video file .*absent.mp4"),
        (text, None, "text.mp4 holds no video"),
        (short, tmp_path / "absent.json", "cannot read .*absent.json"),
        (short, short, "not a webcam calibration|too large"),
    ]:
        with pytest.raises(StreamgazeError, match=message):
            play(video, saved)
    assert "WARN" not in capfd.readouterr().err


def test_calibrating_needs_the_screens_size(short):
    with pytest.raises(StreamgazeError, match="--screen-mm"):
        open_calibrator(str(short), make_config())


def test_a_mirrored_camera_gives_the_same_gaze(tmp_path):
    video = film(tmp_path / "mirrored.avi", (cv2.flip(frame, 1) for frame in looks(grid(5), 10, 0)))
    assert calibrate(video, grid(5), 10, None).calibration.mapping.head.mirrored
    assert gaze(play(video, None)[0]).reshape(5, 10, 2).mean(1) == pytest.approx(grid(5), abs=2)


def test_frames_are_stored_only_on_request_and_never_over_a_file(calibration, short, tmp_path):
    copy = tmp_path / "copy.avi"
    chunks, _ = play(short, calibration, webcam={"save_video": copy})
    with pytest.raises(StreamgazeError, match=r"copy\.avi.*a new file"):
        play(short, calibration, webcam={"save_video": copy})
    assert gaze(play(copy, calibration)[0]) == pytest.approx(gaze(chunks), abs=1.5)


def test_the_command_line_runs_a_video(calibration, short):
    done = cli("run", f"webcam:{short}", "--calibration", calibration, "--publish", free_address())
    assert done.returncode == 0, done.stderr
    assert "using the calibration of" in done.stdout + done.stderr
