"""The real window, with simulated participants who look where it draws. Their clock is the test's."""

from contextlib import closing

import numpy as np
import pytest

pytest.importorskip("PySide6.QtWidgets", exc_type=ImportError)

from PySide6.QtCore import Qt

from streamgaze.calibration import calibrator as calibrators
from streamgaze.calibration.procedure import Procedure, Timing
from streamgaze.calibration.run import calibrate
from streamgaze.calibration.targets import Screen
from streamgaze.calibration.window import BACKGROUND, CalibrationWindow
from streamgaze.daemon.local import LocalConnection
from streamgaze.errors import StreamgazeError
from streamgaze.monitor.readings import Level
from streamgaze.samples import Samples
from streamgaze.source import Chunk, Source
from tests.support import wait_for

GEOMETRY = {"geometry": {"screen_mm": (530, 300), "distance_mm": 600}}


class Tracker(Source):
    """It is off in scale and position, and gives samples only when the participant has looked."""

    name = "tracker"

    def __init__(self):
        self.chunks, self.t, self.rng, self.ended = [], 0.0, np.random.default_rng(0), False

    def look(self, point):
        x, y = (np.multiply(point, (1.1, 0.92)) + np.array([1.0, -2.0]) + self.rng.normal(0, 0.03, (10, 2))).T
        self.chunks.append(Chunk(Samples.from_columns(self.t + np.arange(10) / 100, (x, y))))
        self.t += 0.1

    def read(self, timeout_s):
        return self.chunks.pop(0) if self.chunks else None if self.ended else Chunk()


def open_window(qtbot, source, settings, points=9, timing=None):
    calibrator, config = calibrators.open_calibrator(source, settings)
    window = CalibrationWindow(Procedure(calibrator, Screen.of(config.geometry), points, timing))
    qtbot.addWidget(window)
    window.resize(1366, 768)
    return window


def sit_through(qtbot, window, look, step_s=0.1):
    """Press Space, then look at each target until there are no more. Returns them in the order shown."""
    procedure, t, shown = window.procedure, 0.0, []
    qtbot.keyClick(window, Qt.Key.Key_Space)
    while showing := procedure.showing:
        if not shown or shown[-1] is not showing:
            shown.append(showing)
        look(showing)
        procedure.step(t := t + step_s)
    return shown


@pytest.fixture
def tracker(monkeypatch):
    source = Tracker()
    monkeypatch.setattr(calibrators, "open_source", lambda *_: source)
    return source


def test_the_saved_correction_is_applied_by_a_daemon(qtbot, tracker, tmp_path):
    window = open_window(qtbot, "lsl", GEOMETRY)
    assert len(sit_through(qtbot, window, lambda showing: tracker.look(showing.target))) == 9 + 6
    result = window.procedure.result
    assert (result.model, result.level) == ("linear", Level.GOOD)
    assert result.mean("accuracy_deg") < 0.05 and result.mean("uncorrected_deg") > 2
    assert result.mean("precision_rms_deg") == pytest.approx(0.06, rel=0.2)
    assert not window.grab().isNull() and not window.accepted
    qtbot.keyClick(window, Qt.Key.Key_Return)
    assert window.accepted
    path = window.procedure.save(tmp_path / "c.json")

    later = Tracker()
    later.look((10, 5))
    later.ended = True
    with LocalConnection(later, {"stages": [], "source": {"calibration": str(path)}}) as daemon:
        gaze = wait_for(daemon.newest_gaze)
    assert (gaze.x, gaze.y) == pytest.approx((10, 5), abs=0.15)


def test_a_target_is_drawn_where_its_degrees_say(qtbot, tracker):
    window = open_window(qtbot, "lsl", GEOMETRY)
    qtbot.keyClick(window, Qt.Key.Key_Space)
    window.procedure.showing.target = np.degrees(np.arctan([132.5 / 600, 75 / 600]))  # half way to the top right
    picture = window.grab().toImage()
    assert picture.pixelColor(1024, 192).name() == "#000000"
    assert picture.pixelColor(683, 384).name() == BACKGROUND


def test_a_target_missed_in_a_blink_comes_again(qtbot, tracker):
    window = open_window(qtbot, "lsl", GEOMETRY, points=5)

    def look(showing):
        tracker.look((np.nan, np.nan) if not showing.target.any() and not showing.again else showing.target)

    shown = sit_through(qtbot, window, look)
    assert shown[5] is shown[0] and window.procedure.result.left_out == 0


def test_targets_at_which_the_participant_looked_away_come_again(qtbot, tracker):
    window = open_window(qtbot, "lsl", GEOMETRY)

    def look(showing):
        away = window.procedure.phase == "fit" and showing.target[0] > 1 and not showing.again
        tracker.look(showing.target - 7 * away)

    assert len(sit_through(qtbot, window, look)) == 9 + 3 + 6
    assert window.procedure.result.left_out == 0 and window.procedure.result.mean("accuracy_deg") < 0.05


def test_staring_fails_and_can_be_repeated(qtbot, tracker):
    window = open_window(qtbot, "lsl", GEOMETRY, points=5)
    sit_through(qtbot, window, lambda _: tracker.look((0, 0)))
    qtbot.keyClick(window, Qt.Key.Key_Return)
    assert "did not follow" in window.procedure.failure and not window.accepted and not window.grab().isNull()
    qtbot.keyClick(window, Qt.Key.Key_R)
    sit_through(qtbot, window, lambda showing: tracker.look(showing.target))
    assert window.procedure.result.level == Level.GOOD


def test_a_source_that_ends_fails(qtbot, tracker):
    window = open_window(qtbot, "lsl", GEOMETRY)
    sit_through(qtbot, window, lambda _: setattr(tracker, "ended", True))
    assert window.procedure.phase == "failed" and "source ended" in window.procedure.failure


def test_a_webcam_is_calibrated_with_its_preview(qtbot, monkeypatch, tmp_path):
    pytest.importorskip("cv2")
    from benchmarks import webcam_scene as scene
    from streamgaze.drivers.webcam import calibrator as webcam
    from streamgaze.drivers.webcam.capture import Frame

    class Camera:
        problem, ended, t, frame = None, False, 0.0, None

        def look(self, point, head=0.2):
            self.t += 0.13
            self.frame = Frame(self.t / 4, scene.draw(point, scene.moving_head(self.t, head))[0])

        def read(self, timeout_s):
            frame, self.frame = self.frame, None
            return frame

        def close(self):
            pass

    camera = Camera()
    monkeypatch.setattr(webcam, "open_frames", lambda *_: camera)
    window = open_window(qtbot, "webcam", scene.settings(), timing=Timing(0.15, 0.75, 3.0))
    with closing(window.procedure.calibrator):
        for _ in range(5):
            camera.look((0, 0))
            window.procedure.step(0.0)
        assert window.grab().toImage().pixelColor(683, 270).name() != BACKGROUND
        shown = sit_through(qtbot, window, lambda showing: camera.look(showing.target, 1.0 if showing.prompt else 0.2))
        assert "shake your head" in shown[9].prompt
        assert window.procedure.result.level == Level.GOOD
        assert '"kind": "webcam"' in window.procedure.save(tmp_path / "w.json").read_text()


def test_a_file_that_is_no_calibration_is_refused_before_any_target(tmp_path):
    (path := tmp_path / "data.json").write_text("[1]")
    with pytest.raises(StreamgazeError, match="another name"):
        calibrate("sim", {}, out=path, points=9, screen=0, dwell_s=1.8, auto=True)
    assert path.read_text() == "[1]"
