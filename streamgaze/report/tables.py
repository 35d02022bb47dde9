"""The report's tables. The page and the CSV files are made from the same rows."""

import csv
import io
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from msgspec.structs import asdict

from streamgaze.attention.scanpath.compare import RULE, Comparison
from streamgaze.attention.structure.envelopes import area, box, within_extremes
from streamgaze.attention.structure.regions import cluster_table
from streamgaze.config.structure import named
from streamgaze.events.scanpath import Measures
from streamgaze.events.structure import LockedEvent, Point
from streamgaze.formats.export.cells import as_text
from streamgaze.report.analysis import Run
from streamgaze.report.views import View
from streamgaze.sphere import to_plane

Row = dict[str, Any]
Tables = dict[str, list[Row]]

FIRST_COLUMN = "recording"
PHASE_ONSETS, STIMULUS_ONSETS, TRIAL_STARTS = "phase onsets", "stimulus onsets", "trial starts"
LOCKED_MEASURES = ("saccade_rate_hz", "stability", "dispersion_deg")


def to_csv(rows: Sequence[Row]) -> str:
    out = io.StringIO()
    writer = csv.writer(out)
    writer.writerow(rows[0] if rows else [FIRST_COLUMN])
    writer.writerows([_cell(value) for value in row.values()] for row in rows)
    return out.getvalue()


def _cell(value: Any) -> Any:
    return as_text(value) if isinstance(value, str) else round(value, 6) if isinstance(value, float) else value


def _weighted(pairs: Iterable[tuple[float | None, float]], power: int = 1) -> float | None:
    known = [(value, weight) for value, weight in pairs if value is not None and weight > 0]
    total = sum(weight for _, weight in known)
    return math.pow(sum(value**power * weight for value, weight in known) / total, 1 / power) if total else None


def _median(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return float(np.median(known)) if known else None


def run_tables(run: Run) -> Tables:
    overall = run.last.overall if run.last else Measures()
    kinds = [event.type for event in run.movements]
    summary = {
        "duration_s": overall.total_time_s,
        "fixations": overall.fixations,
        "median_fixation_s": _median(event.duration for event in run.fixations),
        "saccades": kinds.count("saccade.end"),
        "median_saccade_deg": _median(event.amplitude for event in run.saccades),
        "pursuits": kinds.count("pursuit.end"),
        "blinks": kinds.count("blink.end"),
        "trials": sum(trial.trial is not None for trial in run.trials),
    }
    measured_s = sum(q.t_end - q.t_start for q in run.quality)
    quality = {
        "rate_hz": run.rate_hz,
        "samples": run.samples,
        "data_loss": _weighted((q.data_loss, q.t_end - q.t_start - q.blink_s) for q in run.quality),
        "in_blinks": sum(q.blink_s for q in run.quality) / measured_s if measured_s else None,
        "rms_s2s_deg": _weighted(((q.rms_s2s, q.fixation_s) for q in run.quality), 2),
        "sd_deg": _weighted(((q.sd, q.fixation_s) for q in run.quality), 2),
        "bcea_deg2": _weighted((q.bcea, q.fixation_s) for q in run.quality),
        "target_error_deg": _median(window.target_error for window in run.windows),
        "alerts": len(run.alerts),
    }
    trials = [({"trial": trial.trial, "t_start": trial.t_start}, trial) for trial in run.trials]
    shares = run.windows[-1].shares if run.windows else {}
    tables: Tables = {
        "summary": [summary],
        "quality": [quality],
        "alerts": [{"t": alert.t, "alert": alert.name, "message": alert.message} for alert in run.alerts],
        "trials": [
            key | {"stimulus": run.stimulus_of(t), **asdict(t.measures), "ended_by_marker": not t.truncated}
            for key, t in trials
        ],
        "areas": [key | asdict(measures) for key, trial in trials for measures in trial.areas],
        "area_transitions": [key | {"from": a, "to": b, "count": n} for key, t in trials for a, b, n in t.transitions],
        "saccades": [
            {
                "t_start": s.t_start,
                "duration_s": s.duration,
                "amplitude_deg": s.amplitude,
                "peak_deg_s": s.peak_velocity,
            }
            for s in run.saccades
        ],
        "gct": [{"measure": name, "share": share, "windows": len(run.windows)} for name, share in shares.items()],
        "markers": [{"t": marker.t, "text": marker.text} for marker in run.markers],
        "locked": list(_locked(run)),
    }
    return {name: [{FIRST_COLUMN: run.name} | row for row in rows] for name, rows in tables.items()}


def saccade_matrix(run: Run) -> list[Row]:
    return [
        {FIRST_COLUMN: run.name, "trial": trial, "row": row, "column": column, "t": t, "x": x, "y": y}
        for row, (trial, points) in enumerate(run.saccade_rows, 1)
        for column, (t, x, y) in enumerate(points.tolist(), 1)
    ]


def _kind(event: LockedEvent, run: Run) -> str:
    if event.phase:
        return PHASE_ONSETS
    if run.config.trials.started(event.text) is not None:
        return TRIAL_STARTS
    if named(run.config.structure.stimulus, event.text):
        return STIMULUS_ONSETS
    return re.sub(r"[-+]?\d+(\.\d+)?", "#", event.text)


def _locked(run: Run) -> Iterator[Row]:
    groups: dict[str, list[LockedEvent]] = {}
    for event in run.locked:
        groups.setdefault(_kind(event, run), []).append(event)
    for name, group in groups.items():
        for index, offset in enumerate(group[0].offsets_s):
            rates = [rate for event in group if (rate := event.saccade_rate_hz[index]) is not None]
            yield {
                "markers": name,
                "offset_s": offset,
                "count": len(rates),
                "saccade_rate_hz": sum(rates) / len(rates) if rates else None,
                # One still bin would swamp a mean of inverse variances.
                "stability": _median(event.stability[index] for event in group),
                "dispersion_deg": _weighted((event.dispersion_deg[index], 1) for event in group),
            }


def in_plane(view: View, points: Iterable[Point]) -> list[Point]:
    """An event's points in the plane of the view's fixations."""
    return [to_plane(*view.anchor, *point, 1) for point in points] if view.anchor else list(points)


def view_tables(run: Run, view: View) -> Tables:
    event, fixations = view.event, list(zip(view.fixations.tolist(), view.regions.tolist(), strict=True))
    regions = []
    for region in event.regions:
        extremes = in_plane(view, region.extremes)
        inside = sum(within_extremes(extremes, x, y) for (x, y, _, _), number in fixations if number == region.id)
        regions.append(
            {"region": region.id, "x": region.x, "y": region.y, "fixations": region.fixations, "share": region.share}
            | {"dwell_s": region.dwell_s, "box_deg2": area(box(extremes)), "extremes_deg2": area(extremes)}
            | {"hull_deg2": area(in_plane(view, region.hull)), "within_extremes": inside / region.fixations}
        )
    choices = event.choices or (cluster_table(view.fixations[:, :2], run.config.structure.max_k) if regions else ())
    x, y = event.centre or (None, None)
    tables: Tables = {
        "structure": [
            {"stimulus": view.stimulus, "picture": view.picture and view.picture.path.name}
            | {"fixations": event.fixations, "outside": event.outside, "dropped": event.dropped, "empty": event.empty}
            | {"regions": len(regions), "centre_x": x, "centre_y": y, "hub": event.hub, "wcss": event.wcss}
            | {"strongest": _pair(event.strongest), "weakest": _pair(event.weakest), "buffer_deg": event.buffer_deg}
        ],
        "regions": regions,
        "links": [asdict(link) for link in event.links],
        "cluster_counts": [asdict(choice) for choice in choices],
        "phases": [
            {"phase": p.name, "t_start": p.t_start, "duration_s": p.t_end - p.t_start, "fixations": p.fixations}
            | {"sequence": " > ".join(map(str, p.regions))}
            for p in event.phases
        ],
        "fixations": [
            dict(zip("xy", view.gaze(x, y), strict=True))
            | {"t_start": start, "duration_s": end - start, "region": number or None}
            for (x, y, start, end), number in fixations
        ],
    }
    if view.pooled:  # each trial has listed its own
        tables["fixations"] = tables["phases"] = []
    key = {FIRST_COLUMN: run.name, "viewing": view.name}
    return {name: [key | row for row in rows] for name, rows in tables.items()}


def _pair(pair: tuple[int, int] | None) -> str | None:
    return f"{pair[0]} and {pair[1]}" if pair else None


def comparison_rows(comparison: Comparison) -> list[Row]:
    """The rule's measures come first."""
    return [
        {"stimulus_a": comparison.first, "stimulus_b": comparison.second, "participants": comparison.participants}
        | {"measure": e.measure, "mean_a": e.first, "mean_b": e.second, "difference": e.difference}
        | {"low": e.interval[0], "high": e.interval[1], "dz": e.dz}
        | dict(zip(("dz_low", "dz_high"), e.dz_interval or (None, None), strict=True))
        | {"points_to": e.points_to}
        for e in sorted(comparison.effects, key=lambda effect: effect.measure not in RULE)
    ]
