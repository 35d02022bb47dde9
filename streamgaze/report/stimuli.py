"""The pictures that were shown, and which viewing each belongs to."""

import base64
import io
import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from PIL import Image, ImageOps

from streamgaze.config.core import Geometry
from streamgaze.errors import StreamgazeError
from streamgaze.geometry import half_tangents

SUFFIXES = (".png", ".jpg", ".jpeg", ".bmp", ".gif", ".tif", ".tiff", ".webp")
_MAX_SIDE_PX = 1400
_SAME_SHAPE = 1.07  # pixels are not always square, nor screens measured well


def data_uri(image: Image.Image, kind: str) -> str:
    out = io.BytesIO()
    image.save(out, kind, quality=85)
    return f"data:image/{kind};base64,{base64.b64encode(out.getvalue()).decode()}"


@dataclass(eq=False)
class Stimulus:
    path: Path

    @property
    def name(self) -> str:
        return self.path.stem

    @cached_property
    def _loaded(self) -> tuple[float, str]:
        try:
            with Image.open(self.path) as file:
                image = ImageOps.exif_transpose(file)
                if image.mode.startswith("I;16"):
                    image = image.point(lambda value: value / 257)
                image = image.convert("RGBA")
        except (OSError, ValueError, Image.DecompressionBombError) as error:
            raise StreamgazeError(f"cannot read {self.path} as a picture ({error}); give a PNG or JPEG file") from error
        aspect = image.width / image.height
        image.thumbnail((_MAX_SIDE_PX, _MAX_SIDE_PX))
        flat = Image.new("RGB", image.size, "white")
        flat.paste(image, mask=image)
        return aspect, data_uri(flat, "jpeg")

    @property
    def aspect(self) -> float:
        return self._loaded[0]

    @property
    def uri(self) -> str:
        return self._loaded[1]

    def share_of(self, geometry: Geometry) -> tuple[float, float]:
        """The share of the screen's width and height that it takes when made as large as fits."""
        width, height = geometry.screen_px or half_tangents(geometry) or (self.aspect, 1.0)
        ratio = self.aspect * height / width
        return (1.0, 1.0) if 1 / _SAME_SHAPE < ratio < _SAME_SHAPE else (min(ratio, 1.0), min(1 / ratio, 1.0))

    def size_deg(self, geometry: Geometry) -> tuple[float, float] | None:
        if not (half := half_tangents(geometry)):
            return None
        width, height = (2 * math.degrees(math.atan(h * s)) for h, s in zip(half, self.share_of(geometry), strict=True))
        return width, height


def find_stimuli(paths: Iterable[Path]) -> list[Stimulus]:
    found: list[Path] = []
    for path in paths:
        if not path.exists():
            raise StreamgazeError(f"there is no stimulus {path}; check the path")
        inside = sorted(p for p in path.iterdir() if p.suffix.lower() in SUFFIXES) if path.is_dir() else [path]
        if not inside:
            raise StreamgazeError(f"{path} holds no picture; give PNG or JPEG files")
        found += inside
    return [Stimulus(path) for path in dict.fromkeys(found)]


def named_in(stimuli: Sequence[Stimulus], *names: str | None) -> Stimulus | None:
    """The picture whose name stands as a word in the first of `names` that has one; of several, the longest."""
    for name in filter(None, names):
        hits = [s for s in stimuli if s.name.casefold() in name.casefold()]
        hits = [s for s in hits if re.search(rf"(?<![^\W_]){re.escape(s.name)}(?![^\W_])", name, re.IGNORECASE)]
        if hits:
            return max(hits, key=lambda stimulus: len(stimulus.name))
    return None
