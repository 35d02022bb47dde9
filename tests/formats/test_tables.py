import gzip

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from streamgaze.formats import text
from streamgaze.formats.tables.header import MAX_COLUMNS
from streamgaze.pipeline import Pipeline
from tests.formats.reading import SCREEN, degrees, read, refusal

HEADER = "t,x,y,pupil,target_x,target_y\n"
BODY = "0.0,-1.5,2.25,900,,\n0.002,,,,3.0,4.0\n0.004,1.5,-2.0,910,3.0,4.0\n0.006,1.25,-2.5,920,,\n"
CLEAN = HEADER + BODY
NAMED = {"columns": {"t": "when", "x": "gx", "y": "gy"}}


def table(header, *rows, step=0.002):
    """Each row is given a time."""
    return header + "\n" + "".join(f"{step * i:g},{row}\n" for i, row in enumerate(rows))


def test_the_uniform_layout(write):
    result = read(write(CLEAN))
    assert_array_equal(result.data[:3, :4], [[0, -1.5, 2.25, 900], [0.002, *[np.nan] * 3], [0.004, 1.5, -2, 910]])
    assert result.targets == [(0.002, 3, 4), (0.006, None, None)]
    assert "uniform table: time from 't' in s, x from 'x' in deg" in result.notes


def quoted(content):
    return "".join(",".join(f'"{field}"' for field in line.split(",")) + "\n" for line in content.splitlines())


SAVED = {
    "gzip": gzip.compress(CLEAN.encode()),
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "quoted decimal commas": quoted(CLEAN).replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "padding": CLEAN.replace(",", " , "),
    "spaces": "# " + CLEAN.replace(",,", ",nan,").replace(",,", ",nan,").replace(",\n", ",NA\n").replace(",", "  "),
    "capitals, mark, CRLF": "\ufeff" + CLEAN.upper().replace("_", " ").replace("\n", "\r\n"),
    "old Mac": CLEAN.replace("\n", "\r"),
    "title and empty rows": "Study 1, day 2, run 3\n\n" + CLEAN.replace("\n", "\n\n") + ",,,,,\n  \n",
    "row of units": HEADER + "s,deg,deg,-,deg,deg\n" + BODY,
    "trailing separator": HEADER + BODY.replace("\n", ",\n"),
    "trailing separator in the header": HEADER.replace("\n", ",\n") + BODY,
    "ms in the name": CLEAN.replace("t,", "Time (ms),", 1).replace("\n0.00", "\n"),
    "typographic minus": CLEAN.replace("-", "\u2212"),
    "notes over two lines": HEADER.replace("\n", ",note\n") + BODY.replace("\n", ',"a, ""b""\nc"\n'),
    "a stray quotation mark": HEADER.replace("\n", ",note\n") + BODY.replace("\n", ',5" screen\n'),
    "Latin-1": (HEADER.replace("\n", ",Größe\n") + BODY.replace("\n", ",é\n")).encode("latin-1"),
    "no last line end": CLEAN.rstrip(),
}


@pytest.mark.parametrize("block_chars", [1, 1 << 20])
@pytest.mark.parametrize("name", SAVED)
def test_a_table_as_people_save_it(write, monkeypatch, name, block_chars):
    expected = read(write(CLEAN))
    monkeypatch.setattr(text, "BLOCK_CHARS", block_chars)
    result = read(write(SAVED[name]))
    assert_array_equal(result.data, expected.data)
    assert result.targets == expected.targets


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (CLEAN.replace("\n0.00", "\n"), "pass --time-unit ms"),
        (CLEAN.replace("t,", "t [min],", 1), "--time-unit"),
        (HEADER + "".join(reversed(BODY.splitlines(True))), "sort the rows"),
        ("t [ns],x,y\n" + "1.68509E+18,1,2\n" * 5, "all their digits"),
        ("t,x,y\n1685088813175076015,1,2\n", "--time-unit ms, us or ns"),
        (CLEAN.replace(".", ","), "line 2: '0,0,-1,5,2,25,900' has 9 fields"),
        (CLEAN.replace("1.5,-2.0", "-2.0"), "line 4"),
        (CLEAN.replace("910", "#DIV/0!"), "line 4: '#DIV/0!' in the column 'pupil' is not a number"),
        (CLEAN.replace(",", ";").replace("910", "1,910"), "thousands separator"),
        (CLEAN.replace("910", '"910'), "line 4: a quotation mark is never closed"),
        ("who,t,x,y\na,0,1,2\na,0.01,1,2\nTotal,0.01,2,4\n", "line 4: it is a row of totals"),
        (CLEAN.replace("pupil", "X"), "columns 2 and 4 are both called"),
        (table("t,x,y", "800,600", "900,500"), "cannot be degrees"),
        (table("t,x,y", "0.2,0.5", "0.8,0.4"), "fractions of the screen"),
        (table("t,x [px],y [px]", "800,600", "900,500"), "--screen-px"),
        (table("t,x [cm],y [cm]", "8,6", "9,5"), "pass --units"),
        (table("t,gx,gy", "8,6"), "pass --columns x=NAME,y=NAME"),
        (BODY, "has no header"),
        (HEADER, "no samples"),
        ("", "is empty"),
        ("Dear diary\n", "not in a known format"),
        (CLEAN.encode("utf-16"), "save it as UTF-8"),
        (gzip.compress(CLEAN.encode())[:-12], "cut-off gzip"),
        (b"PK\x03\x04", "save the table as CSV"),
        pytest.param("t,x,y" + ",a" * MAX_COLUMNS + "\n", f"over {MAX_COLUMNS} columns", id="columns"),
        pytest.param(
            gzip.compress(CLEAN.encode() + b"1" * (4 << 20), mtime=0), "line 6: it is over the limit", id="line"
        ),
    ],
)
def test_what_cannot_be_read_names_its_cause(write, content, cause):
    assert cause in refusal(write(content))


def test_missing_file_and_folder(tmp_path):
    assert "check the path" in refusal(tmp_path / "none.csv")
    assert "is a folder" in refusal(tmp_path)


def test_rows_that_are_left_out_are_noted(write):
    result = read(write(CLEAN.replace("0.004", "") + "0.008,1."))
    assert result.data[:, 0].tolist() == [0, 0.002, 0.006]
    assert "the first is line 4" in result.notes
    assert "last line (6) was left out" in result.notes


@pytest.mark.parametrize(
    ("units", "origin", "cells"),
    [("px", None, "1920,0"), ("px", "bottom-left", "1920,1080"), ("px", "centre", "960,540"), ("norm", None, "1,0")],
)
def test_named_columns_in_pixels_or_fractions(write, units, origin, cells):
    path = write(table("when,gx,gy,target_x,target_y", *[f"{cells},{cells}"] * 3, step=2))
    settings = {"table": NAMED | {"time_unit": "ms"}, "geometry": SCREEN | {"units": units, "origin": origin}}
    result = read(path, **settings)
    assert_allclose(result.data[1, :3], [0.002, degrees(264), degrees(148.5)])
    assert_allclose(result.targets, [[0, degrees(264), degrees(148.5)]])
    assert f"origin {origin or 'top-left'}" in result.notes


def test_named_columns_are_not_guessed_at(write):
    path = write(table("when,gx,gy", "-300,20", "-200,-100"))
    assert "pass --units" in refusal(path, table=NAMED)
    assert "geometry.origin" in refusal(path, table=NAMED, geometry=SCREEN | {"units": "px"})
    assert "cannot be fractions" in refusal(path, table=NAMED, geometry=SCREEN | {"units": "norm"})
    assert "no column 'gz' (for y)" in refusal(path, table={"columns": NAMED["columns"] | {"y": "gz"}})
    assert "cannot have the role" in refusal(path, table={"columns": {"gaze": "gx"}})


def test_the_corner_is_a_lost_eye(write):
    data = read(write(table("t,x,y", "960,540", "0,0", "0,540")), geometry=SCREEN | {"units": "px"}).data
    assert np.isnan(data[:, 1]).tolist() == [False, True, False]


def test_columns_by_number_need_no_header(write):
    result = read(write("title\n" + BODY), table={"columns": {"t": "1", "x": "3", "y": "2"}}, geometry={"units": "deg"})
    assert_array_equal(result.data[0, :3], [0, 2.25, -1.5])


def test_two_eyes_validity_and_markers(write):
    path = write(table("t,left_x,left_y,right_x,right_y,code,marker", "1,2,3,4,0,a", "1,2,3,4,4,a", "1,2,3,4,0.0,b"))
    result = read(path, table={"columns": {"right_valid": "code"}, "valid": ["0"]})
    assert_array_equal(result.data[:, [1, 5]], [[1, 3], [1, np.nan], [1, 3]])
    assert result.markers == [(0, "a"), (0.004, "b")]
    assert "table.valid" in refusal(path, table={"columns": {"valid": "code"}, "valid": ["7"]})
    assert "has no right eye" in refusal(write(table("t,left_x,left_y", "1,2")), source={"eye": "right"})


def test_many_rows_with_one_fixation_id_are_one_fixation(write):
    rows = [f"{0.5 + i % 2 * 1e-4},0.5,1,7" for i in range(120)]
    result = read(write(table("TIME(2022/09/19),BPOGX,BPOGY,BPOGV,FPOGID", *rows, step=1 / 60)), geometry=SCREEN)
    assert len(result.events("fixation.start")) == len(result.events("fixation.end")) == 1


def test_a_lone_right_eye_with_a_head_pose(write):
    roles = "right_x,right_y,head_x,head_y,head_z,target_x,target_y"
    path = write(table("t," + roles, *["10,0,0,90,0,12,0"] * 200))
    result = read(path, table={"columns": {role: role for role in roles.split(",")}})
    (fixation,) = result.events("fixation.end")
    assert_allclose([fixation.x, fixation.y, *result.targets[0]], [100, 0, 0, 102, 0], atol=1e-6)


def test_directions_and_dates(write):
    path = write("when,gx,gy,gz\n2024-01-01 00:00:00.25,1,0,-1\n2024-01-01 00:00:00.26,0,0,0\n")
    settings = {"columns": NAMED["columns"] | {"z": "gz"}, "axes": [1, 1, -1], "time_format": "%Y-%m-%d %H:%M:%S%.f"}
    result = read(path, table=settings)
    assert_allclose(result.data[:, :3], [[1704067200.25, 45, 0], [1704067200.26, np.nan, np.nan]], rtol=0, atol=1e-6)
    assert result.config.geometry.headset


def test_a_layout_whose_columns_are_empty_gives_way_to_the_next(write):
    header = "gaze_timestamp,confidence,norm_pos_x,norm_pos_y,gaze_point_3d_x,gaze_point_3d_y,gaze_point_3d_z"
    result = read(write(table(header, "1,1,1,,,", "1,1,1,,,")), geometry={"fov_deg": (80, 60)})
    assert_allclose(result.data[0, 1:3], [40, 30])


TOBII = (
    "Recording timestamp [ms],Eyetracker timestamp [\u03bcs],Sensor,Recording name,Event,Event value,"
    "Gaze point X [DACS px],Gaze point Y [DACS px]\n"
    "0,,,a,Start,\n10,7000000,Eye Tracker,a,,,960,540\n11,,Mouse,a,Mouse,Down\n13,7003333,Eye Tracker,a,,,960,540\n"
)


def test_tobii_rows_follow_the_finer_clock(write):
    content = "".join(line + "," * (7 - line.count(",")) + "\n" for line in TOBII.splitlines())
    result = read(write(content), geometry=SCREEN)
    assert_allclose(result.data[:, 0], [0.01, 0.013333])
    assert result.markers == [(pytest.approx(0), "Start"), (pytest.approx(0.011), "Mouse Down")]
    assert "line 6: a second recording" in refusal(write(content + "0,,,b,Start,,,\n"), geometry=SCREEN)


def test_a_long_loss_at_the_start(write, monkeypatch):
    monkeypatch.setattr(text, "BLOCK_CHARS", 1)
    assert "cannot be degrees" in refusal(write(table("t,x,y", *[","] * 20, "800,600")))
    assert len(read(write(table("t,x,y", *[","] * 20, "8,6"))).data) == 21


def test_fractions_are_judged_by_the_whole_table(write):
    near = ["0.5,0.5", "0.52,0.49"] * 3000
    assert "fractions of the screen" in refusal(write(table("t,x,y", *near, *["0.9,0.2"] * 3000)))
    assert len(read(write(table("t,x,y", *["0.2,0.5", "0.8,0.4"] * 3000, *["9,-2"] * 3000))).data) == 9000


def test_rows_that_the_tracker_calls_a_blink_are_lost(write):
    path = write(table("timestamp [ns],azimuth [deg],elevation [deg],blink id", "1,2,", "1,-9,1", "1,2,", step=5e6))
    assert np.isnan(read(path).data[:, 1]).tolist() == [False, True, False]


def test_markers_and_targets_keep_their_trial_when_time_restarts(write):
    rows = [
        f"{i / 100},{5 * trial},0,{5 * trial + (i >= 50)},0,trial {trial}\n" for trial in range(3) for i in range(100)
    ]
    result = read(write("t,x,y,target_x,target_y,marker\n" + "".join(rows), "a.csv"))
    order = [
        getattr(event, "text", None) or round(event.x)
        for event in Pipeline(result.config).run(result.chunks)
        if event.type in ("marker", "fixation.start")
    ]
    assert order == ["trial 0", 0, "trial 1", 5, "trial 2", 10]
    windows = [(window.target_x, round(window.x)) for window in result.events("gct.window") if not window.partial]
    assert windows == [(0, 0), (1, 0), (5, 5), (6, 5), (10, 10), (11, 10)]


def test_a_field_of_view_chooses_the_scene_image_of_pupils_glasses(tmp_path):
    path = tmp_path / "gaze.csv"
    rows = "".join(f"{5_000_000 * n},1000,500,40,0\n" for n in range(9))
    path.write_text(f"timestamp [ns],gaze x [px],gaze y [px],azimuth [deg],elevation [deg]\n{rows}")
    assert read(path).data[0, 1] == 40
    scene = read(path, geometry={"screen_px": [1000, 1000], "fov_deg": [82, 82]})
    assert scene.data[0, 1] == pytest.approx(41)
    assert not scene.config.geometry.headset
