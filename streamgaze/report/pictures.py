"""Where the marks of a view go on its picture. The page's templates draw them as SVG."""

import base64
import io
import math
from collections.abc import Iterable
from typing import Any

import numpy as np
from PIL import Image

from streamgaze.attention.structure.envelopes import box
from streamgaze.compiled import Floats
from streamgaze.events.structure import Point
from streamgaze.report.tables import in_plane
from streamgaze.report.views import View
from streamgaze.stimulus.placing import Box

WIDTH = 600
HEAT_SD_DEG = 1.0
MAX_MARKS = 1500
_HEAT_CELLS = 160
# Level, then red, green, blue and opacity.
_HEAT = np.array([(0, 60, 20, 130, 0), (0.12, 100, 30, 150, 130), (0.5, 230, 70, 50, 205), (1, 255, 245, 130, 235)])
# Okabe and Ito's colours first, which stay apart for colour-blind readers. Index 0 is no region.
COLOURS = (
    *("#777777", "#0072b2", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9"),
    *("#8c6d31", "#5e3c99", "#a6a600", "#b2182b", "#1b7837", "#333333"),
)


def data_uri(image: Image.Image, kind: str) -> str:
    out = io.BytesIO()
    image.save(out, kind, quality=85)
    return f"data:image/{kind};base64,{base64.b64encode(out.getvalue()).decode()}"


class Frame:
    """The picture or else the screen, if its size is known, and otherwise a box around `points`."""

    def __init__(self, view: View, points: Floats) -> None:
        size = None if view.anchor else view.event.size_deg
        edges = view.box or (Box.centred(*size) if size else _around(points))
        # A flat screen is linear in the tangent of the angle; mapped positions are linear already.
        self._flat = size is not None and not view.event.mapped and max(size) < 179
        self._edges = Box(*map(self._along, edges))
        self.size_deg = edges.size
        aspect = view.picture.aspect if view.box and view.picture else self._edges.size[0] / self._edges.size[1]
        self.height = max(round(WIDTH / aspect), 1)

    def _along(self, degrees: float) -> float:
        return math.tan(math.radians(degrees)) if self._flat else degrees

    def at(self, x: float, y: float) -> Point:
        (width, height), edges = self._edges.size, self._edges
        u, v = (self._along(x) - edges.left) / width, (edges.top - self._along(y)) / height
        return round(u * WIDTH, 1), round(v * self.height, 1)

    def path(self, points: Iterable[Point]) -> str:
        return " ".join("{},{}".format(*self.at(*point)) for point in points)


def _around(points: Floats) -> Box:
    points = points if len(points) else np.zeros((1, 2))
    (x, y), (width, height) = ((points.min(axis=0) + points.max(axis=0)) / 2).tolist(), np.ptp(points, axis=0).tolist()
    half = max(width, height * 4 / 3) * 0.575 + 3 * HEAT_SD_DEG
    return Box(x - half, y - half * 0.75, x + half, y + half * 0.75)


def _blur(cells: int, size_deg: float) -> Floats:
    """A Gaussian along one side, as a matrix: importing SciPy's filter takes longer than all the drawing."""
    at = np.arange(cells) / cells / min(HEAT_SD_DEG / size_deg, 0.25)
    weights: Floats = np.exp(-(np.subtract.outer(at, at) ** 2) / 2)
    return weights


def _heat_map(view: View, frame: Frame) -> str:
    """Fixations weighted by their duration, blurred by about the fovea's radius."""
    cells = max(round(_HEAT_CELLS * min(frame.height / WIDTH, 4)), 1), _HEAT_CELLS
    x, y = np.array([frame.at(x, y) for x, y in view.fixations[:, :2].tolist()]).reshape(-1, 2).T
    durations = view.fixations[:, 3] - view.fixations[:, 2]
    heat = np.histogram2d(y, x, cells, ((0, frame.height), (0, WIDTH)), weights=durations)[0]
    down, across = (_blur(count, size) for count, size in zip(cells, frame.size_deg[::-1], strict=True))
    heat = down @ heat @ across
    level = heat / (heat.max() or 1)
    pixels = np.stack([np.interp(level, _HEAT[:, 0], channel) for channel in _HEAT.T[1:]], axis=-1)
    return data_uri(Image.fromarray(pixels.astype(np.uint8)), "png")


def extent(views: Iterable[View]) -> Floats:
    """The fixations that set one scale for all the views whose screen is unknown."""
    unknown = [view.fixations[:, :2] for view in views if not view.anchor and not view.event.size_deg]
    return np.concatenate([np.empty((0, 2)), *unknown])


def picture(view: View, shared: Floats) -> dict[str, Any]:
    frame, event = Frame(view, view.fixations[:, :2] if view.anchor else shared), view.event
    shown = view.fixations[:MAX_MARKS].tolist()
    scale = min(1.0, math.sqrt(60 / max(len(shown), 1)))
    first = view.fixations[0, 2] if shown else 0.0
    span = (view.fixations[-1, 3] - first if shown else 0.0) or 1.0
    centres = {r.id: frame.at(*in_plane(view, [(r.x, r.y)])[0]) for r in event.regions}
    bar_deg = 10 ** math.floor(math.log10(frame.size_deg[0] / 4))
    bar_deg *= 5 if bar_deg * 20 <= frame.size_deg[0] else 1

    every = math.ceil(len(view.fixations) / (4 * MAX_MARKS)) or 1  # in the strip, which has no room for more

    def along(t: float) -> float:
        return round(100 * min(max(float((t - first) / span), 0), 1), 2)

    return {
        "frame": frame,
        "heat": _heat_map(view, frame),
        "line": "".join(  # broken where the eyes were lost or elsewhere
            "{}{},{}".format("L" if follows and index else "M", *frame.at(x, y))
            for index, ((x, y, _, _), follows) in enumerate(zip(shown, view.follows.tolist(), strict=False))
        ),
        "dots": [
            (*frame.at(x, y), round(max(min(22 * math.sqrt(end - start), 26) * scale, 1.5), 1), COLOURS[region])
            for (x, y, start, end), region in zip(shown, view.regions.tolist(), strict=False)
        ],
        "regions": [
            {"id": r.id, "at": centres[r.id], "radius": round(9 + 22 * math.sqrt(r.share), 1), "colour": COLOURS[r.id]}
            | {"hull": frame.path(in_plane(view, r.hull)), "extremes": frame.path(in_plane(view, r.extremes))}
            | {"box": frame.path(box(in_plane(view, r.extremes)))}
            for r in event.regions
        ],
        "links": [(*centres[link.a], *centres[link.b], link) for link in event.links],
        "centre": frame.at(*in_plane(view, [event.centre])[0]) if event.centre else None,
        "bar": (bar_deg, round(bar_deg / frame.size_deg[0] * WIDTH, 1)),
        "span_s": float(span),
        "strip": [
            (along(start), round((along(end) - along(start)) * every, 2), region, COLOURS[region])
            for (_, _, start, end), region in zip(
                view.fixations[::every].tolist(), view.regions[::every].tolist(), strict=True
            )
        ],
        "phases": [(along(p.t_start), along(p.t_end) - along(p.t_start), p.name) for p in event.phases if p.name],
    }
