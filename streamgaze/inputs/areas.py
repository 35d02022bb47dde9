"""Inputs that set areas and triggers."""

from streamgaze.config.areas import Area
from streamgaze.inputs.core import Input


class SetAreas(Input, tag="areas"):
    """Replace all named areas."""

    areas: tuple[Area, ...]
