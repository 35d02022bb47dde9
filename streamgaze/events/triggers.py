"""The life of a trigger: armed, then fired or failed, and a verdict once its flip is reported."""

from typing import Literal

from streamgaze.events.base import Event

Failure = Literal["timeout", "blink", "disarmed", "ended"]
Verdict = Literal["in_time", "late", "false"]


class TriggerEvent(Event):
    id: str
    name: str | None


class TriggerArmed(TriggerEvent, tag="trigger.armed"):
    kind: str


class TriggerFired(TriggerEvent, tag="trigger.fired"):
    x: float
    y: float


class TriggerFailed(TriggerEvent, tag="trigger.failed"):
    """It will not fire. `blink` means that gaze came out of a blink or loss on the far side."""

    reason: Failure


class TriggerVerdict(TriggerEvent, tag="trigger.verdict"):
    """Whether the flip at `t` came before `t_deadline`: the saccade's end, or the end of a checked fixation."""

    verdict: Verdict
    reason: str | None
    trial: str | None = None
    t_fired: float | None = None
    t_deadline: float | None = None
    margin_s: float | None = None  # the time to spare; negative when late
