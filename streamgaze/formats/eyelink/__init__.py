"""EyeLink .asc files, as edf2asc writes them."""

import math
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

import numpy as np

from streamgaze.compiled import Floats
from streamgaze.config import Config
from streamgaze.errors import StreamgazeError
from streamgaze.formats.eyelink.scale import head_referenced, on_screen
from streamgaze.formats.eyelink.scan import line_starts, read_numbers
from streamgaze.formats.eyelink.survey import Stretch, Survey, bad_sample
from streamgaze.formats.markers import MarkerQueue
from streamgaze.formats.pauses import Pauses
from streamgaze.formats.screen import naming
from streamgaze.formats.text import blocks
from streamgaze.geometry import Projection
from streamgaze.inputs import Pause
from streamgaze.samples import LEFT, ONE_EYE, RIGHT, TIME, TWO_EYES, Samples
from streamgaze.source import Chunk, Recording

_PAUSE_S = 0.1  # edf2asc -s writes no block headers, and only the stamps show where a block began


def open_asc(path: Path, config: Config) -> Recording:
    survey = Survey(path)
    stretches = [stretch for stretch in survey.stretches if stretch.numbers]
    if not stretches:
        raise StreamgazeError(f"{path} has no EyeLink samples; convert the EDF with edf2asc, without -e or -ns")
    eyes = sorted({eye for stretch in stretches for eye in stretch.eyes})
    if config.source.eye != "both" and eyes in (["left"], ["right"]) and eyes != [config.source.eye]:
        raise StreamgazeError(f"{path} has only the {eyes[0]} eye; leave out --eye {config.source.eye}")

    groups: dict[object, list[Stretch]] = {}
    for stretch in stretches:
        groups.setdefault("HREF" if stretch.declared[:1] == ["HREF"] else stretch.coords, []).append(stretch)
    with naming(path):
        scales = [
            head_referenced(group) if key == "HREF" else on_screen(group, config.geometry)
            for key, group in groups.items()
        ]
    projections = {
        stretch.first_line: projection
        for group, scale in zip(groups.values(), scales, strict=True)
        for stretch, projection in zip(group, scale.projections, strict=True)
    }

    tracked = ", then ".join(dict.fromkeys(" and ".join(stretch.eyes) for stretch in stretches))
    notes = [f"EyeLink .asc: {tracked} eye; blocks: {len(stretches)}; messages: {sum(map(len, survey.markers))}"]
    notes += dict.fromkeys(scale.note for scale in scales)
    if survey.cut_line:
        notes.append(f"the file is cut off: its last line ({survey.cut_line}) was left out")
    width = ONE_EYE if len(eyes) == 1 else TWO_EYES
    settings = {"geometry": scales[0].geometry}
    if eyes in (["left"], ["right"]):
        settings["source"] = {"eye": eyes[0]}
    return Recording(path.name, _chunks(survey, projections, width), settings, notes)


def _chunks(survey: Survey, projections: dict[int, Projection], width: int) -> Iterator[Chunk]:
    queues = [MarkerQueue(markers) for markers in survey.markers]
    part, block, silences = 0, None, Pauses(_PAUSE_S)
    for stretch, values in _sample_lines(survey):
        for queue in queues[part : stretch.part]:
            yield Chunk(inputs=queue.until(math.inf))
        part = stretch.part
        data = np.full((len(values), width), np.nan)
        data[:, TIME] = values[:, 0] / 1000
        for index, eye in enumerate(stretch.eyes):
            x, y, pupil = values[:, 1 + 3 * index : 4 + 3 * index].T
            # edf2asc -miss puts any number in place of a lost position, but the pupil is always 0.
            x[(pupil == 0) & (x == y)] = np.nan
            x, y = projections[stretch.first_line].to_degrees(x / stretch.prescaler, y / stretch.prescaler)
            lost = np.isnan(x + y)
            for column, signal in enumerate((x, y, pupil), RIGHT if eye == "right" and width == TWO_EYES else LEFT):
                data[:, column] = np.where(lost, np.nan, signal)
        pauses = [] if stretch.started else silences.before(data[:, TIME])
        if block is not None and stretch is not block:
            pauses = [Pause(data.item(0, TIME)), *(pause for pause in pauses if pause.t != data[0, TIME])]
        block = stretch
        yield Chunk(Samples(data), [*queues[part].until(data[-1, TIME]), *pauses])
    for queue in queues[part:]:
        if rest := queue.until(math.inf):
            yield Chunk(inputs=rest)


def _sample_lines(survey: Survey) -> Iterator[tuple[Stretch, Floats]]:
    """The numbers of each stretch's samples, a piece at a time."""
    first_lines = np.array([stretch.first_line for stretch in survey.stretches])
    for block in blocks(survey.path):
        starts, numeric = line_starts(block.data)
        numeric[-1] &= block.first_line + len(numeric) - 1 != survey.cut_line
        rows = np.flatnonzero(numeric)
        values, counts = read_numbers(block.data, starts[rows])
        owners = first_lines.searchsorted(rows + block.first_line, "right") - 1
        edges = np.flatnonzero(np.diff(owners, prepend=-1, append=-1)).tolist()
        for start, stop in pairwise(edges):
            stretch = survey.stretches[owners[start]]
            if not stretch.numbers:
                continue
            wrong = np.flatnonzero((counts[start:stop] != stretch.numbers) | ~(values[start:stop, 0] < 1e13))
            if len(wrong):
                row = rows[start + wrong[0]]
                text = block.data[starts[row] : starts[row + 1]].decode()
                raise bad_sample(survey.path, block.first_line + row, text, stretch)
            yield stretch, values[start:stop]
