"""How often a blink sets off a boundary, and what guarding against that costs real saccades."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.common import DATA, Row, report
from streamgaze import Pipeline
from streamgaze.compiled import Floats
from streamgaze.config import make_config
from streamgaze.events.triggers import TriggerFired, TriggerVerdict
from streamgaze.formats import open_file
from streamgaze.inputs.areas import ArmBoundary, ArmSaccade, Disarm, Flip
from streamgaze.samples import Samples

AWAY_DEG = 2.0
BEFORE_S = 0.02  # a trigger is armed this long before the label begins, and placed from the gaze in that time
FLIP_S = 0.008  # from firing to the screen's change
SIZE_DEG = (3.0, 8.0)  # what the saccade trigger waits for
# The EyeLink file does not give its screen's size; this is a usual one.
EYELINK_SCREEN = {"geometry": {"screen_mm": (530, 300), "distance_mm": 700}}

Spans = list[tuple[int, int]]


@dataclass
class Labelled:
    name: str
    samples: Samples
    x: Floats
    y: Floats
    blinks: Spans
    saccades: Spans


@dataclass
class Case:
    arm: ArmBoundary | ArmSaccade
    episode: str  # the blink or saccade that it belongs to
    until: float
    plain_t: float | None  # when a test of each raw sample would fire
    fired_t: float | None = None
    verdict: str | None = None
    ends_across: bool = False  # gaze is beyond the line when the episode is over


def spans(mask: Floats) -> Spans:
    edges = np.diff(np.r_[0, mask.astype(int), 0])
    return list(zip(np.flatnonzero(edges == 1).tolist(), (np.flatnonzero(edges == -1) - 1).tolist(), strict=True))


def load(paths: Iterable[Path]) -> Iterator[Labelled]:
    for path in sorted(paths):
        table = pl.read_csv(path, infer_schema=False)
        label = next(table[name] for name in ("label_RA", "label_RZ", "label_MN", "label_final") if name in table)
        t, x, y, *pupil = (table[name].cast(float).to_numpy() for name in ("t", "x", "y", "pupil") if name in table)
        blinks, saccades = (spans((label.fill_null("") == kind).to_numpy()) for kind in ("blink", "saccade"))
        samples = Samples.from_columns(t, (x, y, pupil[0] if pupil else np.nan * t))
        yield Labelled(path.name, samples, x, y, blinks, [] if "rough" in path.name else saccades)


def losses(t: Floats, x: Floats) -> Spans:
    """Where no blinks are labelled, one is a loss of 30 to 500 ms, with the 100 ms on either side."""
    gaps = [(t[a], t[b]) for a, b in spans(np.isnan(x)) if 0.03 <= t[b] - t[a] <= 0.5]
    return [(int(t.searchsorted(a - 0.1)), int(t.searchsorted(b + 0.1)) - 1) for a, b in gaps]


def load_gazecom() -> Iterator[Labelled]:
    """Every second observer; the others served to choose thresholds."""
    paths = sorted((DATA / "gaze/gazecom").glob("*.csv.gz"))
    observers = sorted({path.name[:3] for path in paths})[1::2]
    for data in load(path for path in paths if path.name[:3] in observers):
        yield replace(data, blinks=losses(data.samples.t, data.x))


def load_eyelink(path: Path) -> Iterator[Labelled]:
    """Each eye alone."""
    chunks = open_file(path, make_config(EYELINK_SCREEN)).chunks
    data = np.concatenate([chunk.samples.data for chunk in chunks if chunk.samples])
    t = data[:, 0]
    for first in range(1, min(data.shape[1], 9), 4):
        x, y, pupil = data[:, first : first + 3].T
        yield Labelled(f"{path.name}/{first}", Samples.from_columns(t, (x, y, pupil)), x, y, losses(t, x), [])


def boundary(data: Labelled, first: int, last: int, offset_deg: float, after_s: float) -> Iterator[Case]:
    t = data.samples.t
    before = data.x[t.searchsorted(t[first] - BEFORE_S) : first]
    if np.isfinite(before).any():
        at = float(np.nanmedian(before)) + offset_deg
        arm = ArmBoundary(
            t[first] - BEFORE_S, id=f"{first}{offset_deg:+}", x=at, direction="right" if offset_deg > 0 else "left"
        )
        beyond = (data.x[first : last + 1] - at) * offset_deg >= 0
        plain_t = t[first + beyond.argmax()] if beyond.any() else None
        after = (data.x[last : t.searchsorted(t[last] + 0.03)] - at) * offset_deg >= 0
        yield Case(arm, f"{data.name}/{first}", t[last] + after_s, plain_t, ends_across=bool(after.mean() > 0.5))


def play(data: Labelled, cases: list[Case]) -> list[Case]:
    if not cases:
        return []
    pipeline, by_id, t_end = Pipeline({"stages": []}), {case.arm.id: case for case in cases}, data.samples.t[-1]
    for case in cases:
        pipeline.submit(case.arm)
        pipeline.submit(Disarm(case.until, case.arm.id))
    for event in pipeline.push_samples(data.samples):
        if isinstance(event, TriggerFired):
            by_id[event.id].fired_t = event.t_decided
            pipeline.submit(Flip(t_end, event.id, t_end - event.t_decided - FLIP_S))
    for event in pipeline.flush():
        if isinstance(event, TriggerVerdict):
            by_id[event.id].verdict = event.verdict
    return cases


def around_blinks(data: Labelled) -> list[Case]:
    sides = (AWAY_DEG, -AWAY_DEG)
    return play(data, [case for span in data.blinks for side in sides for case in boundary(data, *span, side, 1e-4)])


def below_blinks(data: Labelled) -> list[Case]:
    """A boundary in the direction in which the lid drags the gaze."""
    t, cases = data.samples.t, []
    for first, last in data.blinks:
        before = data.y[t.searchsorted(t[first] - BEFORE_S) : first]
        if np.isfinite(before).any() and abs(at := float(np.nanmedian(before)) - AWAY_DEG) < 90:
            arm = ArmBoundary(t[first] - BEFORE_S, id=str(first), y=at, direction="down")
            cases.append(Case(arm, data.name, t[last] + 1e-4, None))
    return play(data, cases)


def across_saccades(data: Labelled) -> list[Case]:
    """A boundary halfway along each saccade that goes at least 2 degrees sideways."""
    ways = [(first, last, float(data.x[last] - data.x[first])) for first, last in data.saccades]
    return play(data, [case for a, b, way in ways if abs(way) >= 2 for case in boundary(data, a, b, way / 2, 0.1)])


def blink_row(name: str, cases: list[Case]) -> Row:
    def counts(chosen: list[Case]) -> str:
        right = sum(case.arm.direction == "right" for case in chosen)
        either = len({case.episode for case in chosen})
        return f"{len(chosen) / len(cases):.1%} (right {right}, left {len(chosen) - right}, either {either})"

    fired, plain = [case for case in cases if case.fired_t], [case for case in cases if case.plain_t]
    return Row(
        f"{name}: boundaries fired by {len(cases) // 2} blinks",
        f"{counts(fired)}; gaze stays across in {sum(case.ends_across for case in fired)}; "
        f"{sum(case.verdict == 'in_time' for case in fired)} judged in time",
        f"raw samples: {counts(plain)}",
        "at most 10%",
        len(fired) <= len(cases) / 10,
    )


def downward_row(name: str, cases: list[Case]) -> Row:
    fired = [case for case in cases if case.fired_t]
    return Row(
        f"{name}: boundaries below the gaze fired by {len(cases)} blinks",
        f"{len(fired) / len(cases):.1%}; {sum(case.verdict == 'in_time' for case in fired)} judged in time",
    )


def saccade_row(name: str, cases: list[Case]) -> Row:
    fired = [case for case in cases if case.fired_t]
    prompt, verdicts = sum(case.fired_t == case.plain_t for case in fired), Counter(case.verdict for case in fired)
    return Row(
        f"{name}: boundaries crossed by {len(cases)} saccades",
        f"{len(fired) / len(cases):.1%} fire, {prompt / len(cases):.1%} on the first sample across; "
        f"{verdicts['in_time']} in time, {verdicts['late']} late, {verdicts['false']} false",
    )


def size_row(name: str, recordings: list[Labelled]) -> Row:
    """A trigger for one range of sizes before every labelled saccade."""
    fitting: list[Case] = []
    others: list[Case] = []
    for data in recordings:
        t, cases = data.samples.t, []
        for a, b in data.saccades:
            arm = ArmSaccade(t[a] - BEFORE_S, id=str(a), min_amplitude_deg=SIZE_DEG[0], max_amplitude_deg=SIZE_DEG[1])
            cases.append(Case(arm, data.name, t[b] + 0.06, t[b]))
            size = np.hypot(data.x[b] - data.x[a], data.y[b] - data.y[a])
            (fitting if SIZE_DEG[0] <= size <= SIZE_DEG[1] else others).append(cases[-1])
        play(data, cases)
    fired = [case for case in fitting if case.fired_t]
    early = sum((case.fired_t or 0) <= (case.plain_t or 0) for case in fired)
    return Row(
        f"{name}: a trigger for saccades of {SIZE_DEG[0]:g} to {SIZE_DEG[1]:g} degrees",
        f"fires for {len(fired)} of the {len(fitting)} that fit, {early} before they land, "
        f"and for {sum(bool(case.fired_t) for case in others)} of the {len(others)} others",
    )


def main() -> None:
    sets = {name: list(load((DATA / "gaze" / name).glob("*.csv.gz"))) for name in ("lund2013", "lookatpoint")}
    sets["gazecom"] = list(load_gazecom())
    eyelink = [
        data
        for path in sorted((DATA / "gaze/eyelink_asc").glob("mne_*.asc*"))
        if "HREF" not in path.name.upper()
        for data in load_eyelink(path)
    ]
    blinking = (sets | {"EyeLink file of mne-testing-data": eyelink}).items()
    rows = [blink_row(name, [case for data in group for case in around_blinks(data)]) for name, group in blinking]
    rows += [downward_row(name, [case for data in group for case in below_blinks(data)]) for name, group in blinking]
    rows += [saccade_row(name, [case for data in sets[name] for case in across_saccades(data)]) for name in sets]
    rows += [size_row(name, sets[name]) for name in ("lund2013", "lookatpoint")]
    method = (
        f"Boundaries {AWAY_DEG:g} degrees left of, right of and below the gaze are armed {BEFORE_S * 1000:g} ms "
        "before each blink, and disarmed at its end. Saccades of 2 degrees or more sideways get one halfway. The flip "
        f"follows firing by {FLIP_S * 1000:g} ms. The comparison fires on the first raw sample across the line. The "
        "guard's thresholds were chosen on lund2013, lookatpoint, gazebase and the other observers of gazecom."
    )
    report("triggers", "Triggers against blinks and real saccades", method, rows)


if __name__ == "__main__":
    main()
