"""Gaze files. Every reader streams in blocks and delivers seconds and degrees."""

from __future__ import annotations

import re
from pathlib import Path
from typing import TYPE_CHECKING

from streamgaze.errors import StreamgazeError
from streamgaze.formats.text import first_bytes
from streamgaze.loading import load

if TYPE_CHECKING:
    from streamgaze.config import Config
    from streamgaze.source import Recording

EDF_START = b"SR_RESEARCH"
_NOT_TEXT = {
    EDF_START: "is an EyeLink EDF file; convert it to .asc with SR Research's edf2asc",
    b"PK\x03\x04": "is a spreadsheet or a zip archive; save the table as CSV, or unpack it",
    b"\xff\xfe": "is UTF-16 text; save it as UTF-8",
    b"\xfe\xff": "is UTF-16 text; save it as UTF-8",
}
_CONTROL = re.compile(rb"[\0-\x08\x0e-\x1a]")
_EYELINK = re.compile(rb"^(\*\* (CONVERTED FROM|TYPE: EDF)|(MSG|START)\t *\d)", re.MULTILINE)


def open_file(path: Path | str, config: Config) -> Recording:
    """Recognise a file, gzipped or not, and open it with its reader."""
    path = Path(path)
    head = first_bytes(path)
    name = path.name.lower().removesuffix(".gz")
    if head.startswith(b"XDF:"):
        own: Recording | None = load("streamgaze.recording:open_own_recording")(path, config)
        recording: Recording = own or load("streamgaze.formats.xdf_gaze:open_xdf")(path, config)
        return recording
    if not head:
        raise StreamgazeError(f"{path} is empty; export or copy it again")
    for start, problem in _NOT_TEXT.items():
        if head.startswith(start):
            raise StreamgazeError(f"{path} {problem}")
    if name.endswith(".xdf") or len(_CONTROL.findall(head)) > 2 + len(head) // 50:
        raise StreamgazeError(f"{path} is not in a known format; give an XDF file, an EyeLink .asc file or a table")
    if _EYELINK.search(head) or (name.endswith(".asc") and not config.table.columns):
        from streamgaze.formats.eyelink import open_asc

        return open_asc(path, config)
    if name.endswith(("_physio.tsv", "_physio.json")):
        from streamgaze.formats.bids import open_bids

        return open_bids(path, config)
    if re.search(r"^sub-.*_(physio)?events\.(tsv|json)$", name):
        raise StreamgazeError(f"{path} holds BIDS events; name the _physio.tsv.gz file, which is read with them")
    from streamgaze.formats.tables import open_table

    return open_table(path, config)
