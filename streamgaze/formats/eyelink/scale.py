"""From an .asc file's pixels to degrees, with the screen and the resolution that the file states."""

import math
from typing import Any, NamedTuple

import numpy as np

from streamgaze.compiled import Floats
from streamgaze.config.core import Geometry
from streamgaze.formats.eyelink.survey import Coords, Stretch
from streamgaze.formats.screen import combine, describe
from streamgaze.geometry import Projection, half_tangents, projection

_HREF_DISTANCE = 15000.0  # head-referenced positions lie on a plane this many units from the eye
_DEGREE = math.radians(1)
_MOVED = 0.05  # a block whose viewing distance differs by more keeps its own
_MIN_SACCADE_DEG = 2.0


class Scale(NamedTuple):
    projections: list[Projection]  # one for each stretch
    geometry: dict[str, Any]
    note: str


def head_referenced(stretches: list[Stretch]) -> Scale:
    plane = Projection(0.0, 0.0, 1 / _HREF_DISTANCE, -1 / _HREF_DISTANCE)
    return Scale([plane] * len(stretches), {}, "head-referenced (HREF) angles: their zero is not the screen's centre")


def on_screen(stretches: list[Stretch], user: Geometry) -> Scale:
    """The scale of blocks that share their GAZE_COORDS."""
    coords = stretches[0].coords
    stated = _screen(coords) if coords else {}
    geometry = combine(stated, user)[1]
    # With any distance, this says where the centre is, or that the screen's size is missing.
    placed = projection(combine(stated | {"fov_deg": (90.0, 90.0)}, user)[1])
    if coords and not user.origin:
        left, top, _, bottom = coords
        width, height = geometry.screen_px or (0.0, 0.0)
        if stated["origin"].endswith("left") or max(abs(left + width / 2), abs(min(top, bottom) + height / 2)) > 1:
            width, height = (width, height) if left == 0 else stated["screen_px"]
            placed = placed._replace(centre_x=left + width / 2, centre_y=min(top, bottom) + height / 2)
    distances = [None if half_tangents(user) else _distance(stretch, placed) for stretch in stretches]
    known = [distance for distance in distances if distance is not None]
    usual = np.median(known, axis=0) if known else _distance_by_saccades(stretches, placed)
    if usual is not None and geometry.screen_px:
        stated["fov_deg"] = tuple(np.degrees(2 * np.arctan(np.divide(geometry.screen_px, 2 * usual))).tolist())
    stated, geometry = combine(stated, user)
    common = projection(geometry)._replace(centre_x=placed.centre_x, centre_y=placed.centre_y)
    note = f"{describe(geometry, user)}; {_DEGREE / common.scale_x:.1f} x {_DEGREE / abs(common.scale_y):.1f} "
    note += "px per degree at its centre"
    projections = [
        common._replace(scale_x=1 / own[0], scale_y=math.copysign(1 / own[1], common.scale_y))
        if own is not None and usual is not None and np.abs(own / usual - 1).max() > _MOVED
        else common
        for own in distances
    ]
    if moved := sum(item is not common for item in projections):
        note += f", but {moved} of the blocks were viewed from another distance and keep their own"
    return Scale(projections, stated, note)


def _screen(coords: Coords) -> dict[str, Any]:
    left, top, right, bottom = coords
    # The last pixel is normally included, but some programs write the size. Screens have even sizes.
    included = round(right - left) % 2
    down = bottom > top
    origin = ("centre-y-down" if down else "centre") if left < 0 < right else "top-left" if down else "bottom-left"
    return {"screen_px": (right - left + included, abs(bottom - top) + included), "origin": origin}


def _distance(stretch: Stretch, placed: Projection) -> Floats | None:
    """From the eye to the screen, in horizontal and in vertical pixels."""
    probes = np.array(stretch.probes) / stretch.prescaler
    resolutions = probes[(probes[:, 2:] > 0).all(axis=1) & (probes[:, 2:] < 1e4).all(axis=1), 2:]
    if stretch.resolution:
        stated = np.array(stretch.resolution) / stretch.prescaler
    elif len(resolutions):
        stated = resolutions.mean(axis=0)
    else:
        return None
    # The tracker averages the resolution where the eye looked, and away from the centre a degree covers more pixels.
    distance: Floats = stated / _DEGREE
    offsets = probes[:, :2] - placed[:2]
    offsets = offsets[(np.abs(offsets) < distance).all(axis=1)]
    for _ in range(3 if len(offsets) else 0):
        squares = (offsets / distance) ** 2
        growth = (1 + squares.sum(axis=1, keepdims=True)) / np.sqrt(1 + squares[:, ::-1])
        distance = stated / _DEGREE / growth.mean(axis=0)
    return distance


def _distance_by_saccades(stretches: list[Stretch], placed: Projection) -> Floats | None:
    """For a file that was cut before its first END: the tracker's saccades have both pixels and degrees."""
    rows = np.array([saccade for stretch in stretches for saccade in stretch.saccades]).reshape(-1, 5)
    pixels = np.hypot(*(rows[:, 2:4] - rows[:, :2]).T) / stretches[0].prescaler
    usable = (rows[:, 4] >= _MIN_SACCADE_DEG) & (pixels > 0)
    if not usable.any():
        return None
    distances = pixels[usable] / np.radians(rows[usable, 4])
    middles = (rows[usable, :2] + rows[usable, 2:4]) / 2 / stretches[0].prescaler - placed[:2]
    return np.full(2, np.median(distances / (1 + (middles**2).sum(axis=1) / distances**2)))
