"""Distances and local planes for gaze in degrees: on a sphere for headsets, flat for screens."""

import math

from streamgaze.compiled import lean_kernel


@lean_kernel
def direction(azimuth: float, elevation: float) -> tuple[float, float, float]:
    """The unit vector on axes x right, y up, z forward."""
    a, e = math.radians(azimuth), math.radians(elevation)
    return math.cos(e) * math.sin(a), math.sin(e), math.cos(e) * math.cos(a)


@lean_kernel
def angles(x: float, y: float, z: float) -> tuple[float, float]:
    """Azimuth and elevation of a vector of any length."""
    return math.degrees(math.atan2(x, z)), math.degrees(math.atan2(y, math.hypot(x, z)))


@lean_kernel
def rotate(w: float, qx: float, qy: float, qz: float, x: float, y: float, z: float) -> tuple[float, float, float]:
    """Turn a vector by a quaternion, which need not be normalised."""
    scale = 2.0 / (w * w + qx * qx + qy * qy + qz * qz)
    cx, cy, cz = qy * z - qz * y, qz * x - qx * z, qx * y - qy * x
    return (
        x + scale * (w * cx + qy * cz - qz * cy),
        y + scale * (w * cy + qz * cx - qx * cz),
        z + scale * (w * cz + qx * cy - qy * cx),
    )


@lean_kernel
def _project(x0: float, y0: float, x: float, y: float) -> tuple[float, float]:
    east, up, ahead = direction(x - x0, y)
    sin0, cos0 = math.sin(math.radians(y0)), math.cos(math.radians(y0))
    north = up * cos0 - ahead * sin0
    sine = math.hypot(east, north)
    arc = math.degrees(math.atan2(sine, up * sin0 + ahead * cos0))
    if sine == 0.0:
        return arc, 0.0
    return east * arc / sine, north * arc / sine


@lean_kernel
def to_plane(x0: float, y0: float, x: float, y: float, headset: int) -> tuple[float, float]:
    """The offset of (x, y) from (x0, y0); on the sphere its length is the great-circle distance."""
    if headset:
        return _project(x0, y0, x, y)
    return x - x0, y - y0


@lean_kernel
def from_plane(x0: float, y0: float, dx: float, dy: float, headset: int) -> tuple[float, float]:
    """The inverse of `to_plane`."""
    arc = math.hypot(dx, dy)
    if not headset or arc == 0.0:
        return x0 + dx, y0 + dy
    scale, forward = math.sin(math.radians(arc)) / arc, math.cos(math.radians(arc))
    sin0, cos0 = math.sin(math.radians(y0)), math.cos(math.radians(y0))
    azimuth, elevation = angles(dx * scale, dy * scale * cos0 + forward * sin0, forward * cos0 - dy * scale * sin0)
    return (x0 + azimuth + 180.0) % 360.0 - 180.0, elevation


@lean_kernel
def distance(x0: float, y0: float, x: float, y: float, headset: int) -> float:
    dx, dy = to_plane(x0, y0, x, y, headset)
    return math.hypot(dx, dy)
