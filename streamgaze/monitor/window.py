"""The monitor's window: one toolbar over the stations."""

import gc
import math
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QSize, Qt, QTimer
from PySide6.QtGui import QAction, QCloseEvent, QKeySequence, QMouseEvent, QResizeEvent, QShortcut
from PySide6.QtWidgets import QApplication, QLineEdit, QMainWindow, QMenu, QToolBar, QToolButton, QWidget

from streamgaze.compiled import announce_compiling
from streamgaze.errors import StreamgazeError
from streamgaze.monitor import overlays, theme
from streamgaze.monitor.display import run_until_closed
from streamgaze.monitor.layout import station_places
from streamgaze.monitor.link import Link
from streamgaze.monitor.pictures import Pictures, save_screenshot
from streamgaze.monitor.readings import Level, is_recording
from streamgaze.monitor.station import Station

FRAME_MS = 25
_STOP = "Stop recording (R)"
_LARGEST = QSize(1920, 1200)  # by default, since every pixel is drawn in software


class Board(QWidget):
    """What the stations lie on. It holds the keyboard whenever the marker's text does not."""

    def __init__(self, stations: Sequence[Station]) -> None:
        super().__init__()
        self._stations = stations
        self._enlarged: int | None = None
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.setMinimumSize(440, 300)
        for station in stations:
            station.setParent(self)

    def arrange(self, enlarged: int | None) -> None:
        self._enlarged = enlarged
        places = station_places(self.width(), self.height(), len(self._stations), enlarged)
        for station, place in zip(self._stations, places, strict=True):
            station.setGeometry(place)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.arrange(self._enlarged)


class MonitorWindow(QMainWindow):
    """Buttons and keys act on the chosen station; the layers and the pause are for all."""

    def __init__(self, links: Sequence[Link], pictures: Pictures) -> None:
        super().__init__()
        self.setWindowTitle("streamgaze monitor")
        self.setStyleSheet(theme.STYLE)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)
        self.failure: Exception | None = None
        self.stations = [Station(link, pictures, i if len(links) > 1 else None) for i, link in enumerate(links, 1)]
        self.station = self.stations[0]
        self.buttons: dict[str, QAction] = {}
        self._layers: dict[str, QAction] = {}
        for number, station in enumerate(self.stations, 1):
            QShortcut(QKeySequence(str(number)), self).activated.connect(partial(self.choose, station))
        self._board = Board(self.stations)
        self.setCentralWidget(self._board)
        self._build_toolbar()
        self.choose(self.station)
        self._board.setFocus()
        self.timer = QTimer(self, interval=FRAME_MS, timerType=Qt.TimerType.PreciseTimer)
        self.timer.timeout.connect(self._frame)
        self.timer.start()

    def choose(self, chosen: Station) -> None:
        self.station = chosen
        for station in self.stations:
            station.chosen = station is chosen and len(self.stations) > 1
            station.refresh_cards()
        self._board.arrange(self.stations.index(chosen) if self.buttons["enlarge"].isChecked() else None)
        self._update_buttons()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        for station in self.stations:
            if station.rect().contains(station.mapFrom(self, event.position().toPoint())):
                return self.choose(station)

    def finish(self) -> None:
        """Close, and ask nothing."""
        self.timer.stop()
        self.close()

    def closeEvent(self, event: QCloseEvent) -> None:
        """Closing stops the daemons that this window started, so it takes a second click while one records."""
        recording = [station for station in self.stations if station.link.daemon and is_recording(station.link)]
        if self.timer.isActive() and recording:
            self.choose(recording[0])
            if not recording[0].commands.confirmed("Close again to end the recording"):
                return event.ignore()
        self.timer.stop()

    def _action(
        self, name: str, text: str, key: str, tip: str, run: Callable[[], object], on: bool | None = None
    ) -> QAction:
        """It is a switch if `on` is given."""
        action = self.buttons[name] = QAction(text, self)
        action.setIconText(f"{text} ({key})")
        action.setShortcut(QKeySequence(key))
        action.setAutoRepeat(False)
        action.setToolTip(tip)
        action.setCheckable(on is not None)
        action.setChecked(bool(on))
        action.triggered.connect(lambda: run())
        self.addAction(action)
        return action

    def _build_toolbar(self) -> None:
        bar, add = QToolBar(movable=False), self._action
        self.addToolBar(bar)
        bar.addAction(
            add("record", "Record", "R", "Start or stop recording", lambda: self.station.commands.toggle_recording())
        )
        # As wide as its longer text, so that no button moves from under the pointer.
        self.buttons["record"].setIconText(_STOP)
        if button := bar.widgetForAction(self.buttons["record"]):
            button.setMinimumWidth(button.sizeHint().width())
        bar.addSeparator()
        self.marker_text = QLineEdit(placeholderText="Marker text (T)", maxLength=1000)
        self.marker_text.setFixedWidth(170)
        self.marker_text.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.marker_text.returnPressed.connect(self._mark)
        bar.addWidget(self.marker_text)
        QShortcut(QKeySequence("T"), self).activated.connect(self.marker_text.setFocus)
        QShortcut(QKeySequence("Esc"), self).activated.connect(self._board.setFocus)
        bar.addAction(add("mark", "Mark", "M", "Send the text as a marker, or a numbered one", self._mark))
        bar.addSeparator()
        drift = [
            add(
                "drift",
                "Correct drift",
                "D",
                "Shift gaze onto the target",
                lambda: self.station.commands.correct_drift(),
            ),
            add(
                "centre",
                "To centre",
                "C",
                "Shift gaze onto the centre",
                lambda: self.station.commands.correct_drift(True),
            ),
            add("undo", "Undo", "U", "Take back the last drift correction", lambda: self.station.commands.undo_drift()),
        ]
        bar.addActions(drift)
        bar.addSeparator()
        bar.addAction(add("pause", "Pause", "Space", "Hold the plots; data and recording go on", self._pause, False))
        self._layers["heat"] = add(
            "heat", "Heat map", "H", "Where gaze has been in this trial", self._show_layers, False
        )
        bar.addAction(self._layers["heat"])
        menu = QMenu(self)
        for name, key in (("scanpath", "F"), ("clusters", "K"), ("areas", "A"), ("structure", "G")):
            self._layers[name] = add(name, name.capitalize(), key, "", self._show_layers, True)
            menu.addAction(self._layers[name])
        layers = QToolButton(popupMode=QToolButton.ToolButtonPopupMode.InstantPopup)
        layers.setText("Layers   ")
        layers.setMenu(menu)
        bar.addWidget(layers)
        enlarge = add(
            "enlarge", "Enlarge", "Z", "Give the chosen station the room", lambda: self.choose(self.station), False
        )
        enlarge.setVisible(len(self.stations) > 1)
        bar.addAction(enlarge)
        bar.addSeparator()
        bar.addAction(add("screenshot", "Screenshot", "S", "Save the window in the current folder", self._screenshot))

    def _frame(self) -> None:
        try:
            for station in self.stations:
                station.refresh()
        except Exception as error:  # Qt would only print it, and leave a display that looks alive but is not
            self.failure = error
            self.finish()
        self._update_buttons()

    def _update_buttons(self) -> None:
        link = self.station.link
        for name in ("record", "mark", "drift", "centre", "undo"):
            self.buttons[name].setEnabled(link.state == "connected")
        self.buttons["record"].setIconText(_STOP if is_recording(link) else "Record (R)")

    def _mark(self) -> None:
        self.station.commands.mark(self.marker_text.text().strip())
        if self.station.link.state == "connected":
            self.marker_text.clear()
        self._board.setFocus()

    def _pause(self) -> None:
        for station in self.stations:
            station.paused = self.buttons["pause"].isChecked()
            station.refresh_cards()

    def _show_layers(self) -> None:
        for station in self.stations:
            station.gaze_view.show_layers({name for name, action in self._layers.items() if action.isChecked()})

    def _screenshot(self) -> None:
        try:
            self.station.commands.tell(f"Saved {save_screenshot(self.grab())}")
        except StreamgazeError as error:
            self.station.commands.tell(str(error), Level.BAD)


def open_window(links: Sequence[Link], pictures: Pictures, size: tuple[int, int] | None) -> MonitorWindow:
    with announce_compiling():
        overlays.warm_up()
    window = MonitorWindow(links, pictures)
    room = window.screen().availableSize()
    if size or QApplication.platformName() == "offscreen":
        window.resize(*size or (1600, 900))
    else:
        window.resize(room.boundedTo(_LARGEST))
        if window.size() == room:  # only the window manager knows what its title bar takes
            window.setWindowState(Qt.WindowState.WindowMaximized)
    window.show()
    gc.freeze()  # a full collection of the libraries' objects would cost a frame or two
    return window


def watch(
    app: QApplication,
    links: Sequence[Link],
    pictures: Pictures,
    screenshot: Path | None,
    duration_s: float | None,
    size: tuple[int, int] | None,
) -> None:
    """Show the window until it is closed. The duration counts from when the daemons that were started are up."""
    window, end = open_window(links, pictures, size), math.inf

    def never_started() -> bool:
        """Each source has then said why on the terminal, and there is nothing to look at."""
        return all(link.state == "ended" and not link.session.status for link in links)

    def check() -> None:
        nonlocal end
        if duration_s is not None and not any(link.daemon and link.state == "waiting" for link in links):
            end = min(end, time.monotonic() + duration_s)
        if time.monotonic() >= end or never_started():
            window.finish()

    window.timer.timeout.connect(check)
    run_until_closed(app, window)
    window.finish()
    if window.failure:
        raise window.failure
    if screenshot and not never_started():
        save_screenshot(window.grab(), screenshot)
