"""What every detector shares: rows of events written by a kernel, and their conversion to objects."""

import math
from abc import ABC, abstractmethod

import numpy as np

from streamgaze.compiled import Floats, Record, inner_kernel
from streamgaze.config import Config
from streamgaze.events import Event, event_types, optional
from streamgaze.events.movements import SaccadeLanding
from streamgaze.ring import MAX_NEW_ROWS, Ring
from streamgaze.sphere import distance

KINDS = ("fixation", "saccade", "pso", "pursuit", "blink", "loss")
FIXATION, SACCADE, PSO, PURSUIT, BLINK, LOSS = range(6)
_START, _CANCEL, _END, _LANDING = range(4)

# State that the functions here need. A kernel sets `decided` for each row, and `count` to 0 when it is called.
FLOATS = "decided"
INTS = "count last_id headset truncated"

MAX_EVENTS_PER_ROW = 8
_WIDTH = 14


@inner_kernel
def _emit(s: Record, out: Floats, phase: int, kind: int, event_id: int, t: float, x: float, y: float) -> None:
    row = out[s.count]
    s.count += 1
    row[0], row[1], row[2], row[3], row[4], row[5], row[6] = phase, kind, event_id, t, s.decided, x, y


@inner_kernel
def start(s: Record, out: Floats, kind: int, t: float, x: float, y: float) -> int:
    """Announce an event, and return its id."""
    s.last_id += 1
    _emit(s, out, _START, kind, s.last_id, t, x, y)
    return int(s.last_id)


@inner_kernel
def cancel(s: Record, out: Floats, kind: int, event_id: int) -> None:
    _emit(s, out, _CANCEL, kind, event_id, s.decided, math.nan, math.nan)


@inner_kernel
def landing(s: Record, out: Floats, event_id: int, t: float, x: float, y: float) -> None:
    _emit(s, out, _LANDING, SACCADE, event_id, t, x, y)


@inner_kernel
def end(s: Record, out: Floats, kind: int, event_id: int, t_start: float, t_end: float, x: float, y: float) -> None:
    """Finish an event at position (x, y). A saccade, pso or pursuit calls `add_movement` next."""
    _emit(s, out, _END, kind, event_id, t_end, x, y)
    out[s.count - 1, 7], out[s.count - 1, 8] = t_start, s.truncated


@inner_kernel
def add_movement(s: Record, out: Floats, x_start: float, y_start: float, peak_velocity: float) -> None:
    row = out[s.count - 1]
    row[9], row[10], row[12] = x_start, y_start, peak_velocity
    row[11] = distance(x_start, y_start, row[5], row[6], s.headset)


class Detector(ABC):
    """Walks the ring buffer. Every start gets one end or one cancel, and finished events never overlap."""

    def __init__(self, config: Config, ring: Ring) -> None:
        self._rows = ring.data
        self._out = np.empty((MAX_NEW_ROWS * MAX_EVENTS_PER_ROW, _WIDTH))
        types = event_types()
        self._types = [[types[f"{kind}.{phase}"] for kind in KINDS] for phase in ("start", "cancel", "end")]

    @abstractmethod
    def process(self, start: int, stop: int) -> list[Event]:
        """What the ring's rows `start` to `stop` decide."""

    @abstractmethod
    def flush(self, t_decided: float) -> list[Event]:
        """Close what is open, as truncated, and forget the past: later rows may have earlier times."""

    def _events(self, count: int) -> list[Event]:
        events: list[Event] = []
        for row in self._out[:count].tolist():
            phase, kind, event_id, t, decided, x, y = row[:7]
            if phase == _LANDING:
                events.append(SaccadeLanding(t, decided, int(event_id), x, y))
                continue
            if phase == _START:
                fields: tuple[object, ...] = (optional(x), optional(y))
            elif phase == _CANCEL:
                fields = ()
            elif kind == FIXATION:
                fields = (row[7], t, row[8] != 0, x, y)
            elif kind >= BLINK:
                fields = (row[7], t, row[8] != 0)
            else:
                fields = (row[7], t, row[8] != 0, x, y, *row[9:13])
            events.append(self._types[int(phase)][int(kind)](t, decided, int(event_id), *fields))  # type: ignore[call-arg]
        return events
