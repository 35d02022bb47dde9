"""Tidy tables of a study: a row for each event, window, trial and verdict."""

import csv
import io
from bisect import bisect_right
from pathlib import Path
from typing import Any

import msgspec

from streamgaze.config.core import TrialSettings
from streamgaze.errors import StreamgazeError
from streamgaze.events import Event
from streamgaze.events.gct import GctWindow
from streamgaze.events.movements import End
from streamgaze.events.scanpath import Measures, ScanpathEvent
from streamgaze.events.session import MarkerEvent
from streamgaze.events.triggers import TriggerVerdict
from streamgaze.formats.export.cells import as_text, event_rows
from streamgaze.outputs import Drafts, check_name

_FIRST = ("file", "trial")
COLUMNS = {
    "events": (
        *_FIRST,
        *("type", "t_start", "t_end", "duration", "x", "y", "x_start", "y_start", "amplitude", "peak_velocity"),
        *("truncated", "text"),
    ),
    "windows": (
        *_FIRST,
        *("t_start", "t_end", "partial", "n_samples", "n_lost", "n_clusters", "count", "target_present"),
        *("target_inside", "delayed", "x", "y", "target_x", "target_y", "target_error"),
    ),
    "trials": (*_FIRST, "t_start", "t_end", "truncated", *Measures.__struct_fields__),
    "verdicts": (*_FIRST, "name", "verdict", "reason", "t_fired", "t_flip", "t_deadline", "margin_s"),
}
HEADERS = {table: ",".join(columns).encode() for table, columns in COLUMNS.items()}


class Tables:
    """One run's rows. An event or window belongs to the trial in which it starts."""

    def __init__(self, name: str, trials: TrialSettings) -> None:
        self._name, self._trials = as_text(name), trials
        self._changes: list[tuple[float, str]] = []  # when the trial changed, and to which
        self._text = {table: io.StringIO() for table in COLUMNS}

    def add(self, events: list[Event]) -> None:
        for event in events:
            if isinstance(event, MarkerEvent) and (self._trials.started(event.text) or self._trials.ends(event.text)):
                self._changes.append((event.t, as_text(self._trials.started(event.text) or "")))
        self._write("events", event_rows(event for event in events if isinstance(event, End | MarkerEvent)))
        self._write("windows", [event.to_dict() for event in events if isinstance(event, GctWindow)])
        finals = [event for event in events if isinstance(event, ScanpathEvent) and event.final]
        self._write("trials", [self._trial_row(event) for event in finals])
        self._write("verdicts", [self._verdict_row(event) for event in events if isinstance(event, TriggerVerdict)])

    @staticmethod
    def _verdict_row(event: TriggerVerdict) -> dict[str, Any]:
        texts = {"trial": as_text(event.trial or ""), "name": as_text(event.name or "")}
        return event.to_dict() | texts | {"t_start": event.t, "t_flip": event.t}

    @staticmethod
    def _trial_row(event: ScanpathEvent) -> dict[str, Any]:
        row = {"trial": as_text(event.trial or ""), "t_start": event.t_start, "t_end": event.t}
        return row | {"truncated": event.truncated} | msgspec.structs.asdict(event.measures)

    def _write(self, table: str, rows: list[dict[str, Any]]) -> None:
        writer = csv.DictWriter(self._text[table], COLUMNS[table], extrasaction="ignore")
        for row in rows:
            at = bisect_right(self._changes, row["t_start"], key=lambda change: change[0])
            writer.writerow({"file": self._name, "trial": self._changes[at - 1][1] if at else ""} | row)

    def text(self, table: str) -> str:
        return self._text[table].getvalue()


class TableFiles:
    def __init__(self, folder: Path, drafts: Drafts) -> None:
        check_name(folder, folder=True)
        paths = {table: folder / f"{table}.csv" for table in COLUMNS}
        for table, path in paths.items():
            refuse_other_file(path, HEADERS[table])
        self._files = {table: drafts.create(path) for table, path in paths.items()}
        for table, file in self._files.items():
            file.write(HEADERS[table] + b"\r\n")

    def write(self, tables: Tables) -> None:
        for table, file in self._files.items():
            file.write(tables.text(table).encode())


def refuse_other_file(path: Path, own_start: bytes) -> None:
    """An earlier result may be replaced, but a recording named by mistake must not be."""
    if path.is_file():
        with path.open("rb") as file:
            if file.read(len(own_start)) not in (b"", own_start):
                raise StreamgazeError(f"{path} exists and is not an earlier result; choose another name")
