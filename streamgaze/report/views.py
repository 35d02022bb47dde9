"""The viewings that the report draws: those of the structure stage, and parts or sums of them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from streamgaze.attention.structure.held import FOLLOWS, T_END
from streamgaze.attention.structure.viewing import PhaseSpan, Viewing, Workspace
from streamgaze.compiled import Bools, Floats, Ints
from streamgaze.config import Config
from streamgaze.events.structure import StructureEvent
from streamgaze.ring import TIME_SLACK
from streamgaze.sphere import from_plane
from streamgaze.stimulus.placing import Box
from streamgaze.stimulus.showing import Shown

POOLED = "all trials together"
_MAX_ROUNDS = 150  # of k-means, each with the work of one new fixation


@dataclass(eq=False)
class Stimulus:
    path: Path
    size_px: tuple[int, int]
    uri: str

    @property
    def aspect(self) -> float:
        return self.size_px[0] / self.size_px[1]


def stimulus_name(shown: Sequence[Shown]) -> str | None:
    return " + ".join(dict.fromkeys(marker.name for marker in shown)) or None


@dataclass
class View:
    """A final structure, with the fixations behind it."""

    event: StructureEvent
    fixations: Floats  # rows of x, y, start and end; for a headset, in the plane at `anchor`
    regions: Ints
    follows: Bools  # whether each came straight after the one before
    anchor: tuple[float, float] | None
    name: str | None = None  # no other view of the recording has it
    shown: list[Shown] = field(default_factory=list)
    picture: Stimulus | None = None
    box: Box | None = None  # where the picture was, if that is known
    placed: str = ""  # how it is known, or why not
    pooled: bool = False

    @classmethod
    def of(cls, event: StructureEvent, viewing: Viewing) -> "View":
        held = viewing.held
        fixations, follows = held.table[:4, : held.count].T.copy(), held.table[FOLLOWS, : held.count] != 0
        regions = held.indices[0, : held.count] * bool(event.regions)
        return cls(event, fixations, regions, follows, held.anchor if held.headset else None, event.name)

    @property
    def stimulus(self) -> str | None:
        return stimulus_name(self.shown)

    def gaze(self, x: float, y: float) -> tuple[float, float]:
        """A point of the fixations' plane as events give it."""
        return from_plane(*self.anchor, x, y, 1) if self.anchor else (x, y)


def by_stimulus(view: View, times: Floats, config: Config) -> list[View]:
    """A view for each stimulus, if several took turns. `times` has every fixation's start and end."""
    scenes: list[list[Shown]] = []
    for marker in view.shown:
        if scenes and marker.joins(scenes[-1][-1]):
            scenes[-1].append(marker)
        else:
            scenes.append([marker])
    if len(scenes) < 2:
        return [view]
    parts = []
    held_since = view.fixations[0, 2] if view.event.dropped else -math.inf
    for scene, end in zip(scenes, [*(scene[0].t for scene in scenes[1:]), view.event.t], strict=True):
        start = max(scene[0].t, held_since)
        kept = _counted(view.fixations[:, 2:], start, end, config)
        fixations = view.fixations[kept]
        fixations[:, 2:] = fixations[:, 2:].clip(start, end)
        name = ": ".join(filter(None, (view.name, stimulus_name(scene))))
        part = replace(view, fixations=fixations, follows=view.follows[kept], name=name, shown=scene)
        outside = int(_counted(times, start, end, config).sum()) - len(fixations)
        parts.append(_formed([part], outside, config, start, end))
    return parts


def _counted(times: Floats, start: float, end: float, config: Config) -> Bools:
    """As in a trial: the fixations that start in a stretch of time, and one carried over unless it is a sliver."""
    carried = np.minimum(times[:, 1], end) - start >= config.detector.min_fixation_s - TIME_SLACK
    counted: Bools = (times[:, 0] < end) & ((times[:, 0] >= start) | carried)
    return counted


def on_picture(view: View, config: Config) -> View:
    """Without the screen around its picture, which is no part of the stimulus."""
    return _formed([view], view.event.outside, config)


def pooled(views: Sequence[View], config: Config) -> View | None:
    """All trials as one viewing, unless they are known to have shown different things."""
    if len(views) < 2 or len({(view.stimulus, view.picture, view.box) for view in views}) > 1:
        return None
    view = _formed(views, sum(view.event.outside for view in views), config)
    return replace(view, name=POOLED, pooled=True)


def _formed(
    views: Sequence[View], outside: int, config: Config, start: float = -math.inf, end: float = math.inf
) -> View:
    """The structure of those fixations of some views that lie in the box of the last."""
    last, viewing = views[-1], Viewing(None, config)
    held, viewing.outside = viewing.held, outside
    for view in views:
        unbroken = False
        for (x, y, t_start, t_end), follows in zip(view.fixations.tolist(), view.follows.tolist(), strict=True):
            inside = not last.box or last.box.holds(x, y)
            if not inside:
                viewing.outside += 1
            elif held.count and t_start == held.table[T_END, held.count - 1]:  # carried over from the trial before
                held.table[T_END, held.count - 1] = t_end
            else:
                held.add(*view.gaze(x, y), t_start, t_end, follows and unbroken)
            unbroken = inside
    if len(views) == 1:
        held.dropped = last.event.dropped
        viewing.phases.extend(PhaseSpan(p.name, max(p.t_start, start), p.t_end) for p in last.event.phases if p.name)
    was, work = last.event, Workspace(held.count, viewing.regions.id_limit)
    size = last.box.size if last.box else was.size_deg
    for _ in range(min(held.count + 1, _MAX_ROUNDS)):
        event = StructureEvent(min(was.t, end), was.t_decided, was.name, True, 0, 0, 0, was.mapped, size)
        viewing.describe(event, work)
    new = View.of(event, viewing)
    return replace(
        last, event=event, fixations=new.fixations, regions=new.regions, follows=new.follows, anchor=new.anchor
    )
