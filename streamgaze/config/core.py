"""Settings of the way from the source to the detector, and of GCT."""

import re
from typing import Annotated, Literal

from msgspec import Meta

from streamgaze.config.base import Count, Finite, Fraction, NonNegative, Positive, Section

Units = Literal["deg", "px", "norm"]
Origin = Literal["top-left", "bottom-left", "centre", "centre-y-down"]
_Angle = Annotated[float, Meta(gt=0, lt=180)]
_Short = Annotated[float, Meta(ge=0, le=2)]


class SourceSettings(Section, frozen=True):
    eye: Literal["both", "left", "right"] = "both"
    wait_s: NonNegative = 5.0
    speed: Annotated[float, Meta(gt=0)] = 1.0
    calibration: str | None = None


class Geometry(Section, frozen=True):
    units: Units | None = None
    origin: Origin | None = None
    screen_px: tuple[Positive, Positive] | None = None
    screen_mm: tuple[Positive, Positive] | None = None
    distance_mm: Positive | None = None
    fov_deg: tuple[_Angle, _Angle] | None = None
    headset: bool = False


class CleanupSettings(Section, frozen=True):
    min_confidence: Annotated[float, Meta(ge=0, le=1)] = 0.5
    stale_repeats: bool = False
    jump_blinks: bool = False
    # Added to x (the first six) and to y: the weights of 1, x, y, xx, xy, yy.
    correction: Annotated[tuple[Finite, ...], Meta(min_length=12, max_length=12)] | None = None


class DetectorSettings(Section, frozen=True):
    method: Literal["auto", "ivt", "idt", "anchor", "ivt-idt"] = "auto"
    velocity_deg_s: Positive = 30.0
    velocity_window_s: Annotated[float, Meta(gt=0, le=0.5)] = 0.016
    dispersion_deg: Positive = 1.0
    min_fixation_s: _Short = 0.05
    min_saccade_s: _Short = 0.01
    max_saccade_s: Positive = 0.3
    max_dropout_s: _Short = 0.025
    max_blink_s: Positive = 0.5
    pursuit: bool = True

    def __post_init__(self) -> None:
        if self.min_saccade_s > self.max_saccade_s:
            raise ValueError(f"min_saccade_s is {self.min_saccade_s}; keep it under max_saccade_s")


class GctSettings(Section, frozen=True):
    window_s: Annotated[float, Meta(ge=0.01, le=60)] = 1.0
    eps_deg: _Angle = 0.5
    min_fraction: Fraction = 0.15
    target_jump_deg: Positive = 0.25
    update_interval_s: Annotated[float, Meta(ge=0)] = 0.02
    lost: Literal["drop", "impute"] = "drop"
    extraction: Literal["dbscan", "kmeans", "knn"] = "dbscan"
    object_min_fraction: Fraction | None = None
    kmeans_k: Annotated[int, Meta(ge=1, le=100)] = 3
    knn_k: Annotated[int, Meta(ge=1, le=100)] = 5
    knn_window_s: Positive = 0.1
    on_target_deg: Positive = 1.0
    frame_deg: tuple[Positive, Positive] | None = None


class TrialSettings(Section, frozen=True):
    """Regular expressions, matched at the start of a marker's text in any letter case."""

    start: str = r"(trial[ _-]?(start|id)?|start[ _-]trial)(?![a-z_])"
    end: str = r"(trial[ _-]?(end|result|ok)|end[ _-]trial)(?![a-z])"

    def __post_init__(self) -> None:
        for pattern in (self.start, self.end):
            try:
                re.compile(pattern)
            except re.error as error:
                raise ValueError(f"{pattern!r} is not a regular expression ({error})") from error

    def ends(self, text: str) -> bool:
        return re.match(self.end, text, re.IGNORECASE) is not None

    def started(self, text: str) -> str | None:
        """The name of the trial that this marker starts, if it starts one."""
        match = None if self.ends(text) else re.match(self.start, text, re.IGNORECASE)
        return (text[match.end() :].strip(" :=") or text) if match else None


class SimSettings(Section, frozen=True):
    rate_hz: Annotated[float, Meta(ge=1, le=200_000)] = 1000.0
    seed: Annotated[int, Meta(ge=0)] = 0
    noise_deg: NonNegative = 0.02
    drift_deg_s: NonNegative = 0.3
    blinks_per_min: NonNegative = 10.0
    targets_per_trial: Count = 10
