"""`analyze`: files through the pipeline, offline."""

import sys
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import IO, Annotated, Any

import typer

from streamgaze.cli import EXIT_ERROR
from streamgaze.cli.options import with_settings


@with_settings
def analyze(
    files: Annotated[list[Path], typer.Argument(help="Recordings, or folders of them.")],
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
    from streamgaze.study.batch import find_files, outcomes
    from streamgaze.study.outcome import analyze_run
    from streamgaze.study.tables import TableFiles, refuse_other_file

    runs, failed = find_runs(find_files([path.absolute() if dask else path for path in files], tables)), 0
    with ExitStack() as stack:
        opened: list[IO[bytes]] = [sys.stdout.buffer] if events == "-" else []
        if events and not opened:
            refuse_other_file(Path(events), b'{"type"')

        def write(lines: bytes) -> None:
            # Opened only now, so that a mistyped input leaves an earlier result alone.
            if not opened:
                opened.append(stack.enter_context(Path(events or "").open("wb")))
            opened[0].write(lines)

        table_files: TableFiles | None = None
        alone = len(runs) == 1 and not dask
        job = partial(
            analyze_run,
            settings=settings,
            lines=bool(events),
            named=len(runs) > 1,
            tables=bool(tables),
            write=write if alone else None,
        )
        stack.enter_context(announce_compiling())
        results = outcomes(job, runs, jobs, dask)
        if len(runs) > 1 and sys.stderr.isatty() and events != "-":
            from rich.console import Console
            from rich.progress import Progress

            progress = Progress(console=Console(stderr=True), transient=True, redirect_stdout=sys.stdout.isatty())
            results = iter(stack.enter_context(progress).track(results, len(runs), description="Analysing"))
        for outcome in results:
            if outcome.error:
                print(f"streamgaze: {outcome.error}", file=sys.stderr)
                failed += 1
                continue
            for lines in outcome.lines:
                write(lines)
            if events:
                write(b"")
            if tables and outcome.tables:
                table_files = table_files or stack.enter_context(TableFiles(tables))
                table_files.write(outcome.tables)
            if events != "-":
                print(outcome.name, *outcome.summary, *outcome.notes, sep="\n  ")
            else:
                for note in outcome.notes:
                    print(f"{outcome.name}: {note}", file=sys.stderr)
    if failed and len(runs) > 1:
        print(f"streamgaze: {failed} of {len(runs)} could not be read; the others are done", file=sys.stderr)
    if failed:
        sys.exit(EXIT_ERROR)


def register(app: typer.Typer) -> None:
    app.command()(analyze)
