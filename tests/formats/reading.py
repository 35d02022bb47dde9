"""Small files to read, and the result of reading one."""

import math
from dataclasses import dataclass

import numpy as np
import pytest

from streamgaze.config import make_config
from streamgaze.errors import StreamgazeError
from streamgaze.formats import open_file
from streamgaze.inputs import Marker, Target
from streamgaze.pipeline import Pipeline

SCREEN = {"screen_px": (1920, 1080), "screen_mm": (528, 297), "distance_mm": 650}


@dataclass
class Result:
    data: np.ndarray
    inputs: list
    notes: str
    config: object
    chunks: list

    @property
    def markers(self):
        return [(item.t, item.text) for item in self.inputs if isinstance(item, Marker)]

    @property
    def targets(self):
        return [(item.t, item.x, item.y) for item in self.inputs if isinstance(item, Target)]

    def events(self, name):
        return [event for event in Pipeline(self.config).run(self.chunks) if event.type == name]


def read(path, **settings):
    recording = open_file(path, make_config(settings))
    chunks = list(recording.chunks)
    data = np.concatenate([chunk.samples.data for chunk in chunks if chunk.samples])
    inputs = [item for chunk in chunks for item in chunk.inputs]
    return Result(data, inputs, "\n".join(recording.notes), make_config(recording.settings, settings), chunks)


def refusal(path, **settings):
    with pytest.raises(StreamgazeError) as caught:
        read(path, **settings)
    assert "\n" not in str(caught.value)
    return str(caught.value)


def degrees(offset_mm, distance_mm=650):
    return math.degrees(math.atan(offset_mm / distance_mm))


def asc_block(start, eyes="LEFT", rows=None, declared="", end="\tRES\t  40.00\t  40.00"):
    """Without `rows`, twenty samples at the centre of a 1920 x 1080 screen. With `end` None it is cut off."""
    count = len(eyes.split())
    rows = rows or [
        f"{start + i}" + "\t  960.0\t  540.0\t 1000.0" * count + "\t" + "." * (1 + 2 * count) for i in range(20)
    ]
    lines = [
        f"START\t{start} \t{eyes}\tSAMPLES\tEVENTS",
        "PRESCALER\t1",
        f"SAMPLES\tGAZE\t{eyes}\tRATE\t1000.00\t{declared}",
        *rows,
    ]
    return "\n".join(lines + ([] if end is None else [f"END\t{start + len(rows)} \tSAMPLES\tEVENTS{end}"])) + "\n"


def asc(*blocks, coords="0.00 0.00 1919.00 1079.00"):
    return "** CONVERTED FROM a.edf\n" + (f"MSG\t1 GAZE_COORDS {coords}\n" if coords else "") + "".join(blocks)
