"""A webcam calibration and its file."""

import hashlib
from datetime import datetime
from pathlib import Path
from typing import Annotated, Literal

import msgspec
import numpy as np
import typer
from msgspec import Meta

from streamgaze.compiled import Floats
from streamgaze.config.base import Positive
from streamgaze.config.core import Geometry
from streamgaze.drivers.webcam.grid import GridMap
from streamgaze.drivers.webcam.head import NOSE_SHAPE
from streamgaze.drivers.webcam.mapping import ScreenMap
from streamgaze.errors import StreamgazeError
from streamgaze.stored import read_json

VERSION = 1
_NOSE_PIXELS = NOSE_SHAPE[0] * NOSE_SHAPE[1]


class Calibration(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    version: int = VERSION
    kind: Literal["webcam"] = "webcam"
    made: datetime
    frame_px: tuple[int, int]
    geometry: Geometry
    half_screen: tuple[Positive, Positive]  # in viewing distances
    mapping: ScreenMap | GridMap
    nose: Annotated[list[float], Meta(min_length=_NOSE_PIXELS, max_length=_NOSE_PIXELS)] | None

    @property
    def method(self) -> str:
        return "network" if isinstance(self.mapping, ScreenMap) else "hough"

    def degrees(self, rows: Floats, half_screen: tuple[float, float] | None = None) -> Floats:
        """Row, eye, xy. With another `half_screen`, the same points on the screen are given in its degrees."""
        points = self.mapping.gaze(rows)
        tangents = np.ascontiguousarray(points).view(np.float64).reshape(len(rows), 2, 2)
        return np.degrees(np.arctan(tangents * np.divide(half_screen or self.half_screen, self.half_screen)))


class _Header(msgspec.Struct):
    version: int
    kind: str


def default_path(device: int | Path, method: str) -> Path:
    """Each camera, and each video, has its own place in the user's settings folder."""
    name = device if isinstance(device, int) else hashlib.sha256(bytes(device.resolve())).hexdigest()[:12]
    return Path(typer.get_app_dir("streamgaze"), f"webcam-{name}-{method}.json")


def read_calibration(path: Path) -> Calibration:
    remedy = "make one with 'streamgaze calibrate webcam'"
    header = read_json(path, _Header, "webcam calibration", remedy)
    if header.kind != "webcam":
        raise StreamgazeError(f"{path} is a calibration of kind {header.kind!r}, not a webcam's; {remedy}")
    if header.version != VERSION:
        raise StreamgazeError(
            f"{path} has format version {header.version}, and this streamgaze reads {VERSION}; upgrade, or {remedy}"
        )
    calibration = read_json(path, Calibration, "webcam calibration", remedy)
    if calibration.method == "network" and calibration.nose is None:
        raise StreamgazeError(f"{path} lacks the reference for head movement; {remedy}")
    return calibration


def write_calibration(calibration: Calibration, path: Path) -> None:
    """A failure leaves the earlier calibration in place."""
    partial = path.with_name(path.name + ".part")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        partial.write_bytes(msgspec.json.format(msgspec.json.encode(calibration)))
        partial.replace(path)
    except OSError as error:
        raise StreamgazeError(f"cannot write {path}: {error.strerror}; choose another place") from error


def find_calibration(named: str | None, device: int | Path, method: str) -> Calibration | None:
    """The file that the user names, or else the device's own if it has one."""
    path = Path(named) if named else default_path(device, method)
    return read_calibration(path) if named or path.exists() else None
