"""`streamgaze export`."""

import sys
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from streamgaze.cli.options import with_settings
from streamgaze.errors import StreamgazeError


@with_settings
def export(
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="A gaze file, or the files of one run.")],
    out: Annotated[Path, typer.Option(metavar="OUT.csv|FOLDER", help="For BIDS, the data set's folder.")],
    settings: dict[str, Any],
    form: Annotated[Literal["csv", "bids"], typer.Option("--format", help="What to write.")] = "csv",
    subject: Annotated[str | None, typer.Option(metavar="LABEL", help="The participant, for BIDS [01].")] = None,
    task: Annotated[str | None, typer.Option(metavar="LABEL", help="The task, for BIDS [gaze].")] = None,
    session: Annotated[str | None, typer.Option(metavar="LABEL", help="The session, for BIDS.")] = None,
    run: Annotated[str | None, typer.Option(metavar="NUMBER", help="The run, for BIDS.")] = None,
) -> None:
    """Write samples, eye movements and markers as CSV or as BIDS eye tracking."""
    from streamgaze.formats.export.bids import Entities, export_bids
    from streamgaze.formats.export.csv import export_csv
    from streamgaze.offline import find_runs, open_run

    given = {"subject": subject, "task": task, "session": session, "run": run}
    labels = {name: label for name, label in given.items() if label is not None}
    if labels and form != "bids":
        raise StreamgazeError(f"--{next(iter(labels))} names BIDS files; add --format bids, or leave it out")
    runs = find_runs(part for path in files for part in (sorted(path.glob("*.xdf")) if path.is_dir() else [path]))
    if not runs:
        raise StreamgazeError(f"{files[0]} holds no .xdf file; name the file itself")
    if len(runs) > 1:
        raise StreamgazeError(
            f"these are {len(runs)} recordings, which begin with {runs[0][0].name}, {runs[1][0].name}"
            f"{' and others' * (len(runs) > 2)}; give one file, or the consecutive files of one run"
        )
    recording, config = open_run(runs[0], settings)
    if form == "csv":
        written = export_csv(recording, config, out)
    else:
        written = export_bids(recording, config, out, Entities("01", "gaze")._replace(**labels))
    for note in recording.notes:
        print(f"note: {note}", file=sys.stderr)
    for path in written:
        print(f"wrote {path}")


def register(app: typer.Typer) -> None:
    app.command()(export)
