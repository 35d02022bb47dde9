"""`report`: recordings as one HTML page."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from streamgaze.cli.options import parse_size, with_settings


@with_settings
def report(
    files: Annotated[list[Path], typer.Argument(help="Recordings, or folders of them.")],
    out: Annotated[Path, typer.Option(metavar="OUT.html", help="The page to write.")],
    settings: dict[str, Any],
    stimulus: Annotated[
        list[Path] | None,
        typer.Option(metavar="IMAGE|FOLDER", help="What was shown. Several are matched by name to trials or files."),
    ] = None,
    stimulus_deg: Annotated[
        str | None, typer.Option(metavar="WxH", help="The stimulus's size, if it did not fill the screen.")
    ] = None,
    utterances: Annotated[
        list[Path] | None, typer.Option(metavar="FILE.csv", help="Phases: start, end, text. One for each recording.")
    ] = None,
    corners: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE.csv", help="The stimulus's corners in a scene camera. One for each recording."),
    ] = None,
    regions: Annotated[str | None, typer.Option(metavar="K|auto", help="How many regions to form [5].")] = None,
    names: Annotated[
        str | None, typer.Option(metavar="REGEX", help="Finds the groups participant and stimulus in a file's name.")
    ] = None,
    tables: Annotated[Path | None, typer.Option(metavar="FOLDER", help="Also write the tables as CSV.")] = None,
    pictures: Annotated[int, typer.Option(min=0, metavar="N", help="How many trials or recordings to draw.")] = 24,
) -> None:
    """Write one self-contained HTML page about a recording, or about several side by side."""
    from streamgaze.compiled import announce_compiling
    from streamgaze.config import merge
    from streamgaze.report import write_report

    if stimulus_deg is not None:
        settings = merge(settings, {"structure": {"stimulus_deg": parse_size(stimulus_deg)}})
    if regions is not None:
        settings = merge(settings, {"structure": {"k": int(regions) if regions.isdecimal() else regions}})
    with announce_compiling():
        notes = write_report(
            files,
            out,
            settings,
            stimuli=stimulus or (),
            utterances=utterances or (),
            corners=corners or (),
            names=names,
            tables=tables,
            pictures=pictures,
        )
    for note in notes:
        print(f"note: {note}", file=sys.stderr)
    print(f"wrote {out}" + (f", and the tables in {tables}" if tables else ""))


def register(app: typer.Typer) -> None:
    app.command()(report)
