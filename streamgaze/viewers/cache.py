"""Features on disk, filed under the pixels and weights that they came from, so that none is ever stale."""

import hashlib
import os
import sqlite3
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from streamgaze.errors import StreamgazeError
from streamgaze.viewers.viewports import Image

Features = NDArray[np.float32]

MAX_ROWS = 250_000  # 2 GB of ResNet's features; the oldest go first


def default_cache() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "streamgaze" / "viewports-1.sqlite"


def cached(file: Path, model: bytes, views: Sequence[Image], compute: Callable[[list[Image]], Features]) -> Features:
    """The features of each view; only those that `file` lacks are computed."""
    keys = [hashlib.sha256(model + view.tobytes()).digest() for view in views]
    file.parent.mkdir(parents=True, exist_ok=True)
    try:
        with closing(sqlite3.connect(file, timeout=60)) as database, database:
            database.execute("CREATE TABLE IF NOT EXISTS features (key BLOB PRIMARY KEY, value BLOB)")
            marks = ",".join("?" * len(keys))
            found = dict(database.execute(f"SELECT key, value FROM features WHERE key IN ({marks})", keys))
            if missing := {key: view for key, view in zip(keys, views, strict=True) if key not in found}:
                new = dict(zip(missing, (row.tobytes() for row in compute(list(missing.values()))), strict=True))
                database.executemany("INSERT OR IGNORE INTO features VALUES (?, ?)", new.items())
                database.execute("DELETE FROM features WHERE rowid <= last_insert_rowid() - ?", (MAX_ROWS,))
                found |= new
    except sqlite3.Error as error:
        raise StreamgazeError(
            f"cannot use the feature cache {file} ({error}); delete it, or free some space"
        ) from error
    return np.stack([np.frombuffer(found[key], np.float32) for key in keys])
