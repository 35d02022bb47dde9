"""The errors that users are meant to read."""

import importlib


class StreamgazeError(ValueError):
    """Bad input or a failed resource. The message is one line that names the cause and the remedy."""


def require_extra(extra: str, *modules: str) -> None:
    """Import the modules that an optional extra brings, or say how to install it."""
    for module in modules:
        try:
            importlib.import_module(module)
        except ImportError as error:
            raise StreamgazeError(
                f"this needs the '{extra}' extra ({error}); in the streamgaze folder run: pip install \".[{extra}]\""
            ) from error
