"""How each thing in the gaze view is drawn. Positions are in degrees."""

import math
from collections.abc import Callable, Sequence

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QImage, QPolygonF

from streamgaze.compiled import Floats
from streamgaze.events.structure import StructureEvent
from streamgaze.monitor import theme
from streamgaze.monitor.layer import Canvas
from streamgaze.monitor.overlays import Plane
from streamgaze.monitor.session import Stop
from streamgaze.monitor.theme import CENTRE, brush, pen, write

NUMBERED = 20  # the newest fixations, or half as many in a small view; older ones fade
_NO_BRUSH = Qt.BrushStyle.NoBrush
_TRAIL_STEPS = 5


def is_small(canvas: Canvas) -> bool:
    return canvas.box.width() < 500 or canvas.box.height() < 280


def fixation_radius(canvas: Canvas, plane: Plane, duration_s: float) -> float:
    """The disc's area grows with the duration."""
    size = 12.0 if plane.headset else min(max(min(canvas.box.width() / 45, canvas.box.height() / 24), 14.0), 22.0)
    return size * min(max(math.sqrt(max(duration_s, 0.0)), 0.45), 1.8)


def tag_width(text: str) -> int:
    return min(theme.metrics(11).horizontalAdvance(text), 180) + 9


def tag(canvas: Canvas, at: QPointF, text: str, ink: str) -> None:
    """Words that stay readable on any picture. `at` is their top left."""
    box = QRectF(at.x(), at.y(), tag_width(text), 16)
    theme.panel(canvas.painter, box, theme.WINDOW, 200)
    write(canvas.painter, box.adjusted(4, 0, -4, 0), text, ink, 11)


def picture(canvas: Canvas, box: QRectF, image: QImage) -> None:
    canvas.painter.setOpacity(0.6)  # dimmed, so that the marks stand out on a white page too
    canvas.painter.drawImage(box, image)
    canvas.painter.setOpacity(1.0)


def shape(canvas: Canvas, plane: Plane, outline: Floats) -> None:
    _on_the_map(canvas, plane, outline, canvas.painter.drawPolygon)


def line(canvas: Canvas, plane: Plane, points: Floats) -> None:
    _on_the_map(canvas, plane, points, canvas.painter.drawPolyline)


def _on_the_map(canvas: Canvas, plane: Plane, points: Floats, draw: Callable[[QPolygonF], None]) -> None:
    """What crosses a headset's seam ends at one edge and goes on from the other."""
    copies = plane.copies(points)
    canvas.painter.save()
    if len(copies) > 1:
        canvas.painter.setClipRect(canvas.rectangle(plane.half), Qt.ClipOperation.IntersectClip)
    for copy in copies:
        draw(canvas.polygon(copy))
    canvas.painter.restore()


def scanpath(canvas: Canvas, plane: Plane, path: Sequence[Stop]) -> None:
    painter, ink = canvas.painter, theme.CLASSES["fixation"]
    points = np.array([(stop.x, stop.y) for stop in path]).reshape(-1, 2)
    old = max(len(path) - NUMBERED // (1 + is_small(canvas)), 0)
    for alpha, part in ((60, points[: old + 1]), (170, points[old:])):
        painter.setPen(pen(ink, 1, alpha))
        line(canvas, plane, part)
    centres = canvas.pixels(plane.place(points))
    for index, stop in enumerate(path):
        radius = fixation_radius(canvas, plane, stop.duration_s)
        painter.setPen(pen(ink, 1, 70 if index < old else 255))
        painter.setBrush(brush("#17496a", 60 if index < old else 215))
        painter.drawEllipse(QPointF(*centres[index]), radius, radius)
        if index >= old:
            box = QRectF(centres[index, 0] - 20, centres[index, 1] - 8, 40, 16)
            write(painter, box, str(stop.number), theme.TEXT, 10, CENTRE)


def structure(canvas: Canvas, plane: Plane, event: StructureEvent) -> None:
    """Regions as hulls, links as wide as they are strong, and a cross at the centre of gravity."""
    painter, centres = canvas.painter, {region.id: (region.x, region.y) for region in event.regions}
    painter.setPen(pen(theme.STRUCTURE, 1, 150, dashed=True))
    painter.setBrush(brush(theme.STRUCTURE, 20))
    for region in event.regions:
        shape(canvas, plane, np.array(region.hull))
    for link in event.links:
        if link.strength:
            painter.setPen(pen(theme.STRUCTURE, round(link.width * 2) / 2, 110))
            line(canvas, plane, np.array([centres[link.a], centres[link.b]]))
    for centre in canvas.pixels(plane.place(np.reshape(list(centres.values()), (-1, 2)))):
        painter.fillRect(QRectF(centre[0] - 3, centre[1] - 3, 6, 6), brush(theme.STRUCTURE))
    if event.centre:
        painter.setPen(pen(theme.STRUCTURE, 1.5))
        cross(canvas, canvas.point(plane.place(event.centre)), 4, turned=True)


def region_tags(canvas: Canvas, plane: Plane, event: StructureEvent, brief: bool = False) -> None:
    """Each goes to the first corner of its centroid where it is whole and covers no other."""
    taken: list[QRectF] = []
    for region in event.regions:
        at = canvas.point(plane.place((region.x, region.y)))
        text = f"R{region.id}" + ("" if brief else f" {region.share:.0%}" + " hub" * (region.id == event.hub))
        width = tag_width(text)
        corners = [QRectF(at.x() + dx, at.y() + dy, width, 16) for dx in (9, -9 - width) for dy in (9, -25)]
        taken.append(min(corners, key=lambda box: (not canvas.box.contains(box), any(map(box.intersects, taken)))))
        tag(canvas, taken[-1].topLeft(), text, theme.STRUCTURE)


def cross(canvas: Canvas, at: QPointF, size: float, turned: bool = False) -> None:
    arms = (QPointF(size, size), QPointF(size, -size)) if turned else (QPointF(size, 0), QPointF(0, size))
    canvas.painter.drawLines([QLineF(at - arm, at + arm) for arm in arms])


def target(canvas: Canvas, at: QPointF, size: float = 13.0) -> None:
    canvas.painter.setBrush(_NO_BRUSH)
    for outline in (pen(theme.WINDOW, 4, 160), pen(theme.TARGET, 2)):
        canvas.painter.setPen(outline)
        cross(canvas, at, size)


def landing(canvas: Canvas, at: QPointF, size: float = 9.0) -> None:
    canvas.painter.setBrush(_NO_BRUSH)
    canvas.painter.setPen(pen(theme.CLASSES["saccade"], 2))
    corners = ((size, 0), (0, size), (-size, 0), (0, -size))
    canvas.painter.drawPolygon([at + QPointF(*corner) for corner in corners])


def gaze(canvas: Canvas, at: QPointF, inside: bool = True) -> None:
    """Gaze beyond the view is a hollow ring at its edge."""
    canvas.painter.setPen(pen(theme.WINDOW if inside else theme.GAZE, 1.5))
    canvas.painter.setBrush(brush(theme.GAZE) if inside else _NO_BRUSH)
    canvas.painter.drawEllipse(at, 4.5, 4.5)


def trail(canvas: Canvas, plane: Plane, points: Floats) -> None:
    """It fades with age, and breaks at NaN."""
    ends = np.linspace(0, len(points) - 1, _TRAIL_STEPS + 1).astype(int)
    for step in range(_TRAIL_STEPS):
        part = points[ends[step] : ends[step + 1] + 1]
        canvas.painter.setPen(pen(theme.GAZE, 1, 255 * (step + 1) // _TRAIL_STEPS))
        for start, stop in np.flatnonzero(np.diff(np.isfinite(part[:, 0]), prepend=False, append=False)).reshape(-1, 2):
            line(canvas, plane, part[start:stop])
