"""Finding a table's header: below any titles, and with whichever separator it has."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from streamgaze.config.table import TableSettings
from streamgaze.errors import StreamgazeError
from streamgaze.formats.tables.cells import Table, split
from streamgaze.formats.tables.layouts import Header, Layout, candidates, parse_name
from streamgaze.formats.text import bad_line, blocks, shown

MAX_COLUMNS = 4096
MAX_HEADER_LINE = 200

_SEPARATORS = "\t,;| "
_NUMBER = re.compile(r"[-+\u2212]?[.,]?\d.*|nan|n/a", re.IGNORECASE)


class Match(NamedTuple):
    table: Table
    layout: Layout
    columns: dict[str, int]  # by role
    user: TableSettings


def find_layouts(path: Path, user: TableSettings) -> list[Match]:
    """Every layout that the table's header fits; at least one."""
    lines = first_lines(path)
    layouts = list(candidates(user))
    by_number = "t" in user.columns and all(name.isdecimal() for name in user.columns.values())
    for table in _tables(path, lines, by_number):
        header = Header(table.names)
        fits = [(layout, roles) for layout in layouts if (roles := header.match(layout))]
        if fits:
            return [Match(table, layout, _unique(table, roles), user) for layout, roles in fits]
    raise _unknown(path, lines, user)


def table_with(path: Path, *wanted: str) -> Table | None:
    """The table whose header has the first of these names, with all of them spelled as here. None if it is empty."""
    lines = first_lines(path)
    for index, line in enumerate(lines[:MAX_HEADER_LINE]):
        for separator in sorted(_SEPARATORS[:-1], key=line.count, reverse=True):
            names = split(line, separator)
            header = Header(names)
            if header.find(wanted[0]):
                spelled = {column: name for name in wanted for column in header.find(name)}
                return Table(path, separator, tuple(spelled.get(n, name) for n, name in enumerate(names)), index + 2)
    if any(map(str.strip, lines)):
        raise StreamgazeError(f"{path} has no column {wanted[0]!r}; add its header")
    return None


def first_lines(path: Path) -> list[str]:
    lines: list[bytes] = []
    for block in blocks(path, 1 << 15):
        lines += block.data.split(b"\n", MAX_HEADER_LINE + 1)[:-1]
        if len(lines) > MAX_HEADER_LINE or sum(map(len, lines)) > 1 << 20:
            break
    return [line.decode() for line in lines[: MAX_HEADER_LINE + 1]]


def _rows(path: Path, lines: list[str]) -> Iterator[tuple[int, str, list[str]]]:
    """Each line's index and fields, by each separator that splits it."""
    for index, line in enumerate(lines[:MAX_HEADER_LINE]):
        for separator in _SEPARATORS:
            if separator != " " and line.count(separator) >= MAX_COLUMNS:
                raise bad_line(path, index + 1, f"it has over {MAX_COLUMNS} columns, which is the limit; export fewer")
            if separator != " " or not set(line) & set(_SEPARATORS[:-1]):
                fields = split(line.removeprefix("#").strip(" "), separator)
                if 3 <= len(fields) <= MAX_COLUMNS:
                    yield index, separator, fields


def _is_data(fields: list[str]) -> bool:
    return sum(bool(_NUMBER.fullmatch(field)) for field in fields) >= 3


def _tables(path: Path, lines: list[str], by_number: bool) -> Iterator[Table]:
    """Each way in which the table could begin."""
    for index, separator, names in _rows(path, lines):
        if by_number:
            if _NUMBER.fullmatch(names[0]) or _is_data(names):
                yield Table(path, separator, tuple(f"number {n + 1}" for n in range(len(names))), index + 1)
            continue
        below = split("".join(lines[index + 1 : index + 2]), separator)
        has_units = any(below) and len(below) == len(names) and not any(map(_NUMBER.fullmatch, below))
        if has_units:
            units = [unit.strip("[]()-") for unit in below]
            names = [
                f"{name} [{unit}]" if unit and not parse_name(name).unit else name
                for name, unit in zip(names, units, strict=True)
            ]
        yield Table(path, separator, tuple(names), index + 2 + has_units, "\n".join(lines[:index]))


def _unique(table: Table, roles: dict[str, list[int]]) -> dict[str, int]:
    for role, found in roles.items():
        if len(found) > 1:
            raise StreamgazeError(
                f"{table.path}: the columns {found[0] + 1} and {found[1] + 1} are both called "
                f"{shown(table.names[found[0]])}; rename one, or pass its number, as in --columns {role}={found[0] + 1}"
            )
    return {role: found[0] for role, found in roles.items()}


def _unknown(path: Path, lines: list[str], user: TableSettings) -> StreamgazeError:
    rows = list(_rows(path, lines))
    first_data = next((index for index, _, fields in rows if _is_data(fields)), len(lines))
    if not rows or (first_data == len(lines) and not any(_NUMBER.fullmatch(row[0]) for _, _, row in rows)):
        return StreamgazeError(
            f"{path} is not in a known format; give an XDF file, an EyeLink .asc file, or a table of time, x and y"
        )
    names = max((fields for index, _, fields in rows if index < first_data), key=len, default=[])
    if not names:
        return StreamgazeError(
            f"{path} has no header; give its columns by number, as in --columns t=1,x=2,y=3, with --units"
        )
    header = Header(names)
    listed = ", ".join(shown(name, 30) for name in names[:40]) + (", ..." if len(names) > 40 else "")
    lacking = [f"{shown(name)} (for {role})" for role, name in user.columns.items() if not header.find(name)]
    if lacking:
        return StreamgazeError(f"{path} has no column {', '.join(lacking)}; its columns are {listed}")
    wanted = list(candidates(user))[-1].columns
    points = {role[:-1] for role in user.columns if re.fullmatch(r"(\w+_)?[xyzw]", role)}
    points |= set() if points & {"left_", "right_"} else {""}
    roles = ["t", *(point + axis for point in sorted(points) for axis in "xy")]
    missing = [role for role in roles if not header.find(wanted.get(role, []))] or roles
    return StreamgazeError(
        f"{path} is not a known table: it has no column for {', '.join(missing)}; pass "
        f"--columns {','.join(f'{role}=NAME' for role in missing)}"
        f"{'' if missing == ['t'] else ' with --units deg|px|norm'}; its columns are {listed}"
    )
