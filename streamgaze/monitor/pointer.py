"""The process behind the `mouse` source. It writes one JSON line about the screen, then one for each sample.

It is apart from the daemon so that Qt is never loaded beside the hot thread, or beside an experiment's own Qt.
"""

import json
import math
import os
import sys

from streamgaze.clock import now
from streamgaze.errors import StreamgazeError
from streamgaze.monitor.display import application

REMEDY = "run the mouse source on a desktop, or use the source 'sim'"


def follow(index: int, rate_hz: float) -> None:
    app = application(REMEDY)
    from PySide6.QtCore import Qt, QTimer
    from PySide6.QtGui import QCursor

    if app.platformName().startswith("wayland"):
        raise StreamgazeError("Wayland does not tell where the pointer is; log in to an X11 session, or use 'sim'")
    screens = app.screens()
    if index >= len(screens):
        raise StreamgazeError(f"there is no screen {index}; choose from mouse:0 to mouse:{len(screens) - 1}")
    screen = screens[index]
    area, size, ratio = screen.geometry(), screen.physicalSize(), screen.devicePixelRatio()
    print(json.dumps([area.width() * ratio, area.height() * ratio, size.width(), size.height()]), flush=True)
    closed = Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.ShiftModifier

    def sample() -> None:
        t, point = now(), QCursor.pos(screen) - area.topLeft()
        blink = math.nan if app.queryKeyboardModifiers() & closed == closed else 0.0
        try:
            print(json.dumps([t, point.x() / area.width() + blink, point.y() / area.height() + blink]), flush=True)
        except OSError:
            os._exit(0)  # the daemon has gone

    timer = QTimer(interval=round(1000 / rate_hz), timerType=Qt.TimerType.PreciseTimer)
    timer.timeout.connect(sample)
    timer.start()
    app.exec()  # it ends with the display, which would otherwise go on giving the last position
    raise StreamgazeError("the display has closed; start again")


if __name__ == "__main__":
    try:
        follow(int(sys.argv[1]), float(sys.argv[2]))
    except StreamgazeError as error:
        sys.exit(str(error))
