"""From gaze and events to a table of fixations: the same code for a file and for a live subscriber."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from streamgaze.events import Event
from streamgaze.events.movements import BlinkEnd, FixationEnd, LossEnd, PsoEnd, PursuitEnd, SaccadeEnd
from streamgaze.viewers.directions import Floats, to_vectors, unit
from streamgaze.viewers.dynamics import Look, measure

Parts = dict[str, NDArray[np.float32]]  # the parts of tokens by name, with a row a fixation

KEPT_S = 60.0  # of gaze; of a longer fixation, only the end is measured
_RATE_SPAN = 8  # samples over which the rate is measured, since stamps can come in bursts
_GAZE_LAG_S = 2.0  # gaze and events reach a subscriber by different connections


@dataclass
class Fixations:
    t: Floats  # the middle of each
    duration: Floats
    parts: Parts  # "coordinates" and "dynamics", then any features of the stimulus

    def __len__(self) -> int:
        return len(self.t)

    def __getitem__(self, rows: slice | NDArray[np.intp] | NDArray[np.bool_]) -> "Fixations":
        return Fixations(self.t[rows], self.duration[rows], {name: part[rows] for name, part in self.parts.items()})

    @property
    def directions(self) -> Floats:
        return self.parts["coordinates"].astype(np.float64)


def join(tables: Sequence[Fixations]) -> Fixations:
    return Fixations(
        np.concatenate([table.t for table in tables]),
        np.concatenate([table.duration for table in tables]),
        {name: np.concatenate([table.parts[name] for table in tables]) for name in tables[0].parts},
    )


class Collector:
    """Takes gaze and events as they come. A pursuit counts as a fixation of something that moves."""

    def __init__(self, headset: bool) -> None:
        self._headset = headset
        self._blocks: list[Floats] = [np.empty((0, 3))]
        self._looks: list[Look] = []
        self._saccade: SaccadeEnd | None = None
        self._pso: PsoEnd | None = None
        self._blinked = False
        self.rate_hz = math.nan  # of the gaze that `take` last measured

    def add_gaze(self, rows: Floats) -> None:
        """Rows of stamp, x and y."""
        self._blocks.append(rows[np.isfinite(rows).all(1)])

    def add_events(self, events: Iterable[Event]) -> None:
        for event in events:
            if isinstance(event, SaccadeEnd):
                self._saccade, self._pso = event, None
            elif isinstance(event, PsoEnd):
                self._pso = event
            elif isinstance(event, BlinkEnd | LossEnd):
                self._saccade, self._pso, self._blinked = None, None, isinstance(event, BlinkEnd)
            elif isinstance(event, FixationEnd | PursuitEnd):
                self._looks.append(self._look(event))
                self._saccade, self._pso, self._blinked = None, None, False

    def _look(self, event: FixationEnd | PursuitEnd) -> Look:
        saccade, pso, nan = self._saccade, self._pso, math.nan
        flight = (saccade.t_start, saccade.t_end, saccade.amplitude, saccade.peak_velocity) if saccade else (nan,) * 4
        swing = (pso.duration, pso.amplitude) if pso else (0.0, 0.0) if saccade else (nan, nan)
        pursuit = isinstance(event, PursuitEnd)
        return Look(event.t_start, event.t_end, event.x, event.y, pursuit, self._blinked, *flight, *swing)

    @property
    def waiting(self) -> bool:
        return bool(self._looks)

    def take(self) -> Fixations | None:
        """The fixations that have ended since the last call and whose gaze has come."""
        rows = np.concatenate(self._blocks)
        # Of samples with a repeated or backward stamp, the first counts.
        rows = rows[np.diff(np.maximum.accumulate(rows[:, 0]), prepend=-math.inf) > 0]
        newest = rows[-1, 0] if len(rows) else -math.inf
        self._blocks = [rows[rows[:, 0] > newest - KEPT_S]]
        if len(rows) > _RATE_SPAN:
            self.rate_hz = _RATE_SPAN / float(np.median(rows[_RATE_SPAN:, 0] - rows[:-_RATE_SPAN, 0]))
        ready = [look for look in self._looks if look.t_end <= newest + 0.01]
        self._looks = [look for look in self._looks if newest + 0.01 < look.t_end < newest + _GAZE_LAG_S]
        # A subscriber that joins in mid-fixation has not seen it.
        looks = np.array([look for look in ready if look.t_end > rows[0, 0]], np.float64)
        if not len(looks):
            return None
        rows = rows[rows[:, 0] > looks[0, 0] - 1.0]
        t, gaze = rows[:, 0], np.asfortranarray(to_vectors(rows[:, 1], rows[:, 2], self._headset))
        middle, centres = looks[:, :2].mean(1), to_vectors(looks[:, 2], looks[:, 3], self._headset)
        moving = looks[:, 4] > 0
        centres[moving] = unit(np.stack([np.interp(middle[moving], t, axis) for axis in gaze.T], -1))
        with np.errstate(invalid="ignore"):
            dynamics = measure(looks, centres, t, gaze)
        parts = {"coordinates": centres, "dynamics": dynamics}
        return Fixations(middle, looks[:, 1] - looks[:, 0], {k: v.astype(np.float32) for k, v in parts.items()})
