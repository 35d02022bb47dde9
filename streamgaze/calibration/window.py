"""The full-screen window of `streamgaze calibrate`."""

import time

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt, QTimer
from PySide6.QtGui import QImage, QKeyEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from streamgaze.calibration.procedure import Procedure, Showing
from streamgaze.calibration.result import Result, degrees
from streamgaze.compiled import Floats
from streamgaze.monitor import theme
from streamgaze.monitor.readings import Level
from streamgaze.monitor.theme import CENTRE, level_mark, paragraph, write

# Mid-grey, like most stimuli: a tracker's error changes with the size of the pupil.
BACKGROUND, INK = "#808080", "#000000"
TARGET_PX = 13

_STEP_MS = 15
_AUTO_START_S, _AUTO_RESULT_S = 1.0, 2.0
_TOP = Qt.AlignmentFlag.AlignHCenter | Qt.AlignmentFlag.AlignTop


class CalibrationWindow(QWidget):
    """`accepted` says, once it has closed, whether the result is to be saved. With `auto` it needs no keys."""

    def __init__(self, procedure: Procedure, auto: bool = False) -> None:
        super().__init__()
        self.procedure, self.accepted, self._auto = procedure, False, auto
        self._phase, self._phase_since = procedure.phase, time.monotonic()
        self._drawn: object = None
        self.setWindowTitle("streamgaze calibrate")
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        if not (procedure.tracker and procedure.tracker.name.startswith("mouse")):
            self.setCursor(Qt.CursorShape.BlankCursor)
        self._timer = QTimer(self, interval=_STEP_MS)
        self._timer.timeout.connect(self._step)
        self._timer.start()

    def place(self, position_deg: Floats) -> QPointF:
        x, y = self.procedure.screen.from_degrees(np.reshape(position_deg, (1, 2)))[0]
        return QPointF((1 + x) * self.width() / 2, (1 - y) * self.height() / 2)

    def _step(self) -> None:
        procedure, now = self.procedure, time.monotonic()
        if not self.isVisible():
            return
        procedure.step(now)
        if procedure.phase != self._phase:
            self._phase, self._phase_since = procedure.phase, now
        waited = now - self._phase_since
        if self._auto and self._phase == "ready" and waited > _AUTO_START_S:
            procedure.start()
        elif self._auto and self._phase in ("result", "failed") and waited > _AUTO_RESULT_S:
            # Nobody is there to judge, so a bad result is not kept.
            self.accepted = procedure.result is not None and procedure.result.level != Level.BAD
            self.close()
        # A whole screen is dear to paint, and a webcam needs the processor, so a still picture is left alone.
        showing = procedure.showing
        drawn = (self._phase, id(showing), showing and self._settled(showing))
        if drawn != self._drawn or self._phase == "ready":
            self._drawn = drawn
            self.update()

    def _settled(self, showing: Showing) -> float:
        """From 0 as a target appears to 1, shortly before gaze is collected."""
        return min(max((time.monotonic() - showing.since) / (0.75 * self.procedure.timing.settle_s), 0.0), 1.0)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        procedure, key = self.procedure, event.key()
        enter = key in (Qt.Key.Key_Return, Qt.Key.Key_Enter)
        if key == Qt.Key.Key_Escape:
            self.close()
        elif key == Qt.Key.Key_R:
            procedure.reset()
        elif procedure.phase == "ready" and (enter or key == Qt.Key.Key_Space):
            procedure.start()
        elif procedure.phase == "result" and enter:
            self.accepted = True
            self.close()

    def paintEvent(self, event: QPaintEvent) -> None:
        procedure = self.procedure
        with QPainter(self) as painter:
            done = procedure.phase in ("result", "failed")
            painter.fillRect(self.rect(), theme.brush(theme.WINDOW if done else BACKGROUND))
            painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform)
            if procedure.showing:
                self._paint_target(painter, procedure.showing)
            elif procedure.phase == "failed":
                self._paint_failure(painter)
            elif procedure.phase == "result" and procedure.result:
                self._paint_result(painter, procedure.result)
            else:
                self._paint_ready(painter)

    def _line(self, y: float, height: float = 30) -> QRectF:
        return QRectF(0.1 * self.width(), y, 0.8 * self.width(), height)

    def _paint_ready(self, painter: QPainter) -> None:
        procedure, height = self.procedure, self.height()
        picture = procedure.calibrator.preview()
        top = 0.7 * height if picture is not None else 0.2 * height
        if picture is not None:
            rows, columns, _ = picture.shape
            pixels = np.ascontiguousarray(picture)
            scale = min(0.6 * height / rows, 0.9 * self.width() / columns)
            painter.drawImage(
                QRectF((self.width() - scale * columns) / 2, 0.06 * height, scale * columns, scale * rows),
                QImage(pixels.data, columns, rows, 3 * columns, QImage.Format.Format_RGB888),
            )
        write(painter, self._line(top, 40), "Look at the centre of each dot until it moves", INK, 28, CENTRE, True)
        write(painter, self._line(top + 46), "Sit as you will in the experiment, and keep still.", INK, 18, CENTRE)
        state = ""
        if procedure.latest is None:
            state = procedure.calibrator.problem or "Waiting for the first samples"
        elif procedure.tracker and np.isnan(procedure.latest).any():
            state = "The tracker does not see the eyes"
        elif procedure.tracker:
            state = "The tracker sees the eyes; the ring follows the gaze"
            painter.setPen(theme.pen(theme.GAZE, 2))
            painter.drawEllipse(self.place(procedure.latest), 16, 16)
        paragraph(painter, self._line(top + 84, 50), state, theme.GAZE, 18, _TOP)
        write(painter, self._line(height - 56), "Space  start          Esc  cancel", INK, 18, CENTRE)

    def _paint_target(self, painter: QPainter, showing: Showing) -> None:
        """A disc with a cross and a dot. It shrinks to draw the eye, and is still while gaze is collected."""
        at = self.place(showing.target)
        radius = TARGET_PX * (1 + 1.5 * (1 - self._settled(showing)) ** 2)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(theme.brush(INK))
        painter.drawEllipse(at, radius, radius)
        painter.fillRect(QRectF(at.x() - radius, at.y() - 3, 2 * radius, 6), theme.brush(theme.GAZE))
        painter.fillRect(QRectF(at.x() - 3, at.y() - radius, 6, 2 * radius), theme.brush(theme.GAZE))
        painter.drawEllipse(at, 3, 3)
        if showing.prompt:
            paragraph(painter, self._line(at.y() + 44, 80), showing.prompt, INK, 20, _TOP)

    def _paint_failure(self, painter: QPainter) -> None:
        top, failure = 0.35 * self.height(), self.procedure.failure
        level_mark(painter, QPointF(self.width() / 2, top), Level.BAD, 20)
        write(painter, self._line(top + 36, 40), "The calibration failed", theme.TEXT, 28, CENTRE, True)
        paragraph(painter, self._line(top + 90, 120), f"{failure[:1].upper()}{failure[1:]}.", theme.MUTED, 18, _TOP)
        write(painter, self._line(self.height() - 56), "R  repeat          Esc  cancel", theme.TEXT, 18, CENTRE)

    def _paint_result(self, painter: QPainter, result: Result) -> None:
        for point in result.points:
            at, level = self.place(np.array(point.target)), result.point_level(point)
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.setPen(theme.pen(theme.TEXT, 1.5))
            painter.drawEllipse(at, 9, 9)
            if point.gaze:
                seen = self.place(np.array(point.gaze))
                painter.setPen(theme.pen(theme.LEVELS[level], 2))
                painter.drawLine(at, seen)
                painter.setBrush(theme.brush(theme.LEVELS[level]))
                painter.drawEllipse(seen, 3, 3)
            top = at.y() + (-76 if point.target[1] > 0 else 18)
            words = f"{degrees(point.accuracy_deg)} off, {level.word}" if point.gaze else "no gaze"
            width = write(painter, QRectF(at.x() - 110, top, 240, 22), words, theme.TEXT, 16, CENTRE, True)
            level_mark(painter, QPointF(at.x() - width / 2 - 4, top + 11), level)
            spread = f"RMS {degrees(point.precision_rms_deg)}, SD {degrees(point.precision_sd_deg)}"
            for row, text in enumerate((spread if point.gaze else "", f"{point.valid_share:.0%} valid")):
                write(painter, QRectF(at.x() - 120, top + 22 + 18 * row, 240, 18), text, theme.MUTED, 13, CENTRE)
        top = self.height() / 2 - 52
        verdict = {Level.GOOD: "Good", Level.WARN: "Fair: consider repeating it"}.get(result.level, "Bad: repeat it")
        width = write(painter, self._line(top, 40).translated(18, 0), verdict, theme.TEXT, 28, CENTRE, True)
        level_mark(painter, QPointF((self.width() - width) / 2 - 6, top + 20), result.level, 13)
        figures, method = result.summary()
        write(painter, self._line(top + 44), figures, theme.TEXT, 18, CENTRE)
        write(painter, self._line(top + 74), method, theme.MUTED, 15, CENTRE)
        keys = "Enter  save          R  repeat          Esc  discard"
        write(painter, self._line(self.height() - 56), keys, theme.TEXT, 18, CENTRE)
