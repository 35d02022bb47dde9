"""The picture files that were shown."""

import base64
import io
import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from streamgaze.errors import StreamgazeError

SUFFIXES = (".png", ".jpg", ".jpeg", ".bmp", ".gif", ".tif", ".tiff", ".webp")
_MAX_SIDE_PX = 1400
_WHITES = (1, 255, 4095, 65535)  # of grey pictures that are not stored in bytes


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

    @property
    def size_px(self) -> tuple[int, int]:
        return self._loaded[0]

    @property
    def aspect(self) -> float:
        return self.size_px[0] / self.size_px[1]

    @property
    def uri(self) -> str:
        return self._loaded[1]

    @cached_property
    def _loaded(self) -> tuple[tuple[int, int], str]:
        try:
            quiet = warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning)
            with quiet, Image.open(self.path) as file:
                width, height = file.size
                file.draft(None, (_MAX_SIDE_PX, _MAX_SIDE_PX))
                image = _in_bytes(ImageOps.exif_transpose(file))
        except Image.DecompressionBombError as error:
            raise StreamgazeError(f"{self.path} has over 178 million pixels; give a smaller copy") from error
        except (OSError, ValueError) as error:
            raise StreamgazeError(f"cannot read {self.path} as a picture ({error}); give a PNG or JPEG file") from error
        turned = (image.width > image.height) != (width > height)
        image.thumbnail((_MAX_SIDE_PX, _MAX_SIDE_PX))
        flat = Image.new("RGB", image.size, "grey")  # on which both black and white drawings show
        flat.paste(image, mask=image)
        return (height, width) if turned else (width, height), data_uri(flat, "jpeg")


def _in_bytes(image: Image.Image) -> Image.Image:
    if image.mode[0] in "IF":  # Pillow would cut these off at 255
        grey = np.nan_to_num(np.asarray(image, np.float32)).clip(0)
        white = next((white for white in _WHITES if grey.max() <= white), grey.max())
        image = Image.fromarray((grey / white * 255).round().astype(np.uint8))
    return image.convert("RGBA")


def find_stimuli(paths: Iterable[Path]) -> list[Stimulus]:
    found: list[Path] = []
    for path in paths:
        if not path.exists():
            raise StreamgazeError(f"there is no stimulus {path}; check the path")
        inside = sorted(p for p in path.rglob("[!.]*") if p.suffix.lower() in SUFFIXES) if path.is_dir() else [path]
        if not inside:
            raise StreamgazeError(f"{path} holds no picture; give PNG or JPEG files")
        found += inside
    return [Stimulus(path) for path in {path.resolve(): path for path in found}.values()]
