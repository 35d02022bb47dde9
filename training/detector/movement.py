"""Training examples for the networks that raise alarms and label saccades and oscillations."""

from collections.abc import Iterator

import numba
import numpy as np
from scipy.interpolate import PchipInterpolator
from scipy.ndimage import binary_dilation, gaussian_filter1d

from streamgaze.compiled import Floats, Ints, Record, record
from streamgaze.detect.auto import features, network, track
from training.detector import synthetic
from training.detector.recordings import (
    ARRIVED,
    IGNORED,
    PSO,
    SACCADE,
    STILL,
    Recording,
    coloured,
    flight_noise,
    log_uniform,
    resample,
    runs,
    saccades_of,
    tracker_noise,
    trim,
)

CLIP_S = 5.0
FAST_RATES = (150, 200, 200, 250, 250, 300, 400, 500, 500, 500, 500, 600, 1000, 1000, 1200)
SLOW_RATES = (20, 30, 30, 30, 50, 60, 60, 72, 90, 100, 120, 120, 140)
SHARES = (0.4, 0.15, 0.39, 0.06)  # of lookatpoint, GazeCom, simulated and ideal clips
FAR_SHARE = 0.3  # of the still samples that are far from any saccade; the rest would only repeat them


def _dots_clip(rng: np.random.Generator, sources: list[Recording]) -> Recording:
    """A piece of lookatpoint with another pace, gain, direction and noise, and perhaps a pursuit added."""
    source = sources[rng.integers(len(sources))]
    start = rng.integers(len(source.t) - 16000)
    z, label = source.z[start : start + 16000], source.label[start : start + 16000]
    z = np.nan_to_num(z)
    if rng.random() < 0.75:
        z = gaussian_filter1d(z, rng.uniform(0.7, 1.6))
    # The eye waits for the next target most of the time; cutting the middle out of long fixations saves work.
    keep = binary_dilation(label != STILL, iterations=170)
    steps = np.where(label == IGNORED, 0, np.diff(z, prepend=z[0]))
    calm = np.diff(gaussian_filter1d(z, 8), prepend=0)
    kept = np.flatnonzero(keep)
    trend = np.cumsum(np.where(keep, 0, np.nan_to_num(calm)))
    z = (z[0] + np.cumsum(steps) - trend)[kept]
    label = np.where(binary_dilation(label == IGNORED, iterations=60), IGNORED, label)[kept]
    z = z * np.exp(rng.normal(0.1, 0.3) + 2j * np.pi * rng.random())
    if rng.random() < 0.4:
        z += np.cumsum(synthetic.pursuit_steps(rng, len(z)))
    return Recording(np.arange(len(z)) * 0.001 * rng.uniform(0.7, 1.15), z, label)


def _video_clip(rng: np.random.Generator, sources: list[Recording]) -> Recording:
    """A piece of GazeCom at 1000 Hz, with each saccade cut to its flight and the oscillation left unjudged."""
    source = sources[rng.integers(len(sources))]
    seen = np.flatnonzero(~np.isnan(source.z))
    stretch = np.median(np.diff(source.t)) / 0.001 * rng.uniform(0.75, 1.05)
    count = round(CLIP_S * 1000)
    index = rng.uniform(seen[0], max(seen[0], seen[-1] - count / stretch)) + np.arange(count) / stretch
    index = index.clip(max=seen[-1])
    x, y = PchipInterpolator(seen, np.c_[source.z.real, source.z.imag][seen])(index).T
    z, coded = (
        (x + 1j * y) * np.exp(rng.normal(0, 0.2) + 2j * np.pi * rng.random()),
        source.label[np.rint(index).astype(int)],
    )
    label = np.where(binary_dilation(coded == IGNORED, iterations=60) | (coded == SACCADE), IGNORED, STILL)
    saccades = saccades_of(coded)
    trimmed = saccades.copy()
    trim(z, 0.001, trimmed)
    for (begin, _, end), (first, last, _) in zip(saccades, trimmed, strict=True):
        if first - begin < 14 and last - first > 6:
            label[begin:first], label[first : last + 1], label[last + 1 : end + 15] = STILL, SACCADE, IGNORED
    return Recording(np.arange(count) * 0.001, z, label)


def clips(
    rng: np.random.Generator, dots: list[Recording], videos: list[Recording], slow: bool
) -> Iterator[tuple[Recording, float]]:
    """Endless clips, real and simulated, each with its step."""
    while True:
        step_s = 1 / rng.choice(SLOW_RATES if slow else FAST_RATES)
        kind = rng.choice(("dots", "video", "simulated", "ideal"), p=SHARES)
        if kind in ("dots", "video"):
            source = _dots_clip(rng, dots) if kind == "dots" else _video_clip(rng, videos)
        else:
            source = synthetic.simulate(rng, CLIP_S, kind == "ideal")
        noisy = rng.random() < (0.6 if slow else 0.25)
        level = log_uniform(rng, 0.05, 1.5 if slow else 0.6) if noisy else log_uniform(rng, 0.008, 0.05)
        if kind == "ideal" and rng.random() < 0.5:
            level = 0.0
        for first, last in runs(source.label == SACCADE):
            # Nobody could label a saccade that drowns in the noise.
            if abs(source.z[last] - source.z[max(first - 1, 0)]) < max(0.22, 2.5 * level):
                after = source.label[first : last + 60]
                after[(after == PSO) | (np.arange(len(after)) <= last - first)] = STILL
        clip = resample(source, step_s, rng, by_step=slow)
        clip.z = (
            clip.z + flight_noise(rng, clip.z, step_s) * (level > 0) + tracker_noise(rng, len(clip.t), step_s, level)
        )
        if slow and noisy and rng.random() < 0.5:  # headsets and webcams smooth their noise into a wander
            wander = coloured(rng, len(clip.t), log_uniform(rng, 0.03, 0.3) / step_s)
            clip.z += wander * level * rng.uniform(1, 3)
        if slow and step_s < 0.015 and rng.random() < 0.1:
            clip = _held(clip, rng.uniform(1.5, 2.6))
        yield clip, step_s


def _held(clip: Recording, rows_per_change: float) -> Recording:
    """As from a headset that repeats each position for some frames."""
    fresh = np.ceil(np.floor(np.arange(len(clip.t)) / rows_per_change) * rows_per_change).astype(int)
    fresh = fresh.clip(max=len(clip.t) - 1)
    count = np.cumsum(np.isin(clip.label, (SACCADE, ARRIVED)))[fresh]
    label = np.where(np.diff(count, prepend=0) > 0, ARRIVED, np.where(clip.label == IGNORED, IGNORED, STILL))
    return Recording(clip.t, clip.z[fresh], label)


@numba.njit
def _describe_clip(state: Record, z: np.ndarray, step_s: float, purpose: int, chosen: Ints, out: Floats) -> None:
    s, path = state[0], np.zeros((track.SLOTS, track.COLUMNS))
    s.newest = -1
    track.set_step(s, step_s)
    wait = features.look_ahead(step_s) if purpose == network.LABEL else 0
    for row, slot in enumerate(chosen):
        while s.newest < min(slot + wait, len(z) - 1):
            track.append(s, path, z[s.newest + 1].real, z[s.newest + 1].imag, True)
        features.describe(s, path, slot, features.network_for(purpose, step_s), out[row : row + 1])


def describe_clip(z: np.ndarray, step_s: float, purpose: int, chosen: Ints) -> np.ndarray:
    """The inputs that the detector would compute for the chosen samples."""
    taps = features.TAP_COUNTS[purpose + network.SLOW_ALARM * (step_s >= features.SLOW_STEP_S)]
    inputs = 2 * (taps - 1) + features.CONTEXT
    out = np.zeros((len(chosen), inputs), np.float32)
    _describe_clip(record(track.FLOATS, track.INTS), z, step_s, purpose, chosen, out)
    return out


def examples(
    dots: list[Recording], videos: list[Recording], purpose: int, slow: bool, count: int
) -> tuple[np.ndarray, Ints]:
    rng = np.random.default_rng([purpose, slow])
    inputs, targets = [], []
    for clip, step_s in clips(rng, dots, videos, slow):
        saccadic = np.isin(clip.label, (SACCADE, ARRIVED))
        moving = saccadic | (clip.label == PSO)
        share = np.where(binary_dilation(moving, iterations=max(2, round(0.02 / step_s))), 1, FAR_SHARE)
        if purpose == network.ALARM:  # deep in a saccade, the alarm has long been raised
            for first, last in runs(clip.label == SACCADE):
                share[first + max(2, round(0.014 / step_s)) : last + 1] = 0.15
        share = share * min(1, step_s / 0.004) * (clip.label != IGNORED)
        chosen = np.flatnonzero(rng.random(len(share)) < share)
        inputs.append(describe_clip(clip.z, step_s, purpose, chosen))
        targets.append(clip.label[chosen] if purpose == network.LABEL else saccadic[chosen] * 1)
        count -= len(chosen)
        if count <= 0:
            break
    return np.concatenate(inputs), np.concatenate(targets)
