"""A table's rows as columns of numbers and text, a block at a time. What cannot be read is refused by line."""

import csv
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

import numpy as np
import polars as pl

from streamgaze.compiled import Floats
from streamgaze.formats.export.cells import as_text
from streamgaze.formats.text import MAX_LINE_BYTES, Block, bad_line, blocks, shown

LINE = "#"  # the column of line numbers
MESSAGE = "message text"  # the column of what message rows say; empty in other rows
_MISSING = ["", "nan", "na", "n/a", "#n/a", "null", "none", ".", "-"]
_PLAIN = "\x1f"  # separates fields once their quotes are off
_TOTAL = re.compile(rb"(totals?|sum|mean|average):?[\t,;|\x1f]", re.IGNORECASE)
_END = "\x1e"


@dataclass(frozen=True)
class Table:
    path: Path
    separator: str
    names: tuple[str, ...]
    first_line: int  # of the data
    preamble: str = ""


def split(line: str, separator: str) -> list[str]:
    try:
        return [field.strip() for field in next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])]
    except csv.Error:
        return []


class Cells:
    """`numbers` and `texts` name the wanted columns, by index.

    A row whose `kind` is among `message_kinds` may have any number of fields. Others may lack only `sparse` columns,
    unless `ragged` lets all pass, for a table whose rows are checked by another reading.
    """

    def __init__(
        self,
        table: Table,
        numbers: Mapping[str, int],
        texts: Mapping[str, int],
        notes: list[str],
        message_kinds: Iterable[str] = (),
        sparse: Iterable[str] = (),
        ragged: bool = False,
    ) -> None:
        self._table, self._numbers, self._texts, self._notes = table, numbers, texts, notes
        self._message_kinds = [kind.lower() for kind in message_kinds]
        self._ragged = ragged
        spare = {"", *map(str.lower, sparse)}
        self._width = max(index for index, name in enumerate(table.names, 1) if name.lower() not in spare or index == 1)
        self._marks: dict[str, tuple[int, str]] = {}  # decimal marks: a line and a value where each was seen

    def __iter__(self) -> Iterator[pl.DataFrame]:
        for block, separator in self._unquoted():
            self._refuse_totals(block)
            frame = self._parse(block, separator)
            messages = self._messages(frame, block, separator) if self._message_kinds else {}
            if self._message_kinds:
                said = pl.int_range(pl.len()).replace_strict(messages, default=None, return_dtype=pl.String)
                frame = frame.with_columns(said.alias(MESSAGE))
            uneven = self._uneven(block, separator, messages)
            if len(uneven):
                frame = frame.filter(~pl.col(LINE).is_in((uneven + block.first_line).tolist()))
            yield frame

    def _unquoted(self) -> Iterator[tuple[Block, str]]:
        table, waiting = self._table, b""
        for line, data, cut in blocks(table.path):
            if line < table.first_line:
                line, data = (
                    table.first_line,
                    b"".join(data.split(b"\n", table.first_line - line)[table.first_line - line :]),
                )
            if not data:
                continue
            if waiting or b'"' in data or table.separator == " ":
                line -= waiting.count(b"\n")
                data, waiting = self._without_quotes(line, waiting + data)
                if data:
                    yield Block(line, data, cut), _PLAIN
                line += data.count(b"\n")
            else:
                yield Block(line, data, cut), table.separator
            if len(waiting) > MAX_LINE_BYTES:
                break
        if waiting:
            raise bad_line(table.path, line, "a quotation mark is never closed; close or delete it")

    def _without_quotes(self, first_line: int, data: bytes) -> tuple[bytes, bytes]:
        """Rows with plain separators, on the lines where they began; and a last row whose quotes are still open."""
        lines = re.findall(r".*\n", data.decode().replace(_PLAIN, " "))
        reader = csv.reader([*lines, _END], delimiter=self._table.separator, skipinitialspace=True)
        rows: list[str] = []
        try:
            for row in reader:
                if reader.line_num > len(lines):
                    break
                rows.append(_PLAIN.join(row).replace("\n", " ") + "\n")
                rows += ["\n"] * (reader.line_num - len(rows))
        except csv.Error as error:
            problem = f"a quotation mark is never closed, or a field is too long ({error}); correct the line"
            raise bad_line(self._table.path, first_line + len(rows), problem) from error
        return "".join(rows).encode(), "".join(lines[len(rows) :]).encode()

    def _refuse_totals(self, block: Block) -> None:
        """A spreadsheet's last row of sums would pass for a sample if its label is in a column that is not read."""
        data = block.data.rstrip(b"\n\t ,;|\x1f")
        last = data.rfind(b"\n") + 1
        if _TOTAL.match(data, last) and not _TOTAL.match(data, data.rfind(b"\n", 0, max(last - 1, 0)) + 1):
            raise bad_line(self._table.path, block.first_line + data.count(b"\n"), "it is a row of totals; delete it")

    def _messages(self, frame: pl.DataFrame, block: Block, separator: str) -> dict[int, str]:
        """By row: what follows its time, kind and trial. The text may hold separators, or be in any column."""
        rows = frame["kind"].str.to_lowercase().is_in(self._message_kinds).arg_true().to_list()
        lines = block.data.split(b"\n") if rows else []
        taken = {self._numbers["t"], self._texts["kind"], self._texts.get("trial", -1)}
        messages = {}
        for row in rows:
            fields = ["" if at in taken else field for at, field in enumerate(lines[row].decode().split(separator))]
            words = fields[max(taken) + 1 :]
            if len(fields) == len(self._table.names):
                # A spreadsheet has filled the row out, and what stands apart is some other column's.
                runs = groupby([*words, "", *fields], lambda field: bool(field.strip()))
                words = next((list(run) for filled, run in runs if filled), [])
            messages[row] = self._table.separator.join(words).strip(f"{self._table.separator} \t")
        return messages

    def _uneven(self, block: Block, separator: str, messages: Mapping[int, str]) -> np.ndarray:
        """Rows to leave out because they are short. Where fields could have shifted, the table is refused."""
        mark, names = separator.encode(), self._table.names
        outline = block.data.translate(None, bytes(set(range(256)) - {mark[0], ord("\n")}))
        rows, rest = divmod(len(outline), len(names))
        if not rest and outline == (mark * (len(names) - 1) + b"\n") * rows:
            return np.empty(0, np.int64)
        counts = np.diff(np.flatnonzero(np.frombuffer(outline, np.uint8) == ord("\n")), prepend=-1)
        lines = block.data.split(b"\n")
        short = []
        for row in np.flatnonzero((counts < self._width) | (counts > len(names))).tolist():
            text, count = lines[row].rstrip(mark + b" \t"), int(counts[row])
            if not text or row in messages or (count > len(names) and text.count(mark) < len(names)):
                continue
            if block.cut and row == len(counts) - 1 and count < self._width:
                self._notes.append(f"the file is cut off: its last line ({block.first_line + row}) was left out")
                short.append(row)
            elif not self._ragged:
                hint = "correct or delete the line"
                if count > len(names) and separator == ",":
                    hint = "decimal commas need semicolons or tabs between the fields"
                found = shown(text.decode().replace(_PLAIN, self._table.separator))
                problem = f"{found} has {count} fields where the header has {self._width}; {hint}"
                raise bad_line(self._table.path, block.first_line + row, problem)
        return np.array(short, np.int64)

    def _parse(self, block: Block, separator: str) -> pl.DataFrame:
        wanted = {**self._numbers, **self._texts}
        header = separator.join(map(str, range(len(self._table.names))))
        frame = pl.read_csv(
            f"{header}\n".encode() + block.data,
            columns=sorted(set(wanted.values())),
            separator=separator,
            quote_char=None,
            infer_schema=False,
            truncate_ragged_lines=True,
        )
        return frame.select(
            (pl.int_range(pl.len()) + block.first_line).alias(LINE),
            *(pl.col(str(index)).alias(name) for name, index in self._numbers.items()),
            *(
                pl.col(str(index)).str.strip_chars().replace("", None).alias(name)
                for name, index in self._texts.items()
            ),
        )

    def numbers(self, frame: pl.DataFrame, name: str) -> Floats:
        """A column of a frame, or of some of its rows, with NaN for missing values."""
        text = frame[name]
        values = text.cast(pl.Float64, strict=False)
        if values.null_count() > text.null_count():
            text = text.str.strip_chars().str.replace("\u2212", "-", literal=True)
            self._note_mark(frame, text, ",")
            values = text.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
            wrong = values.is_null() & ~text.str.to_lowercase().is_in(_MISSING)
            if wrong.any():
                row = wrong.arg_true()[0]
                column = shown(self._table.names[self._numbers[name]])
                problem = f"{shown(text[row])} in the column {column} is not a number; correct it, or leave it empty"
                raise bad_line(self._table.path, frame[LINE][row], problem)
        self._note_mark(frame, text, ".")
        numbers = values.to_numpy(writable=True)
        numbers[np.isinf(numbers)] = np.nan
        return numbers

    def _note_mark(self, frame: pl.DataFrame, text: pl.Series, mark: str) -> None:
        """With both marks in a table, one of them groups thousands, and 1,234 could be either number."""
        if mark in self._marks:
            return
        rows = text.str.contains(rf"\d[{mark}]\d+$").arg_true()
        if len(rows):
            self._marks[mark] = frame[LINE][rows[0]], text[rows[0]]
        if len(self._marks) == 2:
            (first_line, first), (line, value) = sorted(self._marks.values())
            problem = (
                f"{shown(value)} and {shown(first)} (line {first_line}) mix commas and points; "
                "save the table with one decimal mark and no thousands separator"
            )
            raise bad_line(self._table.path, line, problem)


def timed_texts(table: Table, time: str, *names: str) -> Iterator[tuple[float, str]]:
    """Each row's time, with the first text that it has in the named columns."""
    texts = {name: table.names.index(name) for name in names if name in table.names}
    if time in table.names and texts:
        cells = Cells(table, {time: table.names.index(time)}, texts, [])
        for frame in cells:
            first = frame.select(pl.coalesce(pl.col(name).replace("n/a", None) for name in texts)).to_series()
            for t, text in zip(cells.numbers(frame, time).tolist(), first, strict=True):
                if abs(t) < 1e18 and text is not None:
                    yield t, text[1:] if as_text(text[1:]) == text else text  # without the guard against formulas
