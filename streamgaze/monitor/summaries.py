"""The analyses in a few words, for the window and the terminal alike."""

import math

from streamgaze.config import Config
from streamgaze.geometry import half_tangents
from streamgaze.monitor.readings import percent
from streamgaze.monitor.session import Session, plain

Rows = list[tuple[str, str]]

COUNT_SIGNS = {"none": "0", "single": "1", "multiple": "2+"}
_UNKNOWN_HALF_DEG = (24.0, 16.0)


def half_field_deg(config: Config) -> tuple[float, float]:
    """Half the width and height of where gaze is expected."""
    if config.geometry.headset:
        return 180.0, 90.0
    if half := half_tangents(config.geometry):
        return math.degrees(math.atan(half[0])), math.degrees(math.atan(half[1]))
    frame = config.gct.frame_deg
    return (frame[0] / 2, frame[1] / 2) if frame else _UNKNOWN_HALF_DEG


def share_rows(session: Session) -> Rows:
    shares = session.windows[-1].shares if session.windows else {}
    names = {name: name for name in COUNT_SIGNS} | {"target_inside": "target inside", "delayed": "delayed"}
    return [(label, percent(shares.get(name))) for name, label in names.items()]


def scanpath_rows(session: Session) -> Rows:
    if not session.scanpath:
        return [("Scanpath", "no fixations yet" if "scanpath" in session.config.stages else "stage is off")]
    measures = session.scanpath.measures
    rows = [
        ("Fixations", f"{measures.fixations} in {measures.total_time_s:.1f} s"),
        ("Fixation time", f"{measures.total_fixation_s:.1f} s, longest {measures.max_fixation_s:.2f} s"),
        ("Saccade length", f"{measures.total_saccade_deg:.0f}°, longest {measures.max_saccade_deg:.1f}°"),
    ]
    if search := session.search:
        low, high = search.expected_fixations
        unusual = ", unusual" * bool(search.outside)
        rows.append(("Search", f"{search.fixations} looks, expected {low:.0f} to {high:.0f}{unusual}"))
    return rows


def structure_rows(session: Session) -> Rows:
    structure = session.structure
    if not structure or not structure.regions:
        empty = structure.empty if structure else "no fixations"
        return [("Regions", empty or "")] if "structure" in session.config.stages else []
    facts = [str(len(structure.regions))]
    if structure.hub:
        facts.append(f"hub R{structure.hub}")
    if structure.strongest:
        facts.append("strongest R{}-R{}".format(*structure.strongest))
    rows = [("Regions", ", ".join(facts))]
    if structure.phases:
        phase = structure.phases[-1]
        visits = ["…"] * (len(phase.regions) > 6) + [f"R{region}" for region in phase.regions[-6:]]
        rows.append((plain(phase.name or "Sequence"), " ".join(visits)))
    return rows
