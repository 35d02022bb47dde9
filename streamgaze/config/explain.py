"""A validation error, reworded with the setting's name, its value and what would be right."""

import re
from collections.abc import Mapping
from typing import Any

import msgspec
from msgspec import inspect


def explain(error: msgspec.ValidationError, model: type, given: Mapping[str, Any]) -> str:
    problem, _, location = str(error).partition(" - at `$")
    name = location.strip(".`")
    kind: inspect.Type | None = inspect.type_info(model)
    value: Any = given
    for key in filter(None, name.split(".")):
        fields = kind.fields if isinstance(kind, inspect.StructType) else ()
        kind = next((field.type for field in fields if field.name == key), None)
        value = value.get(key) if isinstance(value, Mapping) else None
    if isinstance(kind, inspect.UnionType):
        kind = kind.types[0]

    unknown = re.match(r"Object contains unknown field `(.*)`", problem)
    if unknown and isinstance(kind, inspect.StructType):
        choices = ", ".join(field.name for field in kind.fields)
        return f"there is no setting {f'{name}.' if name else ''}{unknown[1]}; choose from {choices}"
    if isinstance(kind, inspect.LiteralType):
        return f"bad setting {name} = {value!r}; choose from {', '.join(map(str, kind.values))}"
    shown = "" if value is None or isinstance(value, Mapping) else f" = {value!r}"
    return f"bad setting{f' {name}' if name else 's'}{shown}: {problem[0].lower()}{problem[1:].replace('`', '')}"
