import json
import math

import numpy as np
import pytest

from streamgaze.calibration import calibration_settings
from streamgaze.calibration.file import check_destination
from streamgaze.calibration.fit import fit_correction, score_point
from streamgaze.calibration.result import Result
from streamgaze.calibration.targets import FITTED, Screen
from streamgaze.config.core import Geometry
from streamgaze.errors import StreamgazeError
from streamgaze.monitor.readings import Level

SCREEN = Screen.of(Geometry(screen_mm=(530, 300), distance_mm=600))
FAULTS = {
    "none": lambda p: p,
    "offset": lambda p: p + np.array([1.5, -0.8]),
    "linear": lambda p: p @ [[1.08, 0.03], [-0.02, 0.9]] + 0.5,
    "quadratic": lambda p: p + 0.004 * p[:, ::-1] ** 2 + 0.003 * p.prod(1, keepdims=True),
}
SAVED = {"version": 1, "kind": "gaze", "made": "2026-01-01T10:00:00Z", "source": "lsl", "model": "offset"}


def looks(centres):
    rng = np.random.default_rng(1)
    return [centre + rng.normal(0, 0.05, (60, 2)) for centre in centres]


@pytest.mark.parametrize("model", FAULTS)
def test_the_simplest_model_that_serves_corrects_other_points(model):
    fault, targets, others = FAULTS[model], SCREEN.fitted(9), SCREEN.validated()
    correction = fit_correction(looks(fault(targets)), targets)
    assert (correction.model, correction.left_out) == (model, ())
    assert np.abs(correction.apply(fault(others)) - others).max() < 0.15


@pytest.mark.parametrize("count", FITTED)
def test_no_validation_target_is_near_a_fitted_one(count):
    assert np.linalg.norm(SCREEN.fitted(count)[:, None] - SCREEN.validated(), axis=2).min() > 3


@pytest.mark.parametrize("count", [5, 9, 13])
def test_a_glance_elsewhere_is_left_out(count):
    targets = SCREEN.fitted(count)
    seen = FAULTS["offset"](targets)
    seen[2] += 6
    correction = fit_correction(looks(seen), targets)
    assert correction.left_out == (2,)
    assert correction.weights[:, 0] == pytest.approx([-1.5, 0.8], abs=0.05)


def test_blinks_and_a_target_without_gaze_do_not_bend_the_fit():
    targets = SCREEN.fitted(9)
    gaze = looks(FAULTS["offset"](targets))
    gaze[0][:15], gaze[0][15:22], gaze[4] = np.nan, -40.0, np.empty((0, 2))
    correction = fit_correction(gaze, targets)
    assert correction.left_out == (4,)
    assert correction.weights[:, 0] == pytest.approx([-1.5, 0.8], abs=0.05)


@pytest.mark.parametrize(
    ("count", "centres", "message"),
    [
        (9, np.zeros((9, 2)), "did not follow"),
        (9, np.random.default_rng(0).uniform(-15, 15, (9, 2)), "did not follow"),
        (5, np.random.default_rng(0).uniform(-15, 15, (5, 2)), "did not follow"),
        (1, [(15, 0)], "did not follow"),
        (9, np.full((9, 2), np.nan), "only 0 of 9"),
    ],
)
def test_gaze_that_did_not_follow_is_refused(count, centres, message):
    with pytest.raises(StreamgazeError, match=message):
        fit_correction(looks(np.array(centres)), SCREEN.fitted(count))


def test_a_point_is_scored_as_by_hand():
    gaze = np.array([(3, 4.1), (3, 3.9), (np.nan, np.nan), (3, 4.1), (3, 3.9)])
    point = score_point(np.zeros(2), gaze, 2 * gaze)
    figures = point.accuracy_deg, point.precision_rms_deg, point.precision_sd_deg, point.uncorrected_deg
    assert (*figures, point.valid_share) == pytest.approx((5, 0.2, 0.1, 10, 0.8))


@pytest.mark.parametrize(("worst", "level"), [(0.5, Level.GOOD), (2, Level.WARN), (4, Level.BAD), (np.nan, Level.BAD)])
def test_one_poor_point_spoils_a_good_mean(worst, level):
    points = tuple(score_point(np.zeros(2), np.full((9, 2), (off, 0))) for off in [0.1] * 5 + [worst])
    assert Result(points, 9, 0, "offset").level == level


def test_a_correction_that_makes_good_gaze_worse_is_bad():
    result = Result((score_point(np.zeros(2), np.full((9, 2), (0.9, 0)), np.full((9, 2), (0.2, 0))),), 1, 0, "offset")
    assert result.level == Level.BAD and "worse" in result.summary()[1]


def test_a_headsets_targets_are_azimuth_and_elevation():
    screen = Screen.of(Geometry(fov_deg=(90, 90), headset=True))
    corner = screen.to_degrees(np.ones((1, 2)))
    assert corner[0] == pytest.approx([45, math.degrees(math.asin(1 / math.sqrt(3)))])
    assert screen.from_degrees(corner)[0] == pytest.approx([1, 1])


def test_a_scene_cameras_view_is_not_taken_for_the_screen():
    with pytest.raises(StreamgazeError, match="--screen-mm"):
        Screen.of(Geometry(fov_deg=(90, 60)))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (json.dumps(SAVED | {"version": 2}), "format version 2"),
        (json.dumps(SAVED | {"kind": "other"}), "unknown kind"),
        (json.dumps(SAVED | {"correction": [1, 2]}), "length >= 12"),
        ("t,x,y", "not a calibration"),
        (" " * (2 << 20), "too large"),
    ],
    ids=["version", "kind", "weights", "table", "huge"],
)
def test_a_bad_file_is_named_and_never_replaced(tmp_path, text, message):
    (path := tmp_path / "c.json").write_text(text)
    with pytest.raises(StreamgazeError, match=message):
        calibration_settings(path)
    with pytest.raises(StreamgazeError, match="another name"):
        check_destination(path)


def test_a_file_gives_its_correction_and_a_webcams_gives_none(tmp_path):
    (path := tmp_path / "c.json").write_text(json.dumps(SAVED | {"correction": list(range(12))}), "utf-8-sig")
    assert calibration_settings(path) == {"cleanup": {"correction": tuple(range(12))}}
    with pytest.raises(StreamgazeError, match="made with --eye both"):
        calibration_settings(path, "left")
    path.write_text('{"version": 1, "kind": "webcam"}')
    assert calibration_settings(path) == {}
