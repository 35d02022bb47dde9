"""Finding code by name, so that nothing heavy is imported before it is wanted."""

import inspect
import os
import pkgutil
import re
import sys
from collections.abc import Iterator
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING, Any

from streamgaze.errors import StreamgazeError

if TYPE_CHECKING:
    from msgspec import Struct


def load(name: str) -> Any:
    """The object that `package.module:Name` refers to."""
    try:
        return pkgutil.resolve_name(name)
    except (ImportError, AttributeError) as error:
        remedy = "check the name, and that it is installed or in the current folder"
        raise StreamgazeError(f"cannot load {name!r} ({error}); {remedy}") from error


def make_own[Made](name: str, kind: type[Made], config: object) -> Made:
    """Call a user's `module:Name` with the settings. A fault inside their code keeps its traceback."""
    if not re.fullmatch(r"\w+(\.\w+)*(?<!\.py):[\w.]+", name):
        raise StreamgazeError(f"cannot load {name!r}; write module:Name, as in my_module:Name for my_module.py")
    if os.getcwd() not in sys.path:
        sys.path.append(os.getcwd())  # last, so that a file there hides no library
    make, wanted = load(name), f"name a class or function that takes the settings and gives an sg.{kind.__name__}"
    try:
        inspect.signature(make).bind(config)
    except (TypeError, ValueError) as error:
        raise StreamgazeError(f"{name} cannot be called with the settings alone; {wanted}") from error
    made = make(config)
    if not isinstance(made, kind):
        raise StreamgazeError(f"{name} gave an object of type {type(made).__name__}; {wanted}")
    return made


def submodules(package: str) -> list[ModuleType]:
    """Import every module of a package."""
    found = pkgutil.iter_modules(import_module(package).__path__, f"{package}.")
    return [import_module(module.name) for module in found]


def _subclasses[Base: "Struct"](base: type[Base]) -> Iterator[type[Base]]:
    for child in base.__subclasses__():
        yield child
        yield from _subclasses(child)


def tagged[Base: "Struct"](base: type[Base], package: str) -> dict[str, type[Base]]:
    """The package's subclasses of a struct, by tag. Those that only hold shared fields have no tag of their own."""
    submodules(package)
    own = (kind for kind in _subclasses(base) if kind.__module__.startswith(f"{package}."))
    return {str(kind.__struct_config__.tag): kind for kind in own if kind.__struct_config__.tag != kind.__qualname__}
