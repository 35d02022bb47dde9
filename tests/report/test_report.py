import base64
import csv
import os
import re
import shutil
import subprocess

import numpy as np
import pytest
from PIL import Image
from pytest import approx

from streamgaze import StreamgazeError
from streamgaze.inputs.structure import Corners, Phase
from streamgaze.report import write_report
from streamgaze.report.sheets import read_corners, read_utterances
from tests.structure.script import gaze, on
from tests.support import PATIENCE_S, cli

SETTINGS = {"detector": {"method": "idt", "dispersion_deg": 0.1}}
SCREEN = SETTINGS | {"geometry": {"screen_mm": [400, 300], "distance_mm": 600}}
SPOTS = [(-12, 8), (12, 8), (0, 0), (-12, -8), (12, -8), (-11, 8), (1, 0)]
ATTACK = "<img src=x onerror=alert(1)>"


def save(path, samples):
    np.savetxt(path, np.transpose(samples), "%.6f", ",", header="t,x,y", comments="")
    return path


def save_marked(path, samples, markers):
    """`markers` are by the sample's number."""
    lines = [f"{t},{x},{y},{markers.get(i, '')}" for i, (t, x, y) in enumerate(zip(*samples, strict=True))]
    return write(path, "\n".join(["t,x,y,marker", *lines]))


def write(path, text):
    path.write_text(text, encoding="utf-8")
    return path


def rows(path):
    return list(csv.DictReader(path.read_text(encoding="utf-8-sig").splitlines()))


@pytest.fixture
def recording(tmp_path):
    return save(tmp_path / "p1_room.csv", on(SPOTS * 2))


@pytest.fixture
def picture(tmp_path):
    Image.new("RGB", (400, 300), (0, 200, 0)).save(tmp_path / "room.png")
    return tmp_path / "room.png"


def test_the_command_writes_a_self_contained_page_and_its_tables(tmp_path, recording, picture):
    out, folder = tmp_path / "new" / "report.html", tmp_path / "tables"
    options = ["--stimulus", picture, "--stimulus-deg", "40x30", "--regions", "auto", "--detector", "idt"]
    done = cli("report", recording, "--out", out, "--tables", folder, *options)
    assert done.returncode == 0, done.stderr
    page = out.read_text(encoding="utf-8")
    assert all(link.startswith(("#", "data:")) for link in re.findall(r'(?:href|src)="([^"]*)', page))
    assert page.count("data:image/jpeg") == 1 and "detector.method = &#34;idt&#34;" in page
    assert sum(int(row["fixations"]) for row in rows(folder / "regions.csv")) == 14
    assert len(rows(folder / "saccade_matrix.csv")) == int(rows(folder / "trials.csv")[0]["total_saccade_points"]) > 0
    embedded = re.search(r'download="links.csv" href="[^,]*,([^"]*)', page)[1]
    assert base64.b64decode(embedded) == (folder / "links.csv").read_bytes()


def test_users_text_stays_text(tmp_path):
    path = save(tmp_path / f"={ATTACK}.csv", on(SPOTS * 2))
    spoken = write(tmp_path / "spoken.csv", f'start,end,text\n0,1,"""{ATTACK} {{{{7*7}}}}"\n1,2,=1+1\n')
    write_report([path], tmp_path / "r.html", SETTINGS, utterances=[spoken], tables=tmp_path / "t")
    page = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert "<img" not in page and "&#34;&lt;img src=x onerror=alert(1)&gt; {{7*7}}" in page
    phase = rows(tmp_path / "t/phases.csv")[1]
    assert (phase["phase"], phase["recording"][:2], phase["fixations"]) == ("'=1+1", "'=", "5")


def test_stimuli_are_compared_across_participants(tmp_path, picture):
    files = []
    for person in range(3):
        files.append(save(tmp_path / f"p{person}_room.csv", gaze(*((x, y, 40) for x, y in SPOTS[: 3 + person]))))
        files.append(save(tmp_path / f"p{person}_jungle.csv", on((SPOTS * 4)[: 14 + 4 * person])))
    Image.new("RGB", (300, 300)).save(tmp_path / "jungle.png")
    notes = write_report(files, tmp_path / "r.html", SCREEN, stimuli=[tmp_path], tables=tmp_path / "t")
    page = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert not notes and "<b>jungle</b> is the more complex" in page and page.count("data:image/jpeg") == 2
    assert float(rows(tmp_path / "t/comparison.csv")[0]["difference"]) == 14


def test_a_study_in_folders_with_a_bad_file_and_its_own_tables(tmp_path):
    for person, extra in (("ann", 1), ("bo", 4)):
        (tmp_path / person).mkdir()
        save(tmp_path / person / "room.csv", gaze(*((x, y, 40) for x, y in SPOTS[:2])))
        save(tmp_path / person / "yard.csv", gaze(*((x, y, 30 + extra) for x, y in SPOTS[: 2 + extra])))
    options = {"names": r"(?P<participant>\w+)/(?P<stimulus>\w+)\.csv", "tables": tmp_path / "t"}
    write_report([tmp_path], tmp_path / "r.html", SETTINGS, **options)
    write(tmp_path / "bo/notes.txt", "the tracker fell over")
    with pytest.raises(StreamgazeError, match=r"without 1 of 5 recordings: .*notes\.txt"):
        write_report([tmp_path], tmp_path / "r.html", SETTINGS, **options)
    page = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert "notes.txt" in page and "The means lean towards yard" in page and "<b>yard" not in page
    assert float(rows(tmp_path / "t/comparison.csv")[0]["difference"]) == 2.5


def test_many_recordings_give_one_warning_and_those_with_a_picture_are_drawn(tmp_path, picture):
    files = [save(tmp_path / f"{name}.csv", on(SPOTS)) for name in (*"abcde", "z_room")]
    (note,) = write_report(files, tmp_path / "r.html", SCREEN, stimuli=[picture], pictures=1)
    assert note.startswith("5 of 6") and "<h3>z_room.csv" in (tmp_path / "r.html").read_text(encoding="utf-8")


def test_blinks_show_in_the_quality_and_onsets_are_one_kind(tmp_path):
    samples = gaze(*[(0, 0, 80), (np.nan, np.nan, 20)] * 4, (0, 0, 100))
    markers = {0: "trial a", 120: "stimulus x", 220: "trial b", 320: "stimulus y", 330: "load v1.vcl"}
    write_report([save_marked(tmp_path / "a.csv", samples, markers)], tmp_path / "r.html", SETTINGS, tables=tmp_path)
    (quality,) = rows(tmp_path / "quality.csv")
    assert (float(quality["data_loss"]), float(quality["in_blinks"])) == approx((0, 0.16), abs=0.02)
    kinds = {row["markers"]: row["count"] for row in rows(tmp_path / "locked.csv") if row["offset_s"] == "0.1"}
    assert kinds == {"trial starts": "2", "stimulus onsets": "2", "load v#.vcl": "1"}


def test_trials_are_pooled_unless_their_pictures_differ(tmp_path, picture):
    path = save_marked(tmp_path / "a.csv", on(SPOTS * 2), {0: "trial room", 128: "trial yard"})  # within a fixation
    for stimuli, expected in (([], {"all trials together": "14"}), ([picture], {})):
        notes = write_report([path], tmp_path / "r.html", SCREEN, stimuli=stimuli, tables=tmp_path / "t")
        found = {row["viewing"]: row["fixations"] for row in rows(tmp_path / "t/structure.csv")}
        assert found == {"room": "7", "yard": "8"} | expected
        assert len(notes) == len(stimuli) and len(rows(tmp_path / "t/fixations.csv")) == 15


def test_a_scene_camera(tmp_path, recording, picture):
    header = "t,top_left_x,top_left_y,top_right_x,top_right_y,bottom_left_x,bottom_left_y"
    corners = write(tmp_path / "corners.csv", f"{header}\n0,0,0,600,0,0,800\n")
    settings = SETTINGS | {"geometry": {"screen_px": [1000, 800], "fov_deg": [80, 68]}}
    write_report(
        [recording], tmp_path / "r.html", settings, stimuli=[picture], corners=[corners], tables=tmp_path / "t"
    )
    (row,) = rows(tmp_path / "t/structure.csv")
    assert (row["fixations"], row["outside"]) == ("10", "4")


def test_a_picture_of_unknown_size_is_not_put_under_the_gaze(tmp_path, recording, picture):
    (note,) = write_report([recording], tmp_path / "r.html", SETTINGS, stimuli=[picture])
    assert "--screen-mm" in note and "not to scale" in (tmp_path / "r.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("looks", "said"),
    [
        ([(0, 0, 2), (np.nan, np.nan, 200)], "nothing to draw"),
        ([(1, 1, 50)], "too few different fixations"),
        ([(1, 1, 20), (np.nan, np.nan, 20)] * 6, "all on one spot"),
    ],
)
def test_empty_results_say_why(tmp_path, looks, said):
    write_report([save(tmp_path / "a.csv", gaze(*looks))], tmp_path / "r.html", SETTINGS)
    assert said in (tmp_path / "r.html").read_text(encoding="utf-8")


def test_only_an_earlier_report_is_replaced(tmp_path, recording):
    before = recording.read_bytes()
    with pytest.raises(StreamgazeError, match="choose another name"):
        write_report([recording], recording, SETTINGS)
    for _ in range(2):
        write_report([recording], tmp_path / "r.html", SETTINGS, tables=tmp_path / "t")
    write(tmp_path / "t/trials.csv", "recording,my own notes")
    with pytest.raises(StreamgazeError, match="choose another name"):
        write_report([recording], tmp_path / "r.html", SETTINGS, tables=tmp_path / "t")
    assert recording.read_bytes() == before


def test_a_file_that_is_no_picture(tmp_path, recording):
    with pytest.raises(StreamgazeError, match="as a picture"):
        write_report([recording], tmp_path / "r.html", SCREEN, stimuli=[recording])


@pytest.mark.parametrize(
    "text",
    [
        'start,end,text\n1.5,3,"a, b"\n62,63,c\n',
        '\ufeffMy notes\r\n\r\nText;Start (s);End (s)\r\nc;62;63\r\n;;\r\n"a, b";1,5;3\r\n',
        "onset\tduration\tlabel\n0:01.5\t1.5\ta, b\n00:01:02\t1\tc\n",
        'start_ms,end_ms,utterance,text\n1500,3000,1,"a, b"\n62000,63000,2,c',
    ],
)
def test_utterance_tables(tmp_path, text):
    assert read_utterances(write(tmp_path / "u.csv", text)) == [Phase(1.5, "a, b"), Phase(3), Phase(62, "c"), Phase(63)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,b\n1,2\n", "no header"),
        ("start,text\nsoon,a\n", "line 2: start is 'soon'"),
        ('start,text\n"1,234",a\n', "write a number"),
        ("start,end,text\n2,1,a\n", "end later"),
        ("start,text\n00:00:07:31,a\n", "h:mm:ss"),
        ("start,text\n#N/A,a\n1,b\n", "line 2"),
        ("start;end;text\n0,5;1.200;a\n", "end is '1.200'"),
        ("start,text\n1,a,b\n", "more cells"),
    ],
)
def test_bad_utterance_tables(tmp_path, text, message):
    with pytest.raises(StreamgazeError, match=message):
        read_utterances(write(tmp_path / "u.csv", text))


def test_corners_do_not_outlast_a_gap(tmp_path):
    lines = [f"{t},0,0,9,0,0,9" for t in (0, 0.1, 0.2, 5)] + ["5.1,0,0,,,,"]
    frames = read_corners(write(tmp_path / "c.csv", "\n".join(["t,lt_x,lt_y,rt_x,rt_y,lb_x,lb_y", *lines])))
    assert frames[2:4] == [Corners(0.2, (0, 0), (9, 0), None, (0, 9)), Corners(0.7)]
    assert frames[5] == Corners(5.1)


@pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not on PATH")
def test_a_browser_draws_the_heat_where_the_eyes_were(tmp_path, picture):
    # A quarter of the screen's width to the right of its centre, and a quarter of its height above.
    samples = gaze((*np.degrees(np.arctan([100 / 600, 75 / 600])), 100))
    write_report([save(tmp_path / "a.csv", samples)], tmp_path / "r.html", SCREEN, stimuli=[picture])
    flags = "--headless --disable-gpu --disable-background-networking --disable-component-update --disable-sync"
    flags += " --no-first-run --no-proxy-server --window-size=1300,1500"
    flags += " --no-sandbox" * (hasattr(os, "geteuid") and os.geteuid() == 0)
    places = [f"--user-data-dir={tmp_path / 'profile'}", f"--screenshot={tmp_path / 'page.png'}"]
    command = ["chromium", *flags.split(), "--host-resolver-rules=MAP * ~NOTFOUND", *places]
    subprocess.run([*command, (tmp_path / "r.html").as_uri()], check=True, capture_output=True, timeout=PATIENCE_S)
    red, green, blue = np.array(Image.open(tmp_path / "page.png").convert("RGB"), int)[:, 650:].transpose(2, 0, 1)
    ys, xs = np.nonzero((green > 190) & (red < 60) & (blue < 60))
    hot_y, hot_x = np.nonzero((red > 220) & (green > 200) & (blue < 140))
    place = (hot_x.mean() - xs.min()) / np.ptp(xs), (hot_y.mean() - ys.min()) / np.ptp(ys)
    assert place == approx((0.75, 0.25), abs=0.01)
