"""`ctl`: commands to a running daemon. `keys`: who may connect to one."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from streamgaze.cli.options import DEFAULT_ADDRESS, Keys, parse_value
from streamgaze.errors import StreamgazeError


class _OptionsAnywhere(TyperGroup):
    """Takes `ctl status --address A` as well as `ctl --address A status`."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        for option in ("--address", "--keys"):
            if option in args[:-1]:
                at = args.index(option)
                args = args[at : at + 2] + args[:at] + args[at + 2 :]
        return super().parse_args(ctx, args)


ctl = typer.Typer(cls=_OptionsAnywhere, no_args_is_help=True, rich_markup_mode=None)

Address = Annotated[str | None, typer.Option("--address", metavar="ADDRESS", help=f"The daemon [{DEFAULT_ADDRESS}].")]
Degrees = Annotated[float | None, typer.Argument(help="Degrees.")]
# So that -5 is not taken for an option.
_NEGATIVE = {"ignore_unknown_options": True}


@ctl.callback()
def _daemon(context: typer.Context, address: Address = None, keys: Keys = None) -> None:
    """Send a command to a running daemon, and print its reply as JSON."""
    context.obj = (address or DEFAULT_ADDRESS, keys)


def _send(context: typer.Context, command: str, /, **fields: Any) -> None:
    from streamgaze.transport.connection import Connection

    address, keys = context.obj
    with Connection(address, (), keys=keys) as connection:
        print(json.dumps(connection.request(command, **fields), indent=1))


@ctl.command()
def status(context: typer.Context) -> None:
    """Rate, latency, drops, recording and alerts."""
    _send(context, "status")


@ctl.command()
def state(context: typer.Context) -> None:
    """The settings, and what is going on now."""
    _send(context, "state")


@ctl.command()
def record_start(context: typer.Context, name: Annotated[str | None, typer.Argument()] = None) -> None:
    """Start recording in the daemon's recording folder, to NAME.xdf or to timestamped files."""
    _send(context, "record.start", name=name)


@ctl.command()
def record_stop(context: typer.Context) -> None:
    """Finish the recording."""
    _send(context, "record.stop")


@ctl.command(context_settings=_NEGATIVE)
def marker(context: typer.Context, text: str) -> None:
    """Mark this moment."""
    _send(context, "marker", text=text)


@ctl.command()
def trial_start(context: typer.Context, name: str) -> None:
    """Start a trial."""
    _send(context, "marker", text=f"trial_start {name}")


@ctl.command()
def trial_end(context: typer.Context) -> None:
    """End the trial."""
    _send(context, "marker", text="trial_end")


@ctl.command(context_settings=_NEGATIVE)
def target(context: typer.Context, x: Degrees = None, y: Degrees = None) -> None:
    """Say where the target is; with no position, that there is none."""
    _send(context, "target", x=x, y=y)


@ctl.command(context_settings=_NEGATIVE)
def drift(context: typer.Context, x: Degrees = None, y: Degrees = None) -> None:
    """Correct drift while the participant looks at this point, or at the target."""
    _send(context, "drift.correct", x=x, y=y)


@ctl.command()
def areas(context: typer.Context, file: Path) -> None:
    """Replace the named areas by the [[areas]] of a TOML file."""
    from streamgaze.config import make_config, read_toml

    settings = read_toml(file)
    named = make_config(settings).areas
    if "areas" not in settings:
        raise StreamgazeError(f"{file} has no [[areas]]; add some, or write `areas = []` to remove them all")
    _send(context, "areas", areas=named)


@ctl.command()
def send(context: typer.Context, command: str, fields: Annotated[list[str] | None, typer.Argument()] = None) -> None:
    """Any command, such as a trigger, with its fields as KEY=VALUE."""
    pairs = (field.partition("=") for field in fields or ())
    _send(context, command, **{key: parse_value(text) for key, _, text in pairs if key != "type"})


@ctl.command()
def stop(context: typer.Context) -> None:
    """Finish any recording and exit."""
    _send(context, "stop")


def keys(
    folder: Path, client: Annotated[str, typer.Option(metavar="NAME", help="Who is to be admitted.")] = "stimulus"
) -> None:
    """Make the keys that let a client on another computer connect."""
    from streamgaze.transport.keys import make_keys

    own = make_keys(folder, client)
    print(f"Start the daemon with --keys {folder}\nCopy {own} to the client's computer, and give it as its keys.")


def register(app: typer.Typer) -> None:
    app.add_typer(ctl, name="ctl")
    app.command()(keys)
