import math

import numpy as np
import pytest

from streamgaze import StreamgazeError
from streamgaze.client import GazePoint, Screen
from streamgaze.client.gaze import OneEuro
from streamgaze.config.core import Geometry

SCREEN = Screen(Geometry(screen_px=(2000, 1000), screen_mm=(500, 250), distance_mm=500))
CORNER = math.degrees(math.atan(0.5)), math.degrees(math.atan(0.25))  # top right


@pytest.mark.parametrize(
    ("origin", "pixels"),
    [("top-left", (2000, 0)), ("bottom-left", (2000, 1000)), ("centre", (1000, 500)), ("centre-y-down", (1000, -500))],
)
def test_pixels(origin, pixels):
    assert SCREEN.to_pixels(*CORNER, origin) == pytest.approx(pixels, abs=1e-9)
    assert SCREEN.from_pixels(*pixels, origin) == pytest.approx(CORNER)


@pytest.mark.parametrize(
    ("units", "position"),
    [("pix", (1000, 500)), ("norm", (1, 1)), ("height", (1, 0.5)), ("cm", (25, 12.5)), ("deg", (28.6451, 14.3225))],
)
def test_psychopy_units(units, position):
    assert SCREEN.to_psychopy(*CORNER, units) == pytest.approx(position, rel=1e-5)
    assert SCREEN.from_psychopy(*position, units) == pytest.approx(CORNER, rel=1e-5)


def test_psychopys_flat_degrees_match_ours_on_the_axes_and_invert_off_them():
    assert SCREEN.to_psychopy(-20, 0, "degFlat") == pytest.approx((-20, 0))
    assert SCREEN.from_psychopy(*SCREEN.to_psychopy(-20, 12, "degFlatPos"), "degFlatPos") == pytest.approx((-20, 12))


def test_what_cannot_be_converted_is_explained():
    with pytest.raises(StreamgazeError, match="--screen-px"):
        Screen(Geometry())
    with pytest.raises(StreamgazeError, match="choose from pix, norm"):
        SCREEN.to_psychopy(0, 0, "px")
    with pytest.raises(StreamgazeError, match="choose from top-left"):
        SCREEN.to_pixels(0, 0, "center")


def smoothed(xs):
    smoother = OneEuro()
    return np.array([smoother.smooth(GazePoint(x, 0.0, i / 60, 0.0), 0.5, 0.1).x for i, x in enumerate(xs)])


def test_the_cursor_is_steady_at_rest_and_keeps_up_with_a_saccade():
    x = smoothed(np.random.default_rng(0).normal(0, 0.3, 600) + 10 * (np.arange(600) >= 500))
    assert x[100:500].std() < 0.3 / 3
    assert x[505] > 9


def test_the_cursor_crosses_a_headsets_seam_the_short_way():
    assert np.abs(smoothed([179.5] * 5 + [-179.5] * 50)).min() > 179
