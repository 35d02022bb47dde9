"""Which picture goes under each viewing, and where on the screen it was."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import PureWindowsPath

from streamgaze.config import Config
from streamgaze.geometry import half_tangents, projection
from streamgaze.report.analysis import Run
from streamgaze.report.stimuli import SUFFIXES, Stimulus
from streamgaze.report.study import is_number
from streamgaze.report.views import Box, View, on_picture

# EyeLink's message: after the file come x and y, and then perhaps the width and height, all in pixels.
_IMGLOAD = re.compile(r"!V IMGLOAD (?P<how>FILL|CENTER|TOP_LEFT) .*?(?P<numbers>( +-?\d{1,9}(\.\d*)?){0,4})$", re.I)
_SAME_SHAPE_PX = 1.01
_SAME_SHAPE_MM = 1.07  # pixels are not always square, nor screens measured well


def place_pictures(runs: Sequence[Run], stimuli: Sequence[Stimulus]) -> None:
    """By name; a single picture that nothing names goes under everything, unless markers name different ones."""
    views = [(run, view) for run in runs for view in run.views]
    for run, view in views:
        view.picture = _picture(view, run, stimuli)
    names = {marker.stem for _, view in views for marker in view.shown}
    if len(stimuli) == 1 and len(names) < 2 and not any(view.picture for _, view in views):
        for _, view in views:
            view.picture = stimuli[0]
    for run in runs:
        run.views = [_placed(view, run.config) for view in run.views]


def _picture(view: View, run: Run, stimuli: Sequence[Stimulus]) -> Stimulus | None:
    if view.shown:
        pictures = {named_in(stimuli, name) for name in {marker.name for marker in view.shown}}
        if run.config.structure.per != "run":  # then they were on the screen together
            pictures.discard(None)
        return pictures.pop() if len(pictures) == 1 else None
    trial = view.event.name
    if trial is None:
        return named_in(stimuli, run.path.name)
    # A number in a trial's name, or in that of a file of trials, is no picture's: 3.png need not have come third.
    worded = [stimulus for stimulus in stimuli if not is_number(stimulus.name)]
    return named_in(worded, trial) or named_in(worded, run.path.name)


def named_in(stimuli: Sequence[Stimulus], text: str) -> Stimulus | None:
    """The picture that a path names, or the one whose name is the longest to stand as a word. None in a tie."""
    text = text.casefold()
    path, scores = PureWindowsPath(text), {}  # which takes either slash
    for stimulus in stimuli:
        name = stimulus.name.casefold()
        if path.suffix in SUFFIXES:
            if name == path.stem:
                folders = zip(path.parts[::-1], stimulus.path.resolve().parts[::-1], strict=False)
                scores[stimulus] = sum(given == own.casefold() for given, own in folders)
        elif name in text and re.search(rf"(?<![^\W_]){re.escape(name)}(?![^\W_])", text):
            scores[stimulus] = len(name)
    best = [stimulus for stimulus, score in scores.items() if score == max(scores.values())]
    return best[0] if len(best) == 1 else None


def _placed(view: View, config: Config) -> View:
    size, geometry = view.event.size_deg, config.geometry
    if not view.picture or not size or view.anchor:
        return view
    texts = {m.text for m in view.shown if len(view.shown) == 1 or named_in([view.picture], m.name)}
    loads = [match for text in texts if (match := _IMGLOAD.match(text))]
    if len(loads) > 1:  # it had no one place
        return replace(view, picture=None)
    loaded, whole = loads[0] if loads else None, Box.centred(*size)
    if view.event.mapped:
        view.box, view.placed = whole, "placed by its corners"
    elif config.structure.stimulus_deg:
        view.box, view.placed = whole, "taken as centred"
    elif loaded and loaded["how"].upper() == "FILL":
        view.box, view.placed = whole, "placed by its IMGLOAD message"
    elif loaded and len(numbers := [float(number) for number in loaded["numbers"].split()]) > 1:
        x, y, *given = numbers
        width, height = given if len(given) == 2 and min(given) > 0 else view.picture.size_px
        if loaded["how"].upper() == "CENTER":
            x, y = x - width / 2, y - height / 2
        if geometry.screen_px:
            xs, ys = projection(geometry).to_degrees((x, x + width), (y, y + height))
            box = Box(*map(float, (xs.min(), ys.min(), xs.max(), ys.max())))
            view.box, view.placed = box if math.isfinite(sum(box)) else None, "placed by its IMGLOAD message"
    else:
        view.box, view.placed = _fitted(view.picture, config) or whole, "taken as centred and as large as fits"
    fills = not view.box or math.dist(view.box, whole) < 1e-6
    return view if fills else on_picture(view, config)


def _fitted(picture: Stimulus, config: Config) -> Box | None:
    """None if it has the screen's shape."""
    half, pixels = half_tangents(config.geometry), config.geometry.screen_px
    assert half
    (width, height), same = (pixels, _SAME_SHAPE_PX) if pixels else (half, _SAME_SHAPE_MM)
    ratio = picture.aspect * height / width
    if 1 / same < ratio < same:
        return None
    tangents = half[0] * min(ratio, 1), half[1] * min(1 / ratio, 1)
    return Box.centred(*(2 * math.degrees(math.atan(tangent)) for tangent in tangents))
