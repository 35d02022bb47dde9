"""A coder's labels, from a column of the table that holds the gaze."""

import re
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import polars as pl

from streamgaze.compiled import Ints
from streamgaze.config import Config
from streamgaze.errors import StreamgazeError
from streamgaze.evaluate.scores import CLASSES
from streamgaze.formats.tables.cells import LINE, Cells, Table
from streamgaze.formats.tables.header import find_layouts
from streamgaze.formats.text import bad_line, first_bytes, shown

_SPELLINGS = {
    "fixation": ("fix",),
    "saccade": ("sac", "sacc"),
    "pso": ("glissade", "post saccadic oscillation"),
    "pursuit": ("sp", "smooth pursuit"),
    "blink": (),
    "other": ("", "noise", "unknown", "undefined", "unclassified", "loss", "na", "n/a", "nan", "null"),
}


def _plain(label: str) -> str:
    """One spelling for `Smooth_Pursuit` and `smooth pursuit`, and for `1` and `1.0`."""
    return re.sub(r"[.,]0+$", "", re.sub(r"[\s_-]+(?=\D)", " ", label.strip().casefold()))


def vocabulary(codes: Mapping[str, str]) -> dict[str, int]:
    """The class of each label: the usual names, and the user's own `codes`."""
    known = {word: CLASSES.index(name) for name, words in _SPELLINGS.items() for word in (name, *words)}
    for code, name in codes.items():
        if _plain(name) not in known:
            raise StreamgazeError(f"the code {shown(code)} stands for {shown(name)}; use one of {', '.join(CLASSES)}")
    return known | {_plain(code): known[_plain(name)] for code, name in codes.items()}


def _find_column(table: Table, column: str | None) -> int:
    if column:
        found = [index for index, name in enumerate(table.names) if _plain(name) == _plain(column)]
    else:
        found = [index for index, name in enumerate(table.names) if "label" in name.casefold()]
    if len(found) == 1:
        return found[0]
    if found and column:
        raise StreamgazeError(f"{table.path} has {len(found)} columns called {shown(column)}; rename all but one")
    problem = "has several columns of labels" if found else f"has no column {shown(column) if column else 'of labels'}"
    names = ", ".join(shown(table.names[index], 30) for index in (found or range(len(table.names)))[:40])
    raise StreamgazeError(f"{table.path} {problem}; pass --labels with one of {names}")


def read_labels(path: Path, config: Config, column: str | None, classes: Mapping[str, int]) -> Ints:
    """A class for each row that has a time."""
    if path.suffix.casefold() == ".asc" or first_bytes(path).startswith(b"XDF:"):
        raise StreamgazeError(f"{path} cannot hold labels; give a table of samples with a column of them")
    match = find_layouts(path, config.table)[0]
    cells = Cells(match.table, {"t": match.columns["t"]}, {"label": _find_column(match.table, column)}, [], ragged=True)
    parts = [np.empty(0, np.int64)]
    for block in cells:
        frame = block.filter(~np.isnan(cells.numbers(block, "t")))
        labels = frame["label"].fill_null("")
        meanings = {label: classes.get(_plain(label)) for label in labels.unique(maintain_order=True)}
        for label, meaning in meanings.items():
            if meaning is None:
                problem = f"the label {shown(label)} is not known; say what each stands for, as in --codes 1=fixation"
                raise bad_line(path, frame[LINE].filter(labels == label)[0], f"{problem},2=saccade")
        parts.append(labels.replace_strict(meanings, return_dtype=pl.Int64).to_numpy())
    return np.concatenate(parts)
