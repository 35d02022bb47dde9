"""The webcam's side of `streamgaze calibrate`."""

from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

import msgspec
import numpy as np
from numpy.typing import ArrayLike

from streamgaze.compiled import Floats
from streamgaze.config import Config
from streamgaze.drivers.webcam.calibration import (
    Calibration,
    Screen,
    default_path,
    find_calibration,
    write_calibration,
)
from streamgaze.drivers.webcam.capture import Camera, Frame, open_frames, parse_device
from streamgaze.drivers.webcam.grid import CALIBRATED_CELLS, GridMap, cell_centres, fit_grid_map
from streamgaze.drivers.webcam.images import Image
from streamgaze.drivers.webcam.mapping import Points, ScreenMap, fit_screen_map
from streamgaze.drivers.webcam.measure import CHANNELS, NetworkMeter, make_meter, model_of
from streamgaze.drivers.webcam.preview import draw_preview
from streamgaze.errors import StreamgazeError

# A camera sits a little outside the picture: this many half screens from the centre.
CAMERA_OFFSET = 1.08


class Calibrator:
    """Hands out each frame's measurements, and fits those that were collected at each target."""

    def __init__(self, device: int | Path, config: Config) -> None:
        self._device, self._config, self._method = device, config, config.webcam.method
        geometry = config.geometry
        if not geometry.screen_mm or not geometry.distance_mm:
            raise StreamgazeError("a webcam is calibrated on a screen; pass --screen-mm WIDTHxHEIGHT and --distance-mm")
        self._screen = Screen(geometry.screen_mm, geometry.distance_mm, geometry.screen_px)
        self._meter = make_meter(self._method)
        self._frames = open_frames(device, config, config.webcam.size_px)
        if isinstance(self._frames, Camera) and (problem := self._frames.wait(config.source.wait_s)):
            self._frames.close()
            raise StreamgazeError(problem)
        self._frame: Frame | None = None
        self._row = np.full(len(CHANNELS), np.nan)
        self._corrected: Path | None = None
        self.calibration: Calibration | None = None
        self.left_out: list[int] = []  # the targets that the last fit rejected
        self.accuracy_deg: float | None = None  # for the file, from whoever validates the fit
        # One more look at the centre, with these words, tells how this person's head turns are to be compensated.
        self.head_prompt = (
            "Keep looking at the dot while you slowly shake your head, then nod" if self._method == "network" else None
        )

    @property
    def problem(self) -> str | None:
        return self._frames.problem

    @property
    def ended(self) -> bool:
        return self._frames.ended

    def targets(self, n: int) -> Floats | None:
        """The method's own targets in degrees, if it has any."""
        if n == 1:
            self._saved()  # fail before the person's time is spent
        if self._method == "network" or n == 1:
            return None
        centres = cell_centres(CALIBRATED_CELLS, self._screen.half)
        return np.degrees(np.arctan(np.column_stack([centres.real, centres.imag])))

    def begin(self) -> None:
        """The person is in position: measure head turns from here."""
        if isinstance(self._meter, NetworkMeter):
            self._meter.nose = None

    def read(self, timeout_s: float) -> tuple[float, Floats] | None:
        frame = self._frames.read(timeout_s)
        if frame is None:
            return None
        self._frame, self._row = frame, self._meter.measure(frame.image, frame.t)
        return frame.t, self._row

    def preview(self) -> Image | None:
        """The last frame in RGB, mirrored, with what was found and advice on how to sit."""
        if self._frame is None:
            return None
        eyes = self._meter.eyes if isinstance(self._meter, NetworkMeter) else None
        return draw_preview(self._frame.image, self._row, eyes)

    def fit(self, features_per_point: Sequence[ArrayLike], targets_deg: ArrayLike) -> None:
        """Calibrate on five or more targets. A single target corrects the drift of the saved calibration instead."""
        if self._frame is None:
            raise StreamgazeError("no frame has been read; check the camera and calibrate again")
        rows = [np.asarray(some, np.float64).reshape(-1, len(CHANNELS)) for some in features_per_point]
        targets = np.tan(np.radians(np.reshape(targets_deg, (len(rows), 2)))) @ np.array([1, 1j])
        named = self._config.source.calibration
        self.accuracy_deg, self.left_out = None, []
        self._corrected = Path(named) if named and len(rows) == 1 else None
        self.calibration = Calibration(
            made=datetime.now().astimezone().replace(microsecond=0),
            camera=self._frame.camera,
            frame_px=self._frame.size_px,
            model=model_of(self._method),
            screen=self._screen,
            mapping=self._recentre(targets[0], rows[0], self._frame) if len(rows) == 1 else self._fit(targets, rows),
            nose=self._nose(),
        )

    def predict(self, features: ArrayLike) -> Floats:
        """Rows of x and y in degrees: the mean of the eyes that were seen, or NaN."""
        eyes = self._fitted().degrees(np.asarray(features, np.float64).reshape(-1, len(CHANNELS)))
        return np.asarray(np.where(np.isnan(eyes), eyes[:, ::-1], eyes).mean(1))

    def save(self, path: Path | None = None) -> Path:
        """With no path it goes where `streamgaze run` looks for it, and a drift correction to the file it corrects."""
        path = path or self._corrected or default_path(self._device, self._method)
        write_calibration(msgspec.structs.replace(self._fitted(), accuracy_deg=self.accuracy_deg), path)
        return path

    def close(self) -> None:
        self._frames.close()

    def _fit(self, targets: Points, rows: list[Floats]) -> ScreenMap | GridMap:
        if self._method == "hough":
            return fit_grid_map(rows, self._screen.half)
        side = 1 if self._config.webcam.position == "top" else -1
        mapping, self.left_out = fit_screen_map(targets, rows, side * CAMERA_OFFSET * self._screen.half[1])
        return mapping

    def _recentre(self, target: complex, rows: Floats, frame: Frame) -> ScreenMap | GridMap:
        saved = self._saved()
        if problem := saved.mismatch(frame.camera, frame.size_px):
            raise StreamgazeError(problem)
        return saved.mapping.recentred(target, rows)

    def _saved(self) -> Calibration:
        saved = find_calibration(self._device, self._config)
        if saved is None or saved.method != self._method:
            raise StreamgazeError(f"there is no {self._method} calibration to correct; calibrate on all points first")
        if not np.allclose(saved.screen.half, self._screen.half, rtol=0.02):
            raise StreamgazeError(
                f"the calibration was made at {saved.screen.distance_mm:g} mm from the screen; "
                "give that distance, or calibrate on all points"
            )
        return saved

    def _nose(self) -> list[float] | None:
        if not isinstance(self._meter, NetworkMeter) or self._meter.nose is None:
            return None
        return [round(value, 2) for value in self._meter.nose.ravel().tolist()]

    def _fitted(self) -> Calibration:
        if self.calibration is None:
            raise StreamgazeError("the webcam is not calibrated yet; call fit first")
        return self.calibration


def open_calibrator(argument: str, config: Config) -> Calibrator:
    """For `webcam`, `webcam:INDEX` or `webcam:VIDEO`. The settings must give the screen's size and distance."""
    return Calibrator(parse_device(argument), config)
