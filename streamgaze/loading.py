"""Finding code by name, so that nothing heavy is imported before it is wanted."""

import pkgutil
from collections.abc import Iterator
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING, Any, TypeVar

from streamgaze.errors import StreamgazeError

if TYPE_CHECKING:
    from msgspec import Struct

_Base = TypeVar("_Base", bound="Struct")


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


def _subclasses(base: type[_Base]) -> Iterator[type[_Base]]:
    for child in base.__subclasses__():
        yield child
        yield from _subclasses(child)


def tagged(base: type[_Base], package: str) -> dict[str, type[_Base]]:
    """The package's subclasses of a struct, by tag. Those that only hold shared fields have no tag of their own."""
    submodules(package)
    own = (kind for kind in _subclasses(base) if kind.__module__.startswith(f"{package}."))
    return {str(kind.__struct_config__.tag): kind for kind in own if kind.__struct_config__.tag != kind.__qualname__}
