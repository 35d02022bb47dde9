"""When the data have gone bad, and when they are good again. Each alert clears at a better value than raises it."""

import math
from collections import Counter, deque
from statistics import median
from typing import Literal

from streamgaze.config.quality import QualitySettings
from streamgaze.events import Event
from streamgaze.events.quality import Quality
from streamgaze.events.session import Alert

_LEVELS: dict[str, Literal["warn", "bad"]] = {"frozen": "bad", "data_loss": "bad"}
_CLEARED = {
    "frozen": "the gaze is moving again",
    "eye_lost": "both eyes are tracked again",
    "data_loss": "the tracker has the gaze again",
    "noise": "the noise is back to its earlier level",
    "recalibrate": "the gaze is on target again",
}
_EYE_GAP = 0.5  # how much more of one eye than of the other is lost
# In reports, which are seconds.
_NOISE_RECENT, _NOISE_FIRST, _NOISE_LONG = 5, 3, 30


class Alerts:
    def __init__(self, settings: QualitySettings) -> None:
        self._settings = settings
        self._active: set[str] = set()
        self._streaks: Counter[str] = Counter()
        self._noises: deque[float] = deque(maxlen=_NOISE_LONG)
        self._usual_noise = math.inf
        self._both_seen = False
        self._changes: list[tuple[str, str | None]] = []

    def review(self, quality: Quality, still_s: float, noise: float | None, accuracy_settled: bool) -> list[Event]:
        """The alerts that one more report raises or clears."""
        self._changes = []
        self._frozen(quality, still_s)
        self._loss(quality)
        if noise is not None and still_s < 0.5:
            self._noise(noise)
        if accuracy_settled and quality.accuracy is not None:
            self._accuracy(quality, quality.accuracy)
        t, decided = quality.t, quality.t_decided
        return [
            Alert(t, decided, name, bool(message), message or _CLEARED[name], _LEVELS.get(name, "warn"))
            for name, message in self._changes
        ]

    def drift_corrected(self, t: float) -> list[Event]:
        """The user has done as asked, and may show no further target by which that could be checked."""
        if "recalibrate" not in self._active:
            return []
        self._active.remove("recalibrate")
        return [Alert(t, t, "recalibrate", False, "the drift has been corrected")]

    def _begins(self, name: str, bad: bool, good: bool, reports: int = 1) -> bool:
        """Change the alert's state once that many reports in a row speak for it. True if it is to be raised."""
        active = name in self._active
        self._streaks[name] = self._streaks[name] + 1 if (good if active else bad) else 0
        if self._streaks[name] < reports:
            return False
        self._streaks[name] = 0
        self._active ^= {name}
        if active:
            self._changes.append((name, None))
        return not active

    def _frozen(self, quality: Quality, still_s: float) -> None:
        frozen = still_s >= self._settings.frozen_s
        if self._begins("frozen", frozen, not frozen and quality.valid_rate_hz > 0):
            message = f"samples arrive, but the gaze has not changed for {still_s:.0f} s; restart the tracker's program"
            self._changes.append(("frozen", message))

    def _loss(self, quality: Quality) -> None:
        loss, limit = quality.data_loss, self._settings.max_loss
        if loss is not None and self._begins("data_loss", loss > limit, loss < limit / 2, reports=3):
            message = f"{loss:.0%} of the gaze is lost; check the participant's position and the tracker's view"
            self._changes.append(("data_loss", message))
        left, right = (eye.data_loss if eye else None for eye in (quality.left, quality.right))
        if left is None or right is None:
            return
        # A tracker that follows one eye may send the other as lost throughout.
        self._both_seen |= max(left, right) < 1
        if not self._both_seen:
            return
        if self._begins("eye_lost", abs(left - right) > _EYE_GAP, max(left, right) < _EYE_GAP / 2, reports=2):
            side = "left" if left > right else "right"
            message = f"the {side} eye is lost; check for hair, glasses or glare, and that the camera sees both eyes"
            self._changes.append(("eye_lost", message))

    def _noise(self, noise: float) -> None:
        """Recent noise against the first seconds', or against the quietest half minute since."""
        self._noises.append(noise)
        if len(self._noises) in (_NOISE_FIRST, _NOISE_LONG):
            self._usual_noise = min(self._usual_noise, median(self._noises))
        if len(self._noises) < _NOISE_RECENT or self._settings.noise_factor == math.inf:
            return
        recent = median(self._noises[-k] for k in range(1, _NOISE_RECENT + 1))
        limit = max(self._usual_noise * self._settings.noise_factor, self._settings.noise_floor_deg)
        if self._begins("noise", recent > limit, recent < max(0.7 * limit, self._usual_noise)):
            message = (
                f"the noise has risen from {self._usual_noise:.3f} to {recent:.3f} degrees; "
                "check the focus, the lighting, the pupil threshold and the participant's position"
            )
            self._changes.append(("noise", message))

    def _accuracy(self, quality: Quality, error: float) -> None:
        limit = self._settings.max_error_deg
        if self._begins("recalibrate", error > limit, error < 0.8 * limit):
            message = (
                f"the gaze is {error:.1f} degrees off target (x {quality.offset_x:+.1f}, y {quality.offset_y:+.1f}); "
                "correct the drift or recalibrate"
            )
            self._changes.append(("recalibrate", message))
