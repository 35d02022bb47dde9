"""Inputs to the viewing structure."""

from streamgaze.config.structure import Corner
from streamgaze.inputs.core import Input


class Corners(Input, tag="corners"):
    """Where the stimulus lies from now on, in `structure.corner_units`. With under three corners it is out of view."""

    top_left: Corner = None
    top_right: Corner = None
    bottom_right: Corner = None
    bottom_left: Corner = None


class Phase(Input, tag="phase"):
    """Start a phase, which ends the one before. With no name, only end that one."""

    name: str | None = None
