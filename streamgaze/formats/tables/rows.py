"""A table's rows, sorted into samples and markers, with times in seconds and positions still as they were written."""

import math
import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import polars as pl

from streamgaze.compiled import Floats
from streamgaze.config.table import EYES
from streamgaze.errors import StreamgazeError
from streamgaze.formats.tables.cells import LINE, MESSAGE, Cells
from streamgaze.formats.tables.header import Match
from streamgaze.formats.tables.units import SECONDS, time_unit
from streamgaze.formats.text import bad_line, shown
from streamgaze.inputs import Marker

_TEXTS = {"marker", "marker_value", "kind", "trial", "recording", "repeated", "blink"}
_TEXTS |= {eye + "valid" for eye in EYES}
_TRUE = ("1", "true", "valid", "yes")
_FALSE = ("0", "false", "no", "nan", "na", "n/a")
_MAX_S = 1e12
_RESTART_S = 0.1
_ROWS_TO_NOTICE = 3  # until clean-up has taken a restart for one, what follows would count as late


class Part(NamedTuple):
    """Some samples, as a column for each role; a `valid`, `blink` or `repeated` column is 1 or 0."""

    columns: dict[str, Floats]
    markers: list[Marker]


class Rows:
    def __init__(self, match: Match) -> None:
        self.notes: list[str] = []
        self._table, self._layout, self._roles, _ = match
        self._settings = settings = match.layout.table
        self._texts = {role: at for role, at in match.columns.items() if role in _TEXTS}
        self._numbers = {role: at for role, at in match.columns.items() if role not in _TEXTS}
        layout = match.layout
        self._cells = Cells(match.table, self._numbers, self._texts, self.notes, layout.message_kinds, layout.sparse)
        self._unit_s = 1.0 if settings.time_format else SECONDS[time_unit(match)]
        self._recording: str | None = None
        self._last_marker: str | None = None
        self._first_shift = self._shift = math.nan
        self._noted: set[str] = set()

    def __iter__(self) -> Iterator[Part]:
        for frame, t in self._stretches():
            sample = np.ones(len(frame), bool)
            if "kind" in self._roles:
                sample = _among(frame["kind"], self._layout.sample_kinds)
            if "tracker_us" in self._roles:
                t = self._refined(t, self._cells.numbers(frame, "tracker_us") / 1e6, sample)
            for row in np.flatnonzero(np.abs(t) > _MAX_S)[:1].tolist():
                problem = f"a time of {t[row]:.4g} seconds cannot be; correct it, or pass --time-unit ms, us or ns"
                raise bad_line(self._table.path, frame[LINE][row], problem)
            timed = ~np.isnan(t)
            self._note_left_out(frame, ~timed, "rows without a time")
            markers = self._markers(frame, t, sample, timed)
            if self._layout.message_kinds:
                markers += self._messages(frame, t, timed & ~sample)
            sample &= timed
            if not sample.all():
                frame, t = frame.filter(sample), t[sample]
            columns = {role: self._cells.numbers(frame, role) for role in self._numbers if role != "t"} | {"t": t}
            for role in self._texts:
                if role.endswith("valid"):
                    columns[role] = _among(frame[role], self._settings.valid or _TRUE).astype(float)
                elif role == "blink":
                    columns[role] = (frame[role].is_not_null().to_numpy() & ~_among(frame[role], _FALSE)).astype(float)
                elif role == "repeated":
                    columns[role] = _among(frame[role], _TRUE).astype(float)
            yield Part(columns, markers)

    def _stretches(self) -> Iterator[tuple[pl.DataFrame, Floats]]:
        """Rows and their times, cut where time restarts: a later trial's markers must not come with an earlier one."""
        for frame in self._cells:
            self._check_recording(frame)
            t = self._times(frame)
            timed = np.flatnonzero(~np.isnan(t))
            restarts = timed[1:][np.diff(t[timed]) < -_RESTART_S]
            edges = np.unique(np.r_[0, restarts, restarts + _ROWS_TO_NOTICE, len(t)].clip(0, len(t)))
            for start, stop in pairwise(edges.tolist()):
                yield frame[start:stop], t[start:stop]

    def _times(self, frame: pl.DataFrame) -> Floats:
        form = self._settings.time_format
        if not form:
            # Dividing keeps whole milliseconds as near to their decimal value as they can be.
            return self._cells.numbers(frame, "t") / round(1 / self._unit_s)
        text = frame["t"].str.strip_chars().replace("", None)
        try:
            dates = text.str.to_datetime(form, time_unit="us", strict=False)
        except pl.exceptions.PolarsError as error:
            raise StreamgazeError(
                f"table.time_format {form!r} is unusable; write it like '%Y-%m-%d %H:%M:%S%.f'"
            ) from error
        for row in (dates.is_null() & text.is_not_null()).arg_true()[:1]:
            problem = f"the time {shown(text[row])} is not of the form {form}; pass --set table.time_format=FORMAT"
            raise bad_line(self._table.path, frame[LINE][row], problem)
        return np.asarray(dates.dt.epoch("us").cast(pl.Float64) / 1e6)

    def _refined(self, t: Floats, tracker: Floats, sample: np.ndarray) -> Floats:
        """Every row on the tracker's finer clock, which is shifted to agree with the table's at the first sample."""
        shifts = pl.Series(np.r_[self._shift, np.where(sample, t - tracker, np.nan)]).fill_nan(None)
        known = shifts.drop_nulls()
        if not len(known):
            return t
        self._first_shift = known[0] if math.isnan(self._first_shift) else self._first_shift
        self._shift = known[-1]
        refined: Floats = t - shifts.forward_fill().fill_null(self._first_shift).to_numpy()[1:] + self._first_shift
        return refined

    def _markers(self, frame: pl.DataFrame, t: Floats, sample: np.ndarray, timed: np.ndarray) -> list[Marker]:
        """An event's own row is always a marker; a label that runs down the samples is one where it changes."""
        if "marker" not in self._roles or not len(frame):
            return []
        text, chosen = frame["marker"], ~sample
        if self._layout.message_kinds:
            chosen = np.zeros_like(sample)
        if len(labels := text.filter(sample & timed)):
            chosen[sample & timed] = labels.ne_missing(labels.shift(1, fill_value=self._last_marker)).to_numpy()
            self._last_marker = labels[-1]
        rows = np.flatnonzero(chosen & timed & text.is_not_null().to_numpy())
        values = frame["marker_value"].gather(rows) if "marker_value" in self._roles else [None] * len(rows)
        return [
            Marker(stamp, f"{name} {value or ''}".strip())
            for stamp, name, value in zip(t[rows].tolist(), text.gather(rows), values, strict=True)
        ]

    def _messages(self, frame: pl.DataFrame, t: Floats, others: np.ndarray) -> list[Marker]:
        """`others` are the rows that have a time and are not samples."""
        text, layout = frame[MESSAGE], self._layout
        kinds = " or ".join((*layout.sample_kinds, *layout.message_kinds))
        self._note_left_out(frame, others & text.is_null().to_numpy(), f"rows whose type is not {kinds}")
        self._note_left_out(frame, others & text.eq_missing("").to_numpy(), "messages without text")
        rows = np.flatnonzero(others & (text != "").fill_null(False).to_numpy())
        return [
            Marker(stamp, said.removeprefix(layout.message_prefix).strip())
            for stamp, said in zip(t[rows].tolist(), text.gather(rows), strict=True)
        ]

    def _note_left_out(self, frame: pl.DataFrame, rows: np.ndarray, what: str) -> None:
        if rows.any() and what not in self._noted:
            filled = frame.filter(rows).filter(pl.any_horizontal(pl.exclude(LINE).str.contains(r"\S")))
            if len(filled):
                self._noted.add(what)
                self.notes.append(f"{what} were left out; the first is line {filled[LINE][0]}")

    def _check_recording(self, frame: pl.DataFrame) -> None:
        if "recording" in self._roles and len(names := frame["recording"].drop_nulls()):
            self._recording = self._recording or names[0]
            for row in (frame["recording"] != self._recording).arg_true()[:1]:
                problem = f"a second recording, {shown(frame['recording'][row])}, begins; export one file for each"
                raise bad_line(self._table.path, frame[LINE][row], problem)


def _among(text: pl.Series, values: tuple[str, ...]) -> np.ndarray:
    """Whether each text is one of the values, in any letter case and with any zeros after a decimal mark."""
    wanted = {_plain(value) for value in values}
    fitting = [value for value in text.drop_nulls().unique() if _plain(value) in wanted]
    return text.is_in(fitting).fill_null(False).to_numpy(writable=True)


def _plain(text: str) -> str:
    if re.fullmatch(r"-?[0-9]+([.,][0-9]*)?([eE][-+]?[0-9]+)?", text):
        return repr(float(text.replace(",", ".")))
    return text.casefold()
