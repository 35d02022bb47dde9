"""The picture of the groups, and each group's heat maps."""

import io
from collections import Counter

import numpy as np
from matplotlib import colormaps, rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy.ndimage import gaussian_filter1d

from streamgaze.viewers.directions import Floats
from streamgaze.viewers.embeddings import Embeddings
from streamgaze.viewers.groups import Groups

_CELLS = 240  # across a heat map
_BLUR_CELLS = 3.0
_SHOWN_SCENES, _MAX_NAMES = 3, 60
_AS_TYPED = {"text.parse_math": False}  # names are not formulas


def _png(figure: Figure) -> bytes:
    out = io.BytesIO()
    figure.savefig(out, format="png", dpi=110)
    return out.getvalue()


def _colour(group: int) -> tuple[float, ...]:
    return tuple(colormaps["tab10"]((group - 1) % 10))


def _short(name: str) -> str:
    return name if len(name) <= 30 else f"...{name[-27:]}"


@rc_context(_AS_TYPED)  # type: ignore[arg-type,unused-ignore]
def groups_picture(embeddings: Embeddings, groups: Groups) -> bytes:
    """Viewers and their scanpaths on the two main axes of the viewers' and groups' embeddings."""
    names, vectors = embeddings.viewers()
    labels = groups.nearest(vectors)[0]
    anchors = np.vstack((vectors, groups.centres))
    middle = anchors.mean(0)
    plane = np.linalg.svd(anchors - middle, full_matrices=False)[2][:2].T
    points, scanpaths = (vectors - middle) @ plane, (embeddings.vectors - middle) @ plane
    group_of = dict(zip(names, labels, strict=True))
    owners = np.array([group_of[entry.viewer] for entry in embeddings.entries])

    figure = Figure(figsize=(11, 6.5), layout="constrained")
    tried = groups.silhouettes
    panels = figure.subplots(1, 1 + (len(tried) > 1), squeeze=False, width_ratios=[3, 1][: 1 + (len(tried) > 1)])[0]
    axes = panels[0]
    for group in range(1, len(groups.centres) + 1):
        colour, members, shape = _colour(group), points[labels == group], "os^D"[(group - 1) // 10]
        axes.scatter(*scanpaths[owners == group].T, s=8, color=colour, alpha=0.25, linewidths=0)
        axes.scatter(*members.T, s=60, color=colour, marker=shape, label=f"group {group} ({len(members)})")
    for name, point in zip(names, points, strict=True) if len(names) <= _MAX_NAMES else ():
        axes.annotate(_short(name), point, xytext=(5, 4), textcoords="offset points", fontsize=7)
    axes.set(title="Viewers (large) and their scanpaths (small)", xticks=[], yticks=[])
    axes.set(xlabel="first principal axis", ylabel="second principal axis")
    axes.margins(0.08)
    figure.legend(loc="outside lower center", ncols=min(len(groups.centres), 7), frameon=False)
    if len(tried) > 1:
        panels[1].bar(
            list(tried), list(tried.values()), color=["0.2" if k == len(groups.centres) else "0.75" for k in tried]
        )
        panels[1].set(title="Silhouette", xlabel="number of groups", xticks=list(tried))
    return _png(figure)


def heat(fixations: Floats, reach_deg: tuple[float, float], headset: bool) -> Floats:
    """Looking time for each unit of area, from rows of x, y and duration; the top row comes first."""
    x, y = reach_deg
    rows = max(2, round(_CELLS * y / x))
    time = np.histogram2d(
        -fixations[:, 1], fixations[:, 0], (rows, _CELLS), ((-y, y), (-x, x)), weights=fixations[:, 2]
    )
    blurred = gaussian_filter1d(time[0], _BLUR_CELLS, axis=0, mode="reflect" if headset else "constant")
    if not headset:
        return np.asarray(gaussian_filter1d(blurred, _BLUR_CELLS, axis=1, mode="constant"))
    # Towards the poles a cell covers less of the sphere.
    widths = np.sin(np.pi * (np.arange(rows) + 0.5) / rows)
    spread = (gaussian_filter1d(row, _BLUR_CELLS / w, mode="wrap") / w for row, w in zip(blurred, widths, strict=True))
    return np.array(list(spread))


def _draw_heat(axes: Axes, embeddings: Embeddings, rows: list[int], scene: str | None) -> None:
    x, y = embeddings.reach_deg
    backdrop = embeddings.backdrops.get(scene) if scene is not None else None
    grey = np.full((1, 1), 40) if backdrop is None else backdrop.mean(2)
    axes.imshow(grey, cmap="gray", vmin=0, vmax=340, extent=(-x, x, -y, y))
    if rows:
        density = heat(np.concatenate([embeddings.fixations[row] for row in rows]), (x, y), embeddings.headset)
        density /= max(density.max(), 1e-12)
        axes.imshow(density, extent=(-x, x, -y, y), cmap="inferno", vmin=-0.3, vmax=1, alpha=0.85 * density**0.4)
    else:
        axes.text(0, 0, "nobody", color="white", ha="center", va="center")
    axes.tick_params(labelsize=7)


@rc_context(_AS_TYPED)  # type: ignore[arg-type,unused-ignore]
def heat_picture(embeddings: Embeddings, groups: Groups) -> bytes:
    """A row for each group; columns for all scenes together and for those that most viewers saw."""
    names, vectors = embeddings.viewers()
    group_of = dict(zip(names, groups.nearest(vectors)[0], strict=True))
    audience = Counter(scene for scene, _ in dict.fromkeys((e.scene, e.viewer) for e in embeddings.entries))
    scenes: list[str | None] = [None] * (len(audience) > 1) + [s for s, _ in audience.most_common(_SHOWN_SCENES)]
    count, (x, y) = len(groups.centres), embeddings.reach_deg
    width = max(4.0, 7.0 / len(scenes))
    figure = Figure(figsize=(width * len(scenes), (width * min(y / x, 1.2) + 0.1) * count + 0.7), layout="constrained")
    figure.suptitle("Where each group looked: degrees, each map scaled to its own peak")
    for group, row in enumerate(figure.subplots(count, len(scenes), squeeze=False, sharex=True, sharey=True), 1):
        for axes, scene in zip(row, scenes, strict=True):
            rows = [
                i for i, e in enumerate(embeddings.entries) if group_of[e.viewer] == group and scene in (None, e.scene)
            ]
            _draw_heat(axes, embeddings, rows, scene)
            if group == 1:
                axes.set_title("all scenes" if scene is None else _short(scene), fontsize=10)
        row[0].set_ylabel(f"group {group}", color=_colour(group), fontweight="bold")
    return _png(figure)
