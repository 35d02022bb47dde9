"""How well `auto` agrees with human coders and with EyeLink's parser, beside `idt`. No figure depends on the load."""

import importlib.util
import logging
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl
from scipy.ndimage import binary_dilation

import streamgaze as sg
from benchmarks.common import DATA, Row, report
from streamgaze.evaluate.scores import CLASSES, FIXATION, PSO, Labelled, Tally, label_samples
from streamgaze.events import Event
from streamgaze.events.movements import FixationEnd, PsoEnd, PursuitEnd, SaccadeEnd
from streamgaze.offline import open_run
from training.detector import recordings
from training.detector.split import DOTS, GLASSES, STEPS, VIDEOS, files

GAZE = DATA / "gaze"
_CODERS = ("label_RA", "label_RZ", "label_final", "label_MN", "label_HMR")

# Figure: floor and aim. Where the aim is the smaller, less is better.
LUND_GOALS = {
    "kappa_saccade": (0.86, 0.90),
    "kappa_pso": (0.65, 0.76),
    "kappa_fixation": (0.58, 0.73),
    "kappa_pursuit": (0.58, 0.73),
    "saccade_f1": (0.94, 0.97),
    "kappa_blink": (0.82, 0.90),
    "false_saccades_per_blink": (0.3, 0.1),
    "alarm_recall": (0.945, 0.97),
    "alarm_delay_ms": (5.0, 3.5),
    "alarms_spurious_per_min": (14, 7),
    "landing_error": (0.15, 0.09),
}
# Rate, noise in degrees, and the share of time lost in bursts of about 40 ms.
DEGRADED = {"headset": (30, 0.1, 0), "webcam": (30, 1.0, 0.05), "remote": (60, 0.3, 0.1), "infant": (100, 0.3, 0.2)}
# Unlabelled recordings whose task says whether there should be any pursuit.
LOOKS = {
    "GazeBase, held-out participants, stepping target": "",
    "Pupil Core, saccade task": "pupil_labs/core_saccades*",
    "Pupil Invisible, looks at a poster": "pupil_labs/invisible*",
    "Pupil Core, pursuit task": "pupil_labs/core_pursuit*",
}


@dataclass(frozen=True)
class Coded(Labelled):
    pupil: np.ndarray | None = None


def read(path: Path) -> Coded:
    table = pl.read_csv(path, infer_schema=False)
    labels = table[next(name for name in _CODERS if name in table.columns)].replace_strict(CLASSES, range(len(CLASSES)))
    t, x, y, pupil = (
        table[name].cast(pl.Float64).to_numpy() if name in table.columns else None for name in ("t", "x", "y", "pupil")
    )
    if x is None:  # glasses without a calibration
        z = recordings.read(path).z
        return Coded(t, z.real, z.imag, labels.to_numpy(), headset=True)
    return Coded(t, x, y, labels.to_numpy(), pupil=pupil)


def remodnav(recording: Coded) -> list[Event]:
    """The peer's events, with its default settings. It counts time in samples, and an event's end is exclusive."""
    from remodnav import EyegazeClassifier

    logging.getLogger("remodnav").setLevel(logging.ERROR)
    rate_hz = round(1 / np.median(np.diff(recording.t)))
    # Its filter fails on a loss close to either end, so such an end is cut off.
    clear = np.flatnonzero(~binary_dilation(np.isnan(recording.x), iterations=round(0.04 * rate_hz)))
    t, x, y = (column[clear[0] : clear[-1] + 1] for column in (recording.t, recording.x, recording.y))
    classifier = EyegazeClassifier(px2deg=1.0, sampling_rate=rate_hz)
    events, covered = [], 0
    for found in classifier(classifier.preproc(np.rec.fromarrays([x, y], names=["x", "y"]))):
        first, stop = max(round(found["start_time"] * rate_hz), covered), round(found["end_time"] * rate_hz)
        if first < stop <= len(t):
            kind = {"FIXA": FixationEnd, "PURS": PursuitEnd, "SACC": SaccadeEnd, "ISAC": SaccadeEnd}.get(found["label"])
            places = (0.0,) * (2 if kind is FixationEnd else 6)
            events.append((kind or PsoEnd)(t[first], t[-1], len(events), t[first], t[stop - 1], False, *places))
            covered = stop
    return events


def detect(recording: Coded, method: str) -> list[Event]:
    if method == "remodnav":
        return remodnav(recording)
    pipeline = sg.Pipeline({"detector": {"method": method}, "geometry": {"headset": recording.headset}, "stages": []})
    return pipeline.push(recording.t, recording.x, recording.y, recording.pupil) + pipeline.flush()


def score(coded: list[Coded], method: str = "auto") -> dict[str, float]:
    tally, fixations = Tally(any(PSO in recording.labels for recording in coded)), 0
    for recording in coded:
        events = detect(recording, method)
        tally.add(recording, events)
        fixations += sum(event.type == "fixation.end" for event in events)
    return tally.figures() | {"fixations": fixations}


def _landing_row(name: str, coded: list[Coded]) -> Row:
    tallies = [Tally(has_pso=True, landing_at=share) for share in (0.25, 0.5, 0.625, 0.75, 1)]
    for recording in coded:
        events = detect(recording, "auto")
        for tally in tallies:
            tally.add(recording, events)
    errors = ", ".join(f"{tally.figures()['landing_error']:.3f}" for tally in tallies)
    return Row(f"{name}: landing error after 1/4, 1/2, 5/8, 3/4 and all of the flight", errors)


def _self_labelled(path: Path) -> Coded:
    t, x, y = pl.read_csv(path, infer_schema=False).select(pl.col("t", "x", "y").cast(pl.Float64)).to_numpy().T
    recording = Coded(t, x, y, np.empty(0, np.int64))
    return replace(recording, labels=label_samples(t, detect(recording, "auto")))


def degrade(recording: Coded, rate_hz: float, noise_deg: float, lost: float, rng: np.random.Generator) -> Coded:
    kept = np.unique(np.searchsorted(recording.t, np.arange(0, recording.t[-1], 1 / rate_hz)))
    t = recording.t[kept]
    x, y = (axis[kept] + rng.normal(0, noise_deg, len(t)) for axis in (recording.x, recording.y))
    for start in rng.uniform(0, t[-1], rng.poisson(lost * t[-1] / 0.04)):
        x[(t > start) & (t < start + rng.exponential(0.04))] = np.nan
    return Coded(t, x, y, recording.labels[kept])


def _parsed_saccades(path: Path) -> dict[str, list[tuple[float, float, float]]]:
    """By eye: start, end and amplitude of the parser's saccades of a degree or more that enclose no blink."""
    found: dict[str, list[tuple[float, float, float]]] = {}
    blinked: set[str] = set()
    for kind, eye, *fields in (line.split() for line in path.read_text().splitlines() if line[1:5] in ("SACC", "BLIN")):
        if kind == "SSACC":
            blinked.discard(eye)
        elif kind == "SBLINK":
            blinked.add(eye)
        elif kind == "ESACC" and eye not in blinked and "." not in fields and float(fields[7]) >= 1:
            saccade = float(fields[0]) / 1000, float(fields[1]) / 1000, float(fields[7])
            found.setdefault({"L": "left", "R": "right"}[eye], []).append(saccade)
    return found


def against_eyelink(path: Path) -> list[float]:
    """For each of the parser's saccades, our amplitude over its; NaN if we have none there."""
    ratios = []
    for eye, saccades in _parsed_saccades(path).items():
        settings = {"detector": {"method": "auto"}, "source": {"eye": eye}, "stages": []}
        recording, config = open_run([path], settings)
        events = sg.Pipeline(config).run(recording.chunks)
        ours = [event for event in events if event.type == "saccade.end"]
        for start, end, amplitude in saccades:
            sizes = [event.amplitude for event in ours if event.t_start <= end and event.t_end >= start]
            ratios.append(max(sizes, default=np.nan) / amplitude)
    return ratios


def _on_quest_steps(method: str) -> tuple[int, int, float]:
    """Fixations, blinks, and the share of time in fixations, over the recordings of a stepping target."""
    settings = {"detector": {"method": method}, "cleanup": {"stale_repeats": True, "jump_blinks": True}, "stages": []}
    events, duration_s = [], 0.0
    for path in sorted((GAZE / "questpro/converted").glob("*_calibration_*")):
        t, x, y = pl.read_csv(path, columns=["t", "x", "y"]).to_numpy().T
        pipeline = sg.Pipeline(settings)
        events += pipeline.push(t, x, y) + pipeline.flush()
        duration_s += t[-1] - t[0]
    fixations = [event.duration for event in events if event.type == "fixation.end"]
    return len(fixations), sum(event.type == "blink.end" for event in events), sum(fixations) / duration_s


def _pursuit_share(paths: list[Path]) -> float:
    """Of the time in fixations and pursuits, in files that are opened as by `analyze`."""
    seconds = {"fixation.end": 0.0, "pursuit.end": 0.0}
    for path in paths:
        recording, config = open_run([path], {"stages": []})
        for event in sg.Pipeline(config).run(recording.chunks):
            if event.type in seconds:
                seconds[event.type] += event.duration
    return seconds["pursuit.end"] / sum(seconds.values())


def _at_least(what: str, value: float, floor: float) -> Row:
    return Row(what, f"{value:.3f}", goal=f"at least {floor}", met=value >= floor)


def _rows() -> Iterable[Row]:
    paths = sorted((GAZE / "lund2013").glob("*.csv.gz"))
    lund, rng = [read(path) for path in paths], np.random.default_rng(0)
    ours, idt = score(lund), score(lund, "idt")
    peer = score(lund, "remodnav") if importlib.util.find_spec("remodnav") else {}
    for name, (floor, aim) in LUND_GOALS.items():
        met = (round(ours[name], 3) - aim) * (aim - floor) >= 0
        peers = f"idt {idt[name]:.3f}"
        if peer and not name.startswith(("alarm", "landing")):
            peers += f", REMoDNaV {peer[name]:.3f}"
        yield Row(f"lund2013 {name}", f"{ours[name]:.3f}", peers, f"floor {floor}, aim {aim}", met)
    delay = ours["saccade_end_delay_ms"]
    yield Row("lund2013 saccade_end_delay_ms", f"{delay:.0f}", goal="at most 40", met=delay <= 40)
    yield _landing_row("lund2013", lund)
    dots, videos, glasses = (list(map(read, files(GAZE, name, held_out=True))) for name in (DOTS, VIDEOS, GLASSES))
    steps = files(GAZE, STEPS, held_out=True)
    yield _landing_row("lookatpoint, held-out participant", dots)
    yield _landing_row("GazeBase, held-out participants, by the detector's saccades", list(map(_self_labelled, steps)))
    for name, pattern in LOOKS.items():
        yield Row(
            f"{name}: share called pursuit", f"{_pursuit_share(sorted(GAZE.glob(pattern)) if pattern else steps):.1%}"
        )

    noisy = [replace(r, x=rng.normal(r.x, 0.1), y=rng.normal(r.y, 0.1)) for r in lund]
    yield _at_least("lund2013 with 0.1 degree of noise, kappa_saccade", score(noisy)["kappa_saccade"], 0.8)
    ours = score(videos)
    yield _at_least("gazecom, held-out observers, kappa_saccade", ours["kappa_saccade"], 0.81)
    yield _at_least("gazecom, held-out observers, kappa_pursuit", ours["kappa_pursuit"], 0.45)
    yield _at_least("lookatpoint, held-out participant, kappa_saccade", score(dots)["kappa_saccade"], 0.88)
    yield Row("HMR glasses, held-out participants, kappa_pursuit", f"{score(glasses)['kappa_pursuit']:.3f}")

    images = [recording for path, recording in zip(paths, lund, strict=True) if "_img_" in path.name]
    coded = sum(np.count_nonzero(np.diff(1 * (image.labels == FIXATION), prepend=0) == 1) for image in images)
    for name, (rate_hz, noise_deg, lost) in DEGRADED.items():
        worse = [degrade(image, rate_hz, noise_deg, lost, rng) for image in images]
        ours, idt = score(worse), score(worse, "idt")
        text = "{kappa_fixation:.2f}, {kappa_saccade:.2f}, {fixations}".format
        yield Row(
            f"lund2013 images as {name} data ({rate_hz} Hz, {noise_deg} degree, {lost:.0%} lost): "
            f"kappa_fixation, kappa_saccade, fixations of {coded}",
            text(**ours),
            f"idt {text(**idt)}",
            "no worse than idt",
            all(ours[key] >= idt[key] for key in ("kappa_fixation", "kappa_saccade")),
        )

    ours, idt = ("{}, {}, {:.0%}".format(*_on_quest_steps(method)) for method in ("auto", "idt"))
    yield Row("Quest Pro, stepping target: fixations, blinks, time in fixations", ours, f"idt {idt}")

    ratios = np.concatenate([against_eyelink(path) for path in sorted((GAZE / "eyelink_asc").glob("*.asc"))])
    yield _at_least(f"share found of EyeLink's {len(ratios)} saccades", float(np.mean(~np.isnan(ratios))), 0.9)
    error = np.nanmedian(np.abs(ratios - 1))
    yield Row("median difference from EyeLink's amplitudes", f"{error:.1%}", goal="within 10%", met=error <= 0.1)


if __name__ == "__main__":
    report(
        "detector_accuracy",
        "Agreement of the default detector",
        "Default settings, scored as by `streamgaze evaluate`. See detector.md for training and tuning.",
        list(_rows()),
    )
