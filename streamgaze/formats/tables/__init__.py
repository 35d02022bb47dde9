"""Tables of gaze: the uniform layout, trackers' exports, and any other whose columns the user names."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from msgspec.structs import replace

from streamgaze.compiled import Floats
from streamgaze.config import Config
from streamgaze.config.table import EYES
from streamgaze.errors import StreamgazeError
from streamgaze.formats.companions import exported_events
from streamgaze.formats.export.cells import HEADSET, QUIRKS
from streamgaze.formats.markers import with_markers
from streamgaze.formats.screen import combine, describe, naming
from streamgaze.formats.tables.cells import timed_texts
from streamgaze.formats.tables.decode import Decoder, point
from streamgaze.formats.tables.header import Match, find_layouts, table_with
from streamgaze.formats.tables.rows import Part, Rows
from streamgaze.formats.tables.units import (
    check_positions,
    check_times,
    could_be_fractions,
    measured_geometry,
    position_units,
    time_unit,
)
from streamgaze.formats.text import shown
from streamgaze.geometry import projection
from streamgaze.inputs import Marker, Pause
from streamgaze.source import Recording

_PREVIEW_ROWS = 5000
_PARTS_KEPT = 8
_EXTRAS = {"pupil": "pupil size", "head_x": "head pose", "target_x": "targets", "marker": "markers"}


class _Preview(NamedTuple):
    """What is needed to judge a table before any of it is handed on."""

    t: Floats  # the first times
    columns: dict[str, Floats]  # the first rows that have gaze
    parts: Iterable[Part]  # the whole table
    notes: list[str]

    @property
    def has_gaze(self) -> bool:
        return bool(len(self.columns["t"]))


def open_table(path: Path, config: Config) -> Recording:
    recording = read_table(find_layouts(path, config.table), config)
    if (events := exported_events(path)) and (table := table_with(events, "t_start")):
        markers = [Marker(t, text) for t, text in timed_texts(table, "t_start", "text")]
        pauses = [Pause(t) for t, kind in timed_texts(table, "t_start", "type") if kind == "pause"]
        recording.chunks = with_markers(recording.chunks, [*markers, *pauses])
        recording.notes.insert(1, f"markers from {events.name}: {len(markers)}")
    return recording


def read_table(matches: list[Match], config: Config) -> Recording:
    """Read with the first layout that finds gaze: exports often have columns that their settings left empty."""
    if problem := matches[0].layout.problem:
        raise StreamgazeError(f"{matches[0].table.path}: {problem}")
    if config.geometry.fov_deg:  # then gaze is wanted in the scene camera's image
        matches = sorted(matches, key=lambda match: not match.layout.name.endswith("scene image"))
    first = None
    for match in matches:
        match, eyes = _choose_eyes(match, config.source.eye)
        tried = match, eyes, _preview(match, eyes)
        first = first or tried
        if tried[2].has_gaze:
            break
    else:
        assert first
        tried = first
    with naming(matches[0].table.path):
        return _recording(*tried, config)


def _choose_eyes(match: Match, wanted: str) -> tuple[Match, list[str | None]]:
    """Each eye by itself tells more than the device's average, but in the uniform layout x and y are the gaze."""
    present = [eye for eye in EYES if eye + "x" in match.columns]
    single = present == [""] or ("" in present and wanted == "both" and not match.layout.settings)
    chosen = [""] if single else [eye for eye in present if eye]
    if wanted != "both" and chosen != [""] and wanted + "_" not in chosen:
        raise StreamgazeError(f"{match.table.path} has no {wanted} eye; leave out --eye {wanted}")
    _check_parts(match)
    unused = {eye + axis for eye in present if eye not in chosen for axis in "xyzw"}
    match = match._replace(columns={role: index for role, index in match.columns.items() if role not in unused})
    # With a head pose a sample has room for two eyes, and --eye picks by place.
    spare = "head_x" in match.columns and len(chosen) == 1 and (wanted == "right" or chosen == ["right_"])
    return match, [None, *chosen] if spare else [*chosen]


def _check_parts(match: Match) -> None:
    def parts(prefix: str) -> str:
        return "".join(axis for axis in "xyzw" if prefix + axis in match.columns)

    allowed = {prefix: ["xy", "xyz", "xyzw"] for prefix in (*EYES, "target_")}
    allowed |= {"head_": ["xyz", "xyzw"], "viewer_": [parts("target_")]}
    for prefix, forms in allowed.items():
        if parts(prefix) not in ("", *forms):
            roles = ", ".join(prefix + axis for axis in forms[0] or "xyz")
            raise StreamgazeError(f"{match.table.path}: the columns for {roles} go together; name them in --columns")
    if len({parts(eye) for eye in EYES[1:]} - {""}) > 1:
        raise StreamgazeError(f"{match.table.path}: the two eyes have different roles; give both the same in --columns")


def _preview(match: Match, eyes: list[str | None]) -> _Preview:
    rows = Rows(match)
    parts = iter(rows)
    kept: list[Part] = []
    times, columns = np.empty(0), {role: np.empty(0) for role in match.columns}
    found, hidden = 0, False
    for part in parts:
        kept = [*kept, part] if len(kept) <= _PARTS_KEPT else kept
        times = np.concatenate((times, part.columns["t"][: _PREVIEW_ROWS - len(times)]))
        points = [point(part.columns, eye, match.layout.table.lost_code) for eye in eyes if eye is not None]
        chosen = np.flatnonzero(np.any([~np.isnan(item[:, 0]) for item in points], axis=0))[: _PREVIEW_ROWS - found]
        columns = {role: np.concatenate((columns[role], values[chosen])) for role, values in part.columns.items()}
        found += len(chosen)
        hidden = hidden or any(np.isfinite(part.columns[f"{eye}x"]).any() for eye in eyes if eye is not None)
        if found == _PREVIEW_ROWS:
            break
    path = match.table.path
    if not len(times):
        raise StreamgazeError(f"{path} has a header but no samples with a time; export it again")
    if hidden and not found and any(role.endswith("valid") for role in match.user.columns):
        raise StreamgazeError(f"{path} has no valid sample; say what marks one, as in --set 'table.valid=[\"0\"]'")
    if len(kept) > _PARTS_KEPT:
        rows = Rows(match)
        return _Preview(times, columns, rows, rows.notes)
    return _Preview(times, columns, _resumed(kept, parts), rows.notes)


def _resumed(kept: list[Part], rest: Iterator[Part]) -> Iterator[Part]:
    return chain((kept.pop(0) for _ in range(len(kept))), rest)


def _thinned(points: Floats) -> Floats:
    return points[:: 1 + len(points) // 1000].copy()


def _stated_geometry(match: Match, preview: _Preview) -> dict[str, Any]:
    stated = match.layout.settings.get("geometry", {}) | measured_geometry(preview.columns)
    for key, pattern in match.layout.stated.items():
        found = re.search(pattern, match.table.preamble, re.IGNORECASE)
        if found and min(values := [float(text) for text in found.groups()]) > 0:
            stated[key] = values if len(values) > 1 else values[0]
    return dict(stated)


def _recording(match: Match, eyes: list[str | None], preview: _Preview, config: Config) -> Recording:
    layout, user = match.layout, config.geometry
    table, names = layout.table, match.table.names
    check_times(match, preview.t)
    used = [eye for eye in eyes if eye is not None]
    stated = _stated_geometry(match, preview)
    if used[0] + "z" in match.columns or "head_x" in match.columns or HEADSET in names:
        stated["headset"] = True
    if "units" in stated:
        # A tracker's layout knows its own units and origin; the user's are for other files of the same run.
        user = replace(user, units=None, origin=None if "origin" in stated or stated["units"] == "deg" else user.origin)
    stated, geometry = combine(stated, user)

    flat, y_down, screen = None, False, []
    if used[0] + "z" in match.columns:
        form = "quaternions" if used[0] + "w" in match.columns else "direction vectors"
    else:
        form, assumed = position_units(match, used[0], user)
        if form != "deg" and table.lost_code is None and not (geometry.origin or "").startswith("centre"):
            table = replace(table, lost_code=0.0)  # the very corner is how trackers write a lost eye
        if "units" not in stated:
            points = np.concatenate([point(preview.columns, eye, table.lost_code) for eye in used])
            if assumed and could_be_fractions(points):
                # A long look near the centre is like that too, so the whole table has to decide.
                points = np.concatenate(
                    [_thinned(point(part.columns, used[0], table.lost_code)) for part in Rows(match)]
                )
            check_positions(points, form, assumed, geometry)
        if form == "deg":
            y_down = geometry.origin == "centre-y-down"
        else:
            flat, screen = projection(geometry, form), [describe(geometry, user)]
    stated.pop("units", None)

    gaze = " and ".join(shown(names[match.columns[eye + "x"]]) for eye in used)
    clock = "dates" if table.time_format else time_unit(match)
    extras = [text for role, text in _EXTRAS.items() if any(key.endswith(role) for key in match.columns)]
    extras += ["messages"] if layout.message_kinds else []
    notes = [
        f"{layout.name}: time from {shown(names[match.columns['t']])} in {clock}, x from {gaze} in {form}"
        + (f"; with {', '.join(extras)}" if extras else ""),
        *screen,
    ]
    if used == [""] and config.source.eye != "both":
        notes.append(f"there is a single gaze signal, which is used in place of the {config.source.eye} eye")
    if layout.pause_s < np.inf:
        notes.append(f"over {layout.pause_s:g} s without a row is a pause in the recording, not a loss")
    if not preview.has_gaze:
        notes.append("no row has valid gaze")
    preview.notes[:0] = notes
    decoder = Decoder(table, eyes, flat, y_down, layout.pause_s)
    settings = {**layout.settings, "geometry": stated}
    if quirks := {name: True for name in QUIRKS if name in names}:
        settings["cleanup"] = settings.get("cleanup", {}) | quirks
    if used in (["left_"], ["right_"]):
        settings["source"] = {"eye": used[0].removesuffix("_")}
    return Recording(match.table.path.name, map(decoder.chunk, preview.parts), settings, preview.notes)
