"""Cutting a stream of gaze and events into scenes at its trial markers, live or from a file."""

import math
import re
from typing import NamedTuple

import numpy as np

from streamgaze.config import Config
from streamgaze.events import Event
from streamgaze.events.session import MarkerEvent
from streamgaze.viewers.fixations import KEPT_S, Collector, Fixations

GROUP_MARKER = "viewer group "
_CLOCK_STEP_S = 0.5


class Scene(NamedTuple):
    since: float
    name: str | None  # empty before the first trial, and None between trials
    scene_onset: float = math.nan
    onset: float = math.nan


class Cutter:
    """A pipeline's listener. A video begins at each marker that `onset` matches; without that, with its trial."""

    def __init__(self, config: Config, onset: re.Pattern[str] | None = None, joined_in: str | None = None) -> None:
        """`joined_in` is the trial under way ("" for none) for a subscriber, which has missed the beginning."""
        self._config, self._onset = config, onset
        self._from_start = joined_in is None and onset is None
        self._collector = Collector(config.geometry.headset)
        self._scenes = [Scene(-math.inf, joined_in or "")]
        self._cut: list[tuple[Scene, Fixations]] = []
        self._newest = self._cut_at = -math.inf

    @property
    def rate_hz(self) -> float:
        return self._collector.rate_hz

    def gaze(self, rows: list[list[float]]) -> None:
        block = np.array(rows, np.float64)[:, :3]
        if block[0, 0] < self._newest - _CLOCK_STEP_S:
            # The scene goes on, but where its video stands is no longer known.
            self._cut_finished()
            self._collector = Collector(self._config.geometry.headset)
            self._scenes, self._newest = [Scene(-math.inf, self._scenes[-1].name)], -math.inf
        elif self._from_start and self._newest == -math.inf:
            self._scenes[0] = Scene(-math.inf, "", block[0, 0], block[0, 0])
        if abs(self._newest - self._cut_at) > KEPT_S or self._newest == -math.inf:
            self._cut_finished()
            self._cut_at = block[0, 0]
        self._collector.add_gaze(block)
        self._newest = max(self._newest, block[:, 0].max())

    def events(self, events: list[Event]) -> None:
        self._collector.add_events(events)
        for event in events:
            if isinstance(event, MarkerEvent) and not event.text.startswith(GROUP_MARKER):
                self._mark(event.t, event.text)

    def _mark(self, t: float, text: str) -> None:
        scene = before = self._scenes[-1]
        if self._config.trials.ends(text):
            scene = scene._replace(name=None)
        elif name := self._config.trials.started(text):
            onset = t if self._from_start else scene.onset
            self._from_start = False
            scene = Scene(t, name, math.nan if self._onset else t, onset)
        if self._onset and self._onset.match(text):
            scene = scene._replace(scene_onset=t, onset=t)
        if scene is not before:
            self._scenes.append(scene._replace(since=max(t, before.since)))

    def _cut_finished(self) -> None:
        if fixations := self._collector.take():
            owners = np.searchsorted([scene.since for scene in self._scenes[1:]], fixations.t, "right")
            shown = (i for i in np.unique(owners) if self._scenes[i].name is not None)
            self._cut += [(self._scenes[i], fixations[owners == i]) for i in shown]
            del self._scenes[: owners.max()]

    def take(self) -> list[tuple[Scene, Fixations]]:
        """The fixations that have ended since the last call, each in the scene that holds its middle."""
        if self._collector.waiting:
            self._cut_finished()
        cut, self._cut = self._cut, []
        return cut
