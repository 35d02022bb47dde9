"""Numbers what the pipeline decides, and hands it to those who carry it on."""

from collections import defaultdict
from collections.abc import Callable
from typing import Protocol

from streamgaze.clock import now
from streamgaze.events import Event
from streamgaze.events.movements import BlinkCancel, BlinkEnd, BlinkStart, Gaze, LossCancel, LossEnd, LossStart
from streamgaze.source import Source

_OPENS_GAP = {BlinkStart: True, LossStart: True} | dict.fromkeys((BlinkEnd, BlinkCancel, LossEnd, LossCancel), False)


class Carrier(Protocol):
    def gaze(self, messages: list[Gaze]) -> None: ...

    def events(self, events: list[Event]) -> None: ...


class Outbox:
    """The pipeline's listener."""

    def __init__(self, carrier: Carrier, source: Source) -> None:
        self._carrier, self._source = carrier, source
        self._in_gap = False
        self._gaze_seq = 0
        self.sent: dict[type, int] = defaultdict(int)
        self.also: list[Callable[[list[Event]], None]] = []  # told of events once they have left
        self.gaze_sent_at = 0.0

    def gaze(self, rows: list[list[float]]) -> None:
        messages = []
        t_sent = now() if self._source.clock_offset_s is None else None
        for t, x, y, pupil, head_x, head_y in rows:
            message = Gaze(t, t, x, y, pupil, None, None, self._in_gap, t_sent, seq=self._gaze_seq)
            if x != x:
                message.x = message.y = None
                message.blink = False
            elif head_x == head_x:
                message.head_x, message.head_y = head_x, head_y
            if pupil != pupil:
                message.pupil = None
            messages.append(message)
            self._gaze_seq += 1
        self._carrier.gaze(messages)
        self.gaze_sent_at = now()

    def events(self, events: list[Event]) -> None:
        for event in events:
            event.seq = self.sent[type(event)]
            self.sent[type(event)] += 1
            self._in_gap = _OPENS_GAP.get(type(event), self._in_gap)
        self._carrier.events(events)
        for tell in self.also:
            tell(events)
