"""How many of EyeLink's own saccades in real .asc files are found, and how well their amplitudes agree."""

from pathlib import Path

import numpy as np

from benchmarks.common import DATA, Row, report
from streamgaze.config import make_config
from streamgaze.formats import open_file
from streamgaze.pipeline import Pipeline

MIN_DEG = 1.0


def own_saccades(path: Path, eye: str) -> list[tuple[float, float, float]]:
    """Start, end and amplitude of the tracker's saccades of MIN_DEG and more that do not enclose a blink."""
    lines = [line.split() for line in path.read_text().splitlines() if line.startswith(("ESACC", "EBLINK"))]
    lines = [words for words in lines if words[1] == eye[0].upper()]
    blinks = [(float(words[2]), float(words[3])) for words in lines if words[0] == "EBLINK"]
    saccades = [(float(w[2]), float(w[3]), float(w[9])) for w in lines if w[0] == "ESACC" and w[9] != "."]
    return [
        (start / 1000, end / 1000, amplitude)
        for start, end, amplitude in saccades
        if amplitude >= MIN_DEG and not any(first <= end and start <= last for first, last in blinks)
    ]


def compare(path: Path, method: str | None = None, each_eye: bool = False) -> list[float]:
    """For each of the tracker's saccades, our amplitude over its own; NaN if none of ours overlaps it."""
    ratios = []
    for eye in ("left", "right"):
        if not (theirs := own_saccades(path, eye)):
            continue
        settings = {"source": {"eye": eye if each_eye else "both"}, "detector": {"method": method} if method else {}}
        recording = open_file(path, make_config(settings))
        events = Pipeline(make_config(recording.settings, settings, {"stages": []})).run(recording.chunks)
        ours = [event for event in events if event.type == "saccade.end"]
        for start, end, amplitude in theirs:
            best = max(ours, key=lambda event: min(end, event.t_end) - max(start, event.t_start), default=None)
            if best and best.t_start <= end and start <= best.t_end:
                ours.remove(best)
                ratios.append(best.amplitude / amplitude)
            else:
                ratios.append(np.nan)
    return ratios


def main() -> None:
    paths = sorted((DATA / "gaze" / "eyelink_asc").glob("*.asc"))
    rows = []
    for method in ("auto", "ivt"):
        for each_eye in (False, True):
            ratios = np.concatenate([compare(path, method, each_eye) for path in paths])
            found, error = np.isfinite(ratios).mean(), np.nanmedian(np.abs(ratios - 1))
            what = f"`{method}`, {'each eye alone' if each_eye else 'eyes merged'}"
            ours = f"{found:.1%} of {len(ratios)} found; amplitudes {error:.1%} off at the median"
            rows.append(Row(what, ours, goal="90%; 10%", met=found >= 0.9 and error <= 0.1))
    method = (
        f"EyeLink's own saccades of {MIN_DEG:g} degree and more, outside blinks, in {len(paths)} real .asc files. "
        "One is found if one of ours overlaps it; each of ours counts once for an eye. Default settings."
    )
    report("files_saccades", "Agreement with EyeLink's parser", method, rows)


if __name__ == "__main__":
    main()
