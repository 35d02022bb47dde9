"""Filling in the page's templates, which escape every value."""

import base64
import json
import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import jinja2
import msgspec

from streamgaze import __version__
from streamgaze.attention.scanpath.compare import Comparison
from streamgaze.config import make_config
from streamgaze.report import charts, pictures
from streamgaze.report.analysis import DEFAULTS, FIXED, Run
from streamgaze.report.study import Seen
from streamgaze.report.tables import Tables, comparison_rows, to_csv
from streamgaze.report.views import View

MAX_ROWS = 100  # of a table on the page
MAX_COMPARISONS = 10
_MAX_EMBEDDED_ROWS = 20_000
_SECTIONS = ("source", "geometry", "cleanup", "detector", "gct", "quality", "trials", "structure", "areas")
_SHARES = ("share", "data_loss", "in_blinks", "within_extremes")
_MIXED = ("mean_a", "mean_b", "difference", "low", "high")  # each row has its own unit
_HEADINGS = {
    "t": "Time (s)",
    "t_start": "Start (s)",
    "x": "x (deg)",
    "y": "y (deg)",
    "k": "k",
    "a": "Region A",
    "b": "Region B",
    "a_to_b": "Moves A to B",
    "b_to_a": "Moves B to A",
    "strength": "Fixations in the zone",
    "width": "Line width",
    "wcss": "WCSS (deg\u00b2)",
    "rms_s2s_deg": "Noise, RMS-S2S (deg)",
    "sd_deg": "Scatter, SD (deg)",
    "bcea_deg2": "BCEA (deg\u00b2)",
    "name": "Area",
    "mean_a": "Mean, A",
    "mean_b": "Mean, B",
    "difference": "B minus A",
    "low": "95% from",
    "high": "to",
    "dz": "Effect size dz",
    "dz_low": "95% from",
    "dz_high": "to",
    "points_to": "More complex",
}
_UNITS = {"s": "s", "deg": "deg", "deg2": "deg\u00b2", "hz": "Hz", "points": "points"}


def heading(column: str) -> str:
    stem, _, unit = column.rpartition("_")
    plain = f"{stem.capitalize()} ({_UNITS[unit]})" if unit in _UNITS else column.capitalize()
    return _HEADINGS.get(column, plain.replace("_", " "))


def cell(value: Any, column: str, values: Sequence[Any]) -> str:
    """The numbers of a column all have as many decimals as suit its largest."""
    if value is None:
        return "\u2013"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        if column in _SHARES:
            return f"{value:.1%}"
        largest = 0 if column in ("t", "t_start") else max(abs(v) for v in values if isinstance(v, float))
        return f"{value:z.{3 if largest < 1 else 2 if largest < 100 or column in _MIXED else 1}f}"
    return heading(value) if column == "measure" else str(value)


def _flat(settings: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in settings.items():
        if isinstance(value, Mapping):
            yield from _flat(value, f"{prefix}{key}.")
        elif value is not None and value != ():
            yield prefix + key, "inf" if value == math.inf else json.dumps(value, ensure_ascii=False)


def _settings(runs: Sequence[Run]) -> list[dict[str, Any]]:
    """Each distinct set of settings, and the recordings that had it."""
    defaults = dict(_flat(msgspec.to_builtins(make_config(DEFAULTS, FIXED))))
    groups: dict[tuple[tuple[str, str], ...], list[str]] = {}
    for run in runs:
        plain = msgspec.to_builtins(run.config)
        groups.setdefault(tuple(_flat({name: plain[name] for name in _SECTIONS})), []).append(run.name)
    return [
        {"runs": names, "values": [(key, value, defaults.get(key) != value) for key, value in values]}
        for values, names in groups.items()
    ]


def _label(run: Run, view: View, several: bool) -> str:
    name = view.name
    if name and view.event.name and not view.pooled and not name.lower().startswith(run.config.structure.per):
        name = f"{run.config.structure.per} {name}"
    label = ", ".join(filter(None, (run.name if several or not name else None, name)))
    return f"{label} ({view.stimulus})" if view.stimulus and view.stimulus not in (name or "") else label


def _download(rows: Sequence[dict[str, Any]]) -> str | None:
    if len(rows) > _MAX_EMBEDDED_ROWS:
        return None
    return "data:text/csv;charset=utf-8;base64," + base64.b64encode(to_csv(rows).encode("utf-8-sig")).decode()


def render(
    runs: Sequence[Run],
    views: Sequence[tuple[Run, View, Tables]],
    tables: Tables,
    seen: Sequence[Seen],
    comparisons: Sequence[Comparison],
    notes: Sequence[str],
) -> str:
    """`views` are those to draw."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("streamgaze.report"), autoescape=True, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {"heading": heading, "cell": cell}
    environment.globals |= {"max_rows": MAX_ROWS, "width": pictures.WIDTH, "colours": pictures.COLOURS}
    stimuli = list(dict.fromkeys(view.picture for _, view, _ in views if view.picture))
    shared = pictures.extent(view for _, view, _ in views)
    locked: Tables = {}
    for row in tables["locked"]:
        locked.setdefault(row["recording"], []).append(row)
    return environment.get_template("page.html").render(
        version=__version__,
        runs=runs,
        notes=notes,
        tables=tables,
        stimuli=stimuli,
        views=[
            {
                "run": run,
                "view": view,
                "event": view.event,
                "tables": own,
                "marks": pictures.picture(view, shared),
                "label": _label(run, view, len(runs) > 1),
            }
            | {"image": stimuli.index(view.picture) if view.picture else None}
            for run, view, own in views
        ],
        view_count=sum(len(run.views) for run in runs),
        sequences=[(run, charts.main_sequence(run)) for run in runs],
        histograms=[(run, charts.gct_histograms(run)) for run in runs],
        locked=[(name, charts.locked_curves(rows)) for name, rows in locked.items()],
        seen=[{"recording": s.recording, "participant": s.participant, "stimulus": s.stimulus} for s in seen],
        comparisons=[(comparison, comparison_rows(comparison)) for comparison in comparisons[:MAX_COMPARISONS]],
        comparison_count=len(comparisons),
        settings=_settings(runs),
        downloads={name: _download(rows) for name, rows in tables.items() if rows},
    )
