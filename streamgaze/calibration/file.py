"""The file that holds a correction."""

import os
from datetime import datetime
from pathlib import Path
from typing import Annotated

import msgspec

from streamgaze.config import Settings
from streamgaze.config.base import Finite
from streamgaze.errors import StreamgazeError
from streamgaze.stored import read_json

VERSION = 1

_REMEDY = "make one with 'streamgaze calibrate'"


class PointResult(msgspec.Struct, frozen=True):
    """How well gaze met one validation target, in degrees. The figures are null if there was too little gaze."""

    target: tuple[float, float]
    valid_share: float
    gaze: tuple[float, float] | None = None
    accuracy_deg: float | None = None
    precision_rms_deg: float | None = None
    precision_sd_deg: float | None = None
    uncorrected_deg: float | None = None  # also null for a source that gives no gaze of its own


class GazeCalibration(msgspec.Struct, frozen=True, kw_only=True):
    version: int = VERSION
    kind: str = "gaze"
    made: datetime
    source: str
    eye: str = "both"
    model: str
    correction: Annotated[tuple[Finite, ...], msgspec.Meta(min_length=12, max_length=12)]
    validation: tuple[PointResult, ...] = ()


class _Header(msgspec.Struct):
    version: int
    kind: str


def _read(path: Path) -> GazeCalibration | None:
    """None for a kind that its own source reads."""
    header = read_json(path, _Header, "calibration", _REMEDY)
    if header.kind == "webcam":
        return None
    if header.kind != "gaze":
        raise StreamgazeError(f"{path} is a calibration of the unknown kind {header.kind!r}; {_REMEDY}")
    if header.version != VERSION:
        raise StreamgazeError(
            f"{path} has format version {header.version}, and this streamgaze reads {VERSION}; upgrade, or {_REMEDY}"
        )
    return read_json(path, GazeCalibration, "calibration", _REMEDY)


def calibration_settings(path: str | Path, eye: str = "both") -> Settings:
    """The settings that apply a saved calibration. A webcam's gives none, because the webcam reads it itself."""
    calibration = _read(Path(path))
    if calibration is None:
        return {}
    if eye != calibration.eye:  # each eye has errors of its own
        raise StreamgazeError(
            f"{path} was made with --eye {calibration.eye}; pass that here too, or calibrate with --eye {eye}"
        )
    return {"cleanup": {"correction": calibration.correction}}


def check_destination(path: Path | None) -> None:
    """Fail before the participant's time is spent. Nothing but a calibration is ever replaced."""
    folder = path.parent if path else Path.cwd()
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise StreamgazeError(f"cannot write in {folder}; give --out a file in a folder that exists and is writable")
    if path and path.exists():
        try:
            _read(path)
        except StreamgazeError as error:
            raise StreamgazeError(f"{path} exists and is not a calibration; give --out another name") from error


def write_calibration(calibration: GazeCalibration, path: Path) -> None:
    """A failure leaves the earlier calibration in place."""
    partial = path.with_name(path.name + ".part")
    try:
        partial.write_bytes(msgspec.json.format(msgspec.json.encode(calibration)))
        partial.replace(path)
    except OSError as error:
        raise StreamgazeError(f"cannot write {path}: {error.strerror}; choose another place with --out") from error
