"""The default detector: small networks that adapt to rate and noise. docs/detector.md describes it."""

import math

import numpy as np

from streamgaze.compiled import record
from streamgaze.config import Config
from streamgaze.detect import base, gaps
from streamgaze.detect.auto import alarms, habits, landing, lids, movements, network, pursuit, rest, track, walk
from streamgaze.detect.base import Detector
from streamgaze.events import Event
from streamgaze.ring import Ring

# Chosen by looking at lund2013, unlike the networks' weights.
THRESHOLDS = {
    "alarm_logit": 1.5,
    "alarm_deg_s": 28.0,  # the least speed for an alarm
    "wary_logit": 0.6,  # added to the alarm's bar by each false alarm
    "saccade_bias": -0.5,  # on the label network's logits
    "pso_bias": -1.0,
    "sure_logit": 3.0,  # that some slot of a small saccade must reach
    "min_amplitude_deg": 0.25,
    "pursuit_logit": -4.2,
    "calm_deg_s": 6.0,  # a blink ends once the gaze is slower than this
    "calm_s": 0.03,  # for so long
}

_PARTS = (base, gaps, track, alarms, movements, rest, lids, walk)
_FLOATS = " ".join(part.FLOATS for part in (*_PARTS, landing, pursuit))
_INTS = " ".join(part.INTS for part in (*_PARTS, habits))


class AutoDetector(Detector):
    def __init__(self, config: Config, ring: Ring) -> None:
        super().__init__(config, ring)
        self._state = record(_FLOATS, _INTS)
        s = self._state[0]
        for name in ("min_fixation_s", "max_saccade_s", "max_dropout_s", "max_blink_s", "pursuit"):
            s[name] = getattr(config.detector, name)
        for name, value in THRESHOLDS.items():
            s[name] = value
        s["headset"], s["jump_blinks"] = config.geometry.headset, config.cleanup.jump_blinks
        s["last_x"] = s["last_y"] = math.nan
        self._fresh = self._state.copy()
        self._arrays = (
            self._state,
            self._rows,
            np.zeros((track.SLOTS, track.COLUMNS)),
            np.zeros(habits.SHAPE),
            np.zeros(rest.BLOCKS_SHAPE),
            network.load_weights(),
            network.scratch(),
            self._out,
        )

    def process(self, start: int, stop: int) -> list[Event]:
        count = walk.walk(*self._arrays, start, stop) if stop > start else 0
        return self._events(count) if count else []

    def flush(self, t_decided: float) -> list[Event]:
        self._state["decided"] = t_decided
        events = self._events(walk.walk(*self._arrays, 0, 0))
        self._fresh["last_id"] = self._state["last_id"]
        self._state[:] = self._fresh
        return events
