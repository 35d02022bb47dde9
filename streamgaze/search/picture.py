"""A picture of a layout with sample search paths."""

from pathlib import Path

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patheffects import AbstractPathEffect, withStroke

from streamgaze.errors import StreamgazeError
from streamgaze.search.layout import ABSENT, Layout, numbered
from streamgaze.search.predict import Prediction, outcomes
from streamgaze.search.simulate import Searches

PATH, REVISIT, TARGET = "#1f4e8c", "#c0392b", "#111111"
MAX_NAMED, NAME_LETTERS = 48, 16
MAX_NUMBERED = 80  # fixations; beyond that the numbers would hide the path
_HALO: list[AbstractPathEffect] = [withStroke(linewidth=2, foreground="white")]


def save_picture(path: Path, samples: Searches, prediction: Prediction, start: tuple[float, float]) -> None:
    """One panel for each sample search, in two columns."""
    columns = min(2, len(samples))
    rows = -(-len(samples) // columns)
    corners = np.vstack([samples.layout.xy, start])
    margin = max(1.0, 0.1 * float(np.ptp(corners, axis=0).max()))
    low, high = corners.min(axis=0) - margin, corners.max(axis=0) + margin
    aspect = float(np.clip((high - low)[1] / (high - low)[0], 0.3, 1.2))
    figure = Figure(figsize=(6.5 * columns, (6.0 * aspect + 0.6) * rows + 1.1), layout="constrained")
    measures = outcomes(samples)
    for search in range(len(samples)):
        axes = figure.add_subplot(rows, columns, search + 1)
        _draw_layout(axes, samples.layout)
        _draw_search(axes, samples, search, start)
        axes.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]), aspect="equal")
        axes.set_title(
            f"fixations {measures.fixations[search]:.0f}, revisits {measures.revisits[search]:.0f}, "
            f"{measures.time_s[search]:.1f} s" + ("" if samples.found[search] else ", gave up"),
            fontsize=10,
        )
    fixations, revisits, time_s = prediction.fixations, prediction.revisits, prediction.time_s
    figure.suptitle(
        f"{prediction.elements} elements in {prediction.groups} groups. Expected mean (5th to 95th percentile):\n"
        f"{time_s.mean:.1f} s ({time_s.low:.1f} to {time_s.high:.1f}), "
        f"{fixations.mean:.1f} fixations ({fixations.low:.0f} to {fixations.high:.0f}), "
        f"{revisits.mean:.1f} revisits ({revisits.low:.0f} to {revisits.high:.0f})"
    )
    figure.supxlabel(
        "Axes in degrees. Cross: start. Ring: target. Red numbers: revisits. Shading and thin lines: groups.",
        fontsize=9,
    )
    try:
        figure.savefig(path, dpi=110)
    except (OSError, ValueError) as error:
        raise StreamgazeError(f"cannot write the picture {path}: {error}; give a .png, .svg or .pdf file") from error


def _draw_layout(axes: Axes, layout: Layout) -> None:
    if len(layout) <= MAX_NAMED and layout.names != numbered(len(layout)):
        for name, point in zip(layout.names, layout.xy, strict=True):
            axes.annotate(
                name if len(name) <= NAME_LETTERS else f"{name[: NAME_LETTERS - 3]}...",
                tuple(point),
                xytext=(-7, -5),
                textcoords="offset points",
                ha="right",
                va="center",
                rotation=30,  # so that neither a row's nor a column's names run into each other
                rotation_mode="anchor",
                fontsize=7,
                color="0.3",
                path_effects=_HALO,
                parse_math=False,
            )
    for group, members in enumerate(layout.membership.T):
        xy = layout.xy[members]
        colour = colormaps["tab10"](group % 10)
        for point in xy:
            axes.plot(*np.transpose([point, xy.mean(axis=0)]), color=colour, alpha=0.35, linewidth=0.8, zorder=1)
        axes.scatter(
            xy[:, 0], xy[:, 1], s=min(260, 16000 / len(layout)), color=colour, alpha=0.35, linewidths=0, zorder=1
        )


def _draw_search(axes: Axes, samples: Searches, search: int, start: tuple[float, float]) -> None:
    steps = samples.steps(search)
    elements, revisit = samples.elements[steps], samples.revisit[steps]
    xy = samples.layout.xy
    axes.plot(*np.vstack([start, xy[elements]]).T, color=PATH, linewidth=1.3, zorder=2)
    axes.scatter(
        xy[elements, 0], xy[elements, 1], s=18, color=[REVISIT if again else PATH for again in revisit], zorder=3
    )
    axes.scatter(*start, marker="+", s=130, color=TARGET, zorder=4)
    if samples.targets[search] != ABSENT:
        x, y = xy[samples.targets[search]]
        axes.scatter(x, y, s=330, facecolors="none", edgecolors=TARGET, linewidths=1.6)
    if len(elements) <= MAX_NUMBERED:
        for element in np.unique(elements):
            visits = np.flatnonzero(elements == element) + 1
            axes.annotate(
                ",".join(map(str, visits)),
                tuple(xy[element]),
                xytext=(6, 6),
                textcoords="offset points",
                fontsize=8,
                path_effects=_HALO,
                color=REVISIT if len(visits) > 1 else TARGET,
            )
