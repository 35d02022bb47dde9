"""Scrolling traces of position, speed and pupil, shaded by the class of eye movement."""

import math
import time
from functools import partial

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QResizeEvent

from streamgaze.compiled import Floats
from streamgaze.monitor import marks, theme
from streamgaze.monitor.history import PUPIL, SPEED, History, T, X, Y, envelope, wrap
from streamgaze.monitor.layer import Canvas, Layer, style_plot
from streamgaze.monitor.session import Session

SPAN_S = 10.0
_VALUE_AXIS_PX, _TIME_AXIS_PX, _MARGINS_PX = 36, 17, 22
_ROWS = {X: "x (°)", Y: "y (°)", SPEED: "velocity (°/s)", PUPIL: "pupil"}
_RESCALE_EVERY_S = 0.25
_NO_RANGE = (math.inf, -math.inf)


def _round_up(value: float, steps: tuple[float, ...] = (1, 1.5, 2, 3, 4, 6, 8, 10)) -> float:
    power = 10.0 ** math.floor(math.log10(value))
    return power * next((step for step in steps if step * power >= value), 10)


def _limits(row: int, values: Floats) -> tuple[float, float]:
    """Round limits that hold the values, but for the few wild ones beside a blink."""
    low, high = np.percentile(values, (5, 95) if row == PUPIL else (1, 100 if row == SPEED else 99)).tolist()
    if row == SPEED:
        return 0.0, _round_up(min(max(high, 100.0), 1000.0))
    if row != PUPIL:
        reach = min(_round_up(max(-low, high, 2.0)), 180.0)
        return -reach, reach
    step = _round_up(max(high - low, 0.05 * abs(high), 1e-6) / 2, (1, 2, 5, 10))
    return step * math.floor(low / step - 0.25), step * math.ceil(high / step + 0.25)


class Traces(pg.GraphicsLayoutWidget):  # type: ignore[misc]
    """Time runs from -SPAN_S to 0, so the axes stand still and are drawn once."""

    def __init__(self) -> None:
        super().__init__()
        self.setBackground(theme.PANEL)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.ci.setContentsMargins(2, 8, 14, 2)
        self.ci.setSpacing(4)
        self.spans: dict[str, list[tuple[float, float]]] = {}
        self.markers: list[tuple[float, str]] = []
        self.curves: dict[int, pg.PlotCurveItem] = {}
        self._plots: dict[int, pg.PlotItem] = {}
        self._ranges: dict[int, tuple[float, float]] = {}
        self._layers: list[Layer] = []
        self._rescale_due = -math.inf
        self._turn = 0
        for place, row in enumerate(_ROWS):
            plot = self._plots[row] = self.ci.addPlot(place, 0)
            style_plot(plot)
            plot.setMouseEnabled(False, False)
            plot.setXRange(-SPAN_S, 0, padding=0)
            plot.getAxis("left").setWidth(_VALUE_AXIS_PX)
            plot.hideAxis("bottom")
            self._layers.append(Layer(plot.vb, self._draw_shading))
            self.curves[row] = pg.PlotCurveItem(pen=theme.pen(theme.TEXT))
            plot.vb.addItem(self.curves[row], ignoreBounds=True)
            self._layers.append(Layer(plot.vb, partial(self._draw_words, row)))
            plot.getAxis("left").setTicks([])
            self._ranges[row] = _NO_RANGE
        plot.showAxis("bottom")
        axis = plot.getAxis("bottom")
        axis.setHeight(_TIME_AXIS_PX)
        axis.setStyle(hideOverlappingLabels=False)
        axis.setTicks([[(-s, f"-{s} s" if s else "now") for s in range(0, int(SPAN_S) + 1, 2)]])

    def refresh(self, session: Session, history: History, turn: int) -> None:
        """`turn` is the azimuth from which a headset's x is shown."""
        now, self._turn = history.now(), turn
        columns = max(self._plots[X].vb.width(), 100)
        points, joined = envelope(history.since(now - SPAN_S), SPAN_S / columns, history.gap_s)
        if turn:
            points[X] = wrap(points[X] - turn)
        rescale = time.monotonic() >= self._rescale_due
        if rescale:
            self._rescale_due = time.monotonic() + _RESCALE_EVERY_S
        t = points[T] - now
        for row, curve in self.curves.items():
            known = np.isfinite(points[row])
            values = points[row, known]
            low, high = self._ranges[row]
            if len(values) and (rescale or low > high):
                self._rescale(row, values)
                low, high = self._ranges[row]
            # Far outside the plot, a line only takes time to clip.
            values = values.clip(2 * low - high, 2 * high - low)
            connect = (joined & np.roll(known, -1))[known]
            if row == X and session.config.geometry.headset:
                connect[:-1] &= np.abs(np.diff(values)) < 180  # the seam is no saccade
            curve.setData(t[known], values, connect=connect, skipFiniteCheck=True)
        self.spans = {}
        for kind, start in session.open.items():
            # While the source is silent, nobody knows what the eye does.
            end = now if kind in ("blink", "loss") else history.newest_t + history.gap_s
            self.spans.setdefault(kind, []).append((start.t - now, min(end - now, 0.0)))
        for span in reversed(session.spans):
            if not span.t_end > now - SPAN_S:
                break
            self.spans.setdefault(span.kind, []).append((span.t_start - now, span.t_end + history.period_s - now))
        self.markers = [(t - now, text) for t, text in session.markers if -SPAN_S < t - now <= 0]
        for layer in self._layers:
            layer.update()

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        """The last plot also holds the time axis. The rows go first, or their old heights would stop a shrinking."""
        for place in range(len(_ROWS) - 1) if event else ():  # pyqtgraph sends None while it is being built
            self.ci.layout.setRowFixedHeight(place, (self.height() - _TIME_AXIS_PX - _MARGINS_PX) / len(_ROWS))
        super().resizeEvent(event)

    def _rescale(self, row: int, values: Floats) -> None:
        """Widen at once, but narrow only when much of the plot is empty, so that the scale seldom moves."""
        (low, high), (shown_low, shown_high) = _limits(row, values), self._ranges[row]
        if low < shown_low or high > shown_high or high - low < 0.45 * (shown_high - shown_low):
            self._set_range(row, low, high)

    def _set_range(self, row: int, low: float, high: float) -> None:
        self._ranges[row] = low, high
        self._plots[row].setYRange(low, high, padding=0.17)
        ticks = [low, high] if row in (SPEED, PUPIL) or self._plots[row].vb.height() < 45 else [low, 0.0, high]
        axis = self._plots[row].getAxis("left")
        axis.setStyle(hideOverlappingLabels=False)
        axis.setTicks([[(tick, f"{tick:.0f}" if abs(tick) >= 100 else f"{tick:.3g}") for tick in ticks]])

    def _draw_shading(self, canvas: Canvas) -> None:
        painter, box, scale, origin = canvas.painter, canvas.box, float(canvas.scale[0]), float(canvas.origin[0])
        top, height = box.top(), box.height()
        painter.fillRect(box, theme.brush(theme.PLOT))
        for kind, spans in self.spans.items():
            fill = theme.blend(theme.CLASSES[kind], theme.PLOT, theme.SHADES[kind])
            for start, end in (span for span in spans if span[1] > -SPAN_S):
                left = origin + scale * max(start, -SPAN_S)
                painter.fillRect(QRectF(left, top, max(origin + scale * end - left, 1.0), height), fill)
        painter.setPen(theme.pen(theme.TARGET, dashed=True))
        for t, _ in self.markers:
            painter.drawLine(QLineF(origin + scale * t, top, origin + scale * t, top + height))

    def _draw_words(self, row: int, canvas: Canvas) -> None:
        box = canvas.box
        unsent = row == PUPIL and self._ranges[PUPIL] == _NO_RANGE and self._ranges[X] != _NO_RANGE
        name = _ROWS[row] + ": not sent" * unsent + f" from {self._turn}°" * (row == X and self._turn != 0)
        marks.tag(canvas, box.topLeft() + QPointF(2, 2), name, theme.MUTED)
        free = box.right()
        # Newest first, and only those that have room.
        for t, text in reversed(self.markers) if row == X else ():
            x, width = canvas.point(np.array([t, 0.0])).x(), marks.tag_width(text)
            x = min(x + 2, box.right() - width)
            if x + width <= free and x > box.left() + marks.tag_width(name):
                marks.tag(canvas, QPointF(x, box.top() + 2), text, theme.TARGET)
                free = x - 2
