"""What is going on in the daemon now."""

from typing import Any

import msgspec

from streamgaze.config import Config
from streamgaze.config.areas import Area
from streamgaze.events import Event
from streamgaze.events.movements import BlinkStart, FixationStart, LossStart, PsoStart, PursuitStart, SaccadeStart
from streamgaze.events.session import Alert
from streamgaze.events.triggers import TriggerFailed, TriggerFired, TriggerVerdict


class State(msgspec.Struct, frozen=True):
    run_id: str
    source: str
    settings: Config
    # The starts of the eye movements that have not ended.
    open: list[FixationStart | SaccadeStart | PsoStart | PursuitStart | BlinkStart | LossStart]
    trial: str | None
    target: tuple[float, float] | None
    alerts: list[Alert]
    recording: dict[str, Any] | None
    areas: list[Area]
    inside: dict[str, float]  # the areas that gaze is in, and since when
    armed: list[dict[str, Any]]
    outcomes: list[TriggerFired | TriggerFailed | TriggerVerdict]  # of the latest triggers


class Restart(Event, tag="restart"):
    """From the client itself: another daemon has taken over, without the areas, triggers or recording of the last."""

    state: State
