"""A file's own geometry under the user's, and how to tell the user which was used."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from streamgaze.config import make_config
from streamgaze.config.core import Geometry
from streamgaze.errors import StreamgazeError
from streamgaze.geometry import half_tangents


def combine(stated: dict[str, Any], user: Geometry) -> tuple[dict[str, Any], Geometry]:
    """What stands of the geometry that a file states, and the whole geometry."""
    # A field of view outranks millimetres, so the file's has to give way to the user's measurements.
    kept = {key: value for key, value in stated.items() if key != "fov_deg" or not half_tangents(user)}
    given = {key: value for key in user.__struct_fields__ if (value := getattr(user, key))}
    return kept, make_config({"geometry": kept}, {"geometry": given}).geometry


def describe(geometry: Geometry, user: Geometry) -> str:
    parts = []
    sizes = ["fov_deg"] if geometry.fov_deg else ["screen_mm", "distance_mm"]
    for key in ("screen_px", *sizes):
        if value := getattr(geometry, key):
            text = f"at {value:.0f}" if key == "distance_mm" else f"{value[0]:.5g} x {value[1]:.5g}"
            origin = f"--{key.replace('_', '-')}" if getattr(user, key) else "from the file"
            parts.append(f"{text} {key.partition('_')[2]} ({origin})")
    return f"screen {', '.join(parts)}, origin {geometry.origin or 'top-left'}"


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Say which file an error about geometry concerns."""
    try:
        yield
    except StreamgazeError as error:
        raise StreamgazeError(f"{path}: {error}") from error
