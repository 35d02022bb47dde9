"""The contract of a stage in the chain."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from streamgaze.config import Config
from streamgaze.events import Event
from streamgaze.inputs import Input

if TYPE_CHECKING:
    from streamgaze.compiled import Floats


class Stage:
    """Turns cleaned samples and earlier events into more events.

    What a stage returns must not depend on how the samples were chunked, on wall time, or on anything later than
    the event's `t_decided`, which is the DECIDED column of the row that settled it.
    """

    urgent = False  # its events leave with the detector's, before any analytics run
    # A stage sleeps until there is an event, the target moves, or a row's time reaches this; then it gets every row.
    due_s = -math.inf

    def __init__(self, config: Config) -> None:
        self.config = config

    def process(self, rows: "Floats", events: Sequence[Event]) -> list[Event]:
        """Take new rows (columns as in `streamgaze.ring`) and what the detector and earlier stages decided in them.

        Either may be empty, and neither may be changed. The rows are valid only during the call.
        """
        return []

    def check(self, item: Input) -> None:
        """Raise StreamgazeError if an input that is being submitted could not be applied."""

    def apply(self, item: Input, t_decided: float) -> list[Event]:
        """Take a marker or command, after every row before it. Targets come as columns instead."""
        return []

    def flush(self, t_decided: float) -> list[Event]:
        """Close what is open. Rows may follow, with times that start afresh."""
        return []

    def state(self) -> dict[str, Any]:
        """What a subscriber that joins now needs to know, in values that msgpack can hold."""
        return {}

    def warm_up(self) -> None:
        """Compile any kernel that a few seconds of ordinary samples do not reach."""
