"""The options that every command which runs the pipeline takes."""

import functools
import inspect
import re
import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from streamgaze.errors import StreamgazeError
from streamgaze.transport import DEFAULT_ADDRESS as DEFAULT_ADDRESS

Duration = Annotated[float | None, typer.Option(min=0, metavar="S", help="Stop after this many seconds.")]
Keys = Annotated[Path | None, typer.Option(metavar="FOLDER", help="This client's keys, if the daemon uses them.")]


def parse_size(text: str) -> tuple[float, float]:
    match = re.fullmatch(r"(\d+(?:\.\d+)?)\s*[xX*\u00d7]\s*(\d+(?:\.\d+)?)", text.strip())
    if not match:
        raise StreamgazeError(f"{text!r} is not a size; write it as WIDTHxHEIGHT, such as 1920x1080")
    return float(match[1]), float(match[2])


def parse_value(text: str) -> Any:
    """A TOML value; anything else is a string, which saves quoting in the shell."""
    try:
        return tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        return text


def _pairs(text: str) -> dict[str, str]:
    pairs = [part.partition("=") for part in text.split(",")]
    if not all(role and name for role, _, name in pairs):
        raise StreamgazeError(f"cannot read {text!r}; write ROLE=NAME pairs, such as x=gaze_x,y=gaze_y")
    return {role.strip(): name.strip() for role, _, name in pairs}


# Option: the setting that it stands for, how to read it, its placeholder and its help.
_FLAGS: dict[str, tuple[str, Callable[[str], Any], str, str]] = {
    "detector": ("detector.method", str, "METHOD", "auto, ivt, idt, anchor or ivt-idt."),
    "eye": ("source.eye", str, "EYE", "both, left or right."),
    "units": ("geometry.units", str, "deg|px|norm", "The units of the source's gaze."),
    "screen_px": ("geometry.screen_px", parse_size, "WxH", "The screen or scene image in pixels."),
    "screen_mm": ("geometry.screen_mm", parse_size, "WxH", "The screen in millimetres."),
    "distance_mm": ("geometry.distance_mm", parse_value, "MM", "From the eyes to the screen."),
    "fov_deg": ("geometry.fov_deg", parse_size, "WxH", "A scene camera's field of view."),
    "columns": ("table.columns", _pairs, "ROLE=NAME,...", "Which columns of a table hold t, x, y and so on."),
    "time_unit": ("table.time_unit", str, "s|ms|us|ns", "The unit of a table's time column."),
    "channels": ("lsl.channels", _pairs, "ROLE=NAME,...", "Which channels of a stream hold x, y and so on."),
    "markers": ("lsl.markers", str, "NAME", "An LSL stream of markers and targets."),
    "calibration": ("source.calibration", str, "FILE", "A file saved by `calibrate`."),
}


def _option(name: str, kind: Any, flag: str, metavar: str, text: str) -> inspect.Parameter:
    annotation = Annotated[kind, typer.Option(flag, metavar=metavar, help=text, show_default=False)]
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)


_PARAMETERS = [
    _option("config", Path | None, "--config", "FILE.toml", "A settings file."),
    _option("preset", str | None, "--preset", "NAME", "Built-in settings to start from."),
    *(_option(name, str | None, f"--{name.replace('_', '-')}", *flag[2:]) for name, flag in _FLAGS.items()),
    _option(
        "peers", list[str] | None, "--peer", "ADDRESS", "A computer whose LSL streams are not found by themselves."
    ),
    _option("assignments", list[str] | None, "--set", "KEY=VALUE", "Any setting, such as gct.eps_deg=0.8."),
]


def _nested(key: str, value: Any) -> dict[str, Any]:
    section, dot, rest = key.strip().partition(".")
    return {section: _nested(rest, value) if dot else value}


def _settings(given: dict[str, Any]) -> dict[str, Any]:
    from streamgaze.config import make_config, merge, read_toml
    from streamgaze.config.presets import preset

    layers = [preset(given["preset"])] if given["preset"] else []
    if given["config"]:
        layers.append(read_toml(given["config"]))
    layers += [_nested(key, parse(given[name])) for name, (key, parse, *_) in _FLAGS.items() if given[name] is not None]
    if given["peers"]:
        layers.append(_nested("lsl.peers", given["peers"]))
    for assignment in given["assignments"] or ():
        key, equals, text = assignment.partition("=")
        if not equals:
            raise StreamgazeError(f"--set {assignment} has no value; write KEY=VALUE, such as gct.eps_deg=0.8")
        layers.append(_nested(key, parse_value(text)))
    settings = merge(*layers)
    make_config(settings)
    return settings


def with_settings(command: Callable[..., None]) -> Callable[..., None]:
    """Replace a command's `settings` parameter by the shared options. It gets what the user set, validated."""

    @functools.wraps(command)
    def wrapper(**arguments: Any) -> None:
        given = {parameter.name: arguments.pop(parameter.name) for parameter in _PARAMETERS}
        command(**arguments, settings=_settings(given))

    own = [parameter for parameter in inspect.signature(command).parameters.values() if parameter.name != "settings"]
    wrapper.__signature__ = inspect.Signature([*own, *_PARAMETERS])  # type: ignore[attr-defined]
    wrapper.__annotations__ = {parameter.name: parameter.annotation for parameter in [*own, *_PARAMETERS]}
    return wrapper
