"""Scoring detectors against the labels that a coder gave to recordings."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from streamgaze.compiled import Floats, Ints
from streamgaze.config import Settings, make_config
from streamgaze.errors import StreamgazeError
from streamgaze.evaluate.labels import read_labels, vocabulary
from streamgaze.evaluate.scores import OTHER, PSO, Labelled, Tally
from streamgaze.events import Event
from streamgaze.offline import open_run
from streamgaze.pipeline import Pipeline


class _Gaze:
    """Keeps each sample's stamp and position as the pipeline sees them, with eyes and head combined."""

    def __init__(self) -> None:
        self.blocks: list[Floats] = [np.empty((0, 3))]

    def gaze(self, rows: list[list[float]]) -> None:
        self.blocks.append(np.array(rows)[:, :3])

    def events(self, events: list[Event]) -> None:
        pass


def _detect(path: Path, labels: Ints, settings: Settings) -> tuple[Labelled, list[Event]]:
    recording, config = open_run([path], settings)
    pipeline = Pipeline(make_config(config, {"stages": []}))
    pipeline.listener = seen = _Gaze()
    events = list(pipeline.run(recording.chunks))
    t, x, y = np.concatenate(seen.blocks).T
    if len(t) != len(labels):
        raise StreamgazeError(
            f"{path} has {len(labels)} rows but {len(t)} samples; delete the rows that are no samples"
        )
    if pipeline.counts["clock_steps"]:
        raise StreamgazeError(f"the time in {path} starts afresh; save each part as a file of its own")
    return Labelled(np.maximum.accumulate(t), x, y, labels, pipeline.config.geometry.headset), events


def evaluate(
    paths: Sequence[Path],
    candidates: Mapping[str, Settings],
    column: str | None = None,
    codes: Mapping[str, str] | None = None,
) -> dict[str, Tally]:
    """Run each named candidate's settings over labelled tables, and pool its agreement with the labels."""
    classes, config = vocabulary(codes or {}), make_config(next(iter(candidates.values())))
    labels = [read_labels(Path(path), config, column, classes) for path in paths]
    if all((part == OTHER).all() for part in labels):
        raise StreamgazeError("no sample is labelled as an eye movement; check the column that --labels names")
    tallies = {name: Tally(has_pso=any(PSO in part for part in labels)) for name in candidates}
    for path, part in zip(paths, labels, strict=True):
        for name, settings in candidates.items() if len(part) else ():
            tallies[name].add(*_detect(Path(path), part, settings))
    return tallies
