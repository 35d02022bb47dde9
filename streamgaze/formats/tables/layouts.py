"""Which layout a table has, and which of its columns play which role."""

import math
import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import replace

from streamgaze.config.table import EYES, TableSettings

POINTS = (*EYES, "head_", "target_", "viewer_")
_UNIT = re.compile(r"(.+?)(?:[\[(]([^\[\]()]*)[\])]|[_ ](s|ms|us|ns|deg|px|norm|mm|cm|rad))")


class Layout(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """See layouts.toml."""

    name: str
    columns: dict[str, str | list[str]]
    needs: tuple[str, ...] = ()
    table: TableSettings = TableSettings()
    settings: dict[str, Any] = {}
    stated: dict[str, str] = {}
    sample_kinds: tuple[str, ...] = ()  # what the `kind` column holds in rows that are samples
    message_kinds: tuple[str, ...] = ()  # and in rows that have text in place of the numbers
    message_prefix: str = ""
    sparse: tuple[str, ...] = ()  # last columns that a row may lack
    pause_s: float = math.inf  # so long without a row, the tracker was switched off
    problem: str = ""  # why such a table cannot be read as it is


class Name(NamedTuple):
    """A column's name without letter case and punctuation: whole, and split from the unit that it ends in."""

    whole: str
    bare: str
    unit: str


def parse_name(text: str) -> Name:
    text = unicodedata.normalize("NFKC", text[:200]).casefold().strip().replace("\u03bc", "u").replace("\u00b0", "deg")
    found = _UNIT.fullmatch(text)
    bare, unit = (found[1], found[2] or found[3] or "") if found else (text, "")
    return Name(re.sub(r"[\W_]", "", text), re.sub(r"[\W_]", "", bare), unit.strip())


@cache
def built_in() -> list[Layout]:
    data = files(__package__).joinpath("layouts.toml").read_bytes()
    return msgspec.toml.decode(data, type=dict[str, list[Layout]])["layout"]


def candidates(user: TableSettings) -> Iterator[Layout]:
    """The layouts to try, under the user's settings. A user who names the gaze columns describes a new layout."""
    layouts = built_in()
    given = {key: value for key, value in msgspec.structs.asdict(user).items() if value is not None}
    if any(eye + axis in user.columns for eye in EYES for axis in "xy"):
        uniform = layouts[-1].columns
        named = {eye for eye in EYES if eye + "x" in user.columns or eye + "y" in user.columns}
        others = {eye + axis for eye in EYES if eye not in named for axis in "xy"}
        layouts = [Layout("table with named columns", {role: uniform[role] for role in uniform if role not in others})]
    for layout in layouts:
        columns, needs = {**layout.columns, **user.columns}, (*layout.needs, *user.columns)
        if layout.problem and user.columns:
            continue
        yield replace(layout, columns=columns, needs=needs, table=replace(layout.table, **given))


class Header:
    def __init__(self, names: Sequence[str]) -> None:
        self._count = len(names)
        self._whole: dict[str, list[int]] = {}
        self._bare: dict[str, list[int]] = {}
        for index, name in enumerate(map(parse_name, names)):
            self._whole.setdefault(name.whole, []).append(index)
            self._bare.setdefault(name.bare, []).append(index)

    def find(self, wanted: str | list[str]) -> list[int]:
        """The columns that answer to a name: more than one is an ambiguity."""
        for name in [wanted] if isinstance(wanted, str) else wanted:
            key = _key(name)
            if re.fullmatch("[0-9]{1,5}", name):
                if 0 < int(name) <= self._count:
                    return [int(name) - 1]
            elif key and (found := self._whole.get(key) or self._bare.get(key)):
                return found
        return []

    def match(self, layout: Layout) -> dict[str, list[int]] | None:
        """The columns of each role, if the table is of this layout."""
        roles = {role: found for role, name in layout.columns.items() if (found := self.find(name))}
        for point in POINTS:
            parts = [point + axis for axis in "xyzw" if point + axis in layout.columns]
            if not (parts[:2] == [point + "x", point + "y"] and all(part in roles for part in parts)):
                roles = {role: found for role, found in roles.items() if role not in parts}
        whole = "t" in roles and any(eye + "x" in roles for eye in EYES) and all(role in roles for role in layout.needs)
        return roles if whole else None


@cache
def _key(name: str) -> str:
    return parse_name(name).whole
