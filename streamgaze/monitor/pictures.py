"""Picture files: the stimulus that comes in, and the screenshot that goes out."""

import os
import time
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from itertools import count
from pathlib import Path

from PySide6.QtGui import QImage, QPixmap

from streamgaze.errors import StreamgazeError
from streamgaze.stimulus.files import find_pictures, read_picture

Read = tuple[QImage, tuple[int, int]]  # with the file's own size

_SCREENSHOT_SUFFIXES = (".png", ".jpg", ".jpeg")
_MAX_SIDE_PX = 2048


def _read(path: Path) -> Read:
    image, size_px = read_picture(path, _MAX_SIDE_PX)
    return QImage(image.convert("RGBA").tobytes("raw", "BGRA"), *image.size, QImage.Format.Format_RGB32).copy(), size_px


class Pictures:
    """The files for all stations. They are read on a thread."""

    def __init__(self, path: Path | None) -> None:
        self.files = find_pictures([path] if path else [])
        reader = ThreadPoolExecutor(1, "pictures")
        self.load = lru_cache(10)(lambda file: reader.submit(_read, file))  # more than there are stations
        if len(self.files) == 1:
            self.load(self.files[0]).result()


def check_screenshot(path: Path) -> None:
    if path.suffix.lower() not in _SCREENSHOT_SUFFIXES:
        raise StreamgazeError(f"cannot save a screenshot as {path}; give a name that ends in .png")
    if not path.parent.is_dir() or not os.access(path.parent, os.W_OK):
        raise StreamgazeError(f"cannot write in {path.parent}; give --screenshot a folder that exists and is writable")


def save_screenshot(picture: QPixmap, path: Path | None = None) -> Path:
    """With no path it gets a new name in the current folder."""
    stem = time.strftime("streamgaze-%Y%m%d-%H%M%S")
    names = (Path(f"{stem}-{number}.png" if number > 1 else f"{stem}.png") for number in count(1))
    path = path or next(name for name in names if not name.exists()).absolute()
    if not picture.save(str(path)):
        raise StreamgazeError(f"cannot write {path}; check that the folder is writable and the disk has room")
    return path
