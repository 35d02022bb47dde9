"""`streamgaze repair`."""

import sys
from pathlib import Path
from typing import Annotated

import typer


def repair(
    file: Annotated[Path, typer.Argument(metavar="FILE.xdf", help="Any program's XDF file. It is not changed.")],
    out: Annotated[Path, typer.Option(metavar="OUT.xdf", help="The copy to write.")],
) -> None:
    """Copy the sound part of a cut or damaged XDF file, so that any reader opens it."""
    from streamgaze.recording.repair import repair as copy_sound_part

    repaired = copy_sound_part(file, out)
    for note in repaired.notes:
        print(f"note: {note}", file=sys.stderr)
    for name, count in repaired.samples:
        print(f"{count:>12} samples  {name if name.isprintable() else ascii(name)}")
    print(f"wrote {out}")


def register(app: typer.Typer) -> None:
    app.command()(repair)
