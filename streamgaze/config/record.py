"""Settings of the recorder."""

from streamgaze.config.base import Section


class RecordSettings(Section, frozen=True):
    pass
