"""The stage that clusters the gaze and classifies its windows."""

import math
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np

from streamgaze.cluster.dbscan import Dbscan
from streamgaze.cluster.identity import ClusterIds
from streamgaze.compiled import Floats, record
from streamgaze.config import Config
from streamgaze.events import Event
from streamgaze.events.gct import GctUpdate, GctWindow
from streamgaze.gct import windows
from streamgaze.gct.extraction import kmeans_labels, knn_labels, vote
from streamgaze.gct.levels import judge, load
from streamgaze.gct.shares import Shares
from streamgaze.gct.windows import CLOSE, DONE, advance, reopen
from streamgaze.geometry import half_tangents
from streamgaze.inputs import Input, Pause
from streamgaze.ring import TIME_SLACK, T
from streamgaze.sphere import distance
from streamgaze.stage import Stage

PARTIAL_BELOW = 0.5  # of `window_s`

_Count = Literal["none", "single", "multiple"]
_Number = float | None
_Classes = tuple[
    int, _Count, bool, bool | None, bool | None, _Number, _Number, _Number, _Number, _Number, list[list[float]]
]
_COUNTS: tuple[_Count, ...] = ("none", "single", "multiple")
_ANSWERS = (False, True, None)  # UNKNOWN is -1


def _half_frame(config: Config) -> tuple[float, float]:
    if config.gct.frame_deg:
        return config.gct.frame_deg[0] / 2, config.gct.frame_deg[1] / 2
    half = None if config.geometry.headset else half_tangents(config.geometry)
    return (math.degrees(math.atan(half[0])), math.degrees(math.atan(half[1]))) if half else (math.inf, math.inf)


class GctStage(Stage):
    def __init__(self, config: Config) -> None:
        super().__init__(config)
        settings = self._settings = config.gct
        self._headset = int(config.geometry.headset)
        self._state = record(windows.FLOATS, windows.INTS)
        s = self._s = self._state[0]
        s["window_s"], s["interval_s"] = settings.window_s, settings.update_interval_s
        s["jump_deg"], s["headset"], s["impute"] = settings.target_jump_deg, self._headset, settings.lost == "impute"
        s["max_fraction"] = max(settings.min_fraction, settings.object_min_fraction or 0)
        s["sliding"] = settings.update_interval_s < math.inf
        s["frame_x"], s["frame_y"] = _half_frame(config)
        self._framed = s["frame_x"] < math.inf
        capacity = 1 << math.ceil(math.log2(1.01 * settings.window_s * windows.MAX_RATE_HZ + 16))
        self._history = np.zeros((capacity, windows.HISTORY_WIDTH))
        self._sliding, self._whole = (Dbscan(settings.eps_deg, 1, capacity, bool(self._headset)) for _ in range(2))
        self._ids = ClusterIds()
        self._shares = Shares(settings.on_target_deg)

    def process(self, rows: Floats, events: Sequence[Event]) -> list[Event]:
        found: list[Event] = []
        i = 0
        while True:
            i, due, t_start, t_end = advance(self._state, self._history, rows, i, *self._sliding.arrays)
            if due == DONE:
                self.due_s = t_end
                return found
            if due == CLOSE:
                found.append(self._close(t_start, t_end))
                reopen(self._state, t_end, rows[i, T])
            else:
                self._update(found, t_start, t_end)

    def apply(self, item: Input, t_decided: float) -> list[Event]:
        return self.flush(t_decided) if isinstance(item, Pause) else []

    def flush(self, t_decided: float) -> list[Event]:
        s = self._s
        if not s["started"]:
            return []
        s["decided"] = t_decided
        start = float(s["origin"] + s["windows"] * s["window_s"])
        window = self._close(start, min(start + self._settings.window_s, float(s["last_t"] + s["period"])))
        s["started"], self.due_s = 0, -math.inf
        self._sliding.clear()
        return [window, *self._ids.regroup([], [], float(s["last_t"]), t_decided)]

    def state(self) -> dict[str, Any]:
        return {"gct": {"n_windows": self._shares.windows, "shares": self._shares.values(), "clusters": self._ids.ids}}

    def _update(self, found: list[Event], t_start: float, t: float) -> None:
        settings, since = self._settings, t - self._settings.window_s + 2 * TIME_SLACK
        figures = judge(self._state, self._history, settings.min_fraction, since, *self._sliding.arrays)
        count, _, regrouped, _, _, valid, lost, _, _, decided, young = figures
        centres = self._sliding.centres(count)
        if regrouped:
            found += self._ids.regroup(self._sliding.pairs(), centres, t, decided)
        clustered = self._sliding
        if settings.object_min_fraction or (lost and settings.lost == "impute"):
            # Imputed points move with the mean, and a second threshold needs labels of its own: start afresh.
            clustered = self._whole
            load(self._state, self._history, False, (valid + lost) * self._s["period"], *clustered.arrays)
            figures = judge(self._state, self._history, settings.min_fraction, since, *clustered.arrays)
            centres = clustered.centres(figures[0])
        classes = self._classes(clustered, figures, centres)
        found.append(GctUpdate(t, decided, t_start, t, young, valid, lost, *classes, self._ids.ids))

    def _close(self, t_start: float, t_end: float) -> GctWindow:
        duration, clustered = t_end - t_start, self._whole
        valid, lost, outside = load(self._state, self._history, True, duration, *clustered.arrays)
        figures = judge(self._state, self._history, self._settings.min_fraction, t_start, *clustered.arrays)
        classes = self._classes(clustered, figures, clustered.centres(figures[0]))
        decided, partial = figures[9], duration < PARTIAL_BELOW * self._settings.window_s - TIME_SLACK
        window = GctWindow(min(t_end, decided), decided, t_start, t_end, partial, valid, lost, *classes, 0, {})
        if not partial:
            self._shares.add(window, outside if self._framed else None)
        window.n_windows, window.shares = self._shares.windows, self._shares.values()
        return window

    def _classes(self, clustered: Dbscan, figures: tuple[Any, ...], centres: list[list[float]]) -> _Classes:
        """The fields of an event from `n_clusters` to `clusters`."""
        count, densest, _, inside, delayed, _, _, target_x, target_y, _, _ = figures
        x, y = self._object(clustered, centres[densest]) if count else (None, None)
        present = target_x == target_x
        error = (
            distance(target_x, target_y, x, y, self._headset) if present and x is not None and y is not None else None
        )
        if not present:
            target_x = target_y = None
        levels = _COUNTS[2 if count > 2 else int(count)], present, _ANSWERS[int(inside)], _ANSWERS[int(delayed)]
        return count, *levels, x, y, target_x, target_y, error, centres

    def _object(self, clustered: Dbscan, densest: list[float]) -> tuple[float, float] | tuple[None, None]:
        settings = self._settings
        if settings.extraction == "dbscan":
            if not settings.object_min_fraction:
                return densest[0], densest[1]
            count, voted, *_ = judge(
                self._state, self._history, settings.object_min_fraction, math.inf, *clustered.arrays
            )
            if not count:
                return None, None
            x, y, _size = clustered.centres(count)[voted]
            return x, y
        points = clustered.positions()
        if settings.extraction == "kmeans":
            labels = kmeans_labels(points, settings.kmeans_k)
        else:
            window = max(1, round(settings.knn_window_s / self._s["period"]))
            labels = knn_labels(points, settings.knn_k, window, clustered.state["eps2"])
        return vote(clustered.arrays[0], points, labels)
