"""How scanpaths become tokens. A model keeps its recipe, so that every later use makes the same tokens."""

from typing import Annotated, Literal, get_args

import msgspec
from msgspec import Meta

from streamgaze.config.base import Section
from streamgaze.config.core import DetectorSettings
from streamgaze.errors import StreamgazeError

Part = Literal["coordinates", "dynamics", "visual", "text"]
PARTS: tuple[Part, ...] = get_args(Part)
MAX_LABELS = 1000


class Recipe(Section, frozen=True):
    parts: Annotated[tuple[Part, ...], Meta(min_length=1)] = ("coordinates", "dynamics")
    length: Annotated[int, Meta(ge=4, le=512)] = 64  # tokens in a scanpath
    window_s: Annotated[float, Meta(ge=1, le=3600)] = 20.0  # a longer scene is cut into scanpaths of about this
    viewport_deg: Annotated[float, Meta(ge=1, le=120)] = 20.0
    viewport_px: Annotated[int, Meta(ge=32, le=512)] = 160
    resnet: str = "microsoft/resnet-50"
    clip: str = "openai/clip-vit-base-patch32"
    labels: Annotated[tuple[str, ...], Meta(max_length=MAX_LABELS)] = ()  # without any, the text is the areas' names
    detector: DetectorSettings = DetectorSettings()

    def __post_init__(self) -> None:
        if self.labels and "text" not in self.parts:
            raise ValueError("--label is for the text part, which --parts leaves out")

    @property
    def needs_pictures(self) -> bool:
        return "visual" in self.parts or ("text" in self.parts and bool(self.labels))


def make_recipe(**given: object) -> Recipe:
    """A validated recipe; None stands for the default."""
    try:
        return msgspec.convert(msgspec.to_builtins({k: v for k, v in given.items() if v is not None}), Recipe)
    except msgspec.ValidationError as error:
        hint = f"choose from {', '.join(PARTS)}" if "$.parts" in str(error) else "correct that option"
        raise StreamgazeError(f"{str(error).replace('$.', '')}; {hint}") from error
