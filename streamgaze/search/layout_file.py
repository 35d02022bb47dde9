"""Layout files. A CSV has one row an element, with columns x and y and, if wanted, name and group."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

import msgspec
import numpy as np

from streamgaze.config.core import Geometry
from streamgaze.errors import StreamgazeError
from streamgaze.formats.export.cells import as_text
from streamgaze.geometry import projection
from streamgaze.search.areas import areas_of
from streamgaze.search.layout import GROUP_SEPARATOR, MAX_ELEMENTS, Layout, split_groups

MAX_BYTES = 1_000_000
_COLUMNS = {"x": "x", "y": "y", "name": "name", "group": "group", "groups": "group"}
_AREA_KEYS = ("shape", "name", "group", "x", "y", "radius")
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?", re.IGNORECASE)
_MAYBE_THOUSANDS = re.compile(r"[+-]?[1-9],\d{3}")


def read_layout(path: Path, geometry: Geometry | None = None) -> Layout:
    """Positions are degrees unless the geometry names other units."""
    try:
        return _parse(_read_text(path), geometry or Geometry())
    except (StreamgazeError, csv.Error) as error:
        raise StreamgazeError(f"{path}: {error}") from error


def layout_csv(layout: Layout) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(["name", "x", "y", "group"])
    writer.writerows(zip(map(as_text, layout.names), *layout.xy.T.tolist(), map(as_text, layout.groups()), strict=True))
    return text.getvalue()


def layout_toml(layout: Layout, stages: Iterable[str]) -> str:
    """Settings with an area for each element, and the search stage added to `stages`."""
    lines = [f"stages = {_toml(list(dict.fromkeys([*stages, 'search'])))}"]
    for area in areas_of(layout):
        fields = msgspec.to_builtins(area)
        lines += ["", "[[areas]]", *(f"{key} = {_toml(fields[key])}" for key in _AREA_KEYS)]
    return "\n".join(lines) + "\n"


def _toml(value: object) -> str:
    """Strings, numbers and lists of them are written alike in JSON and TOML."""
    return msgspec.json.encode(value).decode()


def _read_text(path: Path) -> str:
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise StreamgazeError(f"cannot read the layout ({error.strerror}); check the path") from error
    except UnicodeDecodeError as error:
        raise StreamgazeError("the layout is not UTF-8 text; save it as CSV in UTF-8") from error
    if len(text) > MAX_BYTES:
        raise StreamgazeError(f"the file is over 1 MB; a layout has one row for each of up to {MAX_ELEMENTS} elements")
    return text


def _parse(text: str, geometry: Geometry) -> Layout:
    rows = list(_rows(text))
    # Where some number is plainly written with a decimal comma, all are.
    numbers = [row[axis] for _, row in rows for axis in "xy"]
    decimal_comma = any("," in cell and not _MAYBE_THOUSANDS.fullmatch(cell) for cell in numbers)
    x, y = (np.array([_number(row[axis], axis, line, decimal_comma) for line, row in rows]) for axis in "xy")
    if geometry.units in ("px", "norm"):
        x, y = projection(geometry, geometry.units).to_degrees(x, y)
    elif geometry.units is None and len(rows) > 1 and max(np.abs(x).max(), np.abs(y).max()) <= 1:
        raise StreamgazeError(
            "every position is within 1 of zero, as fractions of the screen are; "
            "pass --units norm with the screen's size and distance, or --units deg"
        )
    names = [row.get("name") or f"e{number}" for number, (_, row) in enumerate(rows, 1)]
    groups = [split_groups(row.get("group", "")) for _, row in rows]
    return Layout.of(np.column_stack([x, y]), groups, names)


def _rows(text: str) -> Iterator[tuple[int, dict[str, str]]]:
    """Each row below the header that is not empty, with its line number."""
    lines = text.splitlines(keepends=True)
    header_line, delimiter, header = _header(lines)
    reader = csv.reader(lines[header_line:], delimiter=delimiter, skipinitialspace=True)
    for raw in reader:
        cells = [_as_typed(cell.strip()) for cell in raw]
        line = header_line + reader.line_num
        if any(cells[len(header) :]):
            raise StreamgazeError(
                f"line {line} has more values than the header; write decimals with a point, "
                f"and put {GROUP_SEPARATOR} between an element's groups"
            )
        if any(cells):
            cells += [""] * (len(header) - len(cells))
            yield line, {_COLUMNS[name]: cell for name, cell in zip(header, cells, strict=False) if name in _COLUMNS}


def _as_typed(cell: str) -> str:
    """Without the apostrophe that keeps a name such as + from being a formula."""
    return cell[1:] if as_text(cell[1:]) == cell else cell


def _header(lines: list[str]) -> tuple[int, str, list[str]]:
    for number, line in enumerate(lines, 1):
        for delimiter in ",;\t":
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
            header = [cell.strip().lower() for cell in cells]
            if "x" in header and "y" in header:
                known = [_COLUMNS[name] for name in header if name in _COLUMNS]
                if len(set(known)) < len(known):
                    raise StreamgazeError(f"the header on line {number} repeats a column; keep one of each")
                return number, delimiter, header
    raise StreamgazeError("no header names the columns x and y; start the CSV file with: name,x,y,group")


def _number(cell: str, column: str, line: int, decimal_comma: bool) -> float:
    cell = cell.replace("\N{MINUS SIGN}", "-")
    if not _NUMBER.fullmatch(cell):
        raise StreamgazeError(f"line {line} has {cell!r} for {column}; give a plain number, such as -3.5")
    if ("." if decimal_comma else ",") in cell:
        raise StreamgazeError(
            f"line {line} has {cell!r} for {column}, which could hold a decimal or a thousands mark; "
            "write every number with a decimal point and no thousands mark"
        )
    return float(cell.replace(",", "."))
