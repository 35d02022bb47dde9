"""Reading an XDF file from start to end in bounded memory, whatever has happened to it."""

import gzip
import io
import math
import zlib
from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from operator import attrgetter
from pathlib import Path

import numpy as np

from streamgaze.errors import StreamgazeError
from streamgaze.formats.xdf import chunks
from streamgaze.formats.xdf.chunks import Block, ClockOffset, Damaged, Stream

MAX_CHUNK_BYTES = 256 << 20
MAX_HEADER_BYTES = 16 << 20  # of all headers together
MAX_CHANNELS = 65_536

_READ_BYTES = 1 << 20
_MAX_REREAD_BYTES = 16 << 20
_HEAD_BYTES = 11  # the longest length, and a tag
_LAYOUT = attrgetter("name", "type", "channel_count", "format")


class _Window:
    """The bytes from the reading position on. It never seeks, since going back in a gzip file starts afresh."""

    def __init__(self, file: io.BufferedIOBase, size: float = math.inf) -> None:
        self._file, self.size = file, size
        self.data = b""
        self.at = self._before = 0
        self.ended = self.broken_off = False

    @property
    def position(self) -> int:
        return self._before + self.at

    def has(self, count: int) -> bool:
        held = len(self.data) - self.at
        if held < count and not self.ended:
            parts, goal = [self.data[self.at :]], max(count, min(2 * held, MAX_CHUNK_BYTES))
            while held < goal and not self.ended:
                try:
                    parts.append(self._file.read1(_READ_BYTES))
                except EOFError:
                    parts.append(b"")
                    self.broken_off = True
                held += len(parts[-1])
                self.ended = not parts[-1]
            self.data, self._before, self.at = b"".join(parts), self.position, 0
        return held >= count

    def head(self, ahead: int = 0) -> tuple[int, int, int]:
        """A chunk's tag, and how far ahead its content starts and ends."""
        self.has(ahead + _HEAD_BYTES)
        length, start = chunks.read_length(self.data, self.at + ahead)
        if length < 2 or start + 2 > len(self.data):
            raise Damaged
        return self.data[start] | self.data[start + 1] << 8, start + 2 - self.at, start + length - self.at

    def chunk_starts(self, ahead: int) -> bool:
        try:
            return chunks.FILE_HEADER <= self.head(ahead)[0] <= chunks.STREAM_FOOTER
        except Damaged:
            return False

    def pass_mark(self, mark: bytes) -> bool:
        """Go to just after the next `mark`, or to the end if there is none."""
        while (found := self.data.find(mark, self.at)) < 0:
            self.at = max(self.at, len(self.data) - len(mark) + 1)
            if not self.has(len(mark)):
                self.at = len(self.data)
                return False
        self.at = found + len(mark)
        return True


class XdfReader:
    """Gives the whole, sound chunks of a file, gzipped or not, and counts what it had to leave out."""

    def __init__(self, path: Path, salvage: bool = False, fixed: Iterable[Stream] = ()) -> None:
        """With `salvage`, a chunk beyond the limits is taken for damage instead of being refused.

        `fixed` is for a file that is known to have checksums: these streams stand in for headers that are damaged.
        """
        self.path = path
        self._salvage = salvage
        self._fixed = {stream.id: stream for stream in fixed}
        self._reset()

    def _reset(self) -> None:
        self.streams: dict[int, Stream] = {}
        self.counts: Counter[int] = Counter()  # samples of each stream, wanted or not
        self.closed: set[int] = set()  # streams that have a footer
        self.cut = False  # the file does not end with a whole chunk
        self.damaged_places = self.skipped_bytes = self.tail_bytes = 0
        self._last_stamps: dict[int, float] = {}
        self._header_bytes = self._reread = 0
        self._checksums: set[int] | None = set() if self._fixed else None

    @property
    def notes(self) -> list[str]:
        """What the user should know about the part that has been read."""
        notes = []
        if self.damaged_places:
            places = "1 place" if self.damaged_places == 1 else f"{self.damaged_places} places"
            notes.append(f"{self.path.name} is damaged in {places}; {self.skipped_bytes} bytes were left out")
        if self.cut:
            notes.append(
                f"{self.path.name} breaks off; {self.tail_bytes} bytes after its last sound chunk were left out"
            )
        return notes

    @property
    def closing_notes(self) -> list[str]:
        """Once all is read: whether the file ends after a whole chunk, but without its footers."""
        if self.cut or (self.closed and self.closed == self.streams.keys()):
            return []
        return [f"{self.path.name} was not closed, so it may lack the last moments of the run"]

    def read(self, wanted: Container[int] | None = None) -> Iterator[Stream | Block | ClockOffset]:
        """Headers, clock offsets, and the samples of the `wanted` stream ids (by default all), in the file's order."""
        self._reset()
        with self._opened() as window:
            yield from self._items(window, wanted)

    def file_header(self) -> bytes | None:
        """The XML of the file's header, if that is its first chunk and is sound. Nothing else is read."""
        with self._opened() as window, suppress(Damaged):
            tag, start, end = window.head()
            if tag == chunks.FILE_HEADER and end <= MAX_HEADER_BYTES and window.has(end):
                xml = window.data[window.at + start : window.at + end]
                chunks.read_xml(xml)
                return xml
        return None

    @contextmanager
    def _opened(self) -> Iterator[_Window]:
        try:
            with self.path.open("rb") as file:
                zipped = file.peek(2)[:2] == b"\x1f\x8b"
                window = _Window(gzip.GzipFile(fileobj=file)) if zipped else _Window(file, self.path.stat().st_size)
                window.has(len(chunks.MAGIC))
                if not window.data.startswith(chunks.MAGIC):
                    cause = "holds no data" if chunks.MAGIC.startswith(window.data) else "does not start with 'XDF:'"
                    raise StreamgazeError(f"{self.path} {cause}, so it is not an XDF file; is it the right file?")
                window.at = len(chunks.MAGIC)
                yield window
        except (gzip.BadGzipFile, zlib.error) as error:
            raise StreamgazeError(f"cannot unpack {self.path} ({error}); use another copy of it") from error
        except OSError as error:
            raise StreamgazeError(f"cannot read {self.path}: {error.strerror}; check the path") from error

    def _items(self, window: _Window, wanted: Container[int] | None) -> Iterator[Stream | Block | ClockOffset]:
        while window.has(1):
            whole = 0
            try:
                tag, start, end = window.head()
                if end > MAX_CHUNK_BYTES:
                    if tag == chunks.SAMPLES and window.position + end <= window.size:
                        self._refuse(f"a chunk of {end >> 20} MB", f"{MAX_CHUNK_BYTES >> 20} MB")
                    raise Damaged
                if not window.has(end):
                    raise Damaged
                whole, content = end, memoryview(window.data)[window.at + start : window.at + end]
                if stream := self._stand_in(tag, content):
                    yield self._add(stream)
                item = self._item(tag, content, wanted)
            except Damaged:
                self._skip(window, whole)
                continue
            window.at += end
            if item is not None:
                yield item
        self.cut |= window.broken_off

    def _skip(self, window: _Window, length: int) -> None:
        """Go on after a bad chunk if its length leads to another one, or else after the next boundary."""
        start = window.position
        # Stamps that count on from those in the lost part are unknown.
        self._last_stamps = {}
        # Looking inside bad chunks means reading them again, which must not come to more than the file itself.
        self._reread += length
        if length and (window.chunk_starts(length) or self._reread > start + _MAX_REREAD_BYTES):
            window.at += length
        elif not window.pass_mark(chunks.BOUNDARY_MARK):
            self.cut, self.tail_bytes = True, window.position - start
            return
        self.damaged_places += 1
        self.skipped_bytes += window.position - start

    def _refuse(self, found: str, limit: str) -> None:
        if self._salvage:
            raise Damaged
        raise StreamgazeError(
            f"{self.path} has {found}, and the limit is {limit}; `streamgaze repair` writes a copy without that part"
        )

    def _stand_in(self, tag: int, content: memoryview) -> Stream | None:
        """The fixed stream that a sound chunk belongs to, if its own header has been lost."""
        stream = self._fixed.get(int.from_bytes(content[:4], "little"))
        if stream is None or stream.id in self.streams or tag not in (chunks.SAMPLES, chunks.CLOCK_OFFSET):
            return None
        sound = stream.type == chunks.CHECKSUM_TYPE or zlib.crc32(content) in (self._checksums or ())
        return stream if sound else None

    def _item(
        self, tag: int, content: memoryview, wanted: Container[int] | None
    ) -> Stream | Block | ClockOffset | None:
        if tag == chunks.BOUNDARY and content == chunks.BOUNDARY_MARK:
            return None
        if tag in (chunks.FILE_HEADER, chunks.STREAM_HEADER):
            return self._header(tag, content)
        stream = self.streams.get(int.from_bytes(content[:4], "little"))
        if stream is None:
            raise Damaged
        if tag == chunks.STREAM_FOOTER and content[4:64].tobytes().lstrip().startswith(b"<"):
            self.closed.add(stream.id)
            return None
        if tag == chunks.SAMPLES and stream.type == chunks.CHECKSUM_TYPE:
            self._checksums = set(chunks.read_samples(stream, content, 0.0).values[:, :1].ravel().tolist())
        elif self._checksums is not None and zlib.crc32(content) not in self._checksums:
            raise Damaged
        if tag == chunks.SAMPLES:
            return self._samples(stream, content, wanted is None or stream.id in wanted)
        if tag == chunks.CLOCK_OFFSET and len(content) == chunks.OFFSET.size:
            _, t, offset = chunks.OFFSET.unpack(content)
            return ClockOffset(stream, t, offset) if math.isfinite(t + offset) else None
        raise Damaged

    def _header(self, tag: int, content: memoryview) -> Stream | None:
        if self._header_bytes + len(content) > MAX_HEADER_BYTES:
            self._refuse(f"{self._header_bytes + len(content)} bytes of headers", f"{MAX_HEADER_BYTES >> 20} MB")
        self._header_bytes += len(content)
        if tag == chunks.FILE_HEADER:
            chunks.read_xml(content.tobytes())
            return None
        stream = chunks.read_stream(content.tobytes())
        if stream.channel_count > MAX_CHANNELS:
            self._refuse(f"a stream of {stream.channel_count} channels", str(MAX_CHANNELS))
        fixed = self._fixed.get(stream.id, stream)
        if stream.id in self.streams or _LAYOUT(stream) != _LAYOUT(fixed):
            raise Damaged
        return self._add(stream)

    def _add(self, stream: Stream) -> Stream:
        self.streams[stream.id], self._last_stamps[stream.id] = stream, 0.0
        return stream

    def _samples(self, stream: Stream, content: memoryview, wanted: bool) -> Block | None:
        if not wanted:
            self.counts[stream.id] += chunks.count_samples(stream, content)[0]
            return None
        last_stamp = self._last_stamps.get(stream.id, math.nan)
        block = chunks.read_samples(stream, content, last_stamp)
        if last_stamp != last_stamp and self._checksums is None:
            known = ~np.isnan(block.stamps)
            block = Block(stream, block.stamps[known], block.values[known])
        if not len(block.stamps):
            return None
        self.counts[stream.id] += len(block.stamps)
        self._last_stamps[stream.id] = float(block.stamps[-1])
        return block


@dataclass
class Survey:
    """What a file holds, by stream id."""

    streams: dict[int, Stream]
    counts: Counter[int]
    offsets: dict[int, list[tuple[float, float]]]  # (t, offset) as in ClockOffset; every stream has a list
    notes: list[str]


def survey(path: Path) -> Survey:
    """One quick pass that decodes no samples. Headers and offsets may come anywhere in a file."""
    reader = XdfReader(path)
    offsets = defaultdict(list)
    for item in reader.read(wanted=()):
        if isinstance(item, ClockOffset):
            offsets[item.stream.id].append((item.t, item.offset))
    return Survey(reader.streams, reader.counts, {key: offsets[key] for key in reader.streams}, reader.notes)
