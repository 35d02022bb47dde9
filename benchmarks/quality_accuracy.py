"""Quality measures against ETDQualitizer's on its own example data, and how often sound data raise an alert."""

from collections import Counter, defaultdict

import ETDQualitizer as etdq
import numpy as np
import polars as pl

from benchmarks.common import DATA
from streamgaze.config import make_config
from streamgaze.events.movements import FixationStart
from streamgaze.inputs import Target
from streamgaze.pipeline import Pipeline
from streamgaze.quality.stage import QualityStage
from streamgaze.ring import DECIDED, EYES, LEFT_X, PERIOD, WIDTH, T, U, X
from streamgaze.samples import Samples
from streamgaze.source import Chunk

GAZE = DATA / "gaze"
SOUND = ("gazebase/ran", "lookatpoint", "lund2013", "etdqualitizer")
SPAN_S = 0.9  # under a second, so that one report covers it

# ETDQualitizer 1.2 needs real eigenvectors of a covariance, and NumPy 2.5's `eig` always gives complex ones.
np.linalg.eig = np.linalg.eigh


def load(path):
    table = pl.read_csv(path, infer_schema=False)
    names = [name for name in ("t", "x", "y", "target_x", "target_y") if name in table.columns]
    return table.select(names).cast(pl.Float64).to_numpy()


def dwells(data):
    """The runs of rows that share a target."""
    changes = np.flatnonzero(np.diff(np.nan_to_num(data[:, 3:], nan=999), axis=0).any(1)) + 1
    return [part for part in np.split(data, changes) if not np.isnan(part[0, 3])]


def as_rows(dwell):
    rows = np.zeros((len(dwell), WIDTH))
    rows[:, T] = rows[:, DECIDED] = dwell[:, 0]
    rows[:, PERIOD], rows[:, EYES] = np.median(np.diff(dwell[:, 0])), 1
    for column in (X, U, LEFT_X):
        rows[:, column : column + 2] = dwell[:, 1:3]
    return rows


def ours(stage, rows):
    """The stage's report on rows that it is told are one fixation."""
    t = rows[0, T]
    stage.process(rows, [FixationStart(t, t, 1, 0.0, 0.0)])
    (quality,) = stage.flush(rows[-1, T])
    return quality.rms_s2s, quality.sd, quality.bcea, quality.data_loss, quality.valid_rate_hz


def theirs(dwell):
    t, x, y = dwell[:, :3].T
    quality = etdq.DataQuality(x, y, t, "degrees")
    precision = (quality.precision_RMS_S2S(), quality.precision_STD(), quality.precision_BCEA())
    return *(values[0] for values in precision), quality.data_loss_from_invalid() / 100, quality.effective_frequency()


def validations():
    return [load(path) for path in sorted((GAZE / "etdqualitizer").glob("*.csv.gz"))]


def spans_of(recordings):
    return [dwell[dwell[:, 0] < dwell[0, 0] + SPAN_S] for data in recordings for dwell in dwells(data)]


def definitions(recordings):
    spans, stage = spans_of(recordings), QualityStage(make_config())
    mine, peer = np.array([ours(stage, as_rows(span)) for span in spans]), np.array([theirs(span) for span in spans])
    worst = (np.abs(mine - peer) / np.maximum(peer, 1e-9)).max()
    what = f"RMS-S2S, SD, BCEA, loss and valid rate on the same samples ({len(spans)} targets)"
    yield what, f"largest relative difference {worst:.0e}"


def whole_pipeline(recordings):
    """Our detector and GCT choose the samples; the peer takes each target's whole window."""
    ratios, differences = [], []
    for data in recordings:
        parts = dwells(data)
        inputs = [item for part in parts for item in (Target(part[0, 0], *part[0, 3:]), Target(part[-1, 0] + 1e-5))]
        chunk = Chunk(Samples.from_columns(data[:, 0], data[:, 1:3].T), inputs)
        reports = [event for event in Pipeline({"stages": ["gct", "quality"]}).run([chunk]) if event.type == "quality"]
        rms = np.median([quality.rms_s2s for quality in reports if quality.rms_s2s])
        ratios.append(rms / np.median([theirs(part)[0] for part in parts]))
        errors = [etdq.accuracy(part[:, 1], part[:, 2], *part[0, 3:])[0] for part in parts]
        differences.append(abs(reports[-1].accuracy - np.median(errors[-7:])))
    yield ("Median RMS-S2S of a recording over the peer's", f"{min(ratios):.2f} to {max(ratios):.2f}")
    summary = f"median {np.median(differences):.3f}, at most {max(differences):.3f} degrees"
    yield ("Last `accuracy` against the peer's median of the last seven targets", summary)


def false_alarms():
    raised, minutes = defaultdict(Counter), Counter()
    for folder in SOUND:
        for path in sorted((GAZE / folder).glob("*.csv.gz")):
            data = load(path)
            minutes[folder] += (data[-1, 0] - data[0, 0]) / 60
            events = Pipeline({"stages": ["quality"]}).run([Chunk(Samples.from_columns(data[:, 0], data[:, 1:3].T))])
            raised[folder].update(event.name for event in events if event.type == "alert" and event.active)
        found = ", ".join(f"{count} {name}" for name, count in raised[folder].items())
        yield (f"Alerts in {minutes[folder]:.0f} min of {folder}", found or "none")


def main():
    recordings = validations()
    for what, found in (*definitions(recordings), *whole_pipeline(recordings), *false_alarms()):
        print(f"{what}: {found}")


if __name__ == "__main__":
    main()
