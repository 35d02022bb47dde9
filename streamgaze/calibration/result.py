"""What a validation found, in figures and in words."""

from dataclasses import dataclass
from statistics import fmean

from streamgaze.calibration.file import PointResult
from streamgaze.monitor.readings import Level

# The mean accuracy in degrees up to which a validation is good, and beyond which it is bad.
TRACKER_LIMITS, WEBCAM_LIMITS = (1.0, 2.0), (3.0, 5.0)
_WORST = 1.5  # a single point may be this many times as far off
_HARM_DEG = 0.3  # a correction that adds this much error is bad, however little there was


def degrees(value: float | None) -> str:
    return "none" if value is None else f"{value:.2f}°"


@dataclass(frozen=True)
class Result:
    points: tuple[PointResult, ...]
    fitted: int
    left_out: int
    model: str | None  # None for a source that calibrates itself

    def mean(self, figure: str) -> float | None:
        values = [value for point in self.points if (value := getattr(point, figure)) is not None]
        return fmean(values) if values else None

    def _level(self, error: float | None, slack: float) -> Level:
        good, fair = TRACKER_LIMITS if self.model else WEBCAM_LIMITS
        if error is None or error > fair * slack:
            return Level.BAD
        return Level.GOOD if error <= good * slack else Level.WARN

    def point_level(self, point: PointResult) -> Level:
        return self._level(point.accuracy_deg, _WORST)

    @property
    def harmful(self) -> bool:
        accuracy, before = self.mean("accuracy_deg"), self.mean("uncorrected_deg")
        return accuracy is not None and before is not None and accuracy > before + _HARM_DEG

    @property
    def level(self) -> Level:
        if self.harmful:
            return Level.BAD
        return max(self._level(self.mean("accuracy_deg"), 1.0), *map(self.point_level, self.points))

    def summary(self) -> list[str]:
        accuracy, before = self.mean("accuracy_deg"), self.mean("uncorrected_deg")
        seen = sum(point.gaze is not None for point in self.points)
        fit = f"Fitted on {self.fitted - self.left_out} of {self.fitted} targets"
        if self.model:
            kind = f"{self.model} correction" + ", which makes it worse" * self.harmful
            fit += "; no correction helps" if self.model == "none" else f" ({kind})"
        return [
            f"Accuracy {degrees(accuracy)}"
            + ("" if before is None else f" ({degrees(before)} uncorrected)")
            + f", precision {degrees(self.mean('precision_rms_deg'))} RMS",
            f"{fit}. Validated on {seen} of {len(self.points)} other targets.",
        ]

    def table(self) -> list[str]:
        lines = [f"{'target':>16}  {'accuracy':>8}  {'RMS':>7}  {'SD':>7}  {'valid':>5}"]
        for point in self.points:
            lines.append(
                f"{point.target[0]:7.1f}, {point.target[1]:7.1f}  {degrees(point.accuracy_deg):>8}  "
                f"{degrees(point.precision_rms_deg):>7}  {degrees(point.precision_sd_deg):>7}  "
                f"{point.valid_share:5.0%}  {self.point_level(point).word}"
            )
        return lines
