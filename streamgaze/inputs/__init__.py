"""Whatever steers the pipeline besides samples. An input applies from the first sample stamped `t` or later."""

from streamgaze.inputs.core import Drift, Input, Marker, Pause, Target, Tick, input_types

__all__ = ["Drift", "Input", "Marker", "Pause", "Target", "Tick", "input_types"]
