"""The tables that go with a recording: its utterances, and the stimulus's corners in each frame."""

import csv
import io
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from statistics import median

from streamgaze.attention.scene import is_convex
from streamgaze.errors import StreamgazeError
from streamgaze.formats.text import bad_line, blocks, shown
from streamgaze.inputs import Input
from streamgaze.inputs.structure import Corners, Phase

MAX_BYTES = 64 << 20
_HEADER_LINES = 20
_SECONDS = r"(s|sec|seconds|ms)?"
_UTTERANCES = {
    "start": r"(t?start|onset|begin)(time)?" + _SECONDS,
    "end": r"(t?end|offset|stop)(time)?" + _SECONDS,
    "duration": "duration" + _SECONDS,
    "text": "text|utterance|name|label|phase",
}
_CORNER_NAMES = {"top_left": "lt|tl", "top_right": "rt|tr", "bottom_right": "rb|br", "bottom_left": "lb|bl"}
_CORNERS = {"t": "(t|time)" + _SECONDS} | {
    f"{corner}_{axis}": f"({corner.replace('_', '')}|{short}){axis}(px)?"
    for corner, short in _CORNER_NAMES.items()
    for axis in "xy"
}
_NUMBER = re.compile(r"[-+]?(\d{1,18}\.?\d*|\.\d+)(e[-+]?\d)?|[-+]?\d\.?\d*e[-+]?0\d", re.IGNORECASE)
_GROUPED = re.compile(r"-?\d{1,3}(?P<mark>[,.\s])\d{3}(?!(?P=mark))[.,]\d+")  # 1,234.5 or 1.234,5
_DECIMAL_COMMA = re.compile(r"\d,\d{1,20}(;|$)", re.MULTILINE)
_MISSING = ("", "nan", "na", "n/a", "#n/a", "null", "none", "-")
_STALE_S = 0.5  # corners are not held across a longer gap, unless the rows are that far apart anyway


class _Row:
    def __init__(self, path: Path, line: int, cells: dict[str, str], names: dict[str, str], decimal: str) -> None:
        self.path, self.line, self.cells, self._names, self._decimal = path, line, cells, names, decimal

    def number(self, role: str, text: str | None = None) -> float | None:
        text = self.cells.get(role, "") if text is None else text
        if text.lower() in _MISSING:
            return None
        plain = text.replace("\u2212", "-")
        if grouped := _GROUPED.fullmatch(plain):
            plain = plain.replace(grouped["mark"], "")
        # 1,234 and 1.234 could be over a thousand, unless that is the file's decimal mark.
        thousands = None if grouped else re.fullmatch(r"-?[1-9]\d{0,2}([,.])\d{3}", plain)
        plain = plain.replace(",", ".")
        if (thousands and thousands[1] != self._decimal) or not _NUMBER.fullmatch(plain):
            raise bad_line(self.path, self.line, f"{role} is {shown(self.cells[role])}; write a number such as 1234.5")
        return float(plain)

    def seconds(self, role: str) -> float:
        parts = [self.number(role, part) for part in self.cells.get(role, "").split(":")]
        if None in parts or len(parts) > 3:
            raise bad_line(
                self.path, self.line, f"{role} is {shown(self.cells.get(role, ''))}; write seconds or h:mm:ss.fff"
            )
        total = sum((part or 0) * 60.0**power for power, part in enumerate(reversed(parts)))
        return total / 1000 if len(parts) == 1 and self._names[role].endswith("ms") else total


def _rows(path: Path, roles: Mapping[str, str], needed: tuple[str, ...], wanted: str) -> Iterator[_Row]:
    """The rows under the first line that names the needed columns."""
    data = bytearray()
    for block in blocks(path):
        data += block.data
        if len(data) > MAX_BYTES:
            raise StreamgazeError(f"{path} is over {MAX_BYTES >> 20} MB; is it the right file?")
    text = data.decode()
    try:
        for separator in ",;\t|":
            reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=separator != "\t")
            for _, header in zip(range(_HEADER_LINES), reader, strict=False):
                keys = [re.sub(r"[\W_]", "", name.casefold()) for name in header]
                found = {role: [i for i, key in enumerate(keys) if re.fullmatch(p, key)] for role, p in roles.items()}
                if not all(found[role] for role in needed):
                    continue
                # Of several columns that could hold the text, the likeliest is used.
                found.get("text", []).sort(key=lambda i: roles["text"].index(keys[i]))
                if twice := next((role for role, at in found.items() if len(at) > 1 and role != "text"), None):
                    raise bad_line(path, reader.line_num, f"two columns could be {twice}; rename one")
                columns = {role: at[0] for role, at in found.items() if at}
                names = {role: keys[i] for role, i in columns.items()}
                decimal = "," if separator == ";" and _DECIMAL_COMMA.search(text) else "."
                for fields in reader:
                    if any(field.strip() for field in fields[len(header) :]):
                        raise bad_line(path, reader.line_num, "it has more cells than the header; quote any text")
                    cells = {role: fields[i].strip() for role, i in columns.items() if i < len(fields)}
                    if any(cells.values()) and fields != header and not fields[0].startswith("# "):
                        yield _Row(path, reader.line_num, cells, names, decimal)
                return
    except csv.Error as error:
        raise StreamgazeError(f"cannot read {path} as a table ({error}); save it as CSV in UTF-8") from error
    raise StreamgazeError(f"{path} has no header with {wanted}; add one, and save it as CSV in UTF-8")


def read_utterances(path: Path) -> list[Input]:
    """Phases, at seconds from the first sample. One with no end lasts until the next."""
    spoken = []
    for number, row in enumerate(_rows(path, _UTTERANCES, ("start", "text"), "the columns start and text"), 1):
        start, end = row.seconds("start"), None
        if row.cells.get("end", "").lower() not in _MISSING:
            end = row.seconds("end")
        elif row.cells.get("duration", "").lower() not in _MISSING:
            end = start + row.seconds("duration")
        if end is not None and end <= start:
            raise bad_line(path, row.line, f"it starts at {start:g} s and ends at {end:g} s; make it end later")
        spoken.append((start, end, row.cells.get("text") or f"utterance {number}"))
    if not spoken:
        raise StreamgazeError(f"{path} has a header but no utterances; add some, or leave the table out")
    spoken.sort(key=lambda utterance: utterance[0])
    phases: list[Input] = []
    for index, (start, end, text) in enumerate(spoken, 1):
        phases.append(Phase(start, text))
        if end is not None and (index == len(spoken) or end < spoken[index][0]):
            phases.append(Phase(end))
    return phases


def read_corners(path: Path) -> list[Input]:
    """Corners, at seconds from the first sample. A frame whose corners are impossible counts as out of view."""
    frames, usable = [], 0
    for row in _rows(path, _CORNERS, ("t",), "the columns t, top_left_x, top_left_y, top_right_x and so on"):
        pairs = [(row.number(f"{corner}_x"), row.number(f"{corner}_y")) for corner in _CORNER_NAMES]
        quad = [None if x is None or y is None else (x, y) for x, y in pairs]
        usable += (convex := is_convex(quad))
        frames.append(Corners(row.seconds("t"), *(quad if convex else ())))
    if not usable:
        raise StreamgazeError(
            f"no row of {path} has three or four corners that go round the stimulus; "
            f"give x and y of {', '.join(_CORNER_NAMES)}, in columns such as top_left_x"
        )
    frames.sort(key=lambda frame: frame.t)
    if len(frames) == 1:
        return list(frames)
    times = [frame.t for frame in frames]
    gaps = [later - t for t, later in zip(times, times[1:], strict=False)]  # noqa: RUF007
    hold_s = max(_STALE_S, 3 * median(gaps))
    stale = [Corners(t + hold_s) for t, gap in zip(times, [*gaps, 2 * hold_s], strict=True) if gap > hold_s]
    return sorted([*frames, *stale], key=lambda frame: frame.t)
