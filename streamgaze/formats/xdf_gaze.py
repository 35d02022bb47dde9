"""Gaze and markers from other programs' XDF files, read through the same profiles as a live stream."""

import math
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from streamgaze.config import Config
from streamgaze.config.core import Geometry
from streamgaze.errors import StreamgazeError
from streamgaze.formats.markers import MarkerQueue
from streamgaze.formats.xdf import Block, Survey, XdfReader, survey
from streamgaze.profiles.decoder import Decoder
from streamgaze.profiles.description import Description, describe
from streamgaze.profiles.markers import MarkerReader, Told, holds_markers
from streamgaze.profiles.matching import candidates, is_called, list_streams, only
from streamgaze.profiles.offsets import RecordedClock
from streamgaze.source import Chunk, Recording

_BATCH_VALUES = 1 << 18
_PICK = "--set lsl.stream="


def open_xdf(path: Path, config: Config) -> Recording:
    contents = survey(path)
    streams = {key: describe(stream.info) for key, stream in contents.streams.items()}
    try:
        gaze = _gaze_stream(streams, contents, config)
        decoder = Decoder(streams[gaze], config, live=False)
    except StreamgazeError as error:
        raise StreamgazeError("; ".join([f"{path}: {error}", *contents.notes])) from error
    wanted = config.lsl.markers
    sources = {key: s for key, s in streams.items() if (is_called(s, wanted) if wanted else holds_markers(s))}
    if wanted and not sources:
        raise StreamgazeError(
            f"{path} has no stream {wanted!r}; give --markers one of {list_streams([*streams.values()])}"
        )
    inputs = _read_inputs(path, contents, sources, decoder.geometry) if sources else []
    notes = [*contents.notes, *decoder.notes]
    if inputs:
        notes.append(f"markers and targets come from {', '.join(repr(stream.name) for stream in sources.values())}")
    return Recording(path.name, _chunks(path, contents, gaze, decoder, MarkerQueue(inputs)), decoder.settings, notes)


def _gaze_stream(streams: dict[int, Description], contents: Survey, config: Config) -> int:
    matches = candidates([*streams.values()], None, config.lsl.stream, config)
    keys = [key for key, stream in streams.items() if stream in matches]
    if not keys:
        wanted = f"named {config.lsl.stream!r}" if config.lsl.stream else "of gaze"
        raise StreamgazeError(
            f"there is no stream {wanted} (its streams: {list_streams([*streams.values()])}); "
            f"if one of them is gaze, pass {_PICK}NAME and --channels"
        )
    filled = [key for key in keys if contents.counts[key]]
    if not filled:
        raise StreamgazeError(f"the stream {streams[keys[0]].title} has no samples; its sender was silent throughout")
    only([streams[key] for key in filled], _PICK)
    return filled[0]


def _read_inputs(path: Path, contents: Survey, sources: dict[int, Description], geometry: Geometry) -> list[Told]:
    """A pass of its own, because a recorder may write a marker long after the samples around it."""
    readers = {key: (RecordedClock(contents.offsets[key]), MarkerReader(s, geometry)) for key, s in sources.items()}
    inputs: list[Told] = []
    for block in XdfReader(path).read(sources):
        if isinstance(block, Block):
            clock, reader = readers[block.stream.id]
            items = map(reader.read, clock.correct(block.stamps).tolist(), block.values)
            inputs += (item for item in items if item and math.isfinite(item.t))
    return inputs


def _batches(path: Path, key: int) -> Iterator[list[Block]]:
    batch: list[Block] = []
    size = 0
    for block in XdfReader(path).read({key}):
        if isinstance(block, Block):
            batch.append(block)
            size += block.values.size
            if size >= _BATCH_VALUES:
                yield batch
                batch, size = [], 0
    if batch:
        yield batch


def _chunks(path: Path, contents: Survey, key: int, decoder: Decoder, inputs: MarkerQueue) -> Iterator[Chunk]:
    clock = RecordedClock(contents.offsets[key])
    for batch in _batches(path, key):
        stamps = clock.correct(np.concatenate([block.stamps for block in batch]))
        raw = np.empty((len(stamps), 1 + batch[0].stream.channel_count))
        raw[:, 0] = stamps
        np.concatenate([block.values for block in batch], out=raw[:, 1:])
        if samples := decoder.decode(raw, 0.0):
            yield Chunk(samples, inputs.until(np.fmax.reduce(samples.t, initial=-math.inf)))
    if problem := decoder.wrong_eye:
        raise StreamgazeError(f"{path}: {problem}")
    if rest := inputs.until(math.inf):
        yield Chunk(inputs=rest)
