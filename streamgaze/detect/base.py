"""What every detector shares: rows of events written by a kernel, and their conversion to objects."""

import math
from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from streamgaze.compiled import Floats, Record, inner_kernel
from streamgaze.config import Config
from streamgaze.events import Event, event_types
from streamgaze.ring import MAX_NEW_ROWS, Ring
from streamgaze.sphere import distance

KINDS = ("fixation", "saccade", "pso", "pursuit", "blink", "loss")
FIXATION, SACCADE, PSO, PURSUIT, BLINK, LOSS = range(6)
_START, _CANCEL, _END, _LANDING = range(4)

# State that the functions here need. A kernel sets `decided` for each row, and `count` to 0 when it is called.
FLOATS = "decided"
INTS = "count last_id headset truncated"

MAX_EVENTS_PER_ROW = 8
_WIDTH = 12


@inner_kernel
def _emit(s: Record, out: Floats, phase: int, kind: int, event_id: int, t: float, x: float, y: float) -> None:
    row = out[s.count]
    s.count += 1
    row[0], row[1], row[2], row[3], row[4], row[5] = phase * len(KINDS) + kind, event_id, t, s.decided, x, y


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
    out[s.count - 1, 6], out[s.count - 1, 7] = t_start, s.truncated


@inner_kernel
def add_movement(s: Record, out: Floats, x_start: float, y_start: float, peak_velocity: float) -> None:
    row = out[s.count - 1]
    row[8], row[9], row[11] = x_start, y_start, peak_velocity
    row[10] = distance(x_start, y_start, row[4], row[5], s.headset)


class Detector(ABC):
    """Walks the ring buffer. Every start gets one end or one cancel, and finished events never overlap."""

    def __init__(self, config: Config, ring: Ring) -> None:
        self._rows = ring.data
        self._out = np.empty((MAX_NEW_ROWS * MAX_EVENTS_PER_ROW, _WIDTH))
        self._types: dict[float, tuple[Any, int, int]] = {
            float(phase * len(KINDS) + kind): (event_types().get(f"{kind_name}.{phase_name}"), phase, kind)
            for phase, phase_name in enumerate(("start", "cancel", "end", "landing"))
            for kind, kind_name in enumerate(KINDS)
        }

    @abstractmethod
    def process(self, start: int, stop: int) -> list[Event]:
        """What the ring's rows `start` to `stop` decide."""

    @abstractmethod
    def flush(self, t_decided: float) -> list[Event]:
        """Close what is open, as truncated, and forget the past: later rows may have earlier times."""

    def _events(self, count: int) -> list[Event]:
        events: list[Event] = []
        add, types = events.append, self._types
        for code, number, t, decided, x, y, t_start, truncated, x0, y0, size, peak in self._out[:count].tolist():
            make, phase, kind = types[code]
            if phase == _END:
                if kind == FIXATION:
                    add(make(t, decided, int(number), t_start, t, truncated != 0, x, y))
                elif kind < BLINK:
                    add(make(t, decided, int(number), t_start, t, truncated != 0, x, y, x0, y0, size, peak))
                else:
                    add(make(t, decided, int(number), t_start, t, truncated != 0))
            elif phase == _CANCEL:
                add(make(t, decided, int(number)))
            elif x == x:
                add(make(t, decided, int(number), x, y))
            else:
                add(make(t, decided, int(number), None, None))
        return events
