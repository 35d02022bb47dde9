import math

import numpy as np
import pytest
from matplotlib.path import Path

from streamgaze import StreamgazeError
from streamgaze.attention.shapes import Shapes
from streamgaze.config import make_config
from streamgaze.config.areas import MAX_AREAS, Circle, Polygon, Rectangle
from streamgaze.config.core import Geometry
from streamgaze.geometry import projection

SCREEN = Geometry(screen_px=(1920, 1080), screen_mm=(530, 300), distance_mm=400)
HEADSET = Geometry(headset=True)


def test_distances_are_signed_degrees_from_the_edge():
    shapes = Shapes([Circle(name="c", x=1, y=0, radius=2), Rectangle(name="r", x=0, y=0, width=4, height=2)], SCREEN)
    assert shapes.distances(1, 0.5) == pytest.approx([-1.5, -0.5])
    assert shapes.distances(5, 5) == pytest.approx([math.hypot(4, 5) - 2, 5])
    assert shapes.containing(2, 1) == [0, 1]
    assert shapes.containing(math.nan, 0) == []


def test_overlap_goes_to_the_nearest_centre_and_a_miss_to_the_nearest_edge():
    shapes = Shapes([Circle(name="a", x=0, y=0, radius=2), Circle(name="b", x=3, y=0, radius=2)], SCREEN)
    assert [shapes.name_at(x, 0, 0.5) for x in (1.4, 1.6, 5.4, 5.6, math.nan)] == ["a", "b", "b", None, None]
    assert Shapes([], SCREEN).at(0, 0) is None


def test_concave_polygons_agree_with_matplotlib():
    rng = np.random.default_rng(0)
    for _ in range(10):
        corners = rng.uniform(1, 8, 9) * np.exp(1j * np.sort(rng.uniform(0, 2 * np.pi, 9)))
        points = [(corner.real, corner.imag) for corner in corners]
        shapes, probes = Shapes([Polygon(name="p", points=points)], SCREEN), rng.uniform(-8, 8, (100, 2))
        assert [bool(shapes.containing(*probe)) for probe in probes] == Path(points).contains_points(probes).tolist()


@pytest.mark.parametrize("origin", ["top-left", "bottom-left", "centre", "centre-y-down"])
def test_a_circle_in_pixels_stays_round_in_the_screens_corner(origin):
    shapes = Shapes([Circle(name="c", x=800, y=400, radius=100, units="px", origin=origin)], SCREEN)
    for radius, expected in ((99, [0]), (101, [])):
        ring = 800 + 400j + radius * np.exp(1j * np.arange(12))
        for point in zip(*projection(SCREEN, "px", origin).to_degrees(ring.real, ring.imag), strict=True):
            assert shapes.containing(*point) == expected


def test_headset_areas_span_the_seam_and_the_pole():
    behind = Polygon(name="behind", points=((178, -2), (-178, -2), (-178, 2), (178, 2)))
    shapes = Shapes([behind, Circle(name="above", x=0, y=89, radius=3)], HEADSET)
    points = ((179.5, 0), (-179.5, 1), (0, 0), (180, 89), (180, 87))
    assert [shapes.name_at(*point) for point in points] == ["behind", "behind", None, "above", None]


@pytest.mark.parametrize(
    ("areas", "geometry", "message"),
    [
        ([Circle(name="a", x=0, y=0, radius=1)] * 2, SCREEN, "2 areas are named 'a'"),
        ([Circle(name="a", x=0, y=0, radius=1)] * (MAX_AREAS + 1), SCREEN, "give at most 10000"),
        ([Circle(name="a", x=0, y=0, radius=1, units="px")], Geometry(), "the area 'a'.*--screen-px"),
        ([Circle(name="a", x=0, y=0, radius=1, units="px")], HEADSET, "give it in degrees"),
        ([Circle(name="a", x=960, y=540, radius=50)], SCREEN, 'units = "px"'),
    ],
)
def test_unusable_areas_are_explained(areas, geometry, message):
    with pytest.raises(StreamgazeError, match=message):
        Shapes(areas, geometry)


def test_a_polygon_needs_an_inside():
    with pytest.raises(StreamgazeError, match="three different points"):
        make_config({"areas": [{"shape": "polygon", "name": "p", "points": [[0, 0], [1, 1], [0, 0]]}]})
