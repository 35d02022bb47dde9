"""The saccade matrix. It grows with the recording, so it is for offline use: add it after the scanpath stage."""

import math
from collections.abc import Sequence

import numpy as np

from streamgaze.attention.scanpath.history import REACH, History
from streamgaze.compiled import Floats
from streamgaze.config import Config
from streamgaze.events import Event
from streamgaze.events.scanpath import ScanpathEvent
from streamgaze.ring import MASK, TIME_SLACK
from streamgaze.stage import Stage


class SaccadeMatrix(Stage):
    due_s = math.inf

    def __init__(self, config: Config) -> None:
        super().__init__(config)
        self.rows: list[tuple[str | None, Floats]] = []  # each saccade's trial, and the t, x and y of its gaze points
        self._history = History()

    def process(self, rows: Floats, events: Sequence[Event]) -> list[Event]:
        history = self._history
        history.extend(rows)
        for event in events:
            if isinstance(event, ScanpathEvent) and event.step:
                stop = history.before(event.step.t_end - TIME_SLACK)
                start = history.before(event.step.t_start + TIME_SLACK)
                if event.step.t_end == history.last_t and event.truncated:
                    stop = history.count
                self.rows.append((event.trial, history.points[np.arange(max(start, stop - REACH), stop) & MASK]))
        return []

    def flush(self, t_decided: float) -> list[Event]:
        self._history.clear()
        return []

    def matrix(self, trial: str | None = None) -> Floats:
        """A row a saccade and a column a gaze point, x and y. Short rows end in NaN, since 0 is a position."""
        rows = [points for name, points in self.rows if trial is None or name == trial]
        matrix = np.full((len(rows), max(map(len, rows), default=0), 2), np.nan)
        for row, points in zip(matrix, rows, strict=True):
            row[: len(points)] = points[:, 1:]
        return matrix
