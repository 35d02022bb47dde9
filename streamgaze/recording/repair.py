"""A sound copy of a cut or damaged XDF file."""

from dataclasses import dataclass
from pathlib import Path

from streamgaze.errors import StreamgazeError
from streamgaze.formats.export.files import NewFiles
from streamgaze.formats.xdf import Block, Stream, XdfReader, chunks, writer
from streamgaze.outputs import check_name
from streamgaze.recording.layout import DamagedHeader, known_streams, read_header


@dataclass
class Repaired:
    samples: list[tuple[str, int]]  # each stream's name, and how many it has
    notes: list[str]


def repair(path: Path, out: Path) -> Repaired:
    """Copy every whole, sound chunk of any program's file, and end each stream with a true footer."""
    if path.is_dir():
        raise StreamgazeError(f"{path} is a folder; name one of its files (a crash cuts only the last of a run)")
    check_name(out, ".xdf")
    xml, footers, notes = XdfReader(path).file_header(), writer.Footers(), []
    try:
        own = read_header(path) is not None
    except DamagedHeader:
        own, xml = True, None
        notes.append("the stored settings were damaged and have been left out")
    except StreamgazeError:
        own = False  # a format that this version cannot replay is still XDF
    reader = XdfReader(path, salvage=True, fixed=known_streams() if own else ())
    with NewFiles() as files:
        file = files.create(out)
        file.write(chunks.MAGIC + bytes(writer.Piece(chunks.FILE_HEADER, xml) if xml else writer.file_header()))
        for item in reader.read():
            if isinstance(item, Stream):
                footers.add(item)
                file.write(bytes(writer.stream_header(item)))
            elif isinstance(item, Block):
                footers.add(item.stream, len(item.stamps), item.stamps.item(0), item.stamps.item(-1))
                if item.stream.type == chunks.CHECKSUM_TYPE:
                    file.write(bytes(writer.BOUNDARY))
                file.write(bytes(writer.samples(*item)))
            else:
                file.write(bytes(writer.clock_offset(*item)))
        file.write(bytes(footers))
    notes += reader.closing_notes
    return Repaired([(stream.name, reader.counts[id]) for id, stream in reader.streams.items()], notes + reader.notes)
