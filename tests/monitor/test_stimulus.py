"""The monitor shows the picture that the report does, in the same place."""

from pathlib import Path

import msgspec
import numpy as np
import pytest
from PIL import Image

pytest.importorskip("PySide6.QtWidgets", exc_type=ImportError)

from PySide6.QtCore import QPointF

from streamgaze.config import make_config
from streamgaze.daemon.situation import Situation
from streamgaze.errors import StreamgazeError
from streamgaze.events.session import MarkerEvent
from streamgaze.monitor.gaze_view import GazeView
from streamgaze.monitor.history import History
from streamgaze.monitor.pictures import Pictures
from streamgaze.monitor.session import Session
from streamgaze.report.analysis import analyse
from streamgaze.report.placing import place_pictures
from streamgaze.stimulus.files import find_pictures
from tests.report.test_placing import SCREEN
from tests.report.test_report import save_marked
from tests.structure.script import on
from tests.support import PATIENCE_S

CONFIG = make_config(SCREEN)
COLOURS = {"a": (255, 0, 0), "b": (0, 0, 255), "3": (0, 255, 0)}


def state(situation):
    return msgspec.to_builtins(situation.describe() | {"settings": CONFIG})


def shown_live(qtbot, view, session):
    """The file's name, by its colour, and its box."""
    qtbot.waitUntil(lambda: view.refresh(session, History()) or not view._wanted, timeout=1000 * PATIENCE_S)
    colour = view.picture and view.picture.pixelColor(0, 0).getRgb()[:3]
    return next((name for name in COLOURS if COLOURS[name] == colour), None), view.picture_box


@pytest.fixture
def view_of(qtbot):
    def make(path):
        qtbot.addWidget(view := GazeView(Pictures(path)))
        view.configure(CONFIG)
        return view

    return make


@pytest.mark.parametrize(
    ("markers", "pictures", "expected"),
    [
        ({0: "trial 1", 1: r"!V IMGLOAD CENTER ..\my pictures\a.png 700 200"}, "ab", "a"),
        ({0: "trial 1", 1: "!V IMGLOAD FILL a.png", 50: "stimulus a"}, "ab", "a"),
        ({0: "trial 1", 1: "!V IMGLOAD CENTER a.png 200 200", 2: "!V IMGLOAD CENTER a.png 700 200"}, "ab", "a"),
        ({0: "trial 3"}, "a3", None),
        ({0: "trial a", 1: "stimulus c"}, "ab", None),
        ({0: "trial 1", 1: "stimulus a", 2: "stimulus b"}, "ab", None),
        ({0: "trial 1", 1: "stimulus a", 30: "stimulus b"}, "ab", "b"),
        ({0: "trial 1", 1: "stimulus a", 60: "trial 2"}, "ab", None),
        ({0: "trial 1", 1: "stimulus a", 60: "trial b"}, "ab", "b"),
        ({0: "trial 1", 37: "stimulus b", 38: "stimulus +", 40: "trial 2"}, "ab", "b"),
        ({0: "trial 1", 1: "stimulus c"}, "a", "a"),
        ({0: "trial 1", 1: "stimulus a", 60: "trial 2", 61: "stimulus c"}, "a", None),
    ],
)
def test_monitor_and_report_agree_whenever_the_monitor_joined(qtbot, view_of, tmp_path, markers, pictures, expected):
    for name in pictures:
        Image.new("RGB", (200, 100), COLOURS[name]).save(tmp_path / f"{name}.png")
    run = analyse("s", [save_marked(tmp_path / "s.csv", on([(x, 0) for x in range(4)]), markers)], SCREEN)
    place_pictures([run], find_pictures([tmp_path]))
    reported = run.views[-1].picture and run.views[-1].picture.path.stem, run.views[-1].box
    assert reported[0] == expected
    # A single picture is given up only on what the monitor has itself seen.
    for joined in range(len(markers) + 1 if len(pictures) > 1 else 1):
        situation, session, view = Situation(CONFIG), Session(), view_of(tmp_path)
        for marker in run.markers[:joined]:
            situation.note_event(marker)
        session.take_state(state(situation))
        for marker in run.markers[joined:]:
            session.take(marker)
            shown_live(qtbot, view, session)
        assert shown_live(qtbot, view, session) == reported


def test_a_16_bit_picture_is_painted_where_its_message_says(qtbot, view_of, tmp_path):
    Image.fromarray(np.full((100, 200), 50000, "<u2")).save(tmp_path / "a.png")
    session, view = Session(), view_of(tmp_path)
    session.take_state(state(Situation(CONFIG)))
    session.take(MarkerEvent(0, 0, "!V IMGLOAD TOP_LEFT a.png 600 150"))
    view.resize(600, 450)
    view.show()
    shown_live(qtbot, view, session)
    assert view.picture.pixelColor(0, 0).red() == round(50000 / 257)
    drawn = view.grab().toImage()

    def bright(x, y):
        at = view.plotItem.vb.mapViewToScene(QPointF(*np.degrees([(x - 500) / 1500, (375 - y) / 1500])))
        return drawn.pixelColor(view.mapFromScene(at)).red() > 100

    assert bright(610, 160) and bright(790, 240)
    assert not any(bright(*point) for point in ((590, 200), (810, 200), (700, 140), (700, 260)))


def test_a_missed_marker_is_made_up_for():
    situation, session = Situation(CONFIG), Session()
    session.take_state(state(situation))
    session.take(MarkerEvent(1, 1, "stimulus a"))
    situation.note_event(MarkerEvent(2, 2, "stimulus b"))
    for _ in range(2):
        session.take_state(state(situation))
    assert session.showing.stimulus == "b"


def test_bad_pictures_are_named_and_markers_reach_no_other_file(qtbot, view_of, tmp_path):
    (tmp_path / "in").mkdir()
    for name in ("in/a.png", "b.png"):
        Image.new("RGB", (4, 4), COLOURS["b"]).save(tmp_path / name)
    (tmp_path / "in/cut.png").touch()
    session, view = Session(), view_of(tmp_path / "in")
    session.take_state(state(Situation(CONFIG)))
    for t, name in enumerate(("../b.png", tmp_path / "b.png", "cut")):
        session.take(MarkerEvent(t, t, f"stimulus {name}"))
        assert shown_live(qtbot, view, session) == (None, None)
    assert [entry.kind for entry in session.log].count("failed") == 1
    with pytest.raises(StreamgazeError, match="give a PNG or JPEG"):
        Pictures(Path(__file__))
