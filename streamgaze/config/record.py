"""Settings of the recorder."""

from typing import Annotated

from msgspec import Meta

from streamgaze.config.base import NonNegative, Positive, Section

_Limit = Annotated[float, Meta(gt=0)]  # inf is never


class RecordSettings(Section, frozen=True):
    # In a folder, the next file starts at whichever is reached first.
    rotate_s: _Limit = 3600.0
    rotate_mb: _Limit = 1000.0
    buffer_mb: Positive = 256.0  # what may wait in memory for a full or slow disk
    low_disk_mb: NonNegative = 1000.0
