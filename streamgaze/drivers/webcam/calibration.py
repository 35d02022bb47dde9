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
from streamgaze.config import Config
from streamgaze.config.base import Positive
from streamgaze.drivers.webcam.capture import CameraId
from streamgaze.drivers.webcam.grid import GridMap
from streamgaze.drivers.webcam.head import NOSE_SHAPE
from streamgaze.drivers.webcam.mapping import ScreenMap
from streamgaze.drivers.webcam.measure import model_of
from streamgaze.errors import StreamgazeError
from streamgaze.stored import read_json

VERSION = 1
_NOSE_PIXELS = NOSE_SHAPE[0] * NOSE_SHAPE[1]
_Pixels = Annotated[int, Meta(ge=1, le=1 << 15)]
_REMEDY = "make one with 'streamgaze calibrate webcam'"


class Screen(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The names are those of the geometry's settings."""

    screen_mm: tuple[Positive, Positive]
    distance_mm: Positive
    screen_px: tuple[Positive, Positive] | None

    @property
    def half(self) -> tuple[float, float]:
        """Half the width and height, in viewing distances."""
        return self.screen_mm[0] / 2 / self.distance_mm, self.screen_mm[1] / 2 / self.distance_mm


class Calibration(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    version: int = VERSION
    kind: Literal["webcam"] = "webcam"
    made: datetime
    camera: CameraId | None  # None if it was made from a video
    frame_px: tuple[_Pixels, _Pixels]
    model: str
    screen: Screen
    accuracy_deg: float | None = None  # the mean on targets that were not fitted, if there were any
    mapping: ScreenMap | GridMap
    nose: Annotated[list[float], Meta(min_length=_NOSE_PIXELS, max_length=_NOSE_PIXELS)] | None

    @property
    def method(self) -> str:
        return "network" if isinstance(self.mapping, ScreenMap) else "hough"

    def degrees(self, rows: Floats, distance_mm: float | None = None) -> Floats:
        """Row, eye, xy. With another distance, the same points on the screen are given in its degrees."""
        points = self.mapping.gaze(rows) * (self.screen.distance_mm / distance_mm if distance_mm else 1)
        return np.degrees(np.arctan(np.ascontiguousarray(points).view(np.float64).reshape(len(rows), 2, 2)))

    def mismatch(self, camera: CameraId | None, size_px: tuple[int, int]) -> str | None:
        """Why it does not hold for these frames. Cameras crop differently at each size, so it cannot be scaled."""
        if camera and self.camera and not camera.is_same(self.camera):
            return f"this is {camera} but the calibration was made with {self.camera}; use that one, or calibrate again"
        if size_px != self.frame_px:
            sizes = ["x".join(map(str, size)) for size in (size_px, self.frame_px)]
            return f"the frames are {sizes[0]} pixels but the calibration was made at {sizes[1]}; calibrate again"
        return None

    def describe(self) -> str:
        accuracy = "not validated" if self.accuracy_deg is None else f"accuracy {self.accuracy_deg:.1f} degrees"
        return (
            f"using the calibration of {self.made:%Y-%m-%d %H:%M} ({self.method} method, {accuracy}), made with "
            f"{self.camera or 'a video'}; it holds for one person and set-up"
        )


class _Header(msgspec.Struct):
    version: int
    kind: str


def default_path(device: int | Path, method: str) -> Path:
    """Each camera, and each video, has its own place in the user's settings folder."""
    name = device if isinstance(device, int) else hashlib.sha256(bytes(device.resolve())).hexdigest()[:12]
    return Path(typer.get_app_dir("streamgaze"), f"webcam-{name}-{method}.json")


def read_calibration(path: Path) -> Calibration:
    header = read_json(path, _Header, "webcam calibration", _REMEDY)
    if header.kind != "webcam":
        raise StreamgazeError(f"{path} is a calibration of kind {header.kind!r}, not a webcam's; {_REMEDY}")
    if header.version != VERSION:
        raise StreamgazeError(
            f"{path} has format version {header.version}, and this streamgaze reads {VERSION}; upgrade, or {_REMEDY}"
        )
    calibration = read_json(path, Calibration, "webcam calibration", _REMEDY)
    if calibration.method == "network" and calibration.nose is None:
        raise StreamgazeError(f"{path} lacks the reference for head movement; {_REMEDY}")
    if calibration.model != (model := model_of(calibration.method)):
        raise StreamgazeError(
            f"{path} was made with the eye model {calibration.model!r}, and this streamgaze has {model!r}; {_REMEDY}"
        )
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


def find_calibration(device: int | Path, config: Config) -> Calibration | None:
    """The file that the user names, or else the device's own if it has one. It must agree with the settings."""
    named, method, screen_mm = config.source.calibration, config.webcam.method, config.geometry.screen_mm
    path = Path(named) if named else default_path(device, method)
    if not named and not path.exists():
        return None
    calibration = read_calibration(path)
    if method == "hough" and calibration.method != method:  # the default gives way to a named file
        raise StreamgazeError(f"{path} is not for the {method} method; leave webcam.method out, or calibrate again")
    if screen_mm and not np.allclose(screen_mm, calibration.screen.screen_mm, rtol=0.02):
        width, height = calibration.screen.screen_mm
        raise StreamgazeError(
            f"{path} was made for a screen of {width:g}x{height:g} mm; leave --screen-mm out, or calibrate again"
        )
    return calibration
