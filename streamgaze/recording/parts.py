"""Which files belong to one run."""

import logging
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from streamgaze.errors import StreamgazeError
from streamgaze.formats.xdf import chunks
from streamgaze.recording.layout import named_part, read_header

_MAX_BLANK_BYTES = 1 << 20


def is_blank(path: Path) -> bool:
    """Whether it is a part that never got its first batch: after a crash it is empty, zeros, or some of a header."""
    with suppress(OSError):
        if named_part(path) and path.stat().st_size < _MAX_BLANK_BYTES:
            return chunks.BOUNDARY_MARK not in path.read_bytes()
    return False


def join_runs(paths: Iterable[Path]) -> list[list[Path]]:
    """Group the consecutive files of each run, in order. Any other file is a group of its own."""
    found: dict[tuple[str, int], tuple[int, Path]] = {}
    headless: set[tuple[str, int]] = set()
    groups: list[list[tuple[int, Path]]] = []
    for position, path in enumerate(paths):
        try:
            header = read_header(path)
        except StreamgazeError:
            header = None  # whoever opens it will say why
        key = (header.run, header.part) if header else named_part(path)
        if key is None or key in found:
            groups.append([(position, path)])
        else:
            found[key] = position, path
            if not header:
                headless.add(key)
    following = None
    for run, part in sorted(found):
        joins = (run, part) == following
        if not joins:
            groups.append([])
        groups[-1].append(found[run, part])
        # A file without its settings can go on with a run, but not begin one.
        following = (run, part + 1) if joins or (run, part) not in headless else None
    return _without_blanks([[path for _, path in group] for group in sorted(groups, key=min)])


def _without_blanks(groups: list[list[Path]]) -> list[list[Path]]:
    """A run that was killed as it began must not stand in the way of the others."""
    kept = [group for group in groups if not all(map(is_blank, group))] or groups
    if len(kept) < len(groups):
        for first, *_ in (group for group in groups if group not in kept):
            logging.getLogger("streamgaze").warning("note: %s holds no data, and was left out", first)
    return kept
