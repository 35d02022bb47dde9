"""Labelled recordings for training, and how they are replayed as if by other trackers."""

from dataclasses import dataclass
from pathlib import Path

import numba
import numpy as np
import polars as pl
from scipy.ndimage import gaussian_filter1d
from scipy.signal import lfilter

from streamgaze.compiled import Floats, Ints
from streamgaze.evaluate.scores import CLASSES, label_samples
from streamgaze.pipeline import Pipeline

STILL, SACCADE, PSO, ARRIVED, PURSUIT, IGNORED = range(6)
_CODES = {"fixation": STILL, "saccade": SACCADE, "pso": PSO, "pursuit": PURSUIT}
_CODERS = ("label_RZ", "label_final", "label_HMR")


@dataclass
class Recording:
    """Positions are complex numbers, x + iy, in degrees."""

    t: Floats
    z: np.ndarray
    label: Ints


def read(path: Path) -> Recording:
    """A table of t, x, y and a coder's labels. Without labels, it is taken to be of a target that never glides."""
    table = pl.read_csv(path, infer_schema=False)
    number = {name: table[name].cast(pl.Float64).to_numpy() for name in table.columns if not name.startswith("label")}
    z = number["x"] + 1j * number["y"] if "x" in number else _roughly_calibrated(number)
    label = np.full(len(z), STILL)
    for coder in set(_CODERS) & set(table.columns):
        label = table[coder].replace_strict(_CODES, default=IGNORED).to_numpy().astype(np.int64)
    return Recording(number["t"], z, np.where(np.isnan(z), IGNORED, label))


def _roughly_calibrated(columns: dict[str, Floats]) -> np.ndarray:
    """HMR gives the pupil's place in the eye camera. Its targets are assumed to span 24 by 18 degrees."""
    x, y = (np.where(columns["confidence"] >= 0.6, columns[name], np.nan) for name in ("x_cam", "y_cam"))
    return np.asarray((x - np.nanmedian(x) + 0.75j * (y - np.nanmedian(y))) * 24 / np.ptp(np.nanpercentile(x, (2, 98))))


def segment(source: Recording) -> Recording:
    """With saccades and blinks as the detector sees them. The source still says which of the rest is pursuit."""
    pipeline = Pipeline({"detector": {"method": "auto", "pursuit": False}, "stages": []})
    found = label_samples(source.t, pipeline.push(source.t, source.z.real, source.z.imag) + pipeline.flush())
    label = np.array([_CODES.get(name, IGNORED) for name in CLASSES])[found]
    return Recording(source.t, source.z, np.where((label == STILL) & (source.label == PURSUIT), PURSUIT, label))


def runs(mask: np.ndarray) -> Ints:
    """The first and last index of each run of True."""
    edges = np.diff(np.r_[0, mask.astype(int), 0])
    return np.c_[np.flatnonzero(edges == 1), np.flatnonzero(edges == -1) - 1]


def saccades_of(label: Ints) -> Ints:
    """First, last and resting sample of each saccade that is clear of blinks."""
    ends = dict(runs(label == PSO).tolist())
    found = [(a, b, ends.get(b + 1, b)) for a, b in runs(label == SACCADE) if a > 5]
    return np.array([row for row in found if IGNORED not in label[row[0] - 5 : row[2] + 5]], int).reshape(-1, 3)


@numba.njit
def trim(z: np.ndarray, step_s: float, saccades: Ints) -> None:
    """Cut each saccade to its flight, since GazeCom's labels take in the oscillation and some rest on both sides."""
    for row in saccades:
        line = z[row[2]] - z[row[0]] + 1e-9
        forward = ((z[row[0] : row[1] + 1] - z[row[0] - 1 : row[1]]) / line).real * abs(line) / step_s
        first = last = np.argmax(forward)
        while first > 0 and forward[first - 1] > 15:
            first -= 1
        while last + 1 < len(forward) and forward[last + 1] > 12:
            last += 1
        row[0], row[1] = row[0] + first, row[0] + last


def log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def white(rng: np.random.Generator, count: int) -> np.ndarray:
    return rng.normal(size=count) + 1j * rng.normal(size=count)


def coloured(rng: np.random.Generator, count: int, memory: float) -> np.ndarray:
    """Noise of unit variance per axis whose correlation lasts about `memory` samples."""
    keep = np.exp(-1 / memory)
    return np.asarray(lfilter([np.sqrt(1 - keep**2)], [1, -keep], white(rng, count)))


def tracker_noise(rng: np.random.Generator, count: int, step_s: float, level_deg: float) -> np.ndarray:
    """White and filtered noise, uneven between the axes and over time, with spikes now and then."""
    noise = white(rng, count) * rng.uniform(0, 1)
    filtered = coloured(rng, count, log_uniform(rng, 0.002, 0.02) / step_s)
    noise += lfilter([0.5, 0.5] if rng.random() < 0.6 else [1], [1], filtered) * rng.uniform(0.3, 2.5)
    noise *= level_deg * np.sqrt(2) / np.std(noise)
    if rng.random() < 0.5:  # a slow, smooth wander, as from a trembling head or a changing pupil
        wander = gaussian_filter1d(white(rng, count), rng.uniform(0.005, 0.018) / step_s)
        noise += wander / np.std(wander) * min(level_deg, 0.05) * rng.uniform(0.5, 4)
    noise *= np.exp(rng.uniform(0, 0.5) * coloured(rng, count, log_uniform(rng, 0.03, 1) / step_s).real)
    if rng.random() < 0.5:
        for start in rng.integers(0, count, rng.poisson(count * step_s * log_uniform(rng, 0.2, 3))):
            size = level_deg * log_uniform(rng, 2, 15) * np.exp(2j * np.pi * rng.random())
            noise[start : start + rng.integers(1, 4 if step_s < 0.003 else 2)] += size
    if rng.random() < 0.3:  # small lasting jumps, as when the tracker fits the pupil anew
        jumps = rng.random(count) < step_s * log_uniform(rng, 0.3, 5)
        noise += np.cumsum(jumps * white(rng, count)) * min(level_deg * rng.uniform(2, 8), 0.16)
    stretch = np.exp(rng.normal(0, 0.25))
    return noise.real / stretch + 1j * noise.imag * stretch


def flight_noise(rng: np.random.Generator, z: np.ndarray, step_s: float) -> np.ndarray:
    """Errors that grow with speed, from uneven exposure times and a blurred pupil."""
    velocity = np.gradient(z) / step_s
    level_s = rng.uniform(0, 0.0007) * (rng.random() < 0.75) * min(1, (step_s / 0.002) ** 0.5)
    return velocity * level_s * (rng.normal(size=len(z)) + 0.4j * rng.normal(size=len(z)))


def resample(source: Recording, step_s: float, rng: np.random.Generator, by_step: bool) -> Recording:
    """Sample a 1000 Hz recording anew.

    Coders mark the samples nearest to a saccade's ends. When saccades may fall between samples (`by_step`),
    the first sample after one is marked too, if much of the flight lay in the step that led to it.
    """
    t = np.arange(source.t[0] + rng.uniform(0, step_s), source.t[-1], step_s)
    z = np.interp(t, source.t, source.z)
    label = source.label[np.searchsorted(source.t, t - 0.0005).clip(max=len(source.t) - 1)]
    label[np.isnan(z)] = IGNORED
    if step_s > 0.011:
        label[label == PSO] = STILL
    for first, last in runs(source.label == SACCADE):
        onset, offset = source.t[first], source.t[last]
        reach = 0.0015 if by_step else step_s / 2
        if by_step:
            label[slice(*np.searchsorted(t, (offset, offset - 0.2 * (offset - onset) + step_s)))] = ARRIVED
        label[slice(*np.searchsorted(t, (onset - (0 if by_step else reach), offset + reach)))] = SACCADE
    return Recording(t, z, label)
