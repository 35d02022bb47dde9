import gzip

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from streamgaze.formats import text
from streamgaze.pipeline import Pipeline
from streamgaze.ring import T
from tests.formats.reading import SCREEN, asc, asc_block, degrees, read, refusal


def rows_at(x, y, start=1000, tail="\t..."):
    """Looks at the centre, then briefly at (x, y)."""
    return [f"{start + i}\t {x if i == 19 else 960.0}\t {y if i == 19 else 540.0}\t 900.0{tail}" for i in range(20)]


def test_pixels_per_degree_come_from_the_file(write):
    result = read(write(asc(asc_block(1000, rows=rows_at(1000.0, 460.0))), "a.asc"))
    assert_allclose(result.data[-1, :4], [1.019, 1.0, 2.0, 900], atol=2e-3)
    assert result.config.source.eye == "left"
    assert "40.0 x 40.0 px per degree" in result.notes


def test_a_resolution_measured_off_centre_gives_the_same_screen(write):
    distance = 40 / np.radians(1)
    local = 40 * (1 + (800 / distance) ** 2), 40 * np.hypot(1, 800 / distance)
    rows = [f"{1000 + i}\t1760.0\t540.0\t900.0\t..." for i in range(20)]
    result = read(write(asc(asc_block(1000, rows=rows, end="\tRES\t{:.2f}\t{:.2f}".format(*local))), "a.asc"))
    assert result.data[0, 1] == pytest.approx(degrees(800, distance), abs=0.03)


def test_a_block_at_another_distance_keeps_its_own_scale(write):
    blocks = [
        asc_block(1000 * n, rows=rows_at(1000.0, 540.0, 1000 * n), end=f"\tRES\t{res}\t{res}")
        for n, res in enumerate((40.0, 40.0, 20.0), 1)
    ]
    assert_allclose(read(write(asc(*blocks), "a.asc")).data[19::20, 1], [1, 1, 2], atol=0.01)


def test_the_users_geometry_outranks_the_files(write):
    result = read(write(asc(asc_block(1000, rows=rows_at(1920.0, 540.0))), "a.asc"), geometry=SCREEN)
    assert result.data[-1, 1] == pytest.approx(degrees(264))
    assert result.config.geometry.fov_deg is None
    assert "(--screen-mm)" in result.notes


@pytest.mark.parametrize("coords", ["0.00 0.00 1919.00 1079.00", "0.00 0.00 1920.00 1080.00"])
def test_the_screen_size_is_shown_and_can_be_overridden(write, coords):
    path = write(asc(asc_block(1000), coords=coords), "a.asc")
    result = read(path)
    assert "1920 x 1080 px (from the file)" in result.notes
    assert_array_equal(result.data[:, 1:3], 0)
    result = read(path, geometry={"screen_px": (2000, 1080)})
    assert "2000 x 1080 px (--screen-px)" in result.notes
    assert result.data[0, 1] == pytest.approx(-1, abs=0.01)


@pytest.mark.parametrize(
    ("coords", "x", "y"),
    [
        ("-960 540 960 -540", 0, 0),
        ("-960 -540 959 539", 0, 0),
        ("100 100 2019 1179", 1060, 640),
        ("0 1079 1919 0", 960, 540),
    ],
)
def test_other_coordinate_spaces(write, coords, x, y):
    up = 1 if float(coords.split()[1]) > float(coords.split()[3]) else -1
    rows = [f"1000\t{x}\t{y}\t900.0\t...", f"1001\t{x + 40}\t{y + up * 40}\t900.0\t..."]
    result = read(write(asc(asc_block(1000, rows=rows), coords=coords), "a.asc"))
    assert_allclose(result.data[:, 1:3], [[0, 0], [1, 1]], atol=1e-3)


def test_columns_are_read_anew_for_each_block(write):
    both = [f"{3000 + i}\t1000.0\t540.0\t700.0\t   .\t   .\t0.0\t....." for i in range(20)]
    data = read(
        write(asc(asc_block(1000), asc_block(2000, "RIGHT"), asc_block(3000, "LEFT\tRIGHT", both)), "a.asc")
    ).data
    assert_allclose(
        data[::20, [1, 3, 5, 7]],
        [[0, 1000, np.nan, np.nan], [np.nan, np.nan, 0, 1000], [1, 700, np.nan, np.nan]],
        atol=0.01,
    )


@pytest.mark.parametrize("first", [0, 1])
def test_the_repeated_stamps_of_2000_hz_end_up_half_a_millisecond_apart(write, first):
    rows = [f"{1000 + i // 2}\t960.0\t540.0\t900.0\t..." for i in range(first, 400)]
    result = read(write(asc(asc_block(1000, rows=rows)), "a.asc"))
    pipeline = Pipeline(result.config)
    list(pipeline.run(result.chunks))
    t = pipeline._ring.data[: pipeline._ring.head, T]
    assert len(t) == len(rows)
    assert_allclose(np.diff(t[first:]), 0.0005, atol=2e-5)


@pytest.mark.parametrize(
    ("declared", "tail"),
    [
        ("VEL\tRES\tINPUT", "\t 1.2e+06\t   .\t 40.00\t 40.00\t 127.0\t..."),
        ("HTARGET", "\t... \t 5069.0\t 3637.0\t  577.5 ............."),
        ("HTARGET", "\t..."),
        ("", ""),
    ],
)
def test_further_columns(write, declared, tail):
    result = read(write(asc(asc_block(1000, rows=rows_at(1000.0, 540.0, tail=tail), declared=declared)), "a.asc"))
    assert_allclose(result.data[-1, 1:4], [1, 0, 900], atol=1e-3)


@pytest.mark.parametrize("missing", [".", "NaN", "-32768.0", "0.0", "1e+08"])
def test_ways_of_writing_a_lost_eye(write, missing):
    rows = ["1000.5\t960.0\t540.0\t900.0\t...", f"1001.0\t{missing}\t{missing}\t0.0\t..."]
    data = read(write(asc(asc_block(1000, rows=rows)), "a.asc")).data
    assert_array_equal(data[:, :4], [[1.0005, 0, 0, 900], [1.001, np.nan, np.nan, np.nan]])


def test_head_referenced_samples_need_no_screen(write):
    block = asc_block(1000, rows=["1000\t15000.0\t-15000.0\t900.0\t..."]).replace("GAZE", "HREF")
    assert_allclose(read(write(asc(block, coords=None), "a.asc")).data[0, 1:3], [45, 45])


def test_samples_without_block_headers(write):
    path = write("\n".join(rows_at(1920.0, 540.0)), "a.asc")
    assert "--screen-px" in refusal(path)
    assert read(path, geometry=SCREEN).data[-1, 1] == pytest.approx(degrees(264))


def test_a_file_cut_before_its_first_end(write):
    rows = rows_at(1000.0, 540.0)
    assert "--distance-mm" in refusal(write(asc(asc_block(1000, rows=rows, end=None)), "a.asc"))
    saccade = "ESACC L  1000\t1010\t11\t860.0\t540.0\t1060.0\t540.0\t5.00\t300"
    result = read(write(asc(asc_block(1000, rows=[*rows, saccade], end=None)) + "1020\t 960.0\t 54", "a.asc"))
    assert_allclose(result.data[-1, :2], [1.019, 1], atol=0.01)
    assert "cut off" in result.notes
    block = asc_block(1000, rows=rows_at(1000.0, 540.0, tail="\t20.00\t20.00\t..."), declared="RES", end=None)
    assert read(write(asc(block), "a.asc")).data[-1, 1] == pytest.approx(2, abs=0.01)


def test_messages_become_markers_no_later_than_their_samples(write, monkeypatch):
    monkeypatch.setattr(text, "BLOCK_CHARS", 100)
    after = "MSG\t1030 25 shown\nMSG\t1031 -4 next\nMSG\t1002 Größe 3\nMSG\t1040 7\nMSG\t1041 3 4 cm\n12 of two lines\n"
    result = read(write(asc(asc_block(1000), after), "a.asc"))
    assert result.markers[1:] == [(1.002, "Größe 3"), (1.005, "shown"), (1.035, "next"), (1.04, "7"), (1.041, "3 4 cm")]
    latest = 0
    for chunk in result.chunks:
        assert all(item.t > latest for item in chunk.inputs)
        latest = chunk.samples.t[-1] if chunk.samples else latest


def test_joined_files_keep_their_messages_apart(write):
    content = asc(asc_block(5000), "MSG\t5010 first\n") + asc(asc_block(1000), "MSG\t1010 second\n")
    assert [label for _, label in read(write(content, "a.asc")).markers][1::2] == ["first", "second"]


def test_ways_of_saving(write):
    content = asc(asc_block(1000, rows=rows_at(1000.5, 460.0)))
    expected = read(write(content, "a.asc")).data
    for variant in (
        gzip.compress(content.encode()),
        "\ufeff" + content.replace("\n", "\r\n"),
        content.replace(".0", ",0").replace(".5", ",5"),
    ):
        assert_array_equal(read(write(variant, "renamed.txt")).data, expected)


def test_refusals(write):
    good = asc(asc_block(1000))
    assert "line 9: '1003 9x0.0" in refusal(write(good.replace("1003\t  960", "1003\t  9x0"), "a.asc"))
    assert "not a sample of two eyes" in refusal(write(good.replace("LEFT", "LEFT\tRIGHT"), "a.asc"))
    assert "raw pupil" in refusal(write(good.replace("\tGAZE\t", "\tPUPIL\t"), "a.asc"))
    assert "no EyeLink samples" in refusal(write(asc(), "a.asc"))
    assert "only the left eye" in refusal(write(good, "a.asc"), source={"eye": "right"})
    assert "pass --screen-px WIDTHxHEIGHT" in refusal(write(asc(asc_block(1000), coords=None), "a.asc"))
    assert "edf2asc" in refusal(write(b"SR_RESEARCH_1000FILE\n", "a.edf"))
