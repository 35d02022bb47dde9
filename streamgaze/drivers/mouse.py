"""The mouse pointer as gaze, so that an experiment can be written without a tracker."""

import json
import math
import queue
import subprocess
import sys
import tempfile
import threading

import numpy as np

from streamgaze.compiled import Floats
from streamgaze.config import Config, make_config
from streamgaze.errors import StreamgazeError
from streamgaze.geometry import projection
from streamgaze.samples import ONE_EYE, Samples
from streamgaze.source import Chunk, Source

RATE_HZ = 100.0  # under an ordinary mouse's 125, so that a moving pointer never seems to rest
DISTANCE_MM = 600.0
# A hand is far slower than an eye. With these, each of its movements is one saccade and each rest one fixation.
DETECTOR = {"method": "ivt", "velocity_deg_s": 3.0, "velocity_window_s": 0.04, "max_saccade_s": 5.0}
_MM_PER_PX = 25.4 / 96  # for a display that does not report its size
_START_S = 60.0
_MAX_WAITING = 4096
_MAX_BRIDGED_S = 1.0


def bridge(last: Floats, row: Floats) -> Floats:
    """The rows after `last`, up to `row`. A busy computer looks at the pointer late, and that must be no blink."""
    late_s = row[0] - last[0]
    count = round(late_s * RATE_HZ) if 1 / RATE_HZ < late_s <= _MAX_BRIDGED_S else 1
    return np.linspace(last, row, count + 1)[1:]


class Mouse(Source):
    name = "mouse"

    def __init__(self, screen: int, config: Config) -> None:
        self._lines: queue.Queue[list[float]] = queue.Queue(_MAX_WAITING)
        self._last = np.full(ONE_EYE, math.nan)
        self._complaints = tempfile.TemporaryFile("w+", errors="replace")  # noqa: SIM115
        self._process = subprocess.Popen(
            [sys.executable, "-m", "streamgaze.monitor.pointer", str(screen), str(RATE_HZ)],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=self._complaints,
            start_new_session=True,  # Ctrl+C is for the daemon; the pointer's process ends with its pipe
        )
        self._reader = threading.Thread(target=self._take_lines, name="mouse", daemon=True)
        self._reader.start()
        try:
            self._describe(config)
        except BaseException:
            self.close()
            raise

    def _describe(self, config: Config) -> None:
        """The user's geometry, completed from what the display reports."""
        first = self._next(_START_S)
        if first is None:
            raise StreamgazeError("the display does not answer; check it, or use the source 'sim'")
        width, height, width_mm, height_mm = first
        size_mm = (width_mm, height_mm) if min(width_mm, height_mm) > 0 else (width * _MM_PER_PX, height * _MM_PER_PX)
        given = config.geometry
        geometry = {
            "screen_px": given.screen_px or (width, height),
            "screen_mm": given.screen_mm or tuple(map(round, size_mm)),
            "distance_mm": given.distance_mm or DISTANCE_MM,
        }
        self.settings = {
            "geometry": geometry,
            "detector": DETECTOR,
            # A resting mouse is not a frozen tracker, and a moving one is not a noisy one.
            "quality": {"declared_rate_hz": RATE_HZ, "frozen_s": math.inf, "noise_factor": math.inf},
        }
        known = make_config(self.settings, {"geometry": {"fov_deg": given.fov_deg}}).geometry
        self._screen = projection(known, "norm", "top-left")
        if known.screen_mm and not (given.fov_deg or (given.screen_mm and given.distance_mm)):
            self.notes = [
                f"taking the screen as {known.screen_mm[0]:g}x{known.screen_mm[1]:g} mm at {known.distance_mm:g} mm; "
                "--screen-mm and --distance-mm change that"
            ]

    def _take_lines(self) -> None:
        for line in self._process.stdout or ():
            try:
                self._lines.put_nowait(json.loads(line))
            except queue.Full:
                self.dropped += 1
        if not self._lines.full():
            self._lines.put_nowait([])  # wakes a reader

    def _next(self, timeout_s: float) -> list[float] | None:
        try:
            if line := self._lines.get(timeout=timeout_s):
                return line
        except queue.Empty:
            if self._reader.is_alive():
                return None
        self._process.wait()
        self._complaints.seek(0)
        last = (self._complaints.read().strip().splitlines() or ["the display has closed; start again"])[-1]
        raise StreamgazeError(f"cannot follow the mouse: {last.removeprefix('streamgaze: ')}")

    def read(self, timeout_s: float) -> Chunk:
        line = self._next(timeout_s)
        if line is None:
            return Chunk()
        t, x, y = line
        last, self._last = self._last, np.array([t, *self._screen.to_degrees(x, y), math.nan, math.nan])
        return Chunk(Samples(bridge(last, self._last)))

    def close(self) -> None:
        self._process.kill()
        self._process.wait()
        self._reader.join()
        for file in (self._process.stdout, self._complaints):
            if file:
                file.close()


def open_mouse(argument: str, config: Config) -> Source:
    """For `mouse`, or `mouse:SCREEN` with the screens counted from 0."""
    if argument and not argument.isdecimal():
        raise StreamgazeError(f"mouse:{argument} is not a source; write mouse, or mouse:1 for the second screen")
    return Mouse(int(argument or 0), config)
