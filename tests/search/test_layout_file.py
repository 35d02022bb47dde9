import numpy as np
import pytest

from streamgaze.errors import StreamgazeError
from streamgaze.search.generator import generate
from streamgaze.search.layout import Layout
from streamgaze.search.layout_file import layout_csv, read_layout


def read(tmp_path, content):
    path = tmp_path / "layout.csv"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_layout(path)


@pytest.mark.parametrize(
    "content",
    [
        "name,x,y,group\nopen,-3.5,2,file\nundo,4,1.25,edit|file\n",
        "\ufeffName;X;Y;Groups\r\nopen;-3,5;2;file\r\n;;;\r\nundo;4;1,250;edit | File\r\n",
        "My toolbar\n\ngroup\tnote\ty\tx\tname\nfile\t\t2\t\u22123.5\topen\nedit|file\tnew\t1.25\t4\tundo",
        'name, x, y, group,\n"open", "-3,5", 2, file,\nundo, 4, "1,25", edit|file,\n',
    ],
)
def test_files_as_people_save_them(tmp_path, content):
    layout = read(tmp_path, content)
    assert layout.names == ("open", "undo")
    assert layout.xy.tolist() == [[-3.5, 2], [4, 1.25]]
    assert layout.group_names == ("file", "edit")
    assert layout.membership.tolist() == [[True, False], [True, True]]


def test_positions_alone_are_enough(tmp_path):
    layout = read(tmp_path, "x,y\n0,0\n1,0\n9,0\n10,0\n")
    assert layout.names == ("e1", "e2", "e3", "e4")
    assert (layout.group_names, layout.by_proximity) == (("near e1", "near e3"), 4)


def test_names_that_look_like_formulas_are_written_as_text_and_read_back(tmp_path):
    layout = Layout.of([(-3, 0), (3, 0), (6, 0)], [["@keys"]] * 3, ["=1+1", "-", "'tis"])
    assert layout_csv(layout).splitlines()[1] == "'=1+1,-3.0,0.0,'@keys"
    again = read(tmp_path, layout_csv(layout))
    assert (again.names, again.group_names) == (layout.names, layout.group_names)


def test_a_written_layout_reads_back(tmp_path):
    layout = generate(36, False, np.random.default_rng(0))
    again = read(tmp_path, layout_csv(layout))
    assert np.array_equal(again.xy, layout.xy) and np.array_equal(again.related, layout.related)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no header"),
        ("1,2\n3,4\n", "no header"),
        ("x,y\n", "2 to 400"),
        ("x,y,x\n1,2,3\n", "repeats a column"),
        ("x,y\n1,2\n3,\n", "line 3 has '' for y"),
        ("x,y\n1,2\nnan,4\n", "line 3 has 'nan'"),
        ("x,y\n1,5,2,5\n", "line 2 has more values"),
        ("x;y\n1,200;3\n4;5\n", "thousands"),
        ("x;y\n1.200;3,5\n4;5\n", "thousands"),
        ("x,y\n0.1,0.2\n0.9,0.5\n", "--units norm"),
        ("x,y\n100,200\n900,500\n", "--screen-px"),
        ("x,y\n1,2\n".encode("utf-16"), "UTF-8"),
        pytest.param("x,y\n" + "1,2\n" * 300_000, "over 1 MB", id="huge"),
    ],
)
def test_bad_files_name_the_cause(tmp_path, content, message):
    with pytest.raises(StreamgazeError, match=message) as caught:
        read(tmp_path, content)
    assert "layout.csv" in str(caught.value)
