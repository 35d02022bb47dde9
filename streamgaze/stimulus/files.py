"""Finding and reading picture files."""

import warnings
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from streamgaze.errors import StreamgazeError

SUFFIXES = (".png", ".jpg", ".jpeg", ".bmp", ".gif", ".tif", ".tiff", ".webp")
_WHITES = (1, 255, 4095, 65535)  # of grey pictures that are not stored in bytes


def find_pictures(paths: Iterable[Path]) -> list[Path]:
    found: list[Path] = []
    for path in paths:
        if not path.exists():
            raise StreamgazeError(f"there is no stimulus {path}; check the path")
        inside = sorted(p for p in path.rglob("[!.]*") if p.suffix.lower() in SUFFIXES) if path.is_dir() else [path]
        if not inside:
            raise StreamgazeError(f"{path} holds no picture; give PNG or JPEG files")
        found += inside
    return list({path.resolve(): path for path in found}.values())


def read_picture(path: Path, max_side_px: int) -> tuple[Image.Image, tuple[int, int]]:
    """The picture upright, in RGB and shrunk to fit, and its full size."""
    try:
        quiet = warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning)
        with quiet, Image.open(path) as file:
            width, height = file.size
            file.draft(None, (max_side_px * width // max(file.size) or 1, max_side_px * height // max(file.size) or 1))
            image = _in_bytes(ImageOps.exif_transpose(file))
    except Image.DecompressionBombError as error:
        raise StreamgazeError(f"{path} has over 178 million pixels; give a smaller copy") from error
    except (OSError, ValueError) as error:
        raise StreamgazeError(f"cannot read {path} as a picture ({error}); give a PNG or JPEG file") from error
    turned = (image.width > image.height) != (width > height)
    image.thumbnail((max_side_px, max_side_px))
    flat = Image.new("RGB", image.size, "grey")  # on which both black and white drawings show
    flat.paste(image, mask=image)
    return flat, (height, width) if turned else (width, height)


def _in_bytes(image: Image.Image) -> Image.Image:
    if image.mode[0] in "IF":  # Pillow would cut these off at 255
        grey = np.nan_to_num(np.asarray(image, np.float32)).clip(0)
        white = next((white for white in _WHITES if grey.max() <= white), grey.max())
        image = Image.fromarray((grey / white * 255).round().astype(np.uint8))
    return image.convert("RGBA")
