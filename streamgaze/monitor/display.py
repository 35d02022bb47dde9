"""Starting Qt, or saying in one line why it cannot start."""

import os
import signal
import sys
from typing import TYPE_CHECKING

from streamgaze.errors import StreamgazeError, require_extra

if TYPE_CHECKING:
    from PySide6.QtWidgets import QApplication, QWidget

_SIGNAL_CHECK_MS = 100


def require_display(remedy: str) -> None:
    """`remedy` says what to do on a computer that has no display."""
    named = any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")))
    if sys.platform not in ("win32", "darwin") and not named:
        raise StreamgazeError(f"there is no display (DISPLAY is not set); {remedy}")


def application(remedy: str) -> "QApplication":
    require_extra("gui", "PySide6.QtWidgets")
    from PySide6.QtCore import QtMsgType, qInstallMessageHandler
    from PySide6.QtWidgets import QApplication

    if isinstance(running := QApplication.instance(), QApplication):
        return running
    require_display(remedy)

    def on_message(kind: QtMsgType, _context: object, _text: str) -> None:
        # Qt aborts the process when this returns from a fatal message, so no exception could leave.
        if kind == QtMsgType.QtFatalMsg:
            print(
                f"streamgaze: Qt cannot open the display {os.environ.get('DISPLAY', '')!r}; check that it is running "
                f"and that Qt's libraries are installed (libxcb-cursor0 on Debian), or {remedy}",
                file=sys.stderr,
                flush=True,
            )
            os._exit(1)

    previous = qInstallMessageHandler(on_message)
    app = QApplication(["streamgaze"])
    qInstallMessageHandler(previous)
    return app


def run_until_closed(app: "QApplication", window: "QWidget") -> None:
    """Ctrl+C and SIGTERM close the window, so that whatever it started is stopped in good order."""
    from PySide6.QtCore import QTimer

    asked: list[int] = []
    previous = {
        number: signal.signal(number, lambda number, _: asked.append(number))
        for number in (signal.SIGINT, signal.SIGTERM)
    }
    # Python sees a signal only while it runs, which it does not inside an idle Qt loop.
    timer = QTimer(interval=_SIGNAL_CHECK_MS)
    timer.timeout.connect(lambda: asked and app.exit())
    timer.start()
    try:
        app.exec()
    finally:
        timer.stop()
        window.hide()
        for number, handler in previous.items():
            signal.signal(number, handler)
