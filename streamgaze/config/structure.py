"""Settings of the viewing-structure stage."""

from streamgaze.config.base import Section


class StructureSettings(Section, frozen=True):
    pass
