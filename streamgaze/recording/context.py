"""Which earlier inputs a file needs in order to make sense by itself."""

import heapq
import itertools
from collections.abc import Iterable

from streamgaze.config import Config
from streamgaze.inputs import Drift, Input, Marker, Target, Tick
from streamgaze.inputs.areas import SetAreas


class InForce:
    """The target, the areas, the drift correction, the open trial, and whatever has yet to apply."""

    def __init__(self, config: Config, inputs: Iterable[Input] = ()) -> None:
        self._trials = config.trials
        self._applied: dict[type[Input], Input] = {}
        self._waiting: list[tuple[float, int, Input]] = []
        self._order = itertools.count()
        for item in inputs:
            self.add(item)

    def add(self, item: Input) -> None:
        if not isinstance(item, Tick):
            heapq.heappush(self._waiting, (item.t, next(self._order), item))

    def advance(self, t: float) -> None:
        """The samples have reached `t`. Call it now and then, so that what has been replaced is forgotten."""
        while self._waiting and self._waiting[0][0] <= t:
            item = heapq.heappop(self._waiting)[2]
            if isinstance(item, Drift) and isinstance(before := self._applied.get(Drift), Drift):
                self._applied[Drift] = Drift(item.t, before.dx + item.dx, before.dy + item.dy)
            elif isinstance(item, Marker) and self._trials.ends(item.text):
                self._applied.pop(Marker, None)
            elif isinstance(item, Drift | Target | SetAreas) or (
                isinstance(item, Marker) and self._trials.started(item.text)
            ):
                self._applied[type(item)] = item

    def inputs(self) -> list[Input]:
        return [*self._applied.values(), *(item for _, _, item in sorted(self._waiting))]
