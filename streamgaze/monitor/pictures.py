"""Picture files: the stimulus that comes in, and the screenshot that goes out."""

import os
import re
import time
from concurrent.futures import Future, ThreadPoolExecutor
from functools import lru_cache
from itertools import count
from pathlib import Path

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QImage, QImageReader, QPixmap

from streamgaze.errors import StreamgazeError

_SUFFIXES = {".png", ".jpg", ".jpeg", ".bmp", ".gif", ".webp", ".tif", ".tiff"}
_SCREENSHOT_SUFFIXES = (".png", ".jpg", ".jpeg")
_LARGEST = QSize(2048, 2048)


def _read(path: Path) -> QImage:
    reader = QImageReader(str(path))
    reader.setAutoTransform(True)
    reader.setDecideFormatFromContent(True)
    if reader.size().boundedTo(_LARGEST) != reader.size():
        reader.setScaledSize(reader.size().scaled(_LARGEST, Qt.AspectRatioMode.KeepAspectRatio))
    if (image := reader.read()).isNull():
        raise StreamgazeError(f"cannot show {path}: {reader.errorString().lower()}; give a PNG or JPEG picture")
    return image


class Pictures:
    """One picture for the whole session, or a folder from which markers choose. Files are read on a thread."""

    def __init__(self, path: Path | None) -> None:
        self._only = path if path and not path.is_dir() else None
        files = sorted(path.iterdir()) if path and not self._only else []
        pictures = [file for file in files if file.suffix.lower() in _SUFFIXES]
        # A marker only ever picks from this list, so it cannot name a file elsewhere.
        self._files = {name.casefold(): file for file in pictures for name in (file.stem, file.name)}
        reader = ThreadPoolExecutor(1, "pictures")
        self._load = lru_cache(8)(lambda file: reader.submit(_read, file))
        if self._only:
            self._load(self._only).result()
        elif path and not pictures:
            raise StreamgazeError(
                f"there are no pictures in {path}; give --stimulus a PNG or JPEG, or a folder of them"
            )

    def find(self, *names: str | None) -> Future[QImage] | None:
        """The picture of the first name that has one. A name may be a path, and have more words after it."""
        tails = [re.split(r"[/\\]", name)[-1].casefold() for name in names if name]
        named = (self._files.get(key) for tail in tails for key in (tail, tail.partition(" ")[0]))
        file = self._only or next(filter(None, named), None)
        return self._load(file) if file else None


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
