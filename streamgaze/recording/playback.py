"""Reading our own recordings: the same samples and inputs, in the same order, as the live pipeline had."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from streamgaze.config import STAGES, Config, make_config
from streamgaze.errors import StreamgazeError
from streamgaze.formats import open_file
from streamgaze.formats.xdf import Block, XdfReader
from streamgaze.inputs import Input, Tick
from streamgaze.recording import layout
from streamgaze.recording.layout import Header, read_header
from streamgaze.recording.parts import is_blank, join_runs
from streamgaze.samples import Samples
from streamgaze.source import Chunk, Recording

# These opened the source and the file back then. A file has no say in what is opened now.
_NOT_REPLAYED = ("record", "lsl", "table", "webcam", "sim")
_CHUNK_SAMPLES = 16_384
_WIDTHS = {id: width for width, id in layout.GAZE.items()}


def open_own_recording(path: Path, config: Config) -> Recording | None:
    """None for an XDF file that another program wrote."""
    header = read_header(path)
    return None if header is None else _open([path], header, config)


def open_run(paths: Sequence[Path], config: Config) -> Recording:
    """One of the groups that `join_runs` gives, as a single recording."""
    if len(paths) == 1:
        return open_file(paths[0], config)
    header = read_header(paths[0])
    if header is None or join_runs(paths) != [list(paths)]:
        raise StreamgazeError(f"{paths[0]} and the files after it are not the parts of one run; read them one by one")
    return _open(paths, header, config)


def _open(paths: Sequence[Path], header: Header, config: Config) -> Recording:
    notes: list[str] = []
    if header.first_sample:
        notes.append(
            f"{paths[0].name} begins {header.first_sample} samples into its run, so events can differ from live ones"
        )
    settings = _safe_settings(paths[0], header.settings, config.stages, notes)
    return Recording(paths[0].name, _Playback(header.first_sample, notes).chunks(paths), settings, notes)


def _safe_settings(path: Path, stored: dict[str, Any], listed: Sequence[str], notes: list[str]) -> dict[str, Any]:
    settings = {key: value for key, value in stored.items() if key not in _NOT_REPLAYED}
    try:
        config = make_config(settings)
    except StreamgazeError as error:
        raise StreamgazeError(f"{path} has settings that this streamgaze cannot use; upgrade it ({error})") from error
    # The calibration's weights are among the settings, so its file is not needed.
    settings["source"] = {"eye": config.source.eye}
    settings["stages"] = [name for name in config.stages if name in STAGES]
    notes += [
        f"the stage {name} was left out, since a file may not load code; list it in `stages` to run it"
        for name in config.stages
        if name not in STAGES and name not in listed
    ]
    return settings


class _Playback:
    """Puts each input back before the sample that it came before. Notes are added as damage is met."""

    def __init__(self, first_sample: int, notes: list[str]) -> None:
        self._notes = notes
        self._held: list[NDArray[np.float64]] = []
        self._held_from = self._next = first_sample  # the run's numbers for the first held sample, and the next one
        self._inputs: deque[tuple[int, Input]] = deque()
        self._missing = self._unknown = 0

    def chunks(self, paths: Sequence[Path]) -> Iterator[Chunk]:
        for index, path in enumerate(paths):
            if is_blank(path):
                self._notes.append(f"{path.name} was not closed, and holds no data")
                continue
            reader = XdfReader(path, fixed=layout.known_streams())
            yield from self._read(reader, with_context=index == 0)
            self._notes += reader.notes + reader.closing_notes
        yield from self._release()
        # A tick that follows samples which were cut off would make up a silence.
        rest = [item for _, item in self._inputs if not isinstance(item, Tick)]
        if rest:
            yield Chunk(inputs=rest)
        if self._missing:
            self._notes.append(f"{self._missing} samples of the run are missing, so events can differ from live ones")
        if self._unknown:
            self._notes.append(f"{self._unknown} commands were left out, as this streamgaze cannot read them")

    def _read(self, reader: XdfReader, with_context: bool) -> Iterator[Chunk]:
        batch_from = self._next
        for block in reader.read({*_WIDTHS, layout.INPUTS, layout.CHECKSUMS}):
            if not isinstance(block, Block):
                continue
            stream, values = block.stream, block.values
            shape = stream.format, stream.channel_count
            if stream.id == layout.CHECKSUMS and shape == ("int64", 2):
                batch_from = int(values[0, 1])
            elif stream.id == layout.INPUTS and shape == ("string", 1):
                if len(self._inputs) >= _CHUNK_SAMPLES:
                    yield from self._release()
                self._take_inputs(values[:, 0], with_context)
            elif stream.id in _WIDTHS and shape == ("double64", _WIDTHS[stream.id] - 1):
                rows = np.empty((len(values), _WIDTHS[stream.id]))
                rows[:, 0], rows[:, 1:] = block.stamps, values
                full = self._next - self._held_from >= _CHUNK_SAMPLES
                if full or batch_from > self._next or (self._held and self._held[0].shape[1] != rows.shape[1]):
                    yield from self._release()
                if batch_from > self._next:
                    self._missing += batch_from - self._next
                    self._held_from = self._next = batch_from
                self._held.append(rows)
                self._next += len(rows)

    def _take_inputs(self, texts: Iterable[str], with_context: bool) -> None:
        for text in texts:
            decoded = layout.decode_input(text)
            if decoded is None:
                self._unknown += 1
            elif with_context or not decoded[0].context:
                self._inputs.append((decoded[0].sample, decoded[1]))

    def _release(self) -> Iterator[Chunk]:
        """The held samples, split wherever an input came."""
        data = np.concatenate(self._held) if self._held else np.empty(0)
        inputs, first = self._inputs, self._held_from
        self._held, self._held_from = [], self._next
        start = first
        while start < self._next or (inputs and inputs[0][0] <= start):
            due = []
            while inputs and inputs[0][0] <= start:
                due.append(inputs.popleft()[1])
            stop = min(inputs[0][0], self._next) if inputs else self._next
            yield Chunk(Samples(data[start - first : stop - first]) if stop > start else None, due)
            start = stop
