"""The parts of a station that are words and figures. They paint their text, so none of it is ever read as markup."""

from collections.abc import Sequence

from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPaintEvent, QTransform
from PySide6.QtWidgets import QWidget

from streamgaze.monitor import marks, theme
from streamgaze.monitor.layer import Canvas
from streamgaze.monitor.readings import NOTHING, Level, Reading
from streamgaze.monitor.session import Entry
from streamgaze.monitor.summaries import Rows
from streamgaze.monitor.theme import LEFT, MUTED, RIGHT, TEXT, level_mark, panel, write

LINE_PX = 18
_ENTRY_LEVELS = {
    "alert": Level.WARN,
    "alarm": Level.BAD,
    "failed": Level.BAD,
    "cleared": Level.GOOD,
    "done": Level.GOOD,
}


class Card[Content](QWidget):
    """Painted again only when its content changes."""

    def __init__(self, height: int | None = None) -> None:
        super().__init__()
        self.content: Content | None = None
        if height:
            self.setFixedHeight(height)

    def present(self, content: Content) -> None:
        if content != self.content:
            self.content = content
            self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.content is not None:
            with QPainter(self) as painter:
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                self.draw(painter, QRectF(self.rect()), self.content)

    def draw(self, painter: QPainter, box: QRectF, content: Content) -> None:
        raise NotImplementedError


def _tinted(painter: QPainter, box: QRectF, level: Level) -> str:
    """Only trouble has colour behind it, so that it is seen from across the room. Gives the ink for lesser words."""
    panel(painter, box)
    if level > Level.GOOD:
        panel(painter, box, theme.LEVELS[level], 70 if level == Level.BAD else 45)
    return TEXT if level > Level.GOOD else MUTED


class Banner(Card[tuple[Reading, str, bool]]):
    """The verdict, which station this is, and whether the keys act on it."""

    def draw(self, painter: QPainter, box: QRectF, content: tuple[Reading, str, bool]) -> None:
        verdict, station, chosen = content
        lesser = _tinted(painter, box, verdict.level)
        if chosen:
            painter.setPen(theme.pen(theme.ACCENT, 2))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.drawRoundedRect(box.adjusted(1, 1, -1, -1), 4, 4)
        if box.height() > 50:
            write(painter, QRectF(12, 3, box.width() - 24, LINE_PX), station, lesser)
            words = QRectF(40, 20, box.width() - 50, box.height() - 22)
        else:
            taken = write(painter, box.adjusted(0.6 * box.width(), 0, -12, 0), station, lesser, 13, RIGHT)
            words = box.adjusted(40, 0, -taken - 30, 0)
        level_mark(painter, QPointF(22, words.center().y()), verdict.level, 10)
        if theme.metrics(17, True).horizontalAdvance(verdict.value) <= words.width():
            taken = write(painter, words, verdict.value, TEXT, 17, bold=True)
            if (rest := words.adjusted(taken + 12, 0, 0, 0)).width() > 120:
                self._two_lines(painter, rest, verdict.detail, lesser)
        else:
            self._two_lines(painter, words, f"{verdict.value.rstrip('.')}. {verdict.detail}", TEXT)

    def _two_lines(self, painter: QPainter, box: QRectF, text: str, ink: str) -> None:
        text = theme.metrics(12).elidedText(text, Qt.TextElideMode.ElideRight, int(2 * box.width() - 50))
        theme.paragraph(painter, box, text, ink, 12, LEFT)


class Tile(Card[Reading]):
    """A low one is a single line, whose detail shows only for want of a value."""

    def draw(self, painter: QPainter, box: QRectF, content: Reading) -> None:
        lesser, ink = _tinted(painter, box, content.level), TEXT if content.level else MUTED
        width, roomy = box.width() - 18, box.height() > 60
        if box.height() < 55:
            self._mark(painter, QPointF(14, box.center().y()), content)
            write(painter, box.adjusted(26, 0, 0, 0), content.name, lesser, 11)
            why = content.detail * (content.value == NOTHING)
            write(painter, box.adjusted(86, 0, -8, 0), why or content.value, ink, 11 if why else 13, RIGHT, not why)
            return
        top = QRectF(10, 4, width, 16)
        write(painter, top, content.name, lesser, 11)
        if content.level:
            word, tone = ("REC", TEXT) if self._records(content) else (content.level.word, theme.LEVELS[content.level])
            taken = write(painter, top, word, tone, 11, RIGHT, True) if width > 105 else -5
            self._mark(painter, QPointF(width - taken, 12.5), content)
        value = QRectF(10, 20, width, 26 if roomy else 18)
        write(painter, value, content.value, ink, 21 if roomy else 15, bold=True)
        write(painter, QRectF(10, value.bottom(), width + 4, 15), content.detail, lesser, 11 if roomy else 10)

    def _records(self, reading: Reading) -> bool:
        return reading.name == "Recording" and reading.level == Level.GOOD

    def _mark(self, painter: QPainter, at: QPointF, reading: Reading) -> None:
        if self._records(reading):
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(theme.brush(theme.LEVELS[Level.BAD]))
            painter.drawEllipse(at, 5, 5)
        elif reading.level:
            level_mark(painter, at, reading.level, 6)


class Facts(Card[tuple[str, Rows]]):
    """A title over pairs of a name and its value."""

    def draw(self, painter: QPainter, box: QRectF, content: tuple[str, Rows]) -> None:
        title, rows = content
        panel(painter, box)
        write(painter, QRectF(10, 5, box.width() - 20, LINE_PX), title, MUTED, 11, bold=True)
        step = min(LINE_PX, (box.height() - 12) // (len(rows) + 1))
        for index, (name, value) in enumerate(rows, 1):
            write(painter, QRectF(10, 6 + index * step, 100, LINE_PX), name, MUTED)
            write(painter, QRectF(114, 6 + index * step, box.width() - 122, LINE_PX), value)


class Log(Card[Sequence[Entry]]):
    """The newest line is at the top."""

    def draw(self, painter: QPainter, box: QRectF, content: Sequence[Entry]) -> None:
        panel(painter, box)
        top = 0.0
        if box.height() > 3 * LINE_PX or not content:
            write(painter, QRectF(10, 5, box.width() - 20, LINE_PX), "Alerts and markers", MUTED, 11, bold=True)
            top = LINE_PX + 1
        for index, entry in enumerate(content[::-1][: int((box.height() - top - 8) // LINE_PX)]):
            line = QRectF(10, 5 + top + index * LINE_PX, box.width() - 18, LINE_PX)
            write(painter, line, entry.clock, MUTED, 11)
            at = QPointF(70, line.center().y())
            if entry.kind in _ENTRY_LEVELS:
                level_mark(painter, at, _ENTRY_LEVELS[entry.kind], 5.5)
            else:
                painter.setPen(theme.pen(theme.TARGET, 1.5))
                painter.setBrush(theme.brush(theme.TARGET))
                painter.drawPolygon([at + QPointF(*corner) for corner in ((-3, 6), (-3, -5), (4, -2), (-3, 1))])
            write(painter, line.adjusted(72, 0, 0, 0), entry.text)


class Legend(Card[Sequence[str]]):
    """A row of the marks that a plot uses. Those that do not fit are left out."""

    def draw(self, painter: QPainter, box: QRectF, content: Sequence[str]) -> None:
        painter.fillRect(box, theme.brush(theme.PANEL))
        x, canvas = 14.0, Canvas(painter, QTransform(), box)
        for name in content:
            if x + 16 + theme.metrics(11).horizontalAdvance(name) > box.width():
                break
            self._sample(canvas, name, QPointF(x + 5, box.center().y()))
            x += 30 + write(painter, QRectF(x + 16, 0, 200, box.height()), name, MUTED, 11)

    def _sample(self, canvas: Canvas, name: str, at: QPointF) -> None:
        painter, square = canvas.painter, QRectF(at.x() - 5, at.y() - 5, 10, 10)
        if name in theme.CLASSES:
            painter.setPen(theme.pen(theme.CLASSES[name]))
            painter.setBrush(theme.blend(theme.CLASSES[name], theme.PLOT, theme.SHADES[name]))
            painter.drawRect(square)
        elif name == "gaze":
            marks.gaze(canvas, at)
        elif name == "target":
            marks.target(canvas, at, 5)
        elif name == "predicted landing":
            marks.landing(canvas, at, 5)
        elif name == "marker":
            painter.setPen(theme.pen(theme.TARGET, dashed=True))
            painter.drawLine(QLineF(at.x(), at.y() - 7, at.x(), at.y() + 7))
        else:
            ink = {"fixations": theme.CLASSES["fixation"], "cluster": theme.CLUSTER, "region": theme.STRUCTURE}
            painter.setPen(theme.pen(ink.get(name, theme.AREA)))
            painter.setBrush(theme.brush(ink.get(name, theme.AREA), 160 if name == "cluster" else 50))
            (painter.drawEllipse if name in ("fixations", "cluster") else painter.drawRect)(square)


class Notice(Card[tuple[str, Level]]):
    """Words that float over the gaze view: the answer to a command, or why the view stands still."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__()
        self.setParent(parent)
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)

    def place(self, text: str, level: Level, height_share: float) -> None:
        """No text hides it."""
        self.setVisible(bool(text))
        if text and (over := self.parentWidget()):
            flags = LEFT | Qt.TextFlag.TextWordWrap
            # A file's name has nowhere to break.
            shorten, room = theme.metrics(14).elidedText, over.width() - 66
            text = " ".join(shorten(word, Qt.TextElideMode.ElideMiddle, room) for word in text.split(" "))
            self.present((text, level))
            words = theme.metrics(14).boundingRect(0, 0, over.width() - 64, 0, flags, text)
            self.resize(words.width() + 52, words.height() + 16)
            self.move((over.width() - self.width()) // 2, round(height_share * (over.height() - self.height())))

    def draw(self, painter: QPainter, box: QRectF, content: tuple[str, Level]) -> None:
        text, level = content
        painter.setPen(theme.pen(theme.LEVELS[level]))
        painter.setBrush(theme.brush(theme.WINDOW, 235))
        painter.drawRoundedRect(box.adjusted(0.5, 0.5, -0.5, -0.5), 5, 5)
        level_mark(painter, QPointF(19, box.center().y()), level)
        theme.paragraph(painter, box.adjusted(36, 0, -12, 0), text, TEXT, 14, LEFT)
