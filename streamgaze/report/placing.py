"""Giving each viewing its picture."""

import math
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from streamgaze.config import Config
from streamgaze.report.analysis import Run
from streamgaze.report.pictures import data_uri
from streamgaze.report.views import Stimulus, View, on_picture
from streamgaze.stimulus.files import read_picture
from streamgaze.stimulus.placing import Box, Choice, place

_MAX_SIDE_PX = 1400


def place_pictures(runs: Sequence[Run], files: Sequence[Path]) -> None:
    choice = Choice(files)
    named = [
        (view, choice.named(view.shown, view.event.name, run.path.name, run.config.structure.per != "run"))
        for run in runs
        for view in run.views
    ]
    stimuli = cache(_read)
    for view, own in named:
        view.picture = stimuli(file) if (file := own or choice.fallback) else None
    for run in runs:
        run.views = [_placed(view, run.config) for view in run.views]


def _read(path: Path) -> Stimulus:
    image, size_px = read_picture(path, _MAX_SIDE_PX)
    return Stimulus(path, size_px, data_uri(image, "jpeg"))


def _placed(view: View, config: Config) -> View:
    if not view.picture or view.anchor:
        return view
    whole = view.event.size_deg and Box.centred(*view.event.size_deg)
    if view.event.mapped:
        view.box, view.placed = whole, "placed by its corners" if whole else "it was never in view"
    else:
        view.box, view.placed = place(view.picture.path, view.picture.size_px, view.shown, config)
    return on_picture(view, config) if view.box and whole and math.dist(view.box, whole) > 1e-6 else view
