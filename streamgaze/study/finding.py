"""Which files of a study's folder are its recordings."""

import os
from collections.abc import Iterator
from pathlib import Path

from streamgaze.errors import StreamgazeError
from streamgaze.formats import EDF_START
from streamgaze.formats.text import first_bytes
from streamgaze.study.tables import HEADERS

SUFFIXES = (".asc", ".csv", ".tsv", ".txt", ".xdf")
EVENTS_START = b'{"type"'

_REPORT_START = "recording".encode("utf-8-sig")
_REPORT_TABLES = (
    *("summary", "quality", "alerts", "markers", "saccades", "trials", "areas", "area_transitions", "saccade_matrix"),
    *("structure", "regions", "links", "cluster_counts", "fixations", "phases", "locked", "gct", "comparison"),
)


def find_files(paths: list[Path]) -> list[Path]:
    """Files as they are; for a folder, the recordings in it and below.

    What may be a recording but cannot be read is among them, so that it is reported and not just missing.
    """
    files: dict[Path, Path] = {}
    for path in paths:
        found = _recordings_in(path) if os.path.isdir(path) else [path]
        if not found:
            raise StreamgazeError(f"{path} holds no recording ({', '.join(SUFFIXES)}); name the files themselves")
        for file in found:
            files.setdefault(file.parent.resolve() / file.name, file)
    return list(files.values())


def _recordings_in(top: Path) -> list[Path]:
    closed: list[Path] = []
    files = list(_walk(top, closed))
    found = [file for file in files if _is_recording(file)]
    converted = {file.name.lower().removesuffix(".gz") for file in found}
    edfs = (file for file in files if file.suffix.lower() == ".edf" and f"{file.stem.lower()}.asc" not in converted)
    return sorted([*found, *closed, *(file for file in edfs if _starts(file, EDF_START))])


def _walk(top: Path, closed: list[Path]) -> Iterator[Path]:
    """Every file that is not hidden or an editor's lock. Linked folders are followed, each folder once."""
    seen: set[str] = set()
    above = {str(parent) for parent in top.resolve().parents}
    for folder, folders, names in os.walk(top, onerror=lambda e: closed.append(Path(e.filename)), followlinks=True):
        real = os.path.realpath(folder)
        if real in seen or real in above:
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        yield from (Path(folder, name) for name in names if not name.startswith((".", "~$")))


def _is_recording(path: Path) -> bool:
    name = path.name.lower().removesuffix(".gz")
    # BIDS keeps other tables beside its samples.
    beside = name.endswith(".tsv") and name.startswith(("sub-", "participants")) and not name.endswith("_physio.tsv")
    return name.endswith(SUFFIXES) and not name.startswith("readme") and not beside and not _is_result(path)


def _is_result(path: Path) -> bool:
    """Written by `analyze` or `report`. Some of their tables have the columns t, x and y, and would pass for gaze."""
    if path.suffix == ".txt":
        return _starts(path, EVENTS_START)
    analyzed = path.stem in HEADERS and _starts(path, HEADERS[path.stem])
    return analyzed or (path.stem in _REPORT_TABLES and _starts(path, _REPORT_START))


def _starts(path: Path, start: bytes) -> bool:
    try:
        return first_bytes(path).startswith(start)
    except StreamgazeError:  # whoever opens it will say what is wrong
        return False
