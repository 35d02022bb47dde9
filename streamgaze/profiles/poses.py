"""Headsets' direction vectors and quaternions, turned into degrees on axes x right, y up, z forward."""

import math

from streamgaze.compiled import lean_kernel
from streamgaze.sphere import angles, rotate

Vector = tuple[float, float, float]
Quaternion = tuple[float, float, float, float]


@lean_kernel
def mirrored(w: float, x: float, y: float, z: float, signs: Vector) -> Quaternion:
    """The same turn after each axis has been multiplied by its sign. All zeros, which is no turn, gives NaN."""
    if not w * w + x * x + y * y + z * z > 1e-6:
        return math.nan, math.nan, math.nan, math.nan
    handedness = signs[0] * signs[1] * signs[2]
    return w, handedness * signs[0] * x, handedness * signs[1] * y, handedness * signs[2] * z


@lean_kernel
def forward(turn: Quaternion) -> Vector:
    return rotate(turn[0], turn[1], turn[2], turn[3], 0.0, 0.0, 1.0)


@lean_kernel
def seen_from(head: Quaternion, ray: Vector) -> tuple[float, float]:
    """Azimuth and elevation of a ray in the frame that `head` turns into the ray's own. A zero ray gives NaN."""
    if not ray[0] * ray[0] + ray[1] * ray[1] + ray[2] * ray[2] > 1e-6:
        return math.nan, math.nan
    x, y, z = rotate(head[0], -head[1], -head[2], -head[3], ray[0], ray[1], ray[2])
    return angles(x, y, z)
