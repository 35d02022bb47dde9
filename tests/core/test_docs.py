"""The manual says what the code does."""

import re
import shlex
import tomllib
from pathlib import Path

import pytest
import typer

import streamgaze as sg
from streamgaze.cli import build
from streamgaze.config import make_config
from streamgaze.events import event_types
from tests.support import cli, free_address, of_type, simulated

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("d*/*.md"))]
pages = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)


def commands(page):
    lines = "".join(blocks(page, r"\w*")).replace("\\\n", " ").splitlines()
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("streamgaze ")]


@pages
def test_every_command_and_option_exists(page):
    for words in commands(page):
        command, options = typer.main.get_command(build()), set()
        for word in words:
            command = getattr(command, "commands", {}).get(word, command)
            options |= {name for parameter in command.params for name in (*parameter.opts, *parameter.secondary_opts)}
        assert command.name, words
        assert {word.partition("=")[0] for word in words if word.startswith("--")} <= options | {"--help"}, words


@pages
def test_every_link_leads_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


def test_the_reference_gives_the_true_defaults_and_every_event():
    reference = ROOT / "docs" / "reference.md"
    (settings,) = blocks(reference, "toml")
    assert make_config(tomllib.loads(settings)) == sg.Config()
    everything = tomllib.loads(re.sub(r"^# ", "", settings, flags=re.MULTILINE))
    for table in everything.keys() - {"stages"}:
        assert set(everything[table]) == set(getattr(make_config(everything), table).__struct_fields__)
    manual = "".join(page.read_text(encoding="utf-8") for page in PAGES)
    assert [name for name in event_types() if f"`{name}`" not in manual and not name.endswith("cancel")] == []


def test_the_snippets_run():
    names = {}
    exec(blocks(ROOT / "docs" / "reference.md", "python")[0], names)
    assert of_type(names["events"], "saccade.end")[0].amplitude == pytest.approx(8, abs=0.2)
    exec(blocks(ROOT / "docs" / "architecture.md", "python")[0], names)
    assert of_type(names["pipeline"].run(simulated(3)), "long_look")


def test_the_daemons_first_command_runs(tmp_path):
    words = commands(ROOT / "docs" / "daemon.md")[0]
    assert cli(*words, "--publish", free_address(), cwd=tmp_path).returncode == 0
    assert list((tmp_path / "recordings").glob("*.xdf"))
