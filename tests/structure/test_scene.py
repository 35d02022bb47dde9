import numpy as np
import pytest
from pytest import approx

from streamgaze import StreamgazeError
from streamgaze.attention.scene import Scene, to_stimulus
from streamgaze.config import make_config
from streamgaze.geometry import projection
from streamgaze.inputs.structure import Corners
from tests.structure.script import finals, on, run

SQUARE = [(0, 0), (1, 0), (1, 1), (0, 1)]
CAMERA = {"screen_px": [1000, 800], "fov_deg": [80, 68]}


def through(matrix, point):
    x, y, w = matrix @ [*point, 1]
    return x / w, y / w


def test_four_corners_undo_any_perspective():
    rng = np.random.default_rng(0)
    for _ in range(100):
        matrix = np.eye(3) + rng.uniform(-0.2, 0.2, (3, 3))
        point = rng.uniform(-0.5, 1.5, 2)
        assert to_stimulus([through(matrix, c) for c in SQUARE], through(matrix, point)) == approx(point)


@pytest.mark.parametrize("missing", range(4))
def test_any_three_corners_by_hand(missing):
    # A turned rectangle of 10 by 5. The point (4, 5.5) is 6.5 from its left edge and 2 from its top.
    corners = [(0, 0), (8, 6), (5, 10), (-3, 4)]
    corners[missing] = None
    assert to_stimulus(corners, (4, 5.5)) == approx((0.65, 0.4))
    assert to_stimulus(corners, (-0.2, -1.4)) == approx((-0.1, -0.2))


def test_a_point_just_outside_a_skewed_stimulus_stays_outside():
    assert to_stimulus([(0, 0), (10, 0), None, (5, 5)], (12.7, 2.5)) == approx((1.02, 0.5))


def test_the_stage_follows_moving_corners():
    spots = [(0.25, 0.25), (0.75, 0.5), (0.25, 0.25), (1.2, 0.5), (0.75, 0.5), (0.5, 0.5)]
    to_degrees = projection(make_config({"geometry": CAMERA}).geometry).to_degrees
    gaze, inputs = [], []
    for i, spot in enumerate(spots):
        matrix = np.array([[400, 30, 200 + 20 * i], [-20, 300, 250], [0.1, 0.02 * i, 1]])
        gaze.append([float(angle) for angle in to_degrees(*through(matrix, spot))])
        inputs.append(Corners(i / 5, *(through(matrix, corner) for corner in SQUARE)) if i < 5 else Corners(i / 5))
    (final,) = finals(run(on(gaze), inputs, geometry=CAMERA, structure={"k": 2, "stimulus_deg": [20, 12]}), "structure")
    assert (final.mapped, final.fixations, final.outside) == (True, 4, 2)
    assert np.ravel(sorted((region.x, region.y) for region in final.regions)) == approx([-5, 3, 5, 0])
    assert final.links[0].a_to_b + final.links[0].b_to_a == 2  # none across the look away


def test_fixed_corners_give_the_size_that_they_span():
    corners = {"top_left": [-10, 0], "top_right": [10, 0], "bottom_left": [-10, -5]}
    (final,) = finals(run(on([(0, -2), (0, 2)]), structure={"corners": corners, "corner_units": "deg"}), "structure")
    assert (final.fixations, final.outside, *final.size_deg) == approx((1, 1, 20, 4.92), abs=0.01)


@pytest.mark.parametrize(
    ("geometry", "message"), [(CAMERA, "cross over"), ({}, "--fov-deg"), ({"headset": True}, "gaze in a scene image")]
)
def test_bad_corners_are_refused(geometry, message):
    with pytest.raises(StreamgazeError, match=message):
        run(on([(0, 0)]), [Corners(0.0, (0, 0), (9, 0), (0, 9), (9, 9))], geometry=geometry)


@pytest.mark.parametrize("tops", [(100, 300), (700, 500)])
def test_pixel_corners_may_count_from_the_top_when_gaze_counts_from_the_bottom(tops):
    top, bottom = tops
    corners = {"top_left": [400, top], "top_right": [600, top], "bottom_left": [400, bottom]}
    geometry = {"screen_px": [1000, 800], "fov_deg": [90, 90], "origin": "bottom-left"}
    scene = Scene(make_config({"geometry": geometry, "structure": {"corners": corners, "stimulus_deg": [10, 8]}}))
    # 250 pixels above the image's centre is a quarter of the way down the stimulus.
    assert scene.place(0, 0, np.degrees(np.arctan(250 / 400))) == approx((0, 2))
