"""Where the marks of the small charts go. The page's templates draw them as SVG."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from streamgaze.report.analysis import Run
from streamgaze.report.tables import LOCKED_MEASURES, PHASE_ONSETS, STIMULUS_ONSETS, Row

Chart = dict[str, Any]

_LEFT, _RIGHT, _TOP, _BOTTOM = 52, 345, 12, 185
_MAX_DOTS, _MAX_GROUPS, _MAX_CLUSTERS = 2000, 3, 5
_LOCKED_LABELS = ("Saccades a second", "Stability (1/deg\u00b2)", "Dispersion (deg)")


def _scale(value: float, low: float, high: float, start: float, stop: float) -> float:
    return round(start + (stop - start) * min(max((value - low) / (high - low), 0), 1), 1)


def _ticks(high: float) -> list[float]:
    """Round numbers from 0 to at least `high`."""
    high = high or 1.0
    unit = 10 ** math.floor(math.log10(high / 4))
    step = next(unit * factor for factor in (1, 2, 5, 10) if unit * factor * 5 >= high)
    return [step * index for index in range(math.ceil(high / step - 1e-9) + 1)]


def _y_axis(high: float) -> tuple[float, list[tuple[float, str]]]:
    ticks = _ticks(high)
    return ticks[-1], [(_scale(tick, 0, ticks[-1], _BOTTOM, _TOP), f"{tick:g}") for tick in ticks]


def main_sequence(run: Run) -> Chart | None:
    """On the same logarithmic axes for every recording."""
    pairs = np.array([(s.amplitude, s.peak_velocity) for s in run.saccades if s.amplitude > 0 and s.peak_velocity > 0])
    if not len(pairs):
        return None

    def x(amplitude: float) -> float:
        return _scale(math.log(amplitude), math.log(0.1), math.log(60), _LEFT, _RIGHT)

    def y(speed: float) -> float:
        return _scale(math.log(speed), math.log(10), math.log(1500), _BOTTOM, _TOP)

    chart: Chart = {
        "x_label": "Amplitude (deg)",
        "y_label": "Peak speed (deg/s)",
        "x_ticks": [(x(tick), f"{tick:g}") for tick in (0.1, 0.3, 1, 3, 10, 30)],
        "y_ticks": [(y(tick), str(tick)) for tick in (10, 30, 100, 300, 1000)],
        "dots": [(x(a), y(v)) for a, v in pairs[:: math.ceil(len(pairs) / _MAX_DOTS)].tolist()],
        "caption": f"{len(pairs)} saccades.",
    }
    low, high = pairs[:, 0].min(), pairs[:, 0].max()
    if len(pairs) >= 5 and high > 1.5 * low:
        power, log_gain = np.polyfit(np.log(pairs[:, 0]), np.log(pairs[:, 1]), 1)
        ends = np.clip((low, high), 0.1, 60)
        chart["lines"] = [" ".join(f"{x(a)},{y(math.exp(log_gain) * a**power)}" for a in ends)]
        chart["caption"] += f" Fit: speed = {math.exp(log_gain):.0f} \u00d7 amplitude^{power:.2f}."
    return chart


def _bars(shares: dict[str, float], x_label: str) -> Chart:
    pitch = (_RIGHT - _LEFT) / len(shares)
    middles = [_LEFT + pitch * (index + 0.5) for index in range(len(shares))]
    tops = [_scale(share, 0, 1, _BOTTOM, _TOP) for share in shares.values()]
    return {
        "x_label": x_label,
        "y_label": "Share of windows (%)",
        "x_ticks": list(zip(middles, shares, strict=True)),
        "y_ticks": _y_axis(100)[1],
        "bars": [
            (middle, top, pitch * 0.7, _BOTTOM - top, f"{share:.0%}")
            for middle, top, share in zip(middles, tops, shares.values(), strict=True)
        ],
    }


def gct_histograms(run: Run) -> list[Chart]:
    if not run.windows:
        return []
    counts = Counter(min(window.n_clusters, _MAX_CLUSTERS) for window in run.windows)
    sizes = {f"{n}{'+' * (n == _MAX_CLUSTERS)}": counts[n] / len(run.windows) for n in range(_MAX_CLUSTERS + 1)}
    shares = {name: share for name, share in run.windows[-1].shares.items() if share is not None}
    caption = ", ".join(f"{name} {shares.get(name, 0):.0%}" for name in ("none", "single", "multiple"))
    charts = [_bars(sizes, "Gaze clusters in the window") | {"caption": f"{len(run.windows)} windows: {caption}."}]
    if shares.get("target_present"):
        labels = {"target_present": "shown", "target_inside": "inside", "on_target": "on target", "delayed": "delayed"}
        levels = {label: shares[name] for name, label in labels.items() if name in shares}
        charts.append(
            _bars(levels, "The target") | {"caption": "Each share is of the windows in which it can be told."}
        )
    return charts


def locked_curves(rows: Sequence[Row]) -> list[tuple[str, int, list[Chart]]]:
    """For the onsets and the kinds of marker with most gaze around them: the name, the count and three curves."""
    groups: dict[str, list[Row]] = {}
    for row in rows:
        if not row["markers"].startswith("!"):  # EyeLink's notes to its own programs
            groups.setdefault(row["markers"], []).append(row)
    counts = {name: max(row["count"] for row in group) for name, group in groups.items()}
    filled = {name: sum(row["count"] for row in group) for name, group in groups.items()}
    onsets = PHASE_ONSETS, STIMULUS_ONSETS
    names = sorted(filter(counts.get, groups), key=lambda name: (name not in onsets, -filled[name]))[:_MAX_GROUPS]
    labelled = list(zip(LOCKED_MEASURES, _LOCKED_LABELS, strict=True))
    return [(name, counts[name], [_curve(groups[name], *pair) for pair in labelled]) for name in names]


def _curve(rows: Sequence[Row], measure: str, label: str) -> Chart:
    high, y_ticks = _y_axis(max(row[measure] or 0 for row in rows))
    dots, lines = [], [""]
    for row in rows:
        if row[measure] is None:
            lines.append("")
        else:
            dots.append((_scale(row["offset_s"], -1, 1, _LEFT, _RIGHT), _scale(row[measure], 0, high, _BOTTOM, _TOP)))
            lines[-1] += "{},{} ".format(*dots[-1])
    x_ticks = [(_scale(tick, -1, 1, _LEFT, _RIGHT), f"{tick:g}") for tick in (-1, -0.5, 0, 0.5, 1)]
    axes = {"x_label": "Seconds from the marker", "y_label": label, "x_ticks": x_ticks, "y_ticks": y_ticks}
    return axes | {"dots": dots, "lines": lines, "zero": x_ticks[2][0]}
