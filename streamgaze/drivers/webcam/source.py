"""The live source: frames in, gaze out."""

import math
from pathlib import Path

import msgspec
import numpy as np

from streamgaze.clock import now
from streamgaze.config import Config, merge
from streamgaze.drivers.webcam.calibration import Calibration, find_calibration
from streamgaze.drivers.webcam.capture import Camera, Frame, Video, VideoCopy, identify, open_frames, parse_device
from streamgaze.drivers.webcam.head import NOSE_SHAPE
from streamgaze.drivers.webcam.mapping import ScreenMap
from streamgaze.drivers.webcam.measure import CHANNELS, CONFIDENCE, HoughMeter, NetworkMeter, make_meter
from streamgaze.errors import StreamgazeError
from streamgaze.events.session import Alert
from streamgaze.samples import LEFT, RIGHT, TIME, TWO_EYES, Samples
from streamgaze.source import Chunk, RawStream, Source

# For 30 frames a second and about half a degree of noise. A saccade lasts a frame or two, so velocity says little.
PRESET = {
    "detector": {"method": "idt", "dispersion_deg": 4.5, "min_fixation_s": 0.1, "max_dropout_s": 0.05},
    "gct": {"eps_deg": 1.5, "min_fraction": 0.2, "target_jump_deg": 1.0, "on_target_deg": 3.0},
    "quality": {"max_error_deg": 4.0, "noise_floor_deg": 0.5},
}
HEAD_PATIENCE_S = 1.0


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
        self._distance_mm = config.geometry.distance_mm
        self._copy: VideoCopy | None = None
        self._unsaved: Frame | None = None
        self._problems: dict[str, str] = {}
        self._t_head_known = math.inf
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
        self.notes = [calibration.describe()]
        screen = {key: value for key, value in msgspec.to_builtins(calibration.screen).items() if value}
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
            eyes = self._calibration.degrees(row[None], self._distance_mm)[0].tolist()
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
            return (
                f"{self.name} is not calibrated, so it gives no gaze; "
                "pass --calibration with the file that 'streamgaze calibrate webcam' saved for its camera and person"
            )
        return self._calibration.mismatch(frame.camera, frame.size_px)

    def _why_no_head(self, t: float) -> str | None:
        meter, mapping, why = self._meter, self._calibration and self._calibration.mapping, None
        if isinstance(meter, NetworkMeter) and isinstance(mapping, ScreenMap) and meter.eyes is not None:
            if not mapping.head.in_place(meter.eyes.centres):
                why = "the face is far from where it was calibrated, so gaze may be wrong; sit as before"
            elif not meter.nose_seen:
                why = "the face does not match the calibration, so head turns are not compensated; uncover the nose"
        if why is None or t < self._t_head_known:
            self._t_head_known = t
        if t - self._t_head_known < HEAD_PATIENCE_S:
            return None
        return f"{why}, or calibrate again"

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


def open_webcam(argument: str, config: Config) -> Webcam:
    """Open `webcam`, `webcam:INDEX` or `webcam:VIDEO`, with the method and frame size of its calibration."""
    name, device = f"webcam:{argument}" if argument else "webcam", parse_device(argument)
    calibration = find_calibration(device, config)
    meter = make_meter(calibration.method if calibration else config.webcam.method)
    if calibration and isinstance(meter, NetworkMeter):
        meter.nose = np.array(calibration.nose, np.float32).reshape(NOSE_SHAPE)
    frames = open_frames(device, config, calibration.frame_px if calibration else config.webcam.size_px)
    try:
        camera = identify(device) if isinstance(device, int) else None
        if calibration and (problem := calibration.mismatch(camera, frames.size_px)):
            raise StreamgazeError(problem)
        if isinstance(frames, Camera) and not calibration:
            # A video can be run again once there is a calibration. A live session without gaze would be lost.
            remedy = f"run 'streamgaze calibrate {name}', or pass --calibration"
            problems = frames.wait(config.source.wait_s), f"{name} is not calibrated, so it gives no gaze; {remedy}"
            raise StreamgazeError("; also, ".join(filter(None, problems)))
        return Webcam(name, frames, meter, calibration, config)
    except BaseException:
        frames.close()
        raise
