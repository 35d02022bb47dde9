"""A validation error, reworded with the setting's name, its value and what would be right."""

import re
from collections.abc import Mapping
from typing import Any

import msgspec
from msgspec import inspect


def allowed_words(error: msgspec.ValidationError, model: type) -> str:
    """The choices of the model's own field that was given another word; empty after any other fault."""
    struct = inspect.type_info(model)
    for field in struct.fields if isinstance(struct, inspect.StructType) else ():
        if str(error).startswith("Invalid enum value") and str(error).endswith(f"`$.{field.name}`"):
            kinds = field.type.types if isinstance(field.type, inspect.UnionType) else (field.type,)
            return ", ".join(str(word) for k in kinds if isinstance(k, inspect.LiteralType) for word in k.values)
    return ""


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
