"""From files to the page and its tables."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import zip_longest
from os import PathLike
from pathlib import Path

from streamgaze.attention.scanpath.compare import compare_stimuli
from streamgaze.config import Config, Settings, make_config, merge
from streamgaze.config.structure import MAX_FIXATIONS
from streamgaze.errors import StreamgazeError
from streamgaze.inputs import Input
from streamgaze.offline import find_runs, open_run
from streamgaze.report.analysis import Run, analyse, pooled
from streamgaze.report.page import render
from streamgaze.report.sheets import read_corners, read_utterances
from streamgaze.report.stimuli import Stimulus, find_stimuli, named_in
from streamgaze.report.study import MAX_STIMULI, name_pattern, who_saw_what
from streamgaze.report.tables import (
    FIRST_COLUMN,
    Tables,
    comparison_rows,
    run_tables,
    saccade_matrix,
    to_csv,
    view_tables,
)
from streamgaze.study.batch import find_files
from streamgaze.study.tables import refuse_other_file

Paths = Iterable[str | PathLike[str]]

_PAGE_START = b"<!doctype html><!-- streamgaze report -->"


def write_report(
    files: Paths,
    out: str | PathLike[str],
    settings: Settings | None = None,
    *,
    stimuli: Paths = (),
    utterances: Paths = (),
    corners: Paths = (),
    names: str | None = None,
    tables: str | PathLike[str] | None = None,
    pictures: int = 24,
) -> list[str]:
    """Write the page and, into the folder `tables`, its CSV files. Returns what the reader should be warned of."""
    out, folder, pattern = Path(out), None if tables is None else Path(tables), name_pattern(names)
    if out.is_dir():
        raise StreamgazeError(f"{out} is a folder; name the page, such as {out / 'report.html'}")
    refuse_other_file(out, _PAGE_START)
    images = find_stimuli(map(Path, stimuli))
    groups = find_runs(find_files([Path(file) for file in files], folder))
    if not groups:
        raise StreamgazeError("there is no recording to report on; name at least one file")
    extra: list[list[Input]] = [[] for _ in groups]
    for option, given, read in (("utterances", utterances, read_utterances), ("corners", corners, read_corners)):
        paths = [Path(path) for path in given]
        if paths and len(paths) != len(groups):
            raise StreamgazeError(
                f"there are {len(groups)} recordings and {len(paths)} --{option}; give one for each, in the same order"
            )
        for inputs, path in zip(extra, paths, strict=False):
            inputs += read(path)

    # Offline there is no need to forget old fixations.
    settings = merge({"structure": {"max_fixations": MAX_FIXATIONS}}, settings or {})
    runs: list[Run] = []
    notes: list[str] = []
    repeats = Counter(group[0].name for group in groups)
    for group, inputs in zip(groups, extra, strict=True):
        recording, config = open_run(group, settings)
        recording.name = group[0].name if repeats[group[0].name] == 1 else group[0].as_posix()
        runs.append(analyse(recording, _sized(config, images, bool(corners)), inputs))
    _match_pictures(runs, images)
    for run, inputs in zip(runs, extra, strict=True):
        notes += _warnings(run, images, inputs)
        if together := pooled(run):
            run.views.insert(0, together)

    all_tables: Tables = {}
    views = [[(run, view, view_tables(run, view)) for view in run.views] for run in runs]
    for own in (*map(run_tables, runs), *(own for row in views for _, _, own in row)):
        for name, rows in own.items():
            all_tables.setdefault(name, []).extend(rows)
    seen = who_saw_what(runs, pattern) if len(runs) > 1 else []
    kept = dict(Counter(s.stimulus for s in seen).most_common(MAX_STIMULI))
    if any(s.stimulus not in kept for s in seen):
        notes.append(f"only the {MAX_STIMULI} stimuli that were seen most often are compared")
    comparisons = compare_stimuli(s[1:] for s in seen if s.stimulus in kept)
    comparisons.sort(key=lambda comparison: -comparison.participants)
    all_tables["comparison"] = [row for comparison in comparisons for row in comparison_rows(comparison)]

    # Every recording gets a picture before any gets a second, and those of one stimulus stand together.
    drawn = [item for row in zip_longest(*views) for item in row if item][:pictures]
    if len(runs) > 1:
        drawn.sort(key=lambda item: item[1].picture.name if item[1].picture else item[1].stimulus or "")
    notes = list(dict.fromkeys(notes))
    page = render(runs, drawn, all_tables, seen, comparisons, notes)
    if folder is not None:
        _write_tables(folder, all_tables | {"saccade_matrix": [row for run in runs for row in saccade_matrix(run)]})
    out.parent.mkdir(parents=True, exist_ok=True)
    out.write_bytes(_PAGE_START + page.encode(errors="replace"))
    return notes


def _sized(config: Config, images: Sequence[Stimulus], mapped: bool) -> Config:
    """A single picture that does not fill the screen is the stimulus, and the screen around it is not."""
    if len(images) != 1 or mapped or config.structure.corners or config.structure.stimulus_deg:
        return config
    if config.geometry.headset or images[0].share_of(config.geometry) == (1.0, 1.0):
        return config
    return make_config(config, {"structure": {"stimulus_deg": images[0].size_deg(config.geometry)}})


def _match_pictures(runs: Sequence[Run], images: Sequence[Stimulus]) -> None:
    """By name; a single picture that nothing names goes under everything."""
    views = [(run, view) for run in runs for view in run.views]
    for run, view in views:
        view.picture = named_in(images, view.stimulus, view.event.name, run.name)
    if len(images) == 1 and not any(view.picture for _, view in views):
        for _, view in views:
            view.picture = images[0]


def _warnings(run: Run, images: Sequence[Stimulus], inputs: Sequence[Input]) -> list[str]:
    notes = []
    for view in run.views if images else ():
        if not view.picture:
            notes.append(
                f"{run.name}: gaze is drawn without a picture where no picture's name is in the trial's or file's"
            )
        elif view.anchor:
            notes.append("a headset's gaze has no fixed place on a picture, so the stimulus is shown beside it")
        elif not view.event.size_deg:
            notes.append(
                "the stimulus's size is unknown, so it is shown beside the gaze and not under it; "
                "pass --screen-mm and --distance-mm, or --stimulus-deg"
            )
    duration_s = run.last.overall.total_time_s if run.last else 0.0
    if inputs and (late := sum(item.t > duration_s + 1 for item in inputs)):
        notes.append(
            f"{run.name}: {late} of {len(inputs)} times in its utterances or corners are after its end "
            f"({duration_s:.1f} s); they should be seconds from the first sample"
        )
    if dropped := sum(view.event.dropped for view in run.views):
        notes.append(
            f"{run.name}: the {dropped} oldest fixations are left out of its pictures (structure.max_fixations)"
        )
    return notes


def _write_tables(folder: Path, tables: Tables) -> None:
    """A table with no rows replaces an earlier one too, so that none is left over from other recordings."""
    paths = {name: folder / f"{name}.csv" for name in tables}
    tables = tables | {"comparison": [{FIRST_COLUMN: "all"} | row for row in tables["comparison"]]}
    for path in paths.values():
        refuse_other_file(path, FIRST_COLUMN.encode("utf-8-sig"))  # with the mark that tells Excel the encoding
    folder.mkdir(parents=True, exist_ok=True)
    for name, rows in tables.items():
        paths[name].write_bytes(to_csv(rows).encode("utf-8-sig"))
