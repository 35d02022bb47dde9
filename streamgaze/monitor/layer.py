"""A plot item that draws in pixels, and the plain look that all plots share."""

import sys
from collections.abc import Callable

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QPainter, QPixmap, QPolygonF, QTransform

from streamgaze.compiled import Floats
from streamgaze.monitor import theme

_FAR_PX = 1e5


class Canvas:
    """A painter that works in pixels, with the way there from a plot's coordinates."""

    def __init__(self, painter: QPainter, transform: QTransform, view: QRectF) -> None:
        self.painter, self.transform, self.view = painter, transform, view
        self.box = transform.mapRect(view)
        self.scale = np.array([transform.m11(), transform.m22()])
        self.origin = np.array([transform.dx(), transform.dy()])

    def pixels(self, points: Floats) -> Floats:
        pixels: Floats = (points * self.scale + self.origin).clip(-_FAR_PX, _FAR_PX)
        return pixels

    def point(self, point: Floats) -> QPointF:
        return QPointF(*self.pixels(point).tolist())

    def rectangle(self, half: Floats) -> QRectF:
        """About the origin."""
        return QRectF(self.point(-half), self.point(half)).normalized()

    def polygon(self, points: Floats) -> QPolygonF:
        return pg.functions.arrayToQPolygonF(*self.pixels(points).T) if len(points) else QPolygonF()


class Layer(pg.GraphicsObject):  # type: ignore[misc]
    """Covers the whole view. One such item costs far less than a plot item for each mark."""

    def __init__(self, view: pg.ViewBox, draw: Callable[[Canvas], None]) -> None:
        super().__init__()
        self._draw, self._bounds = draw, QRectF()
        view.addItem(self, ignoreBounds=True)
        self.viewTransformChanged()

    def viewTransformChanged(self) -> None:
        super().viewTransformChanged()
        self.prepareGeometryChange()
        self._bounds = self.viewRect() or QRectF()

    def boundingRect(self) -> QRectF:
        return self._bounds

    def paint(self, painter: QPainter, *_: object) -> None:
        transform = painter.transform()
        painter.save()
        painter.resetTransform()
        try:
            self._draw(Canvas(painter, transform, self._bounds))
        except Exception:  # one that reaches Qt's scene crashes PySide6, with no word of why
            sys.excepthook(*sys.exc_info())
        painter.restore()


class Kept:
    """An opaque drawing that is made again only when it is spoilt or the view changes."""

    def __init__(self, draw: Callable[[Canvas], None]) -> None:
        self._draw, self._pixmap = draw, QPixmap()
        self._made_for: object = None

    def spoil(self) -> None:
        self._made_for = None

    def draw(self, canvas: Canvas) -> None:
        box, ratio = canvas.box.toAlignedRect(), canvas.painter.device().devicePixelRatioF()
        if box.isEmpty():
            return
        if self._made_for != (wanted := (canvas.transform, box, ratio)):
            self._made_for, self._pixmap = wanted, QPixmap(box.size() * ratio)
            self._pixmap.setDevicePixelRatio(ratio)
            self._pixmap.fill(theme.colour(theme.PANEL))
            with QPainter(self._pixmap) as painter:
                painter.translate(-box.topLeft())
                self._draw(Canvas(painter, canvas.transform, canvas.view))
        canvas.painter.drawPixmap(box.topLeft(), self._pixmap)


def style_plot(plot: pg.PlotItem) -> None:
    plot.hideButtons()
    plot.setMenuEnabled(False)
    plot.disableAutoRange()
    for side in ("left", "bottom"):
        axis = plot.getAxis(side)
        axis.setPen(theme.pen(theme.RULE))
        axis.setTextPen(theme.pen(theme.MUTED))
        axis.setStyle(tickFont=theme.font(10), tickLength=3, tickTextOffset=3, maxTickLevel=0)
