"""From files to the page and its tables."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import zip_longest
from os import PathLike
from pathlib import Path

from streamgaze.attention.scanpath.compare import compare_stimuli
from streamgaze.config import Settings
from streamgaze.errors import StreamgazeError
from streamgaze.inputs import Input
from streamgaze.offline import find_runs
from streamgaze.outputs import check_name
from streamgaze.report.analysis import Run, analyse
from streamgaze.report.page import render
from streamgaze.report.placing import place_pictures
from streamgaze.report.sheets import read_corners, read_utterances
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
from streamgaze.report.views import View, pooled
from streamgaze.stimulus.files import find_pictures
from streamgaze.study.finding import find_files
from streamgaze.study.tables import refuse_other_file

Paths = Iterable[str | PathLike[str]]

_PAGE_START = b"<!doctype html><!-- streamgaze report -->"
_TABLE_START = FIRST_COLUMN.encode("utf-8-sig")  # with the mark that tells Excel the encoding
_MAX_NAMED = 3  # recordings, in one warning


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
    """Write the page and, into the folder `tables`, its CSV files. Returns what the reader should be warned of.

    Recordings that cannot be read are left out and named on the page; the error is raised once that is written.
    """
    out, folder, pattern = Path(out), None if tables is None else Path(tables), name_pattern(names)
    refuse_other_file(out, _PAGE_START)
    check_name(out, ".html", ".htm")
    if folder is not None:
        check_name(folder, folder=True)
    images = find_pictures(map(Path, stimuli))
    sheets = {"utterances": list(map(Path, utterances)), "corners": list(map(Path, corners))}
    groups = _find_recordings(list(map(Path, files)), [*sheets["utterances"], *sheets["corners"]])
    runs, notes, failures = _analyse_all(groups, sheets, settings or {})
    place_pictures(runs, images)
    notes += _picture_warnings(runs) if images else []
    for run in runs:
        if run.config.structure.per == "trial" and (together := pooled(run.views, run.config)):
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

    drawn = _to_draw(views, pictures)
    page = render(runs, drawn, all_tables, seen, comparisons, [f"left out: {why}" for why in failures] + notes)
    if folder is not None:
        _write_tables(folder, all_tables | {"saccade_matrix": [row for run in runs for row in saccade_matrix(run)]})
    out.parent.mkdir(parents=True, exist_ok=True)
    out.write_bytes(_PAGE_START + page.encode(errors="replace"))
    if failures:
        raise StreamgazeError(f"wrote {out} without {len(failures)} of {len(groups)} recordings: {_some(failures)}")
    return notes


def _find_recordings(given: list[Path], sheets: list[Path]) -> list[list[Path]]:
    """A study's folder may also hold the utterances and the corners."""
    others = {path.resolve() for path in sheets}
    groups = find_runs(path for path in find_files(given) if path.resolve() not in others)
    if not groups:
        raise StreamgazeError("there is no recording to report on; name at least one file")
    return groups


def _analyse_all(
    groups: list[list[Path]], sheets: dict[str, list[Path]], settings: Settings
) -> tuple[list[Run], list[str], list[str]]:
    """The runs, warnings about them, and why any others could not be read."""
    extra: list[list[Input]] = [[] for _ in groups]
    for option, read in (("utterances", read_utterances), ("corners", read_corners)):
        if (paths := sheets[option]) and len(paths) != len(groups):
            raise StreamgazeError(
                f"there are {len(groups)} recordings and {len(paths)} --{option}; give one for each, in the same order"
            )
        for inputs, path in zip(extra, paths, strict=False):
            inputs += read(path)
    runs, notes, failures = [], [], []
    repeats = Counter(group[0].name for group in groups)
    for group, inputs in zip(groups, extra, strict=True):
        name = group[0].name if repeats[group[0].name] == 1 else group[0].as_posix()
        try:
            runs.append(analyse(name, group, settings, inputs))
        except StreamgazeError as error:
            failures.append(str(error) if group[0].name in str(error) else f"{name}: {error}")
        else:
            notes += _run_warnings(runs[-1], inputs)
    if not runs:
        raise StreamgazeError(failures[0])
    return runs, notes, failures


def _to_draw(views: Sequence[Sequence[tuple[Run, View, Tables]]], limit: int) -> list[tuple[Run, View, Tables]]:
    """Those with a picture come first, and every recording gets one before any gets a second."""
    turns = [item for row in zip_longest(*views) for item in row if item]
    drawn = sorted(turns, key=lambda item: not item[1].picture)[:limit]
    if len(views) > 1:  # those of one stimulus stand together
        drawn.sort(key=lambda item: (not (p := item[1].picture), p.path.stem if p else item[1].stimulus or ""))
    return drawn


def _some(texts: Sequence[str]) -> str:
    more = len(texts) - _MAX_NAMED
    return " | ".join(texts[:_MAX_NAMED]) + (f" and {more} more" if more > 0 else "")


def _picture_warnings(runs: Sequence[Run]) -> list[str]:
    views = [(run, view) for run in runs for view in run.views]
    notes = []
    if bare := [view.stimulus or run.name for run, view in views if not view.picture]:
        notes.append(
            f"{len(bare)} of {len(views)} viewings have no picture, since their markers, trial or file name none of "
            f"those given (a trial's number is no name), or several: {_some(list(dict.fromkeys(bare)))}"
        )
    beside = [view for _, view in views if view.picture and not view.box]
    if any(view.anchor for view in beside):
        notes.append("a headset's gaze has no fixed place on a picture, so the stimulus is shown beside it")
    for why in dict.fromkeys(view.placed for view in beside if not view.anchor):
        remedy = "; pass --screen-px, --screen-mm and --distance-mm, or --stimulus-deg" * ("unknown" in why)
        notes.append(f"the stimulus is shown beside the gaze and not under it: {why}{remedy}")
    return notes


def _run_warnings(run: Run, inputs: Sequence[Input]) -> list[str]:
    notes = []
    duration_s = run.last.overall.total_time_s if run.last else 0.0
    if late := sum(item.t > duration_s + 1 for item in inputs):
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
        refuse_other_file(path, _TABLE_START)
    folder.mkdir(parents=True, exist_ok=True)
    for name, rows in tables.items():
        paths[name].write_bytes(to_csv(rows).encode("utf-8-sig"))
