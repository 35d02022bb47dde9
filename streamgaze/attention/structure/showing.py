"""Which trial and which stimulus the markers say are on."""

import math

from streamgaze.config import Config
from streamgaze.config.structure import named

# A stimulus that is named this soon before a trial starts belongs to that trial, and not to the one before.
_LEAD_S = 0.5


class Showing:
    def __init__(self, config: Config) -> None:
        self._config = config
        self.trial: str | None = None
        self.stimulus: str | None = None
        self._for_trials_until = -math.inf

    def read(self, t: float, text: str) -> bool:
        """Take a marker. Returns whether it starts or ends a trial."""
        trial = self._config.trials.started(text)
        if trial is not None or (self.trial is not None and self._config.trials.ends(text)):
            if trial is None or t > self._for_trials_until:
                self.stimulus = None
            self.trial, self._for_trials_until = trial, -math.inf
            return True
        if stimulus := named(self._config.structure.stimulus, text):
            self.stimulus = stimulus
            self._for_trials_until = math.inf if self.trial is None else t + _LEAD_S
        return False
