"""Files that are read as part of another, and so are no recordings of their own."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from streamgaze.errors import StreamgazeError
from streamgaze.formats.text import first_bytes

_EVENTS_HEADER = b"type,t_start,t_end,duration,"


def exported_events(path: Path) -> Path | None:
    """The table of events that `export` wrote beside this table of samples."""
    events = path.with_name("events.csv" if path.name == "samples.csv" else f"{path.stem}_events.csv")
    return events if events.is_file() and _EVENTS_HEADER in first_bytes(events)[:40] else None


def without_companions(paths: Iterable[Path]) -> list[Path]:
    """One file for each recording: not the second eye of a BIDS pair, nor the events beside an exported table."""
    kept: list[Path] = []
    second_eyes: set[Path] = set()
    events: set[Path | None] = set()
    for path in paths:
        if path in second_eyes:
            continue
        kept.append(path)
        with suppress(StreamgazeError):  # whoever opens it will say what is wrong
            if path.name.endswith(("_physio.tsv", "_physio.tsv.gz")):
                from streamgaze.formats.bids import eye_files

                second_eyes.update(eye_files(path).values())
            elif path.suffix.lower() == ".csv":
                events.add(exported_events(path))
    return [path for path in kept if path not in events]
