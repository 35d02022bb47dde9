"""The structure of one trial or stimulus."""

import math
from collections import deque
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from streamgaze.attention.structure.envelopes import outline
from streamgaze.attention.structure.held import FOLLOWS, T_END, T_START, Held, X, Y
from streamgaze.attention.structure.kmeans import Scratch
from streamgaze.attention.structure.regions import Regions
from streamgaze.attention.structure.relations import line_widths, relate, standing_out
from streamgaze.compiled import Floats, Ints, lean_kernel
from streamgaze.config import Config
from streamgaze.events.structure import Link, PhaseSequence, Region, StructureEvent

MAX_PHASES = 1000
_LATEST_VISITS = 24  # in an event that is not final
_FULL_RATE = 2000  # with more fixations held than this, updates come less often, so that the mean cost stays level
_MAX_OFF_CENTRE_DEG = 10.0  # of a headset's plane
_MIN_SIDE_DEG = 1.0


@dataclass(slots=True)
class PhaseSpan:
    name: str | None
    start: float
    end: float = math.inf


class Workspace(Scratch):
    """Arrays that every viewing of a stage uses in turn."""

    def __init__(self, capacity: int, id_limit: int) -> None:
        super().__init__(capacity)
        self.regions: Floats = np.zeros((id_limit, 5))  # by id: x, y, fixations, dwell, end of its points
        self.points: Floats = np.empty((2, capacity + 8 * id_limit))
        self.pairs: Ints = np.zeros((2, id_limit, id_limit), np.int64)


class Viewing:
    def __init__(self, name: str | None, config: Config) -> None:
        self.name = name
        self.held = Held(config.structure.max_fixations, config.geometry.headset)
        self.outside = 0
        self.follows = False  # whether the next fixation comes straight after the last one held
        self.phases: deque[PhaseSpan] = deque(maxlen=MAX_PHASES)
        self.regions = Regions(config.structure)
        self._settings = config.structure

    @property
    def due(self) -> bool:
        count = self.held.count
        return count <= _FULL_RATE or (count + self.held.dropped) % math.ceil(count / _FULL_RATE) == 0

    def describe(self, event: StructureEvent, work: Workspace) -> None:
        """Update the regions, and fill in an event with them."""
        held, settings = self.held, self._settings
        count = held.count
        event.fixations, event.dropped, event.outside = count, held.dropped, self.outside
        if not count:
            event.empty = "no fixations"
            return
        x, y, ids = held.table[X, :count], held.table[Y, :count], held.indices[0, :count]
        mean_x, mean_y, spread, side = _extent(x, y)
        if held.headset and math.hypot(mean_x, mean_y) > _MAX_OFF_CENTRE_DEG:
            held.move_anchor(mean_x, mean_y, [model.centres for model in self.regions.models])
            mean_x, mean_y, spread, side = _extent(x, y)
        if count >= self.regions.models[0].k and spread <= max(settings.min_spread_deg, 1e-9):
            event.empty = "one spot"
        elif not self.regions.update(x, y, ids, work, event.final):
            event.empty = "too few fixations"
        if event.empty:
            return

        event.buffer_deg = settings.buffer_deg or (min(event.size_deg or (max(side, _MIN_SIDE_DEG),))) / 10
        used, event.wcss = _summarise(held.table, held.indices, count, work.labels[1], work.regions, work.points)
        relate(x, y, ids, held.table[FOLLOWS], work.regions, event.buffer_deg, work.pairs)
        work.points[0, used], work.points[1, used] = mean_x, mean_y
        held.to_gaze(work.points, used + 1)
        points = tuple(zip(*work.points[:, : used + 1].tolist(), strict=True))
        regions, first = [], 0
        for number, (_, _, size, dwell_s, end) in enumerate(work.regions.tolist()):
            if size:
                extremes, hull = points[first + 1 : first + 5], points[first + 5 : int(end)]
                at_x, at_y = points[first]
                regions.append(Region(number, at_x, at_y, int(size), size / count, dwell_s, extremes, hull))
                first = int(end)
        strengths, moves = work.pairs.tolist()
        pairs = list(combinations([region.id for region in regions], 2))
        widths = line_widths([strengths[a][b] for a, b in pairs])
        links = [
            Link(a, b, strengths[a][b], w, moves[a][b], moves[b][a]) for (a, b), w in zip(pairs, widths, strict=True)
        ]
        event.regions, event.links, event.centre = tuple(regions), tuple(links), points[-1]
        event.hub, event.strongest, event.weakest = standing_out(links)
        event.choices = self.regions.choices()
        limit = count if event.final else _LATEST_VISITS
        event.phases = tuple(
            PhaseSequence(p.name, p.start, min(p.end, event.t), *held.visits(p.start, p.end, limit, work.labels[1]))
            for p in self._phases(event)
        )

    def _phases(self, event: StructureEvent) -> list[PhaseSpan]:
        unnamed = PhaseSpan(None, float(self.held.table[T_START, 0]))
        if event.final:
            return [phase for phase in self.phases if phase.start < min(phase.end, event.t)] or [unnamed]
        latest = next((phase for phase in reversed(self.phases) if phase.start < event.t), None)
        if latest and latest.end <= self.held.table[T_START, self.held.count - 1]:
            return [PhaseSpan(None, latest.end)]
        return [latest or unnamed]


@lean_kernel
def _extent(x: Floats, y: Floats) -> tuple[float, float, float, float]:
    """The mean, the RMS distance from it, and the shorter side of the box around the points."""
    sum_x = sum_y = squares = left = right = low = high = 0.0
    for i in range(len(x)):
        dx, dy = x[i] - x[0], y[i] - y[0]
        sum_x += dx
        sum_y += dy
        squares += dx * dx + dy * dy
        left, right, low, high = min(left, dx), max(right, dx), min(low, dy), max(high, dy)
    dx, dy = sum_x / len(x), sum_y / len(x)
    return (
        x[0] + dx,
        y[0] + dy,
        math.sqrt(max(squares / len(x) - dx * dx - dy * dy, 0.0)),
        min(right - left, high - low),
    )


@lean_kernel
def _summarise(
    table: Floats, indices: Ints, count: int, members: Ints, regions: Floats, out: Floats
) -> tuple[int, float]:
    """Fill `regions`, and `out` with each one's centroid, extremes and hull. Returns the points used, and the WCSS."""
    x, y, ids, order = table[X], table[Y], indices[0], indices[1]
    used, wcss = 0, 0.0
    for number in range(1, len(regions)):
        size = 0
        for i in order[:count]:
            members[size] = i
            size += ids[i] == number
        regions[number, 2] = size
        if size:
            cx = cy = dwell = 0.0
            for i in members[:size]:
                cx += x[i]
                cy += y[i]
                dwell += table[T_END, i] - table[T_START, i]
            cx, cy = cx / size, cy / size
            for i in members[:size]:
                wcss += (x[i] - cx) * (x[i] - cx) + (y[i] - cy) * (y[i] - cy)
            out[0, used], out[1, used] = cx, cy
            used = outline(x, y, members[:size], out, used + 1)
            regions[number, 0], regions[number, 1], regions[number, 3], regions[number, 4] = cx, cy, dwell, used
    return used, wcss
