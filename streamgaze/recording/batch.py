"""What is written in one go. The live loop fills it, and leaves the recorder's thread almost nothing to do."""

import struct
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from streamgaze.events import Event
from streamgaze.inputs import Input
from streamgaze.source import RawStream

# An offset that jumps this far belongs to another clock. A stream of its own spares readers from finding the jump.
_OTHER_CLOCK_S = 0.05
_MAX_SAMPLES = 16_384
_STAMP = struct.Struct("<d").unpack_from


class Device(NamedTuple):
    """What a source says about its raw samples."""

    stream: RawStream | None
    offset_s: float | None

    def continues(self, before: "Device") -> bool:
        if self.offset_s is None or before.offset_s is None:
            return self.stream == before.stream
        return self.stream == before.stream and abs(self.offset_s - before.offset_s) < _OTHER_CLOCK_S


def as_rows(data: NDArray[np.float64]) -> list[bytes]:
    """Each row's stamp and values, as the file holds them."""
    data = np.ascontiguousarray(data, "<f8")
    rows: list[bytes] = [data.tobytes()] if len(data) == 1 else data.view(f"V{8 * data.shape[1]}").ravel().tolist()
    return rows


def stamp(row: bytes) -> float:
    t: float = _STAMP(row)[0]
    return t


def width(rows: list[bytes]) -> int:
    """The stamp counts too."""
    return len(rows[0]) // 8


@dataclass(slots=True)
class Batch:
    """Samples of one width, from one device, with none missing between them."""

    first_sample: int
    device: Device
    samples: list[bytes] = field(default_factory=list)
    raw: list[bytes] = field(default_factory=list)
    inputs: list[tuple[int, Input]] = field(default_factory=list)  # each with the sample that it came before
    events: list[Event] = field(default_factory=list)

    def __bool__(self) -> bool:
        return bool(self.samples or self.raw or self.inputs or self.events)

    def takes(self, first_sample: int, samples: list[bytes], raw: list[bytes]) -> bool:
        own = self.samples
        if samples and first_sample != self.first_sample + len(own):
            return False
        if samples and own and (len(samples[0]) != len(own[0]) or len(own) >= _MAX_SAMPLES):
            return False
        return not (raw and self.raw) or len(raw[0]) == len(self.raw[0])
