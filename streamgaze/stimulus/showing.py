"""Which trial and which stimuli the markers say are on."""

from pathlib import PureWindowsPath

from msgspec import Struct

from streamgaze.config import Config
from streamgaze.config.structure import named

_LEAD_S = 0.5  # a stimulus that is named this soon before a trial starts belongs to it, and not to the one before
_AT_ONCE_S = 0.1  # stimuli named this soon after one another are on the screen together
_MAX_SHOWN = 64


class Shown(Struct, frozen=True):
    """A marker that names a stimulus."""

    t: float
    name: str
    text: str

    @property
    def stem(self) -> str:
        return PureWindowsPath(self.name).stem.casefold()

    def joins(self, before: "Shown") -> bool:
        """Or else it takes over the screen."""
        return self.t - before.t < _AT_ONCE_S or self.stem == before.stem


class Showing(Struct):
    """Plain data, so that a late subscriber can go on from the daemon's."""

    trial: str | None = None
    shown: tuple[Shown, ...] = ()  # on the screen together
    since: float | None = None  # when the latest trial or stimulus began
    carried: int = 0  # how many of `shown` were named ahead of the trial

    @property
    def stimulus(self) -> str | None:
        return self.shown[-1].name if self.shown else None

    def read(self, t: float, text: str, config: Config) -> bool:
        """Take a marker. Returns whether it starts or ends a trial."""
        trial = config.trials.started(text)
        if trial is not None:
            ahead = [marker for marker in self.shown[self.carried :] if self.trial is None or t <= marker.t + _LEAD_S]
            self.shown = tuple(Shown(t, marker.name, marker.text) for marker in ahead)
            self.trial, self.since, self.carried = trial, t, len(ahead)
            return True
        if self.trial is not None and config.trials.ends(text):
            self.trial, self.shown, self.carried = None, (), 0
            return True
        if name := named(config.structure.stimulus, text):
            marker = Shown(t, name, text)
            if not (self.shown and marker.joins(self.shown[-1])):
                self.shown, self.since, self.carried = (), t, 0
            self.shown = (*self.shown, marker)[-_MAX_SHOWN:]
        return False
