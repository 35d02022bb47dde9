import math
import shutil
import subprocess

import pytest

from streamgaze.config import make_config
from streamgaze.drivers import open_source
from streamgaze.errors import StreamgazeError
from tests.monitor.screen import virtual_screen
from tests.support import wait_for

pytest.importorskip("PySide6.QtWidgets", exc_type=ImportError)


@pytest.mark.skipif(not (shutil.which("Xvfb") and shutil.which("xdotool")), reason="needs Xvfb and xdotool")
def test_the_pointer_is_gaze_and_two_keys_are_a_blink(monkeypatch):
    def seen(source):
        samples = source.read(0.1).samples
        return tuple(samples.data[0, 1:3]) if samples else (0.0, 0.0)

    with virtual_screen((1000, 800)) as environment:
        for name, value in environment.items():
            monkeypatch.setenv(name, value)
        source = open_source("mouse", make_config({"geometry": {"screen_mm": (500, 400)}}))
        assert source.settings["geometry"]["screen_px"] == (1000, 800) and "at 600 mm" in source.notes[0]
        subprocess.run(["xdotool", "mousemove", "900", "200"], check=True)
        expected = math.degrees(math.atan(200 / 600)), math.degrees(math.atan(100 / 600))
        wait_for(lambda: seen(source) == pytest.approx(expected))
        subprocess.run(["xdotool", "keydown", "ctrl", "keydown", "shift"], check=True)
        wait_for(lambda: math.isnan(seen(source)[0]))
    with source, pytest.raises(StreamgazeError, match="cannot follow the mouse"):
        wait_for(lambda: not seen(source))


def test_without_a_display_it_says_what_to_do(monkeypatch):
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"):
        monkeypatch.delenv(name, raising=False)
    with pytest.raises(StreamgazeError, match=r"no display.*'sim'"):
        open_source("mouse", make_config())
