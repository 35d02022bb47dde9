"""`analyze`: files through the pipeline, offline."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import IO, TYPE_CHECKING, Annotated, Any

import typer

from streamgaze.cli import EXIT_ERROR
from streamgaze.cli.options import with_settings
from streamgaze.outputs import Drafts, check_name

if TYPE_CHECKING:
    from streamgaze.study.outcome import Outcome


@with_settings
def analyze(
    files: Annotated[list[Path], typer.Argument(readable=False, help="Recordings, or folders of them.")],
    settings: dict[str, Any],
    events: Annotated[str | None, typer.Option(metavar="OUT.jsonl|-", help="Write every event.")] = None,
    tables: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Write CSV: events, windows, trials and verdicts.")
    ] = None,
    jobs: Annotated[int | None, typer.Option(min=1, metavar="N", help="Processes [all cores].")] = None,
    dask: Annotated[str | None, typer.Option(metavar="ADDRESS", help="Use this Dask cluster.")] = None,
) -> None:
    """Find the events in recordings, and summarise them. A bad file is reported and the rest go on."""
    from streamgaze.compiled import announce_compiling
    from streamgaze.offline import find_runs
    from streamgaze.study.batch import outcomes
    from streamgaze.study.finding import find_files
    from streamgaze.study.outcome import analyze_run
    from streamgaze.study.tables import TableFiles

    runs, done, failed = find_runs(find_files([path.absolute() if dask else path for path in files])), 0, 0
    try:
        with Drafts() as drafts, announce_compiling(), ExitStack() as stack:
            out = _open_events(events, drafts) if events else None
            table_files = TableFiles(tables, drafts) if tables else None
            job = partial(
                analyze_run,
                settings=settings,
                lines=bool(out),
                named=len(runs) > 1,
                tables=bool(tables),
                write=out.write if out and len(runs) == 1 and not dask else None,
            )
            results = outcomes(job, runs, jobs, dask)
            if len(runs) > 1 and sys.stderr.isatty() and events != "-":
                results = _with_progress(results, len(runs), stack)
            for outcome in results:
                if out:
                    out.writelines(outcome.lines)
                if table_files and outcome.tables:
                    table_files.write(outcome.tables)
                _tell(outcome, summary=events != "-")
                done, failed = done + 1, failed + bool(outcome.error)
            if failed < done:
                drafts.finish()
    except (KeyboardInterrupt, BrokenPipeError):
        if tables or events not in (None, "-"):
            print(f"streamgaze: stopped after {done} of {len(runs)}, so no file was written", file=sys.stderr)
        raise
    if failed and len(runs) > 1:
        rest = "; the others are done" * (failed < done)
        print(f"streamgaze: {failed} of {len(runs)} could not be read{rest}", file=sys.stderr)
    if failed:
        sys.exit(EXIT_ERROR)


def _open_events(name: str, drafts: Drafts) -> IO[bytes]:
    from streamgaze.study.finding import EVENTS_START
    from streamgaze.study.tables import refuse_other_file

    if name == "-":
        return sys.stdout.buffer
    refuse_other_file(Path(name), EVENTS_START)
    check_name(Path(name), ".jsonl", ".json", ".txt")
    return drafts.create(Path(name))


def _with_progress(results: Iterator["Outcome"], total: int, stack: ExitStack) -> Iterator["Outcome"]:
    from rich.console import Console
    from rich.progress import Progress

    progress = Progress(console=Console(stderr=True), transient=True, redirect_stdout=sys.stdout.isatty())
    return iter(stack.enter_context(progress).track(results, total, description="Analysing"))


def _tell(outcome: "Outcome", summary: bool) -> None:
    if outcome.error:
        print(f"streamgaze: {outcome.error}", file=sys.stderr)
    elif summary:
        print(outcome.name, *outcome.summary, *outcome.notes, sep="\n  ")
    else:
        for note in outcome.notes:
            print(f"note: {outcome.name}: {note}", file=sys.stderr)


def register(app: typer.Typer) -> None:
    app.command()(analyze)
