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
from streamgaze.monitor.layout import TILES, part_places
from streamgaze.monitor.link import Link
from streamgaze.monitor.locked_curves import LockedCurves
from streamgaze.monitor.pictures import Pictures
from streamgaze.monitor.readings import Level, identity, readings, recording, verdict
from streamgaze.monitor.summaries import scanpath_rows, structure_rows
from streamgaze.monitor.traces import Traces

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
        self.banner, self.tiles = Banner(), [Tile() for _ in TILES]
        self.gaze_view, self.traces, self.gct = GazeView(pictures), Traces(), GctStrip()
        self.facts, self.log, self.locked = Facts(), Log(), LockedCurves()
        self._gaze_legend, self._trace_legend = Legend(), Legend()
        self._trace_legend.present([*theme.CLASSES, "marker"])
        self._parts: dict[str, QWidget] = {
            "banner": self.banner,
            **dict(zip(TILES, self.tiles, strict=True)),
            "gaze": self.gaze_view,
            "gaze legend": self._gaze_legend,
            "traces": self.traces,
            "traces legend": self._trace_legend,
            "locked": self.locked,
            "gct": self.gct,
            "facts": self.facts,
            "log": self.log,
        }
        for part in self._parts.values():
            part.setParent(self)
        self.notice, self.standstill = Notice(self.gaze_view), Notice(self.gaze_view)
        self._session, self._configured = link.session, False
        self._cards_due = -math.inf

    def refresh(self) -> None:
        """One frame: take all that has arrived, however much, and draw only the present."""
        gaze, session = self.link.poll(), self.link.session
        if session is not self._session:
            self._session, self._configured, self.history = session, False, History()
        self.history.rate_hz = session.status.latched_rate_hz if session.status else None
        if session.synced and not self._configured:
            self._configured = True
            if session.config.cleanup.stale_repeats:  # which were taken for samples until now
                self.history = History()
            self.gaze_view.configure(session.config)
            self._arrange()
        if gaze:
            new = self.history.add(gaze, session.config)
            if self._configured:
                self.gaze_view.take(session, new)
        if self._configured and self.link.state == "connected" and not self.paused:
            self.gaze_view.refresh(session, self.history)
            self.traces.refresh(session, self.history, self.gaze_view.plane.turn)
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
            self.locked.present((session.locked,))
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
        self._arrange()

    def _arrange(self) -> None:
        places = part_places(self.width(), self.height(), "structure" in self.link.session.config.stages)
        for name, part in self._parts.items():
            part.setVisible(name in places)
            if name in places:
                part.setGeometry(places[name])
        self._cards_due = -math.inf
