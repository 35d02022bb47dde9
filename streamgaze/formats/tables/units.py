"""What a table's times and positions are in. Nothing is guessed: what cannot be as stated is refused."""

from typing import Any

import numpy as np

from streamgaze.compiled import Floats
from streamgaze.config.core import Geometry, Units
from streamgaze.config.table import TimeUnit
from streamgaze.errors import StreamgazeError
from streamgaze.formats.tables.header import Match
from streamgaze.formats.tables.layouts import parse_name
from streamgaze.formats.text import shown
from streamgaze.geometry import LOSS_CODE

SECONDS: dict[TimeUnit, float] = {"s": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9}
TIME_WORDS: dict[str, TimeUnit] = {
    **dict.fromkeys(("s", "sec", "second", "seconds"), "s"),
    **dict.fromkeys(("ms", "msec", "millisecond", "milliseconds"), "ms"),
    **dict.fromkeys(("us", "microsecond", "microseconds"), "us"),
    **dict.fromkeys(("ns", "nanosecond", "nanoseconds"), "ns"),
}
POSITION_WORDS: dict[str, Units] = {
    **dict.fromkeys(("deg", "degree", "degrees", "dva"), "deg"),
    **dict.fromkeys(("px", "pixel", "pixels"), "px"),
    **dict.fromkeys(("norm", "normalized", "normalised"), "norm"),
}
# Milliseconds taken for seconds give at most 4 Hz, up to a tracker of 4000 Hz.
MIN_RATE_HZ, MAX_RATE_HZ = 4.5, 50_000.0
_GEOMETRY = "--screen-px, --screen-mm and --distance-mm"


def time_unit(match: Match) -> TimeUnit:
    name = match.table.names[match.columns["t"]]
    word = parse_name(name).unit
    unit = match.user.time_unit or TIME_WORDS.get(word) or match.layout.table.time_unit
    if word and not unit:
        raise StreamgazeError(f"the unit of the column {shown(name)} is not known; pass --time-unit s, ms, us or ns")
    return unit or "s"


def check_times(match: Match, t: Floats) -> None:
    steps = np.diff(t)
    name = shown(match.table.names[match.columns["t"]])
    if len(steps) < 2:
        return
    if (steps < 0).mean() > 0.4:
        raise StreamgazeError(f"the times in the column {name} run backwards; sort the rows by time")
    if (steps > 0).mean() < 0.05:
        raise StreamgazeError(
            f"the times in the column {name} hardly ever advance; export them with all their digits, "
            "or name another column with --columns t=NAME"
        )
    # Where stamps repeat or clump, the samples still come at their mean rate.
    step = float(np.median(steps[steps > 0]))
    mean = float(steps.clip(0).mean())
    if (1 / step < MIN_RATE_HZ and not match.user.time_unit) or 1 / mean > MAX_RATE_HZ:
        unit = time_unit(match)
        fitting = [other for other in SECONDS if 20 <= SECONDS[unit] / SECONDS[other] / step <= 10_000]
        raise StreamgazeError(
            f"read as {unit}, the column {name} gives {1 / step:.3g} samples a second, which no tracker does; "
            f"pass --time-unit {fitting[0] if fitting else 's, ms, us or ns'} if that is its unit"
        )


def position_units(match: Match, eye: str, user: Geometry) -> tuple[Units, bool]:
    """The units of x and y, and whether that is only the uniform layout's default."""
    name = match.table.names[match.columns[eye + "x"]]
    word = "".join(parse_name(name).unit.split()[-1:])
    own: Units | None = match.layout.settings.get("geometry", {}).get("units")
    if own and POSITION_WORDS.get(word, word or own) != own:
        raise StreamgazeError(f"the column {shown(name)} is not in {own}; export that, or pass --columns and --units")
    if units := own or user.units or POSITION_WORDS.get(word):
        return units, False
    if word or parse_name(name).bare != parse_name(eye + "x").bare:
        raise StreamgazeError(f"nothing says what the column {shown(name)} is in; pass --units deg, px or norm")
    return "deg", True


def _measured(points: Floats) -> Floats:
    """Without loss codes."""
    measured: Floats = points[(np.abs(points) < LOSS_CODE).all(axis=1) & points.any(axis=1)]
    return measured


def could_be_fractions(points: Floats) -> bool:
    points = _measured(points)
    if not len(points):
        return False
    middle = np.median(points, axis=0)
    return bool((np.abs(points - 0.5) < 0.6).all(axis=1).mean() > 0.85 and np.abs(middle - 0.5).max() < 0.45)


def check_positions(points: Floats, units: Units, assumed: bool, geometry: Geometry) -> None:
    """`points` are some of the positions, in rows of x and y."""
    points = _measured(points)
    if not len(points):
        return
    low, middle, high = np.percentile(points, [5, 50, 95], axis=0)
    span = f"x runs from {low[0]:.4g} to {high[0]:.4g} and y from {low[1]:.4g} to {high[1]:.4g}"
    limits = (360.0, 90.0) if geometry.headset else (90.0, 90.0)
    fractions = could_be_fractions(points) and (high - low).max() > 0.1
    if units == "deg" and (np.abs(points) > limits).any(axis=1).mean() > 0.25:
        raise StreamgazeError(
            f"{span}, which cannot be degrees on a screen; for pixels pass --units px with {_GEOMETRY}, "
            "for a headset's angles --set geometry.headset=true"
        )
    if assumed and fractions:
        raise StreamgazeError(
            f"{span}, which looks like fractions of the screen; pass --units norm with --screen-mm and "
            "--distance-mm, or --units deg if they are degrees"
        )
    if units == "norm" and np.abs(middle).max() > 5:
        raise StreamgazeError(f"{span}, which cannot be fractions of the screen; pass --units px or deg")
    if units == "px" and fractions:
        raise StreamgazeError(f"{span}, which cannot be pixels; pass --units norm or deg")
    if units != "deg" and not geometry.origin and (points < 0).any(axis=1).mean() > 0.4:
        raise StreamgazeError(
            f"{span}, so the origin does not seem to be the top left corner; "
            "pass --set geometry.origin=centre (y up), centre-y-down, bottom-left or top-left"
        )


def measured_geometry(columns: dict[str, Floats]) -> dict[str, Any]:
    """The screen of a table that has gaze in both pixels and millimetres, and the distance of the eyes."""
    found: dict[str, Any] = {}
    size = [_middle(columns.get(role, np.empty(0))) for role in ("width_px", "height_px")]
    eyes = [eye for eye in ("left_", "right_") if eye + "x" in columns and eye + "x_mm" in columns]
    # Far from the origin, rounding to whole pixels matters least.
    pitches = [
        columns[eye + "x_mm"][far] / columns[eye + "x"][far]
        for eye in eyes
        for far in [np.abs(columns[eye + "x"]) > 100]
    ]
    pitch = _middle(np.concatenate([[], *pitches]))
    if size[0] and size[1]:
        found["screen_px"] = size
        if pitch:
            found["screen_mm"] = size[0] * pitch, size[1] * pitch
    if distance := _middle(np.concatenate([columns.get(eye + "distance_mm", []) for eye in ("left_", "right_")])):
        found["distance_mm"] = distance
    return found


def _middle(values: Floats) -> float | None:
    values = values[(values > 0) & (values < 1e6)]
    return float(np.median(values)) if len(values) else None
