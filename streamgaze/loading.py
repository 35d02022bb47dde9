"""Finding code by name, so that nothing heavy is imported before it is wanted."""

import pkgutil
from collections.abc import Iterator
from importlib import import_module
from types import ModuleType
from typing import Any, TypeVar

from streamgaze.errors import StreamgazeError

_Base = TypeVar("_Base")


def load(name: str) -> Any:
    """The object that `package.module:Name` refers to."""
    try:
        return pkgutil.resolve_name(name)
    except (ImportError, AttributeError) as error:
        raise StreamgazeError(f"cannot load {name!r} ({error}); check the name and that it is installed") from error


def submodules(package: str) -> list[ModuleType]:
    """Import every module of a package."""
    found = pkgutil.iter_modules(import_module(package).__path__, f"{package}.")
    return [import_module(module.name) for module in found]


def subclasses(base: type[_Base]) -> Iterator[type[_Base]]:
    for child in base.__subclasses__():
        yield child
        yield from subclasses(child)
