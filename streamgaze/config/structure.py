"""Settings of the viewing-structure stage."""

import re
from typing import Annotated, Literal

from msgspec import Meta

from streamgaze.config.base import Finite, NonNegative, Positive, Section
from streamgaze.config.core import Units

MAX_FIXATIONS = 100_000

Corner = tuple[Finite, Finite] | None
_K = Annotated[int, Meta(ge=2, le=12)]


class StimulusCorners(Section, frozen=True):
    """Where the stimulus lies in the scene image or on the screen. Any three corners are enough."""

    top_left: Corner = None
    top_right: Corner = None
    bottom_right: Corner = None
    bottom_left: Corner = None


class StructureSettings(Section, frozen=True):
    k: _K | Literal["auto"] = 5
    max_k: _K = 7  # the silhouette chooses from 2 to this
    per: Literal["trial", "stimulus", "run"] = "trial"
    max_fixations: Annotated[int, Meta(ge=12, le=MAX_FIXATIONS)] = 1000
    min_spread_deg: NonNegative = 0.5  # fixations nearer their centre than this, as RMS, are all on one spot
    stimulus_deg: tuple[Positive, Positive] | None = None  # width and height; the screen's if not given
    buffer_deg: Positive | None = None  # full width; a tenth of the stimulus's shorter side if not given
    corners: StimulusCorners | None = None
    corner_units: Units = "px"
    bin_s: Annotated[float, Meta(ge=0.02, le=1)] = 0.2
    # Regular expressions, matched at the start of a marker's text in any letter case. What follows is the name,
    # unless a group called name holds it.
    stimulus: str = (
        r"stimulus(?=\s*[:=]|\s+(?!(on|off|onset|offset|start|end)\s*$))"
        r"|!V IMGLOAD (FILL|CENTER|TOP_LEFT) +(?P<name>.*?\S)( +-?[\d.]+){0,4} *$"
    )
    phase: str = r"(phase|utterance)(?![a-z])"
    phase_end: str = r"((phase|utterance)[ _-]?end|end[ _-](phase|utterance))(?![a-z])"
    lock: str = ""  # the markers around which gaze is measured; by default all

    def __post_init__(self) -> None:
        for pattern in (self.stimulus, self.phase, self.phase_end, self.lock):
            try:
                re.compile(pattern)
            except re.error as error:
                raise ValueError(f"{pattern!r} is not a regular expression ({error})") from error


def named(pattern: str, text: str) -> str | None:
    """The name that a marker gives, if it matches."""
    match = re.match(pattern, text, re.IGNORECASE)
    return (match.groupdict().get("name") or text[match.end() :].strip(" :=_") or text) if match else None
