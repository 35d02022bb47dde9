"""XDF 1.0 at the level of chunks, for any program's files. Nothing here knows about gaze."""

from streamgaze.formats.xdf.chunks import Block, ClockOffset, Stream
from streamgaze.formats.xdf.reader import Survey, XdfReader, survey

__all__ = ["Block", "ClockOffset", "Stream", "Survey", "XdfReader", "survey"]
