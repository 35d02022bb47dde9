"""Columns of angles, direction vectors or quaternions, as azimuth and elevation."""

import numpy as np

from streamgaze.compiled import Floats, lean_kernel
from streamgaze.profiles.poses import Vector, forward, mirrored, seen_from
from streamgaze.sphere import direction

NO_TURN = np.array([1.0, 0.0, 0.0, 0.0])


def seen(parts: Floats, signs: Vector, frames: Floats) -> Floats:
    """Rows of two angles, of x, y, z or of x, y, z, w, in the frames that quaternions w, x, y, z turn into theirs."""
    out = np.empty((len(parts), 2))
    _seen(np.ascontiguousarray(parts), signs, np.array(np.broadcast_to(frames, (len(parts), 4)), order="C"), out)
    return out


@lean_kernel
def _seen(parts: Floats, signs: Vector, frames: Floats, out: Floats) -> None:
    for i in range(len(parts)):
        if parts.shape[1] == 2:
            ray = direction(parts[i, 0], parts[i, 1])
        elif parts.shape[1] == 3:
            ray = (signs[0] * parts[i, 0], signs[1] * parts[i, 1], signs[2] * parts[i, 2])
        else:
            ray = forward(mirrored(parts[i, 3], parts[i, 0], parts[i, 1], parts[i, 2], signs))
        out[i, 0], out[i, 1] = seen_from((frames[i, 0], frames[i, 1], frames[i, 2], frames[i, 3]), ray)


def head_poses(parts: Floats, signs: Vector) -> Floats:
    """Quaternions w, x, y, z from rows of x, y, z, w, or from Unity's Euler angles (about z, then x, then y)."""
    if parts.shape[1] == 4:
        out = np.empty((len(parts), 4))
        _mirror(np.ascontiguousarray(parts), signs, out)
        return out
    (sx, sy, sz), (cx, cy, cz) = np.sin(np.radians(parts.T) / 2), np.cos(np.radians(parts.T) / 2)
    return np.column_stack(
        (
            cx * cy * cz + sx * sy * sz,
            sx * cy * cz + cx * sy * sz,
            cx * sy * cz - sx * cy * sz,
            cx * cy * sz - sx * sy * cz,
        )
    )


@lean_kernel
def _mirror(parts: Floats, signs: Vector, out: Floats) -> None:
    for i in range(len(parts)):
        out[i, 0], out[i, 1], out[i, 2], out[i, 3] = mirrored(parts[i, 3], parts[i, 0], parts[i, 1], parts[i, 2], signs)
