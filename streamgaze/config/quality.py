"""Settings of live data quality."""

from streamgaze.config.base import Section


class QualitySettings(Section, frozen=True):
    pass
