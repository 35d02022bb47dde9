"""A text file, gzipped or not, as blocks of whole lines."""

import gzip
from pathlib import Path

from streamgaze.errors import StreamgazeError


def first_bytes(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return (gzip.open(file) if file.peek(2)[:2] == b"\x1f\x8b" else file).read(4096)
    except OSError as error:
        raise StreamgazeError(f"cannot read {path}: {error.strerror or error}; check the path") from error
