"""The pictures that go under the viewings."""

import base64
import io
from dataclasses import dataclass
from pathlib import Path

from PIL import Image

from streamgaze.stimulus.files import read_picture

_MAX_SIDE_PX = 1400


def data_uri(image: Image.Image, kind: str) -> str:
    out = io.BytesIO()
    image.save(out, kind, quality=85)
    return f"data:image/{kind};base64,{base64.b64encode(out.getvalue()).decode()}"


@dataclass(eq=False)
class Stimulus:
    path: Path
    size_px: tuple[int, int]
    uri: str

    @classmethod
    def read(cls, path: Path) -> "Stimulus":
        image, size_px = read_picture(path, _MAX_SIDE_PX)
        return cls(path, size_px, data_uri(image, "jpeg"))

    @property
    def aspect(self) -> float:
        return self.size_px[0] / self.size_px[1]
