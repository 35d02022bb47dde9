"""The live source: frames in, gaze out."""

import math
from pathlib import Path

import msgspec
import numpy as np

from streamgaze.clock import now
from streamgaze.config import Config, merge
from streamgaze.drivers.webcam.calibration import Calibration, find_calibration
from streamgaze.drivers.webcam.capture import Camera, Frame, Video, VideoCopy, open_frames, parse_device
from streamgaze.drivers.webcam.head import NOSE_SHAPE
from streamgaze.drivers.webcam.mapping import ScreenMap
from streamgaze.drivers.webcam.measure import CHANNELS, CONFIDENCE, HoughMeter, NetworkMeter, make_meter
from streamgaze.errors import StreamgazeError
from streamgaze.events.session import Alert
from streamgaze.geometry import half_tangents
from streamgaze.samples import LEFT, RIGHT, TIME, TWO_EYES, Samples
from streamgaze.source import Chunk, RawStream, Source

# For 30 frames a second and about half a degree of noise. A saccade lasts a frame or two, so velocity says little.
PRESET = {
    "detector": {"method": "idt", "dispersion_deg": 4.5, "min_fixation_s": 0.1, "max_dropout_s": 0.05},
    "gct": {"eps_deg": 1.5, "min_fraction": 0.2, "target_jump_deg": 1.0, "on_target_deg": 3.0},
    "quality": {"max_error_deg": 4.0, "noise_floor_deg": 0.5},
}
NOSE_PATIENCE_S = 1.0


class Webcam(Source):
    """The recorder gets every frame's measurements. Without a calibration there is no gaze."""

    def __init__(
        self,
        name: str,
        frames: Camera | Video,
        meter: NetworkMeter | HoughMeter,
        calibration: Calibration | None,
        config: Config,
    ) -> None:
        self.name, self._frames, self._meter, self._calibration = name, frames, meter, calibration
        self._half_screen = half_tangents(config.geometry)
        self._copy: VideoCopy | None = None
        self._unsaved: Frame | None = None
        self._problems: dict[str, str] = {}
        self._t_nose_seen = math.inf
        self.raw_stream = RawStream(name, CHANNELS, frames.rate_hz)
        self.can_stall = isinstance(frames, Camera)
        self.clock_offset_s = 0.0 if self.can_stall or config.source.speed == 1 else None
        # Cameras slow down in poor light, which the quality stage then reports.
        self.settings = merge(PRESET, {"quality": {"declared_rate_hz": frames.rate_hz}} if self.can_stall else {})
        if config.webcam.save_video:
            self._copy = VideoCopy(Path(config.webcam.save_video).expanduser(), frames.rate_hz, frames.size_px)
        self._columns = [RIGHT, LEFT]  # a camera sees the person's right eye on its left
        if calibration is None:
            return
        self.notes = [f"using the calibration of {calibration.made:%Y-%m-%d %H:%M}; it holds for one person and set-up"]
        screen = {key: value for key, value in msgspec.to_builtins(calibration.geometry).items() if value}
        self.settings = {**self.settings, "geometry": screen}
        if isinstance(calibration.mapping, ScreenMap) and calibration.mapping.head.mirrored:
            self._columns.reverse()

    def read(self, timeout_s: float) -> Chunk | None:
        self._save_last_frame()
        frame = self._unsaved = self._frames.read(timeout_s)
        self.dropped = self._frames.dropped
        if frame is None:
            return None if self._frames.ended else Chunk(alerts=self._alerts(now(), camera=self._frames.problem))
        row = self._meter.measure(frame.image, frame.t)
        data = np.full((1, TWO_EYES), np.nan)
        data[0, TIME] = frame.t
        unusable = self._why_no_gaze(frame)
        if self._calibration and not unusable:
            eyes = self._calibration.degrees(row[None], self._half_screen)[0].tolist()
            for column, (x, y), confidence in zip(self._columns, eyes, row[CONFIDENCE].tolist(), strict=True):
                data[0, column : column + 4] = x, y, math.nan, confidence
        alerts = self._alerts(frame.t, camera=None, calibration=unusable, head=self._why_no_head(frame.t))
        return Chunk(Samples(data), raw=np.concatenate([[frame.t], row])[None], alerts=alerts)

    def close(self) -> None:
        self._frames.close()
        self._save_last_frame()
        if self._copy:
            self._copy.close()

    def _save_last_frame(self) -> None:
        """Encoding waits until the frame's gaze has been published."""
        if self._copy and self._unsaved:
            self._copy.write(self._unsaved)
        self._unsaved = None

    def _why_no_gaze(self, frame: Frame) -> str | None:
        if self._calibration is None:
            return _uncalibrated(self.name)
        return size_mismatch(self._calibration, frame.size_px)

    def _why_no_head(self, t: float) -> str | None:
        if not isinstance(self._meter, NetworkMeter) or self._meter.nose_seen or self._meter.eyes is None:
            self._t_nose_seen = t
        if self._calibration is None or t - self._t_nose_seen < NOSE_PATIENCE_S:
            return None
        return (
            "the face does not match the calibration, so head turns are not compensated; "
            f"uncover the nose, or run 'streamgaze calibrate {self.name}'"
        )

    def _alerts(self, t: float, **problems: str | None) -> list[Alert]:
        """One alert when a problem begins or changes, and one when it clears."""
        alerts = []
        for name, problem in problems.items():
            if (problem or "") != self._problems.get(name, ""):
                self._problems[name] = problem or ""
                alerts.append(
                    Alert(
                        t=t,
                        t_decided=t,
                        name=f"webcam.{name}",
                        active=bool(problem),
                        message=problem or f"the webcam's {name} problem has cleared",
                        level="warn" if name == "head" else "bad",
                        system=True,
                    )
                )
        return alerts


def _uncalibrated(name: str) -> str:
    return f"{name} is not calibrated, so it gives no gaze; run 'streamgaze calibrate {name}', or pass --calibration"


def size_mismatch(calibration: Calibration, size_px: tuple[int, int]) -> str | None:
    """Cameras crop differently at each size, so a calibration cannot be scaled to another."""
    if size_px == calibration.frame_px:
        return None
    sizes = ["x".join(map(str, size)) for size in (size_px, calibration.frame_px)]
    return f"the frames are {sizes[0]} pixels but the calibration was made at {sizes[1]}; calibrate again"


def open_webcam(argument: str, config: Config) -> Webcam:
    """Open `webcam`, `webcam:INDEX` or `webcam:VIDEO`, with the method and frame size of its calibration."""
    name, device = f"webcam:{argument}" if argument else "webcam", parse_device(argument)
    calibration = find_calibration(config.source.calibration, device, config.webcam.method)
    meter = make_meter(calibration.method if calibration else config.webcam.method)
    if calibration and isinstance(meter, NetworkMeter):
        meter.nose = np.array(calibration.nose, np.float32).reshape(NOSE_SHAPE)
    frames = open_frames(device, config, calibration.frame_px if calibration else config.webcam.size_px)
    try:
        if isinstance(frames, Video) and calibration and (problem := size_mismatch(calibration, frames.size_px)):
            raise StreamgazeError(problem)
        if isinstance(frames, Camera) and not calibration:
            # A video can be run again once there is a calibration. A live session without gaze would be lost.
            problems = frames.wait(config.source.wait_s), _uncalibrated(name)
            raise StreamgazeError("; also, ".join(filter(None, problems)))
        return Webcam(name, frames, meter, calibration, config)
    except BaseException:
        frames.close()
        raise
