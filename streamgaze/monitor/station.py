"""Everything about one daemon."""

import math
import time

from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QWidget

from streamgaze.monitor import theme
from streamgaze.monitor.actions import Actions
from streamgaze.monitor.cards import Banner, Facts, Legend, Log, Notice, Tile
from streamgaze.monitor.gaze_view import GazeView
from streamgaze.monitor.gct_strip import GctStrip, strip_of
from streamgaze.monitor.history import History
from streamgaze.monitor.link import Link
from streamgaze.monitor.pictures import Pictures
from streamgaze.monitor.readings import Level, identity, readings, recording, verdict
from streamgaze.monitor.summaries import scanpath_rows, structure_rows
from streamgaze.monitor.traces import Traces

WIDE_PX = 1050  # a narrower station stacks its parts
_GAP, _LEGEND_PX, _CARDS_PX = 6, 22, 126
_CARDS_EVERY_S = 0.1
_STILL = {
    "waiting": ("Waiting for data", Level.UNKNOWN),
    "lost": ("Connection lost: this is the last that was seen", Level.BAD),
    "ended": ("Ended: this is the last that was seen", Level.UNKNOWN),
}


class Station(QWidget):
    def __init__(self, link: Link, pictures: Pictures, number: int | None = None) -> None:
        """`number` is its key, if there are several."""
        super().__init__()
        self.link, self.commands, self.history = link, Actions(link), History()
        self.paused = self.chosen = False
        self._prefix = f"[{number}]  " if number else ""
        self.banner, self.tiles = Banner(), [Tile() for _ in range(7)]
        self.gaze_view, self.traces, self.gct = GazeView(pictures), Traces(), GctStrip()
        self.facts, self.log = Facts(), Log()
        self._gaze_legend, self._trace_legend = Legend(), Legend()
        self._trace_legend.present([*theme.CLASSES, "marker"])
        plots: list[QWidget] = [self.gaze_view, self._gaze_legend, self.traces, self._trace_legend]
        parts: list[QWidget] = [self.banner, *self.tiles, *plots, self.gct, self.facts, self.log]
        for part in parts:
            part.setParent(self)
        self.notice, self.standstill = Notice(self.gaze_view), Notice(self.gaze_view)
        self.setMinimumSize(400, 640)
        self._session, self._configured = link.session, False
        self._cards_due = -math.inf

    def refresh(self) -> None:
        """One frame: take all that has arrived, however much, and draw only the present."""
        gaze, session = self.link.poll(), self.link.session
        if session is not self._session:
            self._session, self._configured, self.history = session, False, History()
        self.history.rate_hz = session.status.latched_rate_hz if session.status else None
        new = self.history.add(gaze, session.config) if gaze else None
        if session.synced and not self._configured:
            self._configured = True
            self.gaze_view.configure(session.config)
        if self._configured and new is not None:
            self.gaze_view.take(session, new)
        if self._configured and self.link.state == "connected" and not self.paused:
            self.gaze_view.refresh(session, self.history)
            self.traces.refresh(session, self.history)
        if time.monotonic() >= self._cards_due:
            self.refresh_cards()

    def refresh_cards(self) -> None:
        """The verdict and the figures stay live while the plots are paused."""
        link, session = self.link, self.link.session
        self._cards_due = time.monotonic() + _CARDS_EVERY_S
        self.banner.present(
            (verdict(link), f"{self._prefix}{link.state.capitalize()}  ·  {identity(link)}", self.chosen)
        )
        for tile, reading in zip(self.tiles, [*readings(link), recording(link)], strict=True):
            tile.present(reading)
        self.log.present(list(session.log))
        if not self.paused:
            self.gct.present(strip_of(session))
            trial = session.scanpath and session.scanpath.trial
            self.facts.present(
                (f"Scanpath of the {'trial' if trial else 'run'}", scanpath_rows(session) + structure_rows(session))
            )
        extras = ["area"] * bool(session.areas) + ["region"] * bool(session.structure)
        self._gaze_legend.present(["gaze", "fixations", "target", "cluster", "predicted landing", *extras])
        self.notice.place(*self.commands.notice, 0.88)
        if link.state in _STILL:
            self.standstill.place(*_STILL[link.state], 0.45)
        else:
            self.standstill.place("Plots paused; data and recording go on" * self.paused, Level.WARN, 0.04)

    def resizeEvent(self, event: QResizeEvent) -> None:
        (self._arrange_wide if self.width() >= WIDE_PX else self._arrange_stacked)(self.width(), self.height())
        self._cards_due = -math.inf

    def _row(self, parts: list[tuple[QWidget, float]], top: int, height: int, width: int) -> int:
        """Parts side by side, as wide as their weights. Gives the top of the next row."""
        unit, left = (width + _GAP) / sum(weight for _, weight in parts), 0.0
        for part, weight in parts:
            part.setGeometry(round(left), top, round(left + weight * unit) - round(left) - _GAP, height)
            left += weight * unit
        return top + height + _GAP

    def _plot(self, plot: QWidget, legend: QWidget, left: int, top: int, width: int, height: int) -> int:
        """A small gaze view needs the room more than its legend does."""
        strip = 0 if plot is self.gaze_view and height < 260 else _LEGEND_PX
        plot.setGeometry(left, top, width, height - strip)
        legend.setGeometry(left, top + height - strip, width, strip)
        return top + height + _GAP

    def _arrange_wide(self, width: int, height: int) -> None:
        top = self._row([(self.banner, 1)], 0, 40, width)
        top = self._row([*((tile, 1) for tile in self.tiles[:-1]), (self.tiles[-1], 1.7)], top, 66, width)
        plots = height - top - _GAP - _CARDS_PX
        # The gaze view gets the width that fills its height with a 16:9 screen, within reason.
        split = round(min(max((plots - 50) * 16 / 9 + 40, 0.5 * width), 0.62 * width))
        self._plot(self.gaze_view, self._gaze_legend, 0, top, split, plots)
        top = self._plot(self.traces, self._trace_legend, split + _GAP, top, width - split - _GAP, plots)
        self._row([(self.facts, 1), (self.log, 1.35)], top, _CARDS_PX, split)
        self.gct.setGeometry(split + _GAP, top, width - split - _GAP, _CARDS_PX)
        self.facts.show()

    def _arrange_stacked(self, width: int, height: int) -> None:
        top = self._row([(self.banner, 1)], 0, 58, width)
        top = self._row([(tile, 1) for tile in self.tiles[:4]], top, 55, width)
        top = self._row([*((tile, 1) for tile in self.tiles[4:6]), (self.tiles[6], 2)], top, 55, width)
        tall = height > 900
        bottom = height - (_CARDS_PX - 12 if tall else 27)
        plots = bottom - top - 98 - 3 * _GAP
        top = self._plot(self.gaze_view, self._gaze_legend, 0, top, width, round(0.52 * plots))
        top = self._plot(self.traces, self._trace_legend, 0, top, width, plots - round(0.52 * plots))
        self._row([(self.gct, 1)], top, 98, width)
        self.facts.setVisible(tall and width > 700)
        cards: list[tuple[QWidget, float]] = [(self.facts, 1)] * (not self.facts.isHidden())
        self._row([*cards, (self.log, 1.2)], bottom, height - bottom, width)
