"""A validation error, reworded with the setting's name, its value and what would be right."""

import re
from collections.abc import Mapping
from typing import Any

import msgspec
from msgspec import inspect


def _locate(error: msgspec.ValidationError, model: type) -> tuple[str, str, inspect.Type | None]:
    """What is wrong, the dotted name of the field, and that field's type (the first, if it has several)."""
    problem, _, location = str(error).partition(" - at `$")
    name = location.strip(".`")
    kind: inspect.Type | None = inspect.type_info(model)
    for key in filter(None, name.split(".")):
        fields = kind.fields if isinstance(kind, inspect.StructType) else ()
        kind = next((field.type for field in fields if field.name == key), None)
    return problem, name, kind.types[0] if isinstance(kind, inspect.UnionType) else kind


def allowed_words(error: msgspec.ValidationError, model: type) -> str:
    """The choices of a field that was given another word; empty after any other fault."""
    problem, _, kind = _locate(error, model)
    if problem.startswith("Invalid enum value") and isinstance(kind, inspect.LiteralType):
        return ", ".join(map(str, kind.values))
    return ""


def explain(error: msgspec.ValidationError, model: type, given: Mapping[str, Any]) -> str:
    problem, name, kind = _locate(error, model)
    value: Any = given
    for key in filter(None, name.split(".")):
        value = value.get(key) if isinstance(value, Mapping) else None

    unknown = re.match(r"Object contains unknown field `(.*)`", problem)
    if unknown and isinstance(kind, inspect.StructType):
        choices = ", ".join(field.name for field in kind.fields)
        return f"there is no setting {f'{name}.' if name else ''}{unknown[1]}; choose from {choices}"
    if isinstance(kind, inspect.LiteralType):
        return f"bad setting {name} = {value!r}; choose from {', '.join(map(str, kind.values))}"
    shown = "" if value is None or isinstance(value, Mapping) else f" = {value!r}"
    return f"bad setting{f' {name}' if name else 's'}{shown}: {problem[0].lower()}{problem[1:].replace('`', '')}"
