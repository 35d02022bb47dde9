"""The real window against real daemons."""

import subprocess
from contextlib import ExitStack, closing, contextmanager
from itertools import combinations
from types import SimpleNamespace

import numpy as np
import pytest

pytest.importorskip("PySide6.QtWidgets", exc_type=ImportError)

from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QColor, QImage

from streamgaze.monitor import link as links
from streamgaze.monitor import overlays
from streamgaze.monitor.history import X
from streamgaze.monitor.layout import TILES, part_places, station_places
from streamgaze.monitor.pictures import Pictures
from streamgaze.monitor.readings import Level
from streamgaze.monitor.window import MonitorWindow
from streamgaze.transport.connection import Connection
from tests.support import PATIENCE_S, free_address, running

SETTINGS = ("--set", "sim.rate_hz=250", "--set", "sim.blinks_per_min=0", "--set", "structure.k=2")
STAGES = ("--set", 'stages=["gct", "quality", "scanpath", "structure"]')


def daemon(address, folder, *more):
    return running("run", "sim", "--publish", address, *SETTINGS, *more, cwd=folder, stderr=subprocess.DEVNULL)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("station")


@pytest.fixture(scope="module")
def address(folder):
    with daemon(address := free_address(), folder, *STAGES):
        overlays.warm_up()
        yield address


@pytest.fixture
def until(qtbot):
    return lambda condition: qtbot.waitUntil(lambda: bool(condition()), timeout=1000 * PATIENCE_S)


@contextmanager
def watching(qtbot, addresses, stimulus=None):
    with ExitStack() as stack:
        window = MonitorWindow(
            [stack.enter_context(closing(links.Link(each))) for each in addresses], Pictures(stimulus)
        )
        qtbot.addWidget(window)
        stack.callback(window.finish)
        window.timer.setInterval(200)  # to spare the machine
        window.resize(1366, 768)
        with qtbot.waitActive(window, timeout=1000 * PATIENCE_S):
            window.show()
        yield window
    assert window.failure is None


@pytest.fixture
def window(qtbot, until, address, folder):
    for name, colour in (("red", "#ff0000"), ("green", "#00ff00")):
        picture = QImage(32, 18, QImage.Format.Format_RGB32)
        picture.fill(QColor(colour))
        picture.save(str(folder / f"{name}.png"))
    with watching(qtbot, [address], folder) as window:
        until(lambda: window.station.link.session.synced and window.buttons["mark"].isEnabled())
        yield window


def logged(station, kind):
    return [entry.text for entry in station.link.session.log if entry.kind == kind]


def test_everything_is_drawn_and_pausing_holds_only_the_plots(qtbot, until, window):
    station, view = window.station, window.station.gaze_view
    qtbot.keyClick(window, Qt.Key.Key_H)
    for appeared in (
        lambda: len(view.path) > 1 and view.hulls and view.target,
        lambda: view.landing,
        lambda: view.structure and len(view.structure.regions) == 2,
        lambda: {"fixation", "saccade"} <= station.traces.spans.keys() and station.gct.content.cells,
        lambda: all(tile.content.level for tile in station.tiles[:6]),
    ):
        until(appeared)
    assert "heat" in view.layers and view.heat.density().max() == 1
    assert station.tiles[0].content.value == "100%" and station.tiles[3].content.detail == "of 250 Hz"

    qtbot.keyClick(window, Qt.Key.Key_Space)
    before, newest = (view.grab().toImage(), station.traces.curves[X].xData), station.history.newest_t
    until(lambda: station.history.newest_t > newest + 0.3)
    assert view.grab().toImage() == before[0] and station.traces.curves[X].xData is before[1]
    assert "paused" in station.standstill.content[0]
    qtbot.keyClick(window, Qt.Key.Key_Space)
    until(lambda: station.traces.curves[X].xData is not before[1])


def test_typed_markers_stay_text_and_trigger_no_keys(qtbot, until, window):
    qtbot.keyClick(window, Qt.Key.Key_T)
    assert window.marker_text.hasFocus()
    qtbot.keyClicks(window.marker_text, "<b>rsd</b> &amp; h")
    qtbot.keyClick(window.marker_text, Qt.Key.Key_Return)
    qtbot.keyClick(window, Qt.Key.Key_M)
    until(lambda: "mark 1" in logged(window.station, "marker"))
    assert "<b>rsd</b> &amp; h" in logged(window.station, "marker")
    until(lambda: "<b>rsd</b> &amp; h" in [text for _, text in window.station.traces.markers])
    until(lambda: window.station.locked.content[0])
    assert window.station.locked.isVisible() and not window.station.locked.grab().isNull()
    assert not logged(window.station, "done") and not window.buttons["heat"].isChecked()


def test_recording_starts_at_once_and_stops_on_a_second_press(qtbot, until, window, folder):
    tile = window.station.tiles[-1]
    qtbot.keyClick(window, Qt.Key.Key_R)
    until(lambda: tile.content.level == Level.GOOD)
    (file,) = folder.glob("recordings/*.xdf")
    assert tile.content.detail == file.name
    window.station.link.daemon = SimpleNamespace(poll=lambda: None)  # as if the window had started it
    assert not window.close() and "Close again" in window.station.commands.notice[0] and window.timer.isActive()
    qtbot.keyClick(window, Qt.Key.Key_R)
    assert window.station.commands.notice == ("Press again to stop the recording", Level.WARN)
    qtbot.keyClick(window, Qt.Key.Key_R)
    until(lambda: tile.content.value == "Off" and logged(window.station, "done")[-1].startswith("Saved"))


def test_drift_is_corrected_and_undone(qtbot, until, window, address):
    station, session = window.station, window.station.link.session

    def near_target(offset):
        gaze = station.history.since(station.history.newest_t - 0.25)[X]
        return session.target and len(gaze) and np.abs(gaze - session.target[0] - offset).max() < 1

    def correct():
        until(lambda: near_target(4))
        answers = len(logged(station, "done") + logged(station, "failed"))
        qtbot.keyClick(window, Qt.Key.Key_D)
        until(lambda: len(logged(station, "done") + logged(station, "failed")) > answers)
        if station.commands.notice[1] != Level.GOOD:
            return False
        if float(station.commands.notice[0].split()[3][:-2]) == pytest.approx(-4, abs=1):
            return True
        qtbot.keyClick(window, Qt.Key.Key_U)  # the target moved just then
        until(lambda: "undone" in station.commands.notice[0])
        return False

    with Connection(address, []) as other:
        other.request("drift", dx=4.0, dy=0.0)
        assert any(correct() for _ in range(20))
        until(lambda: near_target(0))
        qtbot.keyClick(window, Qt.Key.Key_U)
        until(lambda: "undone" in station.commands.notice[0])
        until(lambda: near_target(4))
        other.request("drift", dx=-4.0, dy=0.0)


def test_areas_and_the_named_stimulus_appear(qtbot, until, window, address, tmp_path, monkeypatch):
    view = window.station.gaze_view
    with Connection(address, []) as experiment:
        experiment.request("areas", areas=[{"shape": "circle", "name": "<i>", "x": 0, "y": 0, "radius": 2}])
        until(lambda: list(view.outlines) == ["<i>"])
        experiment.request("marker", text="stimulus C:\\pictures\\Green.png")
        until(lambda: view.picture)
    corner = view.grab().toImage().pixelColor(70, 40)
    assert corner.green() > 120 > corner.red()
    monkeypatch.chdir(tmp_path)
    for _ in range(2):
        qtbot.keyClick(window, Qt.Key.Key_S)
    assert [QImage(str(path)).width() for path in tmp_path.glob("*.png")] == [1366, 1366]


def test_a_window_that_joins_late_shows_the_stimulus_in_its_place(qtbot, until, tmp_path):
    picture = QImage(32, 18, QImage.Format.Format_RGB32)
    picture.fill(QColor("#ff0000"))
    picture.save(str(tmp_path / "a.png"))
    picture.save(str(tmp_path / "b.png"))
    no_trials = "--set", "trials.start=never", "--set", "trials.end=never"
    with daemon(address := free_address(), tmp_path, *no_trials), Connection(address, ["status"]) as experiment:
        until(experiment.poll)
        experiment.request("marker", text="!V IMGLOAD TOP_LEFT a.png 0 0 960 540")
        until(lambda: experiment.request("state")["showing"]["shown"])
        with watching(qtbot, [address], tmp_path) as window:
            view = window.station.gaze_view
            until(lambda: view.picture)
            assert view.picture_box[1:3] == (0, 0) and view.picture_box.left < 0 < view.picture_box.top


def test_stations_wait_connect_lose_and_reconnect_each_by_itself(qtbot, until, address, tmp_path, monkeypatch):
    monkeypatch.setattr(links, "LOST_AFTER_S", 1.0)
    with watching(qtbot, [address, later := free_address()]) as window:
        window.timer.setInterval(400)
        first, second = window.stations
        qtbot.keyClick(window, Qt.Key.Key_2)
        assert second.banner.content[0].value == "Waiting for a daemon" and not window.buttons["mark"].isEnabled()
        assert first.geometry().right() < second.geometry().left() < second.geometry().right() < 1366
        qtbot.keyClick(window, Qt.Key.Key_Z)
        assert second.width() > 1300 and first.banner.isVisible() and not first.gaze_view.isVisible()
        with daemon(later, tmp_path):
            until(lambda: len(second.history) and window.buttons["mark"].isEnabled())
        until(lambda: second.banner.content[0].value == "Connection lost")
        second.commands.mark("too late")
        assert "nothing was sent" in second.commands.notice[0]
        with daemon(later, tmp_path, "--set", "geometry.headset=true"):
            until(lambda: second.gaze_view.plane.headset and len(second.gaze_view.trail))
            until(lambda: window.buttons["mark"].isEnabled())
            qtbot.keyClick(window, Qt.Key.Key_M)
            until(lambda: "mark 1" in logged(second, "marker"))
        assert "The daemon has restarted." in logged(second, "done") and "too late" not in logged(second, "marker")
        assert "mark 1" not in logged(first, "marker") and not first.gaze_view.plane.headset


@pytest.mark.parametrize("size", [(1280, 600), (1366, 660), (1366, 728), (1920, 1020), (1080, 1860)])
@pytest.mark.parametrize("enlarged", [None, 0])
def test_every_station_is_in_sight_and_nothing_overlaps(size, enlarged):
    def tidy(places, width, height):
        inside = all(QRect(0, 0, width, height).contains(place) and place.height() >= 16 for place in places)
        return inside and not any(a.intersects(b) for a, b in combinations(places, 2))

    for count in range(1, 10):
        stations = station_places(*size, count, enlarged)
        assert len(stations) == count and tidy(stations, *size)
        for index, station in enumerate(stations):
            parts = part_places(station.width(), station.height(), True)
            assert tidy(parts.values(), station.width(), station.height())
            assert parts.keys() >= ({"banner", "gaze", *TILES} if enlarged in (None, index) else {"banner"})


def test_the_time_axis_stays_in_sight_when_the_traces_shrink(qtbot):
    with watching(qtbot, [free_address()]) as window:
        traces = window.station.traces
        for height in (600, 143):
            traces.resize(500, height)
            traces.grab()
            assert traces.ci.height() == height
