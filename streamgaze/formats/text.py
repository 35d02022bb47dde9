"""A text file, gzipped or not, as blocks of whole lines."""

import gzip
import io
import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from streamgaze.errors import StreamgazeError

MAX_LINE_BYTES = 1 << 20
BLOCK_CHARS = 2 << 20


class Block(NamedTuple):
    """UTF-8 lines, each ending in a line feed. `cut` says that the file ends here, and did not end its last line."""

    first_line: int
    data: bytes
    cut: bool = False


@contextmanager
def _opened(path: Path) -> Iterator[io.BufferedReader | gzip.GzipFile]:
    try:
        if path.is_dir() and not os.access(path, os.R_OK):
            raise StreamgazeError(f"cannot look into the folder {path}; check its permissions")
        if path.exists() and not path.is_file():
            raise StreamgazeError(f"{path} is a folder or a pipe; name a file")
        with path.open("rb") as file:
            yield gzip.GzipFile(fileobj=file) if file.peek(2).startswith(b"\x1f\x8b") else file
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise StreamgazeError(
            f"{path} is a damaged or cut-off gzip file ({error}); copy it again, or unpack what is left with gzip -dc"
        ) from error
    except OSError as error:
        checked = "its permissions" if isinstance(error, PermissionError) else "the path"
        raise StreamgazeError(f"cannot read {path}: {error.strerror}; check {checked}") from error


def first_bytes(path: Path) -> bytes:
    with _opened(path) as file:
        return file.read(4096)


def blocks(path: Path, chars: int | None = None) -> Iterator[Block]:
    with _opened(path) as file, io.TextIOWrapper(file, "utf-8-sig", "backslashreplace") as text:
        line = 1
        while data := (text.read(chars or BLOCK_CHARS) + text.readline(MAX_LINE_BYTES + 1)).encode():
            _check_lengths(path, line, data)
            cut = not data.endswith(b"\n")
            yield Block(line, data + b"\n" if cut else data, cut)
            line += data.count(b"\n")


def _check_lengths(path: Path, first_line: int, data: bytes) -> None:
    start = 0
    while len(data) - start > MAX_LINE_BYTES:
        end = data.rfind(b"\n", start, start + MAX_LINE_BYTES + 1)
        if end < 0:
            line = first_line + data.count(b"\n", 0, start)
            raise bad_line(path, line, f"it is over the limit of {MAX_LINE_BYTES >> 20} MB; is this a file of gaze?")
        start = end + 1


def bad_line(path: Path, line: int, problem: str) -> StreamgazeError:
    return StreamgazeError(f"{path}, line {line}: {problem}")


def shown(text: str, width: int = 60) -> str:
    """A file's own text, made fit for a one-line message."""
    return repr(text if len(text) <= width else text[:width] + "...")
