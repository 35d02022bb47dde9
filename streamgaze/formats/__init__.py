"""Gaze files. Every reader streams in blocks and delivers seconds and degrees."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from streamgaze.loading import load

if TYPE_CHECKING:
    from streamgaze.config import Config
    from streamgaze.source import Recording


def open_file(path: Path, config: Config) -> Recording:
    """Recognise a file, gzipped or not, by its content."""
    from streamgaze.formats.text import first_bytes

    path = Path(path)
    if first_bytes(path).startswith(b"XDF:"):
        own: Recording | None = load("streamgaze.recording:open_own_recording")(path, config)
        recording: Recording = own or load("streamgaze.formats.xdf_gaze:open_xdf")(path, config)
        return recording
    from streamgaze.formats.table import open_table

    return open_table(path, config)
