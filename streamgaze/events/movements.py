"""Gaze itself, and the eye movements found in it."""

from streamgaze.events.base import Event


class Gaze(Event, tag="gaze", omit_defaults=True):
    """One sample. With a head pose, x and y are in the world's frame and `head_x`, `head_y` in the head's."""

    x: float | None
    y: float | None
    pupil: float | None
    head_x: float | None = None
    head_y: float | None = None
    blink: bool = False  # there is a position, but the lid is moving
    t_sent: float | None = None  # on the daemon's clock; given only when `t` is not


class Start(Event):
    """Sent as early as it can be known. One end or one cancel with the same id follows."""

    id: int
    x: float | None
    y: float | None


class Cancel(Event):
    id: int


class End(Event):
    """A finished event; `t_start` and `t_end` are the stamps of its first and last sample."""

    id: int
    t_start: float
    t_end: float
    truncated: bool

    @property
    def duration(self) -> float:
        return self.t_end - self.t_start


class MovementEnd(End):
    """A movement from (`x_start`, `y_start`) to (`x`, `y`)."""

    x: float
    y: float
    x_start: float
    y_start: float
    amplitude: float
    peak_velocity: float


class FixationEnd(End, tag="fixation.end"):
    x: float
    y: float


class SaccadeLanding(Event, tag="saccade.landing"):
    """Where the saccade in flight is expected to land."""

    id: int
    x: float
    y: float


class FixationStart(Start, tag="fixation.start"):
    pass


class FixationCancel(Cancel, tag="fixation.cancel"):
    pass


class SaccadeStart(Start, tag="saccade.start"):
    pass


class SaccadeCancel(Cancel, tag="saccade.cancel"):
    pass


class SaccadeEnd(MovementEnd, tag="saccade.end"):
    pass


class PsoStart(Start, tag="pso.start"):
    pass


class PsoCancel(Cancel, tag="pso.cancel"):
    pass


class PsoEnd(MovementEnd, tag="pso.end"):
    pass


class PursuitStart(Start, tag="pursuit.start"):
    pass


class PursuitCancel(Cancel, tag="pursuit.cancel"):
    pass


class PursuitEnd(MovementEnd, tag="pursuit.end"):
    pass


class BlinkStart(Start, tag="blink.start"):
    pass


class BlinkCancel(Cancel, tag="blink.cancel"):
    pass


class BlinkEnd(End, tag="blink.end"):
    pass


class LossStart(Start, tag="loss.start"):
    pass


class LossCancel(Cancel, tag="loss.cancel"):
    pass


class LossEnd(End, tag="loss.end"):
    pass
