"""`streamgaze calibrate`."""

import shlex
from pathlib import Path
from typing import Annotated, Any

import typer

from streamgaze.cli.options import with_settings
from streamgaze.errors import StreamgazeError


@with_settings
def calibrate(
    source: Annotated[str, typer.Argument(metavar="SOURCE", help="As for `run`; `sim` is a rehearsal.")],
    settings: dict[str, Any],
    out: Annotated[Path | None, typer.Option(metavar="FILE.json", help="Where to save the calibration.")] = None,
    points: Annotated[int, typer.Option(metavar="1|5|9|13", help="Targets to fit; 1 corrects an offset only.")] = 9,
    screen: Annotated[int, typer.Option(min=0, metavar="INDEX", help="The participant's screen, from 0.")] = 0,
    dwell: Annotated[float, typer.Option(min=0.5, max=10, metavar="S", help="How long each target stays.")] = 1.8,
    auto: Annotated[bool, typer.Option("--auto", help="Wait for no key, and save unless the result is bad.")] = False,
) -> None:
    """Show targets, fit a correction, validate it on other targets and save it."""
    from streamgaze.calibration.run import calibrate

    result, path = calibrate(source, settings, out=out, points=points, screen=screen, dwell_s=dwell, auto=auto)
    print(*result.table(), *result.summary(), sep="\n")
    if path is None:
        why = "the result is bad" if auto else "the result was discarded"
        raise StreamgazeError(f"nothing was saved: {why}; calibrate again")
    if source.partition(":")[0] == "webcam" and not out and not settings.get("source", {}).get("calibration"):
        print(f"Saved {path}, which `streamgaze run {source}` loads by itself.")
    else:
        print(f"Saved. To apply it, add this to `streamgaze run`: --calibration {shlex.quote(str(path))}")


def register(app: typer.Typer) -> None:
    app.command()(calibrate)
