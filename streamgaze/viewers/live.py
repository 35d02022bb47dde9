"""A subscriber that embeds the latest fixations and tells the daemon which group is nearest."""

import math
import re
import time
from collections import deque
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import torch

from streamgaze.config import Config, make_config
from streamgaze.errors import StreamgazeError
from streamgaze.events import Event
from streamgaze.events.movements import Gaze
from streamgaze.transport.connection import Connection, NoReply
from streamgaze.viewers.features import Featurer
from streamgaze.viewers.fixations import Fixations, join
from streamgaze.viewers.groups import Groups
from streamgaze.viewers.model import Model
from streamgaze.viewers.progress import Progress
from streamgaze.viewers.scanpaths import Scanpath
from streamgaze.viewers.scenes import GROUP_MARKER, Cutter
from streamgaze.viewers.stimuli import is_video

EVENTS = ("fixation.end", "pursuit.end", "saccade.end", "pso.end", "blink.end", "loss.end", "marker")
FIRST_FIXATIONS = 10
STEADY_UPDATES = 3  # a group is reported once it has been nearest this often in a row
_MAX_BACKLOG = 8  # fixations that are viewed in one update, so that a slow computer does not fall ever further behind


class Update(NamedTuple):
    t: float
    group: int
    similarity: float
    margin: float
    fixations: int
    report: bool  # the group is steady, and not the one reported last

    @property
    def marker(self) -> str:
        return f"{GROUP_MARKER}{self.group}"


class Follower:
    """Follows one viewer through one run of the daemon."""

    def __init__(
        self,
        model: Model,
        groups: Groups,
        featurer: Featurer,
        config: Config,
        trial: str | None = None,
        onset: re.Pattern[str] | None = None,
        note: Callable[[str], None] = lambda _: None,
    ) -> None:
        model.check_gaze(config)
        self._model, self._groups, self._featurer, self._config, self._note = model, groups, featurer, config, note
        self._cutter = Cutter(config, onset, joined_in=trial or "")
        self._latest: deque[Fixations] = deque(maxlen=model.about.recipe.length)
        self._nearest: deque[int] = deque(maxlen=STEADY_UPDATES)
        self._reported = 0
        self._problem = ""

    def push(self, events: Sequence[Event]) -> Update | None:
        """Take gaze and events; there is an update if they end a fixation."""
        if rows := [
            [e.t, math.nan if e.x is None else e.x, math.nan if e.y is None else e.y]
            for e in events
            if isinstance(e, Gaze)
        ]:
            self._cutter.gaze(rows)
        self._cutter.events([event for event in events if not isinstance(event, Gaze)])
        new = self._new_fixations()
        self._latest.extend(new)
        if not new or len(self._latest) < min(FIRST_FIXATIONS, self._model.about.recipe.length):
            return None
        if not self._nearest:
            self._model.check_rate(self._cutter.rate_hz, "the daemon's gaze")
        (group,), (similarity,), (margin,) = self._groups.nearest(self._model.embed([join(self._latest)]).astype(float))
        self._nearest.append(int(group))
        report = self._nearest.count(group) == STEADY_UPDATES and group != self._reported
        self._reported = int(group) if report else self._reported
        return Update(
            float(new[-1].t[0]), int(group), float(similarity), float(margin), len(self._latest), bool(report)
        )

    def _new_fixations(self) -> list[Fixations]:
        paths = [
            Scanpath("", "`streamgaze run`", scene.name or "", fixations[row : row + 1], self._config, *scene[2:])
            for scene, fixations in self._cutter.take()
            for row in range(len(fixations))
        ]
        new: list[Fixations] = []
        for path in paths[-_MAX_BACKLOG:] if self._featurer.recipe.needs_pictures else paths:
            try:
                found = self._featurer.add([path], Progress(quiet=True))
                problem = "" if found else "no video is known to be playing; waiting for its marker"
            except StreamgazeError as error:  # such as a pause screen with no stimulus; the next scene may be fine
                found, problem = [], str(error)
            if problem and problem != self._problem:
                self._note(f"skipping fixations: {problem}")
            self._problem = problem
            new += [one.fixations for one in found]
        return new


def follow(
    connection: Connection,
    model: Model,
    groups: Groups,
    featurer: Featurer,
    onset: re.Pattern[str] | None,
    duration_s: float | None,
    show: Callable[[Update], None],
    note: Callable[[str], None],
) -> None:
    """Until the time is up. A daemon that starts later is waited for, and one that restarts has a new viewer."""
    stimuli = featurer.stimuli
    if stimuli and featurer.recipe.needs_pictures and is_video(stimuli.path) and onset is None:
        raise StreamgazeError("a subscriber cannot see when the video began; give --onset the marker that says so")
    torch.set_num_threads(1)  # the other cores are the daemon's and the stimulus program's
    featurer.warm_up()
    deadline = time.monotonic() + (math.inf if duration_s is None else duration_s)
    follower, run_id, missed = None, None, 0
    if connection.run_id is None and not connection.poll(1.5) and connection.run_id is None:
        note(f"nothing from {connection.address} yet; waiting for `streamgaze run` there")
    while (left := deadline - time.monotonic()) > 0:
        events = connection.poll(min(left, 0.5))
        try:
            if connection.run_id != run_id:
                state: dict[str, Any] = connection.request("state")
                follower = Follower(
                    model, groups, featurer, make_config(state["settings"]), state["trial"], onset, note
                )
                run_id = connection.run_id
            elif follower and (update := follower.push(events)):
                if update.report:
                    connection.request("marker", text=update.marker)
                show(update)
        except NoReply as error:
            note(str(error))
        if connection.missed > missed:
            note(f"{connection.missed - missed} messages were lost on the way")
            missed = connection.missed
        time.sleep(0.005)  # lets samples gather, which costs far less than taking each by itself
