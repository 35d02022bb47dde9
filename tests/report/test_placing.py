"""The right picture under the gaze, in the right place."""

import re

import numpy as np
import pytest
from PIL import Image
from pytest import approx

from streamgaze.report import write_report
from streamgaze.stimulus.files import find_pictures, read_picture
from streamgaze.stimulus.placing import Choice
from tests.report.test_report import SETTINGS, rows, save_marked
from tests.structure.script import on

# 1000 by 750 pixels at a distance of 1500 pixels.
SCREEN = SETTINGS | {"geometry": {"screen_px": [1000, 750], "screen_mm": [400, 300], "distance_mm": 600}}


def report(folder, pixels, markers, pictures):
    """A fixation at each pixel, 20 samples apart. Returns the structure table, the scanpaths' dots and the warnings."""
    degrees = np.degrees(np.arctan((np.array(pixels) - (500, 375)) * (1, -1) / 1500))
    path = save_marked(folder / "s_1.csv", on(degrees.tolist()), markers)
    for name in pictures:
        Image.new("RGB", (200, 100)).save(folder / name)
    notes = write_report([path], folder / "r.html", SCREEN, stimuli=[folder], tables=folder / "t")
    dots = re.findall(r'class="mark order" x="(.*?)" y="(.*?)"', (folder / "r.html").read_text(encoding="utf-8"))
    return rows(folder / "t/structure.csv"), np.array(dots, float), notes


@pytest.mark.parametrize(
    ("message", "left", "top", "width", "height"),
    [
        (r"!V IMGLOAD CENTER ..\my pictures\a.png 700 200", 600, 150, 200, 100),
        ("!V IMGLOAD TOP_LEFT a.png 100 400 400 300", 100, 400, 400, 300),
        ("!V IMGLOAD FILL a.png", 0, 0, 1000, 750),
        ("stimulus a", 0, 125, 1000, 500),
    ],
)
def test_gaze_is_drawn_where_it_was_on_the_picture(tmp_path, message, left, top, width, height):
    pixels = [(left + width / 4, top + height / 5), (left + width / 2, top - 60), (left + width / 2, top + height / 2)]
    (row,), dots, _ = report(tmp_path, pixels, {0: "trial 1", 1: message}, ["a.png", "b.png"])
    assert (row["picture"], row["fixations"], row["outside"]) == ("a.png", "2", "1")
    assert row["stimulus"].endswith(("a", "a.png"))
    assert dots == approx(np.array([(150, 60), (300, 150)]), abs=0.2)
    # No saccade joined the two.
    assert re.search(r'd="M[\d.,]+M[\d.,]+"', (tmp_path / "r.html").read_text(encoding="utf-8"))


def test_the_buffer_is_a_tenth_of_each_pictures_shorter_side(tmp_path):
    pixels = [(100 + 150 * i, 200 + 200 * (i % 2)) for i in range(6)]
    (row,), _, _ = report(tmp_path, pixels, {0: "stimulus a"}, ["a.png", "b.png"])
    assert float(row["buffer_deg"]) == approx(2 * np.degrees(np.arctan(250 / 1500)) / 10)


@pytest.mark.parametrize(
    ("markers", "pictures", "expected"),
    [
        ({0: "trial 2", 40: "trial 1"}, "12", [("all trials together", "", 4), ("2", "", 2), ("1", "", 2)]),
        ({0: "trial a", 1: "stimulus c"}, "ab", [("a", "", 4)]),
        ({0: "trial 1", 1: "stimulus b", 60: "trial 2", 61: "stimulus c"}, "a", [("1", "", 3), ("2", "", 1)]),
        ({0: "stimulus a", 18: "stimulus b"}, "ab", [("a", "a.png", 1), ("b", "b.png", 3)]),
        ({0: "trial 1", 1: "stimulus +", 30: "stimulus b"}, "ab", [("1: +", "", 2), ("1: b", "b.png", 3)]),
        ({0: "trial 1", 1: "stimulus a", 2: "stimulus b"}, "ab", [("1", "", 4)]),
        ({0: "trial 1", 1: "stimulus a", 70: "!V IMGLOAD FILL a.png"}, "ab", [("1", "a.png", 4)]),
        ({0: "trial a", 38: "stimulus b", 40: "trial a"}, "ab", [("a", "a.png", 2), ("a #2", "b.png", 2)]),
        ({0: "trial a", 37: "stimulus b", 38: "stimulus +", 40: "trial 2"}, "b", [("a", "", 2), ("2", "b.png", 2)]),
    ],
)
def test_no_viewing_gets_a_picture_that_was_not_shown(tmp_path, markers, pictures, expected):
    pixels = [(200 * i, 375) for i in range(1, 5)]
    table, _, notes = report(tmp_path, pixels, markers, [f"{name}.png" for name in pictures])
    assert [(row["viewing"], row["picture"], int(row["fixations"])) for row in table] == expected
    assert len(notes) == any(not picture for _, picture, _ in expected)


def test_a_path_names_one_picture(tmp_path):
    for name in ("old/1.png", "new/1.png", "new/face.png", "new/._face.png"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    new, face, old = files = find_pictures([tmp_path])
    texts = r"..\OLD\1.png", "new/1.png", "1.png", "face_2.png", "p2_face.csv"
    found = [Choice(files).named((), None, text) for text in texts]
    assert found == [old, new, None, None, face]


RAMP = np.tile(np.linspace(0, 1, 64), (32, 1))
GREY = Image.fromarray((RAMP * 255).astype(np.uint8))
TURNED = Image.Exif()
TURNED[274] = 6


@pytest.mark.parametrize(
    ("name", "image", "options", "expected"),
    [
        ("turned.jpg", GREY.rotate(90, expand=True), {"exif": TURNED}, RAMP),
        ("cmyk.jpg", GREY.convert("CMYK"), {}, RAMP),
        ("deep.png", Image.fromarray((RAMP * 65535).astype("<u2")), {}, RAMP),
        ("deep.tif", Image.fromarray((RAMP * 65535).astype(">u2")), {}, RAMP),
        ("float.tif", Image.fromarray(RAMP.astype(np.float32)), {}, RAMP),
        ("white.png", Image.merge("LA", (Image.new("L", GREY.size, 255), GREY)), {}, 0.5 + RAMP / 2),
    ],
)
def test_pictures_as_people_save_them(tmp_path, name, image, options, expected):
    image.save(tmp_path / name, **options)
    shown, size_px = read_picture(tmp_path / name, 100)
    assert size_px == (64, 32) and np.array(shown.convert("L")) / 255 == approx(expected, abs=0.03)
