"""Settings of the visual-search model."""

from typing import Annotated, Literal

from msgspec import Meta

from streamgaze.config.base import NonNegative, Section

_Degrees = Annotated[float, Meta(ge=-90, le=90)]


class SearchSettings(Section, frozen=True):
    policy: str = "trained"  # or no-chunks, untrained, or a file
    start_deg: tuple[_Degrees, _Degrees] = (0.0, 0.0)  # where the eye is when a search begins
    ignore: tuple[str, ...] = ()  # areas that are not elements, such as a fixation cross
    tolerance_deg: NonNegative = 1.0  # how far outside an area a fixation still counts for it
    # The layouts that are generated when none is given.
    set_size: Literal[16, 24, 36, 48] = 24
    structured: bool = True
