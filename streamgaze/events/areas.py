"""Visits to named areas."""

from streamgaze.events.base import Event


class AreaEvent(Event):
    name: str
    group: str | None


class AreaEnter(AreaEvent, tag="area.enter"):
    """`t` is the visit's first sample; x and y are where gaze was when the visit was confirmed."""

    x: float
    y: float


class AreaDwell(AreaEvent, tag="area.dwell"):
    """Once a visit, when it has lasted `attention.dwell_s`."""

    t_start: float


class AreaExit(AreaEvent, tag="area.exit"):
    """`truncated` if gaze was not seen to leave: it was lost, the area was removed, or the data ended."""

    t_start: float
    t_end: float
    truncated: bool

    @property
    def duration(self) -> float:
        return self.t_end - self.t_start
