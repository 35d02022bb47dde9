"""Tables of gaze."""

from pathlib import Path

import numpy as np
import polars as pl

from streamgaze.config import Config
from streamgaze.errors import StreamgazeError
from streamgaze.inputs import Target
from streamgaze.samples import Samples
from streamgaze.source import Chunk, Recording


def open_table(path: Path, config: Config) -> Recording:
    frame = pl.read_csv(path, infer_schema=False)
    if not {"t", "x", "y"} <= set(frame.columns):
        raise StreamgazeError(f"{path} lacks the columns t, x and y")
    names = {"t", "x", "y", "pupil", "target_x", "target_y"} & set(frame.columns)
    got = {name: frame[name].cast(pl.Float64).to_numpy() for name in names}
    targets = []
    if "target_x" in got:
        spots = np.nan_to_num(np.c_[got["target_x"], got["target_y"]], nan=1e9)
        for i in np.flatnonzero(np.diff(spots, axis=0, prepend=1e9).any(axis=1)):
            targets.append(Target(float(got["t"][i]), *(spots[i].tolist() if spots[i].max() < 1e9 else ())))
    samples = Samples.from_columns(got["t"], (got["x"], got["y"], got.get("pupil")))
    return Recording(path.name, [Chunk(samples, targets)])
