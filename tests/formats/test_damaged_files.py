"""Damaged input gives a one-line error or an answer that the damage cannot have bent; never a crash."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from streamgaze.errors import StreamgazeError
from streamgaze.formats import text
from streamgaze.formats.eyelink.scan import read_numbers
from tests.formats.reading import SCREEN, asc, asc_block, read

ROWS = [(1000 + i, 900.5 + 7 * i, 500.5 - 3 * i) for i in range(30)]
FILES = {
    "a.asc": asc(
        asc_block(1000, rows=[f"{t}\t {x}\t {y}\t 900.0\t..." for t, x, y in ROWS[:15]]),
        "MSG\t1015 pause\n",
        asc_block(1015, rows=[f"{t}\t {x}\t {y}\t 900.0\t..." for t, x, y in ROWS[15:]]),
    ),
    "a.csv": "t,x,y,marker\n" + "".join(f'{t / 1000},{x / 10 - 100},{y / 10 - 48},"a"\n' for t, x, y in ROWS),
    "smi.txt": "## Calibration Area:\t1024\t768\nTime\tType\tTrial\tL POR X [px]\tL POR Y [px]\tTiming\n"
    + "".join(f"{t}000\tSMP\t1\t{x}\t{y}\t0\n" for t, x, y in ROWS),
}
JUNK = st.binary(max_size=4) | st.sampled_from(
    [
        b"\n",
        b"\r",
        b"\t",
        b",",
        b'"',
        b".",
        b"-",
        b"e+999",
        b"9" * 400,
        b"\0",
        b"nan",
        b"inf",
        b"\nEND\n",
        b"\nSTART\n",
        b"\nMSG ",
    ]
)


def attempt(path):
    try:
        return read(path, geometry=SCREEN)
    except StreamgazeError as error:
        assert "\n" not in str(error)
        return None


@pytest.mark.parametrize("name", FILES)
@settings(max_examples=120)
@given(data=st.data())
def test_damage_stays_where_it_is(write, name, data):
    clean = FILES[name].encode()
    first = clean.index(b"\n1")
    at, length, junk = data.draw(st.tuples(st.integers(0, len(clean)), st.integers(0, 6), JUNK))
    if result := attempt(write(clean[:at] + junk + clean[at + length :], name)):
        assert np.isfinite(result.data[:, 0]).all()
        if at > first and b"PRESCALER" not in clean[max(at - 12, 0) : at + 12]:
            expected = {tuple(row) for row in read(write(clean, name), geometry=SCREEN).data[:, :3].tolist()}
            eyes = [result.data[:, [0, x, x + 1]] for x in range(1, result.data.shape[1], 4)]
            found = {tuple(row) for eye in eyes for row in eye.tolist()}
            assert len(expected - found) <= 2  # the lines that were hit


@pytest.mark.parametrize("name", FILES)
@given(data=st.data())
def test_a_cut_file_invents_nothing(write, name, data):
    clean = FILES[name]
    cut = clean[: data.draw(st.integers(0, len(clean)))]
    result = attempt(write(cut, name))
    whole_lines = sum(line[0].isdigit() for line in cut.split("\n")[:-1])
    if whole_lines and cut.count('"') % 2 == 0:
        assert len(result.data) >= whole_lines
    if result:
        assert_array_equal(result.data, read(write(clean, name), geometry=SCREEN).data[: len(result.data)])


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("size", [1, 77, 300])
def test_the_size_of_the_blocks_changes_nothing(write, monkeypatch, name, size):
    path = write(FILES[name], name)
    expected = read(path, geometry=SCREEN)
    monkeypatch.setattr(text, "BLOCK_CHARS", size)
    result = read(path, geometry=SCREEN)
    assert len(result.chunks) > 2
    assert_array_equal(result.data, expected.data)
    assert result.inputs == expected.inputs


@given(
    st.lists(st.tuples(st.floats(-1e7, 1e7), st.sampled_from(["8.1f", ".0f", ".3f", ".1e"])), min_size=7, max_size=7)
)
def test_the_scanner_reads_numbers_as_python_does(numbers):
    words = [format(round(value, 6), form) for value, form in numbers]
    values, counts = read_numbers(("\t".join(words) + "\t.C...\t5\n").encode(), np.zeros(1, np.int64))
    assert_allclose(values[0], [float(word) for word in words], rtol=1e-14)
    assert counts[0] == 7
