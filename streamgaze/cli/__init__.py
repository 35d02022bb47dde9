"""The command line."""

import gc
import os
import sys
from collections.abc import Callable
from typing import Annotated

import typer

from streamgaze import __version__
from streamgaze.errors import StreamgazeError
from streamgaze.loading import submodules

EXIT_ERROR = 1
_FIRST_IN_HELP = ("demo", "devices", "run", "listen", "monitor", "calibrate", "analyze", "report", "export")
_OFFLINE = ("analyze", "evaluate", "export", "report")  # no one waits on these during a long collection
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
        command()
    except BrokenPipeError:
        # The reader has gone, as `head` does. Without this, the flush at exit fails again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (StreamgazeError, OSError) as error:
        path = getattr(error, "filename", None)
        message = (
            f"{path}: {getattr(error, 'strerror', '')}; check the path and its permissions" if path else str(error)
        )
        print(f"streamgaze: {' '.join(message.splitlines())}", file=sys.stderr)
        sys.exit(EXIT_ERROR)


def main() -> None:
    guarded(build())
