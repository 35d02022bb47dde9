"""Saccade rate, stability and dispersion in the second before and the second after the latest marker."""

from collections.abc import Sequence

from PySide6.QtCore import QLineF, QRectF
from PySide6.QtGui import QPainter

from streamgaze.events.structure import LockedEvent
from streamgaze.monitor import theme
from streamgaze.monitor.cards import LINE_PX, Card
from streamgaze.monitor.session import plain
from streamgaze.monitor.theme import CENTRE, LEFT, MUTED, RIGHT, TEXT, write


class LockedCurves(Card[tuple[LockedEvent | None]]):
    def draw(self, painter: QPainter, box: QRectF, content: tuple[LockedEvent | None]) -> None:
        (event,) = content
        theme.panel(painter, box)
        title = QRectF(10, 5, box.width() - 20, LINE_PX)
        taken = write(painter, title, "Around the latest marker", MUTED, 11, bold=True)
        name, ink = (plain(event.text), theme.TARGET) if event else ("none yet", MUTED)
        write(painter, title.adjusted(taken + 8, 0, 0, 0), name, ink, 11)
        measures = (
            ("saccades", "/s", event.saccade_rate_hz if event else ()),
            ("stability", "/deg²", event.stability if event else ()),
            ("dispersion", "°", event.dispersion_deg if event else ()),
        )
        width = (box.width() - 6) / len(measures)
        for index, measure in enumerate(measures):
            self._chart(painter, QRectF(10 + index * width, 38, width - 14, box.height() - 56), *measure)

    def _chart(self, painter: QPainter, box: QRectF, name: str, unit: str, values: Sequence[float | None]) -> None:
        """A bar for each bin, from zero to the peak. A bin with too little gaze is grey, as a loss is in the traces."""
        peak = max(filter(None, values), default=0.0)
        above, below = (QRectF(box.left(), top, box.width(), 15) for top in (box.top() - 15, box.bottom() + 1))
        taken = write(painter, above, name, MUTED, 10)
        if any(value is not None for value in values):
            figure = f"{peak:.0f}" if peak >= 10 else f"{peak:.2g}"
            write(painter, above.adjusted(taken + 4, 0, 0, 0), f"≤ {figure}{unit}", TEXT, 10, RIGHT)
        for text, align in (("-1 s", LEFT), ("0", CENTRE), ("+1 s", RIGHT)):
            write(painter, below, text, MUTED, 10, align)
        painter.fillRect(box, theme.brush(theme.PLOT))
        for index, value in enumerate(values):
            step = box.width() / len(values)
            bar = QRectF(box.left() + index * step, box.top(), step - (step > 4), box.height())
            if value is None:
                painter.fillRect(bar, theme.brush(theme.CLASSES["loss"], 60))
            else:
                bar.setTop(box.bottom() - max(box.height() * value / (peak or 1), 1))
                painter.fillRect(bar, theme.brush(theme.STRUCTURE, 170))
        painter.setPen(theme.pen(theme.TARGET, dashed=True))
        painter.drawLine(QLineF(box.center().x(), box.top(), box.center().x(), box.bottom()))
