"""`streamgaze evaluate`: score detectors against labelled recordings."""

import json
import math
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from streamgaze.cli.options import with_settings
from streamgaze.errors import StreamgazeError

if TYPE_CHECKING:
    from streamgaze.evaluate.scores import Tally

# Each figure's title and decimals.
_ROWS = {
    "kappa_fixation": ("Fixation kappa", 3),
    "kappa_saccade": ("Saccade kappa", 3),
    "kappa_pso": ("PSO kappa", 3),
    "kappa_pursuit": ("Pursuit kappa", 3),
    "kappa_blink": ("Blink kappa", 3),
    "saccade_f1": ("Saccade F1", 3),
    "false_saccades_per_blink": ("False saccades per blink", 2),
    "alarm_recall": ("Saccades announced in flight", 3),
    "alarm_delay_ms": ("Mean delay of the announcement (ms)", 1),
    "alarms_spurious_per_min": ("Spurious announcements a minute", 1),
    "saccade_end_delay_ms": ("Median delay of saccade.end (ms)", 1),
    "landing_error": ("Landing error over amplitude", 3),
}


def register(app: typer.Typer) -> None:
    app.command()(with_settings(evaluate))


def _codes(text: str) -> dict[str, str]:
    pairs = [part.rpartition("=") for part in text.split(",") if part.strip()]
    if not all(equals for _, equals, _ in pairs):
        raise StreamgazeError(f"cannot read --codes {text!r}; write CODE=CLASS pairs, such as 1=fixation,2=saccade")
    return {code: name for code, _, name in pairs}


def _print_table(tallies: dict[str, "Tally"], files: int) -> None:
    from rich.console import Console
    from rich.table import Table

    figures = [tally.figures() for tally in tallies.values()]
    samples = next(iter(tallies.values())).confusion.sum()
    table = Table(f"{samples:,} samples in {files} file{'s' * (files != 1)}", box=None, pad_edge=False)
    for name in tallies:
        table.add_column(name, justify="right")
    for key, (title, decimals) in _ROWS.items():
        values = [column[key] for column in figures]
        if not all(map(math.isnan, values)):
            table.add_row(title, *("-" if math.isnan(value) else f"{value:.{decimals}f}" for value in values))
    Console(markup=False, highlight=False).print(table)


def _as_map(tally: "Tally") -> dict[str, Any]:
    from streamgaze.evaluate.scores import CLASSES

    rows = zip(CLASSES, tally.confusion.tolist(), strict=True)
    confusion = {coded: dict(zip(CLASSES, row, strict=True)) for coded, row in rows}
    return {key: None if math.isnan(value) else value for key, value in tally.figures().items()} | {
        "samples": confusion
    }


def evaluate(
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="Tables of gaze with a label on each sample.")],
    settings: dict[str, Any],
    labels: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="By default, the one column with 'label' in its name.")
    ] = None,
    codes: Annotated[
        str, typer.Option(metavar="CODE=CLASS,...", help="What your own labels stand for, such as 1=fixation.")
    ] = "",
    against: Annotated[str, typer.Option(metavar="METHOD,...", help="More detectors to score beside it.")] = "",
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, with the counts of samples by class.")] = False,
) -> None:
    """Score a detector against your own labels."""
    from streamgaze.config import make_config, merge
    from streamgaze.evaluate import evaluate as score

    methods = [make_config(settings).detector.method, *filter(None, map(str.strip, against.split(",")))]
    candidates = {method: merge(settings, {"detector": {"method": method}}) for method in methods}
    tallies = score(files, candidates, labels, _codes(codes))
    if as_json:
        print(json.dumps({name: _as_map(tally) for name, tally in tallies.items()}, indent=1))
    else:
        _print_table(tallies, len(files))
