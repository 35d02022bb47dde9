"""The GCT classes: a cell for each closed window, the sliding window beside them, and the running shares."""

from typing import NamedTuple

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter

from streamgaze.events.gct import GctClasses
from streamgaze.monitor import theme
from streamgaze.monitor.cards import LINE_PX, Card
from streamgaze.monitor.session import Session
from streamgaze.monitor.summaries import COUNT_SIGNS, Rows, share_rows
from streamgaze.monitor.theme import CENTRE, MUTED, RIGHT, TEXT, write

_CELL_PX, _LABEL_PX = 22, 88
_FILLS = {"none": "#59616d", "single": "#1f6f9f", "multiple": "#a5690a"}


class Cell(NamedTuple):
    clusters: str
    inside: bool | None
    delayed: bool | None
    partial: bool

    @classmethod
    def of(cls, window: GctClasses) -> "Cell":
        return cls(window.count, window.target_inside, window.delayed, window.partial)


class Strip(NamedTuple):
    title: str
    cells: list[Cell]
    sliding: Cell | None
    shares: Rows


def strip_of(session: Session) -> Strip:
    if "gct" not in session.config.stages:
        return Strip("GCT stage is off", [], None, [])
    count = session.windows[-1].n_windows if session.windows else 0
    title = f"GCT, {count:,} window{'s' * (count != 1)} of {session.config.gct.window_s:g} s"
    if any(window.partial for window in list(session.windows)[-10:]):
        title += "; dim ones were cut short"
    sliding = Cell.of(session.sliding) if session.sliding and "stalled" not in session.alerts else None
    return Strip(title, list(map(Cell.of, session.windows)), sliding, share_rows(session))


class GctStrip(Card[Strip]):
    def draw(self, painter: QPainter, box: QRectF, content: Strip) -> None:
        theme.panel(painter, box)
        write(painter, QRectF(10, 5, box.width() - 60, LINE_PX), content.title, MUTED, 11, bold=True)
        if not content.shares:
            return
        roomy = box.height() > 115
        top, row = 8.0 + LINE_PX, 19.0 if roomy else 15.0
        for index, name in enumerate(("clusters", "target inside", "delayed")):
            write(painter, QRectF(10, top + index * row, _LABEL_PX, row), name, MUTED, 11)
        right = box.width() - 12 - _CELL_PX
        write(painter, QRectF(right - 20, 5, _CELL_PX + 20, LINE_PX), "now", MUTED, 10, RIGHT)
        self._cell(painter, QRectF(right, top, _CELL_PX, row), content.sliding)
        for back in range(1, int((right - 8 - _LABEL_PX) // _CELL_PX) + 1):
            cell = content.cells[-back] if back <= len(content.cells) else None
            self._cell(painter, QRectF(right - 6 - back * _CELL_PX, top, _CELL_PX, row), cell)
        self._shares(
            painter, QRectF(10, top + 3 * row + (8 if roomy else 2), box.width() - 22, 16), content.shares, roomy
        )

    def _cell(self, painter: QPainter, top: QRectF, cell: Cell | None) -> None:
        """A filled dot is yes, a ring is no, and nothing is a question that does not arise."""
        top = top.adjusted(1, 0, -1, 0)
        painter.fillRect(top.adjusted(0, 0, 0, 2 * top.height()), theme.brush(theme.PLOT))
        if cell is None:
            return
        painter.fillRect(top, theme.brush(_FILLS[cell.clusters], 90 if cell.partial else 255))
        write(painter, top, COUNT_SIGNS[cell.clusters], TEXT, 10, CENTRE)
        for index, (answer, ink) in enumerate(((cell.inside, theme.CLUSTER), (cell.delayed, theme.TARGET)), 1):
            if answer is not None:
                painter.setPen(theme.pen(ink if answer else theme.FAINT))
                painter.setBrush(theme.brush(ink) if answer else Qt.BrushStyle.NoBrush)
                painter.drawEllipse(top.center() + QPointF(0, index * top.height()), 3.5, 3.5)

    def _shares(self, painter: QPainter, line: QRectF, shares: Rows, roomy: bool) -> None:
        width = line.width() / len(shares)
        for index, (name, share) in enumerate(shares):
            box = QRectF(line.left() + index * width, line.top(), width - 8, line.height())
            taken = write(painter, box, share, TEXT, 12 if roomy else 11, bold=width > 90)
            short = name if width > 115 else name.removeprefix("target ")
            write(painter, box.adjusted(taken + 4, 0, 8, 0), short, MUTED, 11 if width > 90 else 10)
            bar = QRectF(box.left(), box.bottom() + 2, box.width(), 5 if roomy else 3)
            painter.fillRect(bar, theme.brush(theme.PLOT))
            bar.setWidth(bar.width() * float(share[:-1] or 0) / 100)
            painter.fillRect(bar, theme.brush(_FILLS.get(name, theme.TARGET if name == "delayed" else theme.CLUSTER)))
