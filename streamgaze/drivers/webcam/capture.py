"""Frames from a camera, read in a thread of their own, or from a video file; and a copy of them."""

import math
import re
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, Self

import cv2
import msgspec
import numpy as np

from streamgaze.clock import now
from streamgaze.config import Config
from streamgaze.drivers.webcam.images import Image
from streamgaze.errors import StreamgazeError

RETRY_S = 1.0
VIDEO_DEVICES = Path("/sys/class/video4linux")
# A driver's stamp is believed only if it lies this shortly before now; some count from the start of capture.
MAX_FRAME_AGE_S = 0.5


class CameraId(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    index: int
    name: str | None  # with its serial number, where the system tells them

    def __str__(self) -> str:
        return f"camera {self.index} ({self.name})" if self.name else f"camera {self.index}"

    def is_same(self, other: Self) -> bool:
        """Numbers change when cameras are plugged in another order, so they count only where there is no name."""
        return self.name == other.name if self.name and other.name else self.index == other.index


def identify(index: int) -> CameraId:
    """OpenCV knows no names. Linux keeps them in files."""
    words = []
    for part in "name", "device/../serial":
        with suppress(OSError):
            words.append((VIDEO_DEVICES / f"video{index}" / part).read_text("utf-8", "replace").strip())
    return CameraId(index, " ".join(words) or None)


class Frame(NamedTuple):
    t: float
    image: Image
    camera: CameraId | None = None  # None in a video

    @property
    def size_px(self) -> tuple[int, int]:
        return self.image.shape[1], self.image.shape[0]


class Camera:
    """Keeps only the newest frame, and opens the device again every second for as long as it fails."""

    ended = False

    def __init__(self, index: int, size_px: tuple[int, int], rate_hz: float) -> None:
        self._index, self.size_px, self.rate_hz = index, size_px, rate_hz
        self.problem: str | None = None  # why no frames come, with the remedy
        self.dropped = 0  # frames replaced by a newer one before they were read
        self._newest: Frame | None = None
        self._arrived = threading.Condition()
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._run, name="webcam", daemon=True)
        self._thread.start()

    def read(self, timeout_s: float) -> Frame | None:
        with self._arrived:
            self._arrived.wait_for(lambda: self._newest is not None, timeout_s)
            frame, self._newest = self._newest, None
        return frame

    def wait(self, timeout_s: float) -> str | None:
        """Wait for a frame without taking it. Returns the problem if none comes."""
        with self._arrived:
            if self._arrived.wait_for(lambda: self._newest is not None, timeout_s):
                return None
        return self.problem or f"camera {self._index} gave no frame in {timeout_s:g} s: raise source.wait_s"

    def close(self) -> None:
        self._closing.set()
        self._thread.join(2)  # a driver can hang for ten seconds on an unplugged device

    def _run(self) -> None:
        while not self._closing.is_set():
            device = cv2.VideoCapture()
            try:
                self.problem = f"camera {self._index} {self._capture(device)}"
            except cv2.error as error:
                self.problem = f"camera {self._index} failed ({error.err}): plug it in again"
            finally:
                device.release()
            self._closing.wait(RETRY_S)

    def _capture(self, device: cv2.VideoCapture) -> str:
        """Pass frames on until there are no more, and say why."""
        if not _open_quietly(device, self._index):
            return (
                "is missing, in use or not permitted: plug it in, close other programs that use it and allow "
                "camera access ('streamgaze devices' lists cameras)"
            )
        if self.size_px[0] * self.size_px[1] * self.rate_hz > 640 * 480 * 30:
            device.set(cv2.CAP_PROP_FOURCC, cv2.VideoWriter.fourcc(*"MJPG"))  # USB 2 cannot carry more uncompressed
        device.set(cv2.CAP_PROP_FRAME_WIDTH, self.size_px[0])
        device.set(cv2.CAP_PROP_FRAME_HEIGHT, self.size_px[1])
        device.set(cv2.CAP_PROP_FPS, self.rate_hz)
        camera = identify(self._index)  # another one may have been plugged in
        why = "gives no frames: close other programs that use it"
        while not self._closing.is_set() and device.grab():
            t = now()
            age_s = time.monotonic() - device.get(cv2.CAP_PROP_POS_MSEC) / 1000
            t -= age_s if 0 <= age_s < MAX_FRAME_AGE_S else 0
            decoded, image = device.retrieve()
            if not decoded:
                continue
            why, self.problem = "stopped giving frames: check its cable", None
            with self._arrived:
                self.dropped += self._newest is not None
                self._newest = Frame(t, np.asarray(image, np.uint8), camera)
                self._arrived.notify()
        return why


class Video:
    """Every frame of a file, when it is due. Stamps are the file's own, shifted to start at the first read."""

    problem, dropped = None, 0

    def __init__(self, path: Path, speed: float) -> None:
        if not path.is_file():
            raise StreamgazeError(f"there is no video file {path}; give webcam:FILE, or webcam:INDEX for a camera")
        self._file = cv2.VideoCapture()
        self._next = self._decode(None) if _open_quietly(self._file, str(path.resolve())) else None
        if self._next is None:
            raise StreamgazeError(f"{path} holds no video that OpenCV can decode; convert it to MP4 (H.264)")
        self.rate_hz, self.size_px = self._file.get(cv2.CAP_PROP_FPS), self._next.size_px
        self._speed, self._t_first, self._started = speed, self._next.t, math.nan
        self._t_read = self._t_first
        self.ended = False

    def read(self, timeout_s: float) -> Frame | None:
        if math.isnan(self._started):
            self._started = now()
        frame = self._next = self._next or self._decode(self._t_read)
        if frame is None:
            self.ended = True
            return None
        wait_s = self._started + (frame.t - self._t_first) / self._speed - now()
        if wait_s > 0:
            time.sleep(min(wait_s, timeout_s))
        if wait_s > timeout_s:
            return None
        self._next, self._t_read = None, frame.t
        return Frame(self._started + frame.t - self._t_first, frame.image)

    def close(self) -> None:
        self._file.release()

    def _decode(self, t_before: float | None) -> Frame | None:
        decoded, image = self._file.read()
        if not decoded:
            return None
        t = self._file.get(cv2.CAP_PROP_POS_MSEC) / 1000
        if t_before is not None and t <= t_before:  # a bare stream has no stamps
            t = t_before + 1 / self.rate_hz
        return Frame(t, np.asarray(image, np.uint8))


class VideoCopy:
    """Stores frames as Motion JPEG, which stays readable if the program is cut off."""

    def __init__(self, path: Path, rate_hz: float, size_px: tuple[int, int]) -> None:
        try:
            path.touch(exist_ok=False)
        except OSError as error:
            raise StreamgazeError(
                f"cannot create {path}: {error.strerror}; give webcam.save_video a new file"
            ) from error
        self._size_px = size_px
        self._writer = cv2.VideoWriter(str(path.resolve()), cv2.VideoWriter.fourcc(*"MJPG"), rate_hz, size_px)
        if not self._writer.isOpened():
            raise StreamgazeError(f"OpenCV cannot write {path}; give webcam.save_video another place")

    def write(self, frame: Frame) -> None:
        self._writer.write(cv2.resize(frame.image, self._size_px))

    def close(self) -> None:
        self._writer.release()


def parse_device(argument: str) -> int | Path:
    """What follows `webcam:` is a camera's number or a video file."""
    return int(argument or 0) if re.fullmatch("[0-9]{0,2}", argument) else Path(argument).expanduser()


def open_frames(device: int | Path, config: Config, size_px: tuple[int, int]) -> Camera | Video:
    if isinstance(device, Path):
        return Video(device, config.source.speed)
    return Camera(device, size_px, config.webcam.rate_hz)


def _open_quietly(capture: cv2.VideoCapture, what: int | str) -> bool:
    """OpenCV logs several lines for each failure, which would bury our own message."""
    level = cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
    try:
        return capture.open(what)
    finally:
        cv2.utils.logging.setLogLevel(level)
