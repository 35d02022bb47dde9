import json

import pytest
from matplotlib.image import imread
from typer.testing import CliRunner

from streamgaze.cli import build
from streamgaze.errors import StreamgazeError
from streamgaze.search.policy_file import SHIPPED
from streamgaze.search.train import UPDATES
from tests.support import cli

MENU = 'name,x,y,group\nopen,-5,2,file\n"say ""é"" [b]$\\",-5,0,file\nundo,5,2,edit\ncut,5,0,edit|file\n'


@pytest.fixture
def search(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "menu.csv").write_text(MENU, encoding="utf-8")

    def run(line):
        result = CliRunner().invoke(build(), ["search", *line.split()], catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.stdout

    return run


def test_table_prints_one_row_a_condition():
    result = cli("search", "table", "--json", "--layouts", 10)
    rows = json.loads(result.stdout)
    assert [(row["structured"], row["set_size"]) for row in rows] == [
        (structured, size) for structured in (True, False) for size in (16, 24, 36, 48)
    ]
    assert all(row["fixations"] > row["time_s"] > 0 <= row["revisits"] for row in rows)


def test_the_printed_table_has_the_papers_figures(search):
    assert all(text in search("table --layouts 5") for text in ("36.9", "16.2", "human", "95% interval"))


def test_predict_gives_spread_and_a_picture(search):
    prediction = json.loads(search("predict menu.csv --json --picture paths.png"))
    assert (prediction["elements"], prediction["groups"], prediction["fixations"]["high"]) == (4, 2, 4)
    assert prediction["time_s"]["sd"] > 0
    assert imread("paths.png").std() > 0.02
    assert "48 elements in 12 groups" in search("predict --set-size 48 --unstructured")


def test_simulate_prints_paths(search):
    records = [json.loads(line) for line in search("simulate menu.csv --target undo --searches 3 --json").splitlines()]
    assert [record["path"][-1] for record in records] == ["undo"] * 3
    assert records[0]["time_s"] == pytest.approx(sum(records[0]["step_s"]), abs=1e-3)
    assert all(name in search("simulate menu.csv --absent --searches 1") for name in ("open", "undo", "cut"))


def test_a_layout_becomes_areas_and_back(search):
    search("layout menu.csv --out menu.toml")
    assert search("layout menu.toml") == search("layout --config menu.toml") == search("layout menu.csv")


def test_pixels_become_degrees(search, tmp_path):
    (tmp_path / "px.csv").write_text("x,y\n500,500\n1000,0\n")
    printed = search("layout px.csv --units px --screen-px 1000x1000 --screen-mm 600x600 --distance-mm 300")
    assert printed.splitlines()[2].startswith("e2,45.0,45.0")


def test_a_trained_policy_can_be_used(search):
    search("train --updates 2 --out mine.json")
    assert search("simulate --policy mine.json") != search("simulate")


def test_the_shipped_policies_had_the_default_training(search):
    assert f"[default: {UPDATES}]" in " ".join(search("train --help").split())
    stored = [json.loads(path.read_text()) for path in SHIPPED.values()]
    assert [(s["seed"], s["updates"], s["chunking"]) for s in stored] == [(0, UPDATES, True), (0, UPDATES, False)]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("predict gone.csv", "cannot read"),
        ("predict --set-size 20", "16, 24, 36 or 48"),
        ("predict menu.csv --set-size 16", "generated layout"),
        ("predict menu.csv --target paste", "no element named 'paste'"),
        ("predict --target e1 --absent", "contradict"),
        ("predict --policy gone.json", "cannot read gone.json"),
        ("predict --policy menu.csv", "not a search policy"),
        ("predict menu.csv --units px", "--screen-px"),
        ("simulate --searches 1000000000", "ask for 1 to"),
        ("table --layouts 0", "ask for 2 to"),
        ("layout --out menu.csv", "exists"),
        ("train --out gone/policy.json", "no folder"),
        ("train --updates 0", "at least 1"),
    ],
)
def test_bad_input_names_the_cause(search, line, message):
    with pytest.raises(StreamgazeError, match=message):
        search(line)
