"""The course of a calibration, apart from how it is drawn."""

import math
import time
from collections import deque
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import numpy as np

from streamgaze.calibration.calibrator import Calibrator, GazeCalibrator
from streamgaze.calibration.file import PointResult
from streamgaze.calibration.fit import centre, score_point
from streamgaze.calibration.result import Result
from streamgaze.calibration.targets import Screen
from streamgaze.compiled import Floats
from streamgaze.errors import StreamgazeError

Phase = Literal["ready", "fit", "validate", "result", "failed"]

_READ_BUDGET_S = 0.02  # so that a source which is never short of samples cannot freeze the target
_SILENT_S = 1.0
_ELSEWHERE_DEG = 3.0  # from where the tracker's usual offset would put the gaze


@dataclass(frozen=True)
class Timing:
    settle_s: float = 0.8  # for the saccade, its correction and the tracker's delay
    collect_s: float = 1.0
    head_s: float = 5.0


@dataclass
class Showing:
    """One target's turn."""

    target: Floats  # degrees
    collect_s: float
    prompt: str | None = None
    again: bool = False
    since: float = math.inf
    rows: list[Floats] = field(default_factory=list)


class Procedure:
    """Call `step` often. Samples belong to the target that is up when they arrive, so no clocks need agree."""

    def __init__(self, calibrator: Calibrator, screen: Screen, points: int, timing: Timing | None = None) -> None:
        self.calibrator, self.screen, self.timing = calibrator, screen, timing or Timing()
        self.tracker = calibrator if isinstance(calibrator, GazeCalibrator) else None
        self.phase: Phase = "ready"
        self.result: Result | None = None
        self.failure = ""
        self.latest: Floats | None = None  # the newest features, or None while the source is silent
        self._heard = -math.inf
        own = calibrator.targets(points)
        self._targets = screen.fitted(points) if own is None else own
        self._showings: list[Showing] = []
        self._queue: deque[Showing] = deque()
        self._width = 0

    @property
    def showing(self) -> Showing | None:
        return self._queue[0] if self._queue else None

    def start(self) -> None:
        self.calibrator.begin()
        showings = [Showing(target, self.timing.collect_s) for target in self._targets]
        if self.calibrator.head_prompt and len(showings) > 1:
            showings.append(Showing(np.zeros(2), self.timing.head_s, self.calibrator.head_prompt))
        self.result = None
        self._show("fit", showings)

    def reset(self) -> None:
        self._show("ready", [])

    def save(self, path: Path | None) -> Path:
        if self.tracker and self.result:
            self.tracker.validation = self.result.points
        self.calibrator.accuracy_deg = self.result.mean("accuracy_deg") if self.result else None
        return self.calibrator.save(path)

    def step(self, now: float) -> None:
        showing = self.showing
        if showing:
            showing.since = min(showing.since, now)
            if self.tracker:
                self.tracker.shown = tuple(showing.target)
        try:
            rows = self._read(now)
            if showing and now - showing.since > self._settle_s(showing):
                showing.rows += rows
                if now - showing.since > self._settle_s(showing) + showing.collect_s:
                    self._next(showing)
            if self.calibrator.ended and self.phase not in ("result", "failed"):
                raise StreamgazeError("the source ended before the calibration did; start it and calibrate again")
        except StreamgazeError as error:
            self.failure = str(error)
            self._show("failed", [])

    def _settle_s(self, showing: Showing) -> float:
        """The first target and one with words to read get more time."""
        return self.timing.settle_s * (2 if showing.prompt or showing is self._showings[0] else 1)

    def _read(self, now: float) -> list[Floats]:
        rows, deadline = [], time.monotonic() + _READ_BUDGET_S
        while time.monotonic() < deadline and (sample := self.calibrator.read(0.0)):
            rows.append(sample[1].copy())
        if rows:
            self.latest, self._heard, self._width = rows[-1], now, len(rows[-1])
        elif now - self._heard > _SILENT_S:
            self.latest = None
        return rows

    def _show(self, phase: Phase, showings: list[Showing]) -> None:
        self.phase, self._showings, self._queue = phase, showings, deque(showings)

    def _features(self, showing: Showing) -> Floats:
        return np.reshape(showing.rows, (len(showing.rows), self._width or 2))

    def _has_gaze(self, showing: Showing) -> bool:
        if not showing.rows:
            return False
        if self.phase == "validate":
            return centre(self.calibrator.predict(self._features(showing))) is not None
        return self.tracker is None or centre(self._features(showing)) is not None

    def _missed(self) -> list[Showing]:
        """Where the participant seems to have looked elsewhere. The fit can spot one such target, but not several."""
        centres = [(each, centre(self._features(each))) for each in self._showings]
        offsets = [(each, gaze - each.target) for each, gaze in centres if gaze is not None]
        usual = np.median([offset for _, offset in offsets] or [np.zeros(2)], 0)
        return [each for each, offset in offsets if not each.again and math.dist(offset, usual) > _ELSEWHERE_DEG]

    def _repeat(self, showing: Showing) -> None:
        showing.again, showing.since, showing.rows = True, math.inf, []
        self._queue.append(showing)

    def _next(self, showing: Showing) -> None:
        self._queue.popleft()
        if not showing.again and not self._has_gaze(showing):
            self._repeat(showing)
        if not self._queue and self.phase == "fit" and self.tracker:
            for each in self._missed():
                self._repeat(each)
        if self._queue:
            return
        if self.phase == "fit":
            targets = np.array([each.target for each in self._showings])
            self.calibrator.fit([self._features(each) for each in self._showings], targets)
            self._show("validate", [Showing(target, self.timing.collect_s) for target in self.screen.validated()])
        else:
            correction = self.tracker.correction if self.tracker else None
            self.result = Result(
                tuple(map(self._score, self._showings)),
                fitted=len(self._targets),
                left_out=len(self.calibrator.left_out),
                model=correction.model if correction else None,
            )
            self._show("result", [])

    def _score(self, showing: Showing) -> PointResult:
        features = self._features(showing)
        gaze = self.calibrator.predict(features) if showing.rows else np.empty((0, 2))
        return score_point(showing.target, gaze, features if self.tracker else None)
