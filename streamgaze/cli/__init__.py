"""The command line."""

import errno
import gc
import os
import signal
import sys
from collections.abc import Callable
from typing import Annotated

import typer

from streamgaze import __version__
from streamgaze.errors import StreamgazeError
from streamgaze.loading import submodules

EXIT_ERROR = 1
_FIRST_IN_HELP = ("demo", "devices", "run", "listen", "monitor", "calibrate", "analyze", "report", "export")
_OFFLINE = ("analyze", "evaluate", "export", "repair", "report")  # no one waits on these during a long collection
_PLACES = {name: place for place, name in enumerate(_FIRST_IN_HELP)}


def _show_version(asked: bool) -> None:
    if asked:
        print(f"streamgaze {__version__}")
        raise typer.Exit


def _top(
    context: typer.Context,
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Real-time gaze processing: eye movements, clusters and GCT classes over ZeroMQ."""
    if context.invoked_subcommand in _OFFLINE:
        # A third of a short run would go on looking for garbage among the libraries' objects, also at exit.
        gc.set_threshold(100_000)
        context.call_on_close(gc.freeze)


def build() -> typer.Typer:
    app = typer.Typer(
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"max_content_width": 120},
    )
    app.callback()(_top)
    for module in submodules("streamgaze.cli.commands"):
        module.register(app)
    app.registered_commands.sort(
        key=lambda command: _PLACES.get(getattr(command.callback, "__name__", ""), len(_PLACES))
    )
    return app


def guarded(command: Callable[[], object]) -> None:
    """Run a command; what the user can put right becomes one line and an exit code."""
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        try:
            command()
        finally:
            sys.stdout.flush()  # at exit, its failure could not be handled
    except (StreamgazeError, OSError) as error:
        if not isinstance(error, BrokenPipeError):  # the reader has only gone, as `head` does
            print(f"streamgaze: {' '.join(_message(error).splitlines())}", file=sys.stderr)
        # What could not be flushed would fail again at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(EXIT_ERROR)


def _message(error: Exception) -> str:
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        return f"cannot write: {error.strerror}; make room, or write to another disk"
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}; check the path and its permissions"
    return str(error)


def interrupt(number: int, _: object) -> None:
    """Polars raises KeyboardInterrupt and also passes the signal on. That echo must not break off the clearing up."""
    if not isinstance(sys.exc_info()[1], KeyboardInterrupt | GeneratorExit):
        raise KeyboardInterrupt
    signal.signal(number, signal.SIG_DFL)


def main() -> None:
    if sys.argv[1:] and sys.argv[1] in _OFFLINE:
        # After Ctrl-C, `kill` or a closed terminal alike, they clear away their workers and unfinished files.
        for number in (signal.SIGINT, signal.SIGTERM, getattr(signal, "SIGHUP", signal.SIGTERM)):
            if signal.getsignal(number) != signal.SIG_IGN:  # respect nohup
                signal.signal(number, interrupt)
    guarded(build())
