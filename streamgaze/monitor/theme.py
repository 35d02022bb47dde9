"""Colours, type and the marks of good, warn and bad."""

from functools import cache

from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QBrush, QColor, QFont, QFontMetrics, QPainter, QPen

from streamgaze.monitor.readings import Level

WINDOW, PANEL, PLOT, RULE = "#0f1216", "#191e25", "#12161b", "#2c343f"
TEXT, MUTED, FAINT = "#e6eaf0", "#9aa6b5", "#5d6877"
ACCENT, GAZE, TARGET, AREA, CLUSTER, STRUCTURE = "#56b4e9", "#ffffff", "#ff6b9d", "#b9c4d2", "#2fd0a5", "#f0e442"
LEVELS = {Level.UNKNOWN: FAINT, Level.GOOD: "#3ecf8e", Level.WARN: "#f5b83d", Level.BAD: "#ff5d5d"}
# After Okabe and Ito's palette, which readers with a colour deficiency can tell apart.
CLASSES = {
    "fixation": "#56b4e9",
    "saccade": "#e69f00",
    "pso": "#f0e442",
    "pursuit": "#2fd0a5",
    "blink": "#cc79a7",
    "loss": "#8a8f98",
}

# How strongly each class tints a trace. The brief ones need more to be seen.
SHADES = {"fixation": 34, "saccade": 150, "pso": 110, "pursuit": 70, "blink": 120, "loss": 100}

LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
CENTRE = Qt.AlignmentFlag.AlignCenter

STYLE = f"""
QWidget {{ color: {TEXT}; font-size: 12px; }}
QMainWindow {{ background: {WINDOW}; border: none; }}
QToolBar {{ background: {PANEL}; border: none; border-bottom: 1px solid {RULE}; padding: 5px 6px; spacing: 5px; }}
QToolBar::separator {{ background: {RULE}; width: 1px; margin: 3px 4px; }}
QToolButton {{ background: #242b35; border: 1px solid #353f4c; border-radius: 4px; padding: 4px 6px; }}
QToolButton:hover {{ background: #2f3845; }}
QToolButton:checked {{ background: #1d4560; border-color: {ACCENT}; }}
QToolButton:disabled, QLineEdit:disabled {{ color: {FAINT}; background: {PANEL}; }}
QLineEdit {{ background: {PLOT}; border: 1px solid #353f4c; border-radius: 4px; padding: 4px 6px; }}
QLineEdit:focus {{ border-color: {ACCENT}; }}
QMenu, QToolTip {{ background: {PANEL}; color: {TEXT}; border: 1px solid {RULE}; }}
QMenu::item:selected {{ background: #1d4560; }}
"""


def colour(name: str, alpha: int = 255) -> QColor:
    found = QColor(name)
    found.setAlpha(alpha)
    return found


@cache
def pen(name: str, width: float = 1.0, alpha: int = 255, dashed: bool = False) -> QPen:
    made = QPen(colour(name, alpha), width, Qt.PenStyle.DashLine if dashed else Qt.PenStyle.SolidLine)
    made.setCosmetic(True)
    return made


@cache
def rim(name: str, width: float, alpha: int) -> QPen:
    return QPen(brush(name, alpha), width, c=Qt.PenCapStyle.RoundCap, j=Qt.PenJoinStyle.RoundJoin)


@cache
def blend(name: str, under: str, alpha: int) -> QColor:
    """The opaque colour of one over another, which is quicker to fill with."""
    above, below = (bytes.fromhex(each[1:]) for each in (name, under))
    return QColor.fromRgb(*(b + (a - b) * alpha // 255 for a, b in zip(above, below, strict=True)))


@cache
def brush(name: str, alpha: int = 255) -> QBrush:
    return QBrush(colour(name, alpha))


@cache
def font(pixels: int, bold: bool = False) -> QFont:
    made = QFont()
    made.setPixelSize(pixels)
    made.setBold(bold)
    return made


@cache
def metrics(pixels: int, bold: bool = False) -> QFontMetrics:
    return QFontMetrics(font(pixels, bold))


def write(
    painter: QPainter,
    box: QRectF,
    text: str,
    ink: str = TEXT,
    size: int = 12,
    align: Qt.AlignmentFlag = LEFT,
    bold: bool = False,
) -> float:
    """One line of plain text, shortened to fit. Gives the width that it took."""
    width = metrics(size, bold).horizontalAdvance(text)
    if width > box.width():
        text = metrics(size, bold).elidedText(text, Qt.TextElideMode.ElideRight, int(box.width()))
    painter.setFont(font(size, bold))
    painter.setPen(pen(ink))
    painter.drawText(box, align, text)
    return min(width, box.width())


def paragraph(painter: QPainter, box: QRectF, text: str, ink: str, size: int, align: Qt.AlignmentFlag) -> float:
    """Plain text that wraps. Gives the height that it took."""
    painter.setFont(font(size))
    painter.setPen(pen(ink))
    return painter.drawText(box, align | Qt.TextFlag.TextWordWrap, text).height()


def panel(painter: QPainter, box: QRectF, fill: str = PANEL, alpha: int = 255) -> None:
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(brush(fill, alpha))
    painter.drawRoundedRect(box, 4, 4)


def level_mark(painter: QPainter, at: QPointF, level: Level, radius: float = 7.0) -> None:
    """A ticked disc, a triangle or a crossed square: the shape says what the colour says."""
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.translate(at)
    painter.scale(radius, radius)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(brush(LEVELS[level]))
    strokes: list[tuple[float, float, float, float]]
    if level == Level.WARN:
        painter.drawPolygon([QPointF(0, -1.05), QPointF(1.15, 0.95), QPointF(-1.15, 0.95)])
        strokes = [(0, -0.35, 0, 0.2), (0, 0.6, 0, 0.62)]
    elif level == Level.BAD:
        painter.drawRoundedRect(QRectF(-0.95, -0.95, 1.9, 1.9), 0.2, 0.2)
        strokes = [(-0.42, -0.42, 0.42, 0.42), (-0.42, 0.42, 0.42, -0.42)]
    else:
        painter.drawEllipse(QPointF(), 1, 1)
        tick = [(-0.48, 0.02, -0.14, 0.38), (-0.14, 0.38, 0.48, -0.34)]
        strokes = tick if level == Level.GOOD else [(-0.42, 0, 0.42, 0)]
    painter.setPen(QPen(brush(WINDOW), 0.27, c=Qt.PenCapStyle.RoundCap))
    painter.drawLines([QLineF(*stroke) for stroke in strokes])
    painter.restore()
