"""Settings of LSL inlets and device profiles."""

from streamgaze.config.base import Section


class LslSettings(Section, frozen=True):
    pass
