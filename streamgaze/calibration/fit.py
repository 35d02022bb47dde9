"""Fitting a correction to the gaze at known targets, and scoring it at others."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from streamgaze.calibration.file import PointResult
from streamgaze.compiled import Floats
from streamgaze.errors import StreamgazeError

# How many of the terms 1, x, y, xx, xy, yy each model has.
MODELS = {"none": 0, "offset": 1, "linear": 3, "quadratic": 6}
MIN_VALID_SHARE = 0.5
MIN_SAMPLES = 3
MIN_TARGETS = 4
MAX_OFFSET_DEG = 10.0  # from a single target, where nothing else shows that the participant looked at it

_SIMPLER = 1.15  # a simpler model wins unless its error is this many times the best
_STRAY_DEG, _STRAY_RATIO = 1.5, 4.0  # a stray target misses by this much, and by this many times the others' error
_MAX_ERROR = 0.25  # of the targets' spread


@dataclass(frozen=True)
class Correction:
    model: str
    weights: Floats  # a row for x and one for y, as `cleanup.correction` has them
    left_out: tuple[int, ...] = ()

    def apply(self, gaze: Floats) -> Floats:
        return gaze + _terms(gaze) @ self.weights.T


def _terms(gaze: Floats) -> Floats:
    x, y = gaze.T
    return np.column_stack([np.ones_like(x), x, y, x * x, x * y, y * y])


def _solve(model: str, gaze: Floats, targets: Floats) -> Correction:
    count, weights = MODELS[model], np.zeros((2, 6))
    if count:
        weights[:, :count] = np.linalg.lstsq(_terms(gaze)[:, :count], targets - gaze)[0].T
    return Correction(model, weights)


def _held_out_error(model: str, gaze: Floats, targets: Floats) -> float:
    """The mean miss at each target when it is left out of the fit."""
    misses = [
        math.dist(_solve(model, gaze[rest], targets[rest]).apply(gaze[~rest])[0], targets[~rest][0])
        for rest in ~np.eye(len(gaze), dtype=bool)
    ]
    return float(np.mean(misses))


def _best(gaze: Floats, targets: Floats) -> tuple[float, Correction]:
    errors = {model: _held_out_error(model, gaze, targets) for model, count in MODELS.items() if count < len(gaze)}
    model = next(model for model, error in errors.items() if error <= _SIMPLER * min(errors.values()) + 1e-9)
    return errors[model], _solve(model, gaze, targets)


def _stray(gaze: Floats, targets: Floats) -> int | None:
    """The target at which the participant looked elsewhere, if the others agree much better without it."""
    fits = [_best(gaze[rest], targets[rest]) for rest in ~np.eye(len(gaze), dtype=bool)]
    index = min(range(len(gaze)), key=lambda i: fits[i][0])
    error, correction = fits[index]
    miss = math.dist(correction.apply(gaze[[index]])[0], targets[index])
    return index if miss > max(_STRAY_DEG, _STRAY_RATIO * error) else None


def centre(gaze: Floats) -> Floats | None:
    """The median of the gaze at one target, or None if there is too little."""
    valid = gaze[np.isfinite(gaze).all(1)]
    return np.median(valid, 0) if len(valid) >= max(MIN_SAMPLES, MIN_VALID_SHARE * len(gaze)) else None


def fit_correction(gaze_per_target: Sequence[Floats], targets: Floats) -> Correction:
    """The simplest model that predicts held-out targets about as well as any. One target gives an offset."""
    centres = {i: found for i, gaze in enumerate(gaze_per_target) if (found := centre(gaze)) is not None}
    needed = min(len(targets), max(MIN_TARGETS, math.ceil(2 * len(targets) / 3)))
    if len(centres) < needed:
        raise StreamgazeError(
            f"there was gaze at only {len(centres)} of {len(targets)} targets; "
            "check that the tracker sees the eyes, and calibrate again"
        )
    used = list(centres)
    while len(used) > needed and (stray := _stray(np.array([centres[i] for i in used]), targets[used])) is not None:
        del used[stray]
    gaze, met = np.array([centres[i] for i in used]), targets[used]
    if len(used) == 1:
        error, limit, correction = math.dist(gaze[0], met[0]), MAX_OFFSET_DEG, _solve("offset", gaze, met)
    else:
        (error, correction), limit = _best(gaze, met), _MAX_ERROR * math.sqrt(met.var(0).sum())
    if error > limit:
        raise StreamgazeError(
            f"the gaze did not follow the targets (it missed by {error:.1f} degrees); "
            "ask the participant to look at each dot until it moves, and calibrate again"
        )
    return Correction(correction.model, correction.weights, tuple(i for i in range(len(targets)) if i not in used))


def score_point(target: Floats, gaze: Floats, uncorrected: Floats | None = None) -> PointResult:
    """Accuracy is from the target to the median gaze. Precision is the RMS step between samples, and their SD."""
    valid = np.isfinite(gaze.sum(1))
    where, share, middle = (float(target[0]), float(target[1])), float(valid.mean()) if len(gaze) else 0.0, centre(gaze)
    if middle is None:
        return PointResult(where, share)
    steps = (np.diff(gaze, axis=0) ** 2).sum(1)[valid[1:] & valid[:-1]]
    before = None if uncorrected is None else centre(uncorrected)
    return PointResult(
        where,
        share,
        gaze=(float(middle[0]), float(middle[1])),
        accuracy_deg=math.dist(middle, target),
        precision_rms_deg=math.sqrt(steps.mean()) if len(steps) else None,
        precision_sd_deg=math.sqrt(gaze[valid].var(0).sum()),
        uncorrected_deg=None if before is None else math.dist(before, target),
    )
