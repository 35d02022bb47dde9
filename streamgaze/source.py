"""The contracts of drivers: a live source, and a recording that can be played as one."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from types import MappingProxyType
from typing import Self

import numpy as np
from numpy.typing import NDArray

from streamgaze.config import Settings
from streamgaze.events.session import Alert
from streamgaze.inputs import Input
from streamgaze.samples import Samples


@dataclass(slots=True)
class Chunk:
    """What one read gave. Its inputs are submitted before its samples; its arrays are never written to again."""

    samples: Samples | None = None
    inputs: Sequence[Input] = ()
    # The device's own stamp, then its channels: a row a sample, for the recorder.
    raw: NDArray[np.float64] | None = None
    # News of the equipment, such as a lost or returned sender.
    alerts: Sequence[Alert] = ()


@dataclass(frozen=True)
class RawStream:
    """What `Chunk.raw` holds. A channel is a map with label and, if known, eye, type and unit."""

    name: str
    channels: Sequence[dict[str, str]]
    rate_hz: float = 0.0


@dataclass
class Recording:
    """A file or a simulation, in its own time. `chunks` is read once; inputs come no later than their samples."""

    name: str
    chunks: Iterable[Chunk]
    # Defaults that follow from the file, such as its geometry. The user's settings override them.
    settings: Settings = field(default_factory=dict)
    # What the user should know about how it was read, a line each.
    notes: list[str] = field(default_factory=list)


class Source(ABC):
    """Samples as they arrive, in degrees, stamped on `streamgaze.clock.now`."""

    name: str
    settings: Settings = MappingProxyType({})  # as in Recording
    notes: Sequence[str] = ()
    raw_stream: RawStream | None = None
    # Add this to a raw stamp to get local time. None if that is unknown, and latency with it.
    clock_offset_s: float | None = 0.0
    # Whether a pause in the samples means that the device has stalled. A file's pauses are in its stamps.
    can_stall = True
    dropped = 0  # samples or frames that are known to have been lost before they could be read

    @abstractmethod
    def read(self, timeout_s: float) -> Chunk | None:
        """Return as soon as there is something. An empty chunk is a time-out, and None is the end."""

    def close(self) -> None:  # noqa: B027
        """Release the device."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
