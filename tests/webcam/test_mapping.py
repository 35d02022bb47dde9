"""The fit, on exact measurements from the geometry of a head."""

import cv2
import numpy as np
import pytest

from benchmarks.webcam_scene import CAMERA_ABOVE_CENTRE_MM, DISTANCE_MM, STILL, Head, grid, moving_head, project
from streamgaze.drivers.webcam.grid import CALIBRATED_CELLS, CELLS, cell_centres, fit_grid_map
from streamgaze.drivers.webcam.mapping import USUAL_SHARE, fit_screen_map
from streamgaze.drivers.webcam.measure import IRISES, NOSE
from streamgaze.errors import StreamgazeError

CAMERA_Y = CAMERA_ABOVE_CENTRE_MM / DISTANCE_MM
CHECKS = np.tan(np.radians([(-14, 7), (9, -9), (17, 3), (-5, -4)])) @ (1, 1j)


def targets(n=9):
    return np.tan(np.radians(grid(n))) @ (1, 1j)


def measured(target, heads=(STILL,) * 6, corner_depth=5.5, mirrored=False):
    rows = []
    for head in heads:
        points = [(x, 0, z) for z in (0, -corner_depth) for x in (-31.5, 31.5)] + [(0, 36, -corner_depth - 25)]
        points = np.array(points) @ cv2.Rodrigues(np.radians(head.angles_deg))[0].T + head.position
        looks = DISTANCE_MM * np.array([-target.real, CAMERA_Y - target.imag, 0]) - points[:2]
        points[:2] += 10.5 * looks / np.linalg.norm(looks, axis=1, keepdims=True)
        seen = project(points) @ (1, 1j)
        seen = -seen[[1, 0, 3, 2, 4]].conj() if mirrored else seen
        nose = (seen[4] - seen[2:4].mean()) / (seen[3] - seen[2]) - 0.6j
        rows.append([*seen[:4].view(float), 0.3, 0.3, 1, 1, nose.real, nose.imag])
    return np.array(rows)


def worst_deg(mapping, **how):
    return max(np.degrees(np.abs(mapping.gaze(measured(point, **how)).mean(1) - point)).max() for point in CHECKS)


def fitted(n=9, **how):
    return fit_screen_map(targets(n), [measured(point, **how) for point in targets(n)], CAMERA_Y)[0]


@pytest.mark.parametrize(("n", "limit_deg"), [(5, 0.9), (9, 0.3), (13, 0.3)])
def test_points_between_the_targets(n, limit_deg):
    assert worst_deg(fitted(n)) < limit_deg


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize(
    "head",
    [
        Head((60, 70, 600)),
        Head((0, 30, 600)),
        Head((0, 70, 500)),
        Head(angles_deg=(7, 0, 0)),
        Head(angles_deg=(0, 10, 0)),
        Head(angles_deg=(0, 0, 12)),
    ],
    ids=["sideways", "up", "nearer", "pitch", "yaw", "roll"],
)
def test_head_movement_is_compensated_after_a_still_calibration(head, mirrored):
    assert worst_deg(fitted(mirrored=mirrored), heads=[head], mirrored=mirrored) < 1.5


def test_moving_the_head_during_calibration_fits_the_persons_own_depths():
    heads = [moving_head(t) for t in np.arange(0, 12, 0.2)]
    rows = [measured(point, corner_depth=9) for point in targets()]
    usual = fit_screen_map(targets(), rows, CAMERA_Y)[0]
    own = fit_screen_map(np.append(targets(), 0), [*rows, measured(0j, heads, 9)], CAMERA_Y)[0]
    assert usual.head.share == pytest.approx((USUAL_SHARE, USUAL_SHARE))
    assert own.head.share[0] == pytest.approx(9 / 25, abs=0.03)
    assert worst_deg(own, heads=heads, corner_depth=9) < 0.6 * worst_deg(usual, heads=heads, corner_depth=9)


@pytest.mark.parametrize("wrong", range(9))
def test_a_target_that_was_not_looked_at_is_left_out(wrong):
    rows = [measured(point + (0.15 - 0.1j) * (index == wrong)) for index, point in enumerate(targets())]
    mapping, left_out = fit_screen_map(targets(), rows, CAMERA_Y)
    assert left_out == [wrong]
    assert worst_deg(mapping) < 0.7


def test_glances_blinks_and_an_unseen_target_do_no_harm():
    rows = [np.vstack([measured(point), measured(0.3j)[:2], np.full((3, 14), np.nan)]) for point in targets()]
    rows[6] = rows[6][-3:]
    mapping, left_out = fit_screen_map(targets(), rows, CAMERA_Y)
    assert left_out == [6]
    assert worst_deg(mapping) < 0.5


def test_calibrations_that_cannot_work_are_refused():
    rng = np.random.default_rng(0)
    for noise in 0, 0.1:
        staring = [measured(0j) + rng.normal(0, noise, (6, 14)) for _ in targets()]
        with pytest.raises(StreamgazeError, match="did not follow the targets"):
            fit_screen_map(targets(), staring, CAMERA_Y)
    with pytest.raises(StreamgazeError, match="seen at 0 of 9 targets"):
        fit_screen_map(targets(), [np.empty((0, 14))] * 9, CAMERA_Y)
    with pytest.raises(StreamgazeError, match="did not follow the targets"):
        fit_grid_map([measured(0j)] * 4, (0.4, 0.25))


def test_one_point_corrects_drift_everywhere():
    def drifted(point):
        rows = measured(point)
        rows[:, IRISES] += (0.6, -0.5, 0.2, -0.7)
        rows[:, NOSE] -= 0.02
        return rows

    mapping = fitted()
    corrected = mapping.recentred(0j, drifted(0j))
    for point in CHECKS:
        assert np.degrees(np.abs(mapping.gaze(drifted(point)) - point)).min() > 2
        assert np.degrees(np.abs(corrected.gaze(drifted(point)) - mapping.gaze(measured(point)))).max() < 0.4


def test_four_looks_give_all_sixteen_cells():
    half = 0.4, 0.25
    mapping = fit_grid_map([measured(point) for point in cell_centres(CALIBRATED_CELLS, half)], half)
    assert cell_centres(CELLS, half)[0] == pytest.approx(-0.3 + 0.1875j)
    corrected = mapping.recentred(0j, measured(0j) + 5)
    for centre in cell_centres(CELLS, half):
        assert mapping.gaze(measured(centre + 0.02)) == pytest.approx(centre)
        assert corrected.gaze(measured(centre) + 5) == pytest.approx(centre)
    assert np.isnan(mapping.gaze(np.full((1, 14), np.nan))).all()
