"""What the target sequence drives: a tracker whose gaze is corrected, or a source that calibrates itself."""

import itertools
import math
from collections import deque
from collections.abc import Iterator, Sequence
from datetime import datetime
from pathlib import Path
from typing import Protocol

import msgspec
import numpy as np
from numpy.typing import NDArray

from streamgaze.calibration.file import GazeCalibration, PointResult, write_calibration
from streamgaze.calibration.fit import Correction, fit_correction
from streamgaze.compiled import Floats
from streamgaze.config import Config, Settings, make_config, merge
from streamgaze.drivers import open_source
from streamgaze.drivers.replay import Replay
from streamgaze.drivers.simulator import SCREEN, Look, render
from streamgaze.errors import StreamgazeError
from streamgaze.events import Event
from streamgaze.loading import load
from streamgaze.monitor.history import STALE_DEG
from streamgaze.offline import full_config
from streamgaze.pipeline import Pipeline
from streamgaze.source import Recording, Source

_LOOK_S = 0.15  # how often the simulated participant checks where the target is
# The fit needs the gaze as it comes, and no events.
_BARE = {
    "stages": [],
    "areas": [],
    "detector": {"method": "ivt"},
    "cleanup": {"correction": None},
    "source": {"calibration": None},
}


class Calibrator(Protocol):
    left_out: list[int]  # the targets that the last fit rejected
    head_prompt: str | None  # the words for one more, long look at the centre
    accuracy_deg: float | None  # as validated; set before `save`

    @property
    def problem(self) -> str | None:
        """Why nothing comes."""

    @property
    def ended(self) -> bool: ...

    def targets(self, n: int) -> Floats | None:
        """The method's own targets in degrees, if it has any."""

    def begin(self) -> None:
        """The participant is in position."""

    def read(self, timeout_s: float) -> tuple[float, Floats] | None:
        """The next sample's time and features."""

    def preview(self) -> NDArray[np.uint8] | None: ...

    def fit(self, features_per_point: Sequence[Floats], targets_deg: Floats) -> None: ...

    def predict(self, features: Floats) -> Floats: ...

    def save(self, path: Path | None = None) -> Path: ...

    def close(self) -> None: ...


class GazeCalibrator:
    """Its features are the source's own gaze after clean-up, in the head's frame if there is a head pose."""

    head_prompt: str | None = None
    accuracy_deg: float | None = None

    def __init__(self, name: str, settings: Settings) -> None:
        self.name = name
        self.shown = (0.0, 0.0)  # the target on the screen
        self.validation: Sequence[PointResult] = ()
        self.correction: Correction | None = None
        self.left_out: list[int] = []
        self.problem: str | None = None
        self.ended = False
        self._rows: deque[list[float]] = deque()
        self._last = [math.nan, math.nan]
        config = make_config(settings)
        self._source: Source
        if name == "sim":
            self._source = Replay(Recording(name, render(self._follow(), config.sim), {"geometry": SCREEN}))
        else:
            self._source = open_source(name, config)
        self.config = full_config(self._source.settings, merge(settings, _BARE))
        # Compile now, while nobody waits in front of a target.
        Pipeline(self.config).push(0.0, 0.0, 0.0)
        self._pipeline = Pipeline(self.config)
        self._pipeline.listener = self

    def _follow(self) -> Iterator[Look]:
        for count in itertools.count(1):
            yield Look(*self.shown, count * _LOOK_S)

    def gaze(self, rows: list[list[float]]) -> None:
        for row in rows:
            # A pose that is only sent again would flatter the precision.
            if not (self.config.cleanup.stale_repeats and math.dist(row[1:3], self._last) < STALE_DEG):
                self._rows.append(row)
            self._last = row[1:3]

    def events(self, events: list[Event]) -> None:
        pass

    def targets(self, n: int) -> None:
        return None

    def begin(self) -> None:
        self._rows.clear()

    def preview(self) -> None:
        return None

    def read(self, timeout_s: float) -> tuple[float, Floats] | None:
        if not self._rows and not self.ended:
            chunk = self._source.read(timeout_s)
            self.ended = chunk is None
            for alert in chunk.alerts if chunk else ():
                self.problem = alert.message if alert.active else None
            if chunk and chunk.samples:
                self._pipeline.push_samples(chunk.samples)
        if not self._rows:
            return None
        t, x, y, _, head_x, head_y = self._rows.popleft()
        return t, np.array((head_x, head_y) if head_x == head_x else (x, y))

    def fit(self, features_per_point: Sequence[Floats], targets_deg: Floats) -> None:
        self.correction = fit_correction(features_per_point, targets_deg)
        self.left_out = list(self.correction.left_out)

    def predict(self, features: Floats) -> Floats:
        return self._fitted().apply(features)

    def save(self, path: Path | None = None) -> Path:
        """With no path it gets a new name in the current folder."""
        made, correction = datetime.now().astimezone().replace(microsecond=0), self._fitted()
        path = path or Path(f"calibration-{made:%Y%m%d-%H%M%S}.json")
        calibration = GazeCalibration(
            made=made,
            source=self.name,
            eye=self.config.source.eye,
            model=correction.model,
            correction=tuple(correction.weights.ravel().tolist()),
            validation=tuple(self.validation),
        )
        write_calibration(calibration, path)
        return path

    def close(self) -> None:
        self._source.close()

    def _fitted(self) -> Correction:
        if self.correction is None:
            raise StreamgazeError("there is no correction yet; call fit first")
        return self.correction


def open_calibrator(name: str, settings: Settings) -> tuple[Calibrator, Config]:
    """The calibrator for a SOURCE, and the settings with the source's own defaults in them."""
    kind, _, argument = name.partition(":")
    if kind != "webcam":
        calibrator = GazeCalibrator(name, settings)
        return calibrator, calibrator.config
    config = make_config(settings)
    config = msgspec.structs.replace(config, geometry=msgspec.structs.replace(config.geometry, fov_deg=None))
    return load("streamgaze.drivers.webcam:open_calibrator")(argument, config), config
