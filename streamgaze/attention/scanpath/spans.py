"""Sharing eye movements out among trials by their stamps, although they are decided later than the markers."""

import math
from collections import deque
from collections.abc import Iterator

from streamgaze.events.movements import Cancel, End, FixationStart, PursuitStart, Start
from streamgaze.ring import TIME_SLACK

# Spans that may wait for the end of one fixation. Beyond this the oldest is closed without it.
MAX_WAITING = 256

MOVEMENTS = (Start, End, Cancel)
RESTS_BEGUN = (FixationStart, PursuitStart)


class Span:
    """A stretch of time between markers."""

    def __init__(self, start: float) -> None:
        self.start = start
        self.end = math.inf


class Spans[S: Span]:
    """The current span, after those that are over but may still gain a fixation."""

    def __init__(self, first: S, min_part_s: float) -> None:
        self.held = deque([first])
        self._min_part_s = min_part_s
        self._open: dict[int, float] = {}  # when each unfinished fixation or pursuit began

    @property
    def current(self) -> S:
        return self.held[-1]

    def cut(self, following: S) -> list[S]:
        """End the current span where another starts. Returns any that could wait no longer."""
        self.current.end = following.start = max(following.start, self.current.start)
        self.held.append(following)
        return [self.held.popleft()] if len(self.held) > MAX_WAITING else []

    def parts(self, event: End) -> Iterator[tuple[S, float, float]]:
        """Each span that an event reaches into, with the first and last time of its part there."""
        for span in self.held:
            if span.start <= event.t_end and event.t_start < span.end:
                yield span, max(event.t_start, span.start), min(event.t_end, span.end)

    def counts(self, event: End, t_start: float, t_end: float) -> bool:
        """Whether a part of a fixation counts: its first does, and what is carried over unless it is a sliver."""
        return t_start == event.t_start or t_end - t_start >= self._min_part_s - TIME_SLACK

    def settled(self, event: Start | End | Cancel) -> list[S]:
        """Note an event, after its parts have been shared out. Returns the spans to which nothing more can come."""
        if isinstance(event, RESTS_BEGUN):
            self._open[event.id] = event.t
        elif not isinstance(event, Start):
            self._open.pop(event.id, None)
        done: list[S] = []
        if len(self.held) > 1 and not isinstance(event, Cancel):
            reached = min(event.t, min(self._open.values(), default=math.inf))
            while self.held[0].end <= reached:
                done.append(self.held.popleft())
        return done

    def restart(self, first: S) -> list[S]:
        """Return every span, and begin again."""
        done, self.held = list(self.held), deque([first])
        self._open.clear()
        return done
