import math
import shutil
import subprocess
from itertools import pairwise

import numpy as np
import pytest

from streamgaze.config import make_config
from streamgaze.drivers import open_source
from streamgaze.drivers.mouse import DETECTOR, RATE_HZ, bridge
from streamgaze.errors import StreamgazeError
from streamgaze.pipeline import Pipeline
from tests.monitor.screen import virtual_screen
from tests.support import of_type, wait_for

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


def test_a_slow_movement_of_the_hand_is_one_saccade():
    t = np.arange(0, 2, 1 / RATE_HZ)
    phase = np.clip((t // 0.008 * 0.008 - 0.5) / 0.7, 0, 1)  # a mouse reports every 8 ms
    x = np.round(10 * (3 * phase**2 - 2 * phase**3) / 0.025) * 0.025
    (saccade,) = of_type(Pipeline({"stages": [], "detector": DETECTOR}).push(t, x, 0 * x), "saccade.end")
    assert saccade.amplitude == pytest.approx(10, abs=0.3)


def test_a_late_look_at_the_pointer_is_no_blink():
    rows = [np.full(3, np.nan), *(np.array([t, 1.0, 2.0]) for t in np.r_[0:1:0.01, 1.12:2:0.01])]
    t, x, y = np.vstack([bridge(*pair) for pair in pairwise(rows)]).T
    events = Pipeline({"stages": [], "detector": DETECTOR}).push(t, x, y)
    assert len(t) == 200 and [event.type for event in events] == ["fixation.start"]


def test_without_a_display_it_says_what_to_do(monkeypatch):
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"):
        monkeypatch.delenv(name, raising=False)
    with pytest.raises(StreamgazeError, match=r"no display.*'sim'"):
        open_source("mouse", make_config())
