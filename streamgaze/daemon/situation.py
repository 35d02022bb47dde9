"""What is going on now, for a subscriber that joins late."""

from typing import Any

from streamgaze.config import Config
from streamgaze.events import Event
from streamgaze.events.movements import Cancel, End, Start
from streamgaze.events.session import Alert, MarkerEvent, TargetEvent
from streamgaze.stimulus.showing import Showing


class Situation:
    def __init__(self, config: Config) -> None:
        self._config = config
        self.open: dict[tuple[str, int], Start] = {}
        self.alerts: dict[str, Alert] = {}
        self.target: TargetEvent | None = None
        self._showing = Showing()

    def note_event(self, event: Event) -> None:
        if isinstance(event, Start):
            self.open[event.type.partition(".")[0], event.id] = event
        elif isinstance(event, End | Cancel):
            self.open.pop((event.type.partition(".")[0], event.id), None)
        elif isinstance(event, Alert):
            self.alerts.pop(event.name, None)
            if event.active:
                self.alerts[event.name] = event
        elif isinstance(event, TargetEvent):
            self.target = None if event.x is None else event
        elif isinstance(event, MarkerEvent):
            self._showing.read(event.t, event.text, self._config)

    def describe(self) -> dict[str, Any]:
        return {
            "open": list(self.open.values()),
            "alerts": list(self.alerts.values()),
            "target": self.target and [self.target.x, self.target.y],
            "trial": self._showing.trial,
            "showing": self._showing,
        }
