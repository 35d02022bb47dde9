"""Training examples for the network that tells pursuit from fixation."""

import numba
import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.signal import lfilter

from streamgaze.compiled import Floats, Ints, Record, record
from streamgaze.detect.auto import pursuit, track
from training.detector.recordings import (
    IGNORED,
    PURSUIT,
    SACCADE,
    STILL,
    Recording,
    log_uniform,
    runs,
    tracker_noise,
    white,
)

CLIP_S = 20.0
HEADSET_SHARE = 0.25
GLIDE_SHARE = 0.15
DRIFT_SHARE = 0.25


@numba.njit
def describe_stretches(
    state: Record, z: np.ndarray, step_s: float, stretches: Ints, jumps: np.ndarray, shares: Floats
) -> Floats:
    """The inputs for the first `shares` of each stretch; rows of NaN for those too short to judge."""
    s, path, blocks = state[0], np.zeros((track.SLOTS, track.COLUMNS)), np.zeros((pursuit.BLOCKS, 2))
    s.newest = -1
    track.set_step(s, step_s)
    size = max(1, round(pursuit.BLOCK_S / step_s))
    s.block_s = size * step_s
    rows = np.full((len(stretches), pursuit.INPUT_COUNT), np.nan, np.float32)
    for row, (first, last) in enumerate(stretches):
        while s.newest < last:
            track.append(s, path, z[s.newest + 1].real, z[s.newest + 1].imag, True)
        count = min((last + 1 - first) // size, pursuit.BLOCKS)
        for k in range(count):
            mean = z[first + k * size : first + (k + 1) * size].mean()
            blocks[k, pursuit.BLOCK_U], blocks[k, pursuit.BLOCK_V] = mean.real, mean.imag
        known = jumps[row] if shares[row] == 1 else 0j
        if count * shares[row] >= 3:
            pursuit.describe_stretch(s, blocks, 0, round(count * shares[row]), known.real, known.imag, rows[row:])
        pursuit.remember(s, blocks, 0, count, jumps[row].real, jumps[row].imag)
    return rows


def _head_turns(rng: np.random.Generator, z: np.ndarray, label: Ints, step_s: float) -> np.ndarray:
    """What a free head adds to a steady look: it sways, and it follows large saccades while the eye turns back."""
    sway = gaussian_filter1d(white(rng, len(z)), log_uniform(rng, 0.05, 0.3) / step_s)
    steps, share = np.zeros(len(z), complex), log_uniform(rng, 0.02, 0.4)
    for first, last in runs(label == SACCADE):
        turn = np.hanning(round(rng.uniform(0.3, 1.4) / step_s))
        turn = (turn / turn.sum())[rng.integers(len(turn) // 2) :][: len(z) - first]
        jump = (z[last] - z[first]) * np.exp(rng.normal(0, 0.5) + 1j * rng.normal(0, 0.4))
        steps[first : first + len(turn)] -= share * jump * min(abs(jump) / 10, 1) * turn
    return np.asarray(np.cumsum(steps) + sway / np.std(sway) * log_uniform(rng, 0.05, 0.7))


def _after_drift(rng: np.random.Generator, z: np.ndarray, label: Ints, step_s: float) -> np.ndarray:
    """The gaze creeps on after a blink, as the pupil recovers, and on some eyes after each saccade."""
    kicks, gain = np.zeros(len(z), complex), rng.normal(0, 0.03)
    for first, last in runs(label == SACCADE):
        kicks[last] = (z[last] - z[first]) * (gain + 0.015 * white(rng, 1)[0])
    ends = runs(label == IGNORED)[:, 1]
    kicks[ends] = 1j * rng.normal(0, 2.5) * (1 + 0.4 * white(rng, len(ends)))
    keep = np.exp(-step_s / log_uniform(rng, 0.08, 0.5))
    return np.asarray(np.cumsum(lfilter([1 - keep], [1, -keep], kicks)))


def _add_glides(rng: np.random.Generator, z: np.ndarray, label: Ints, step_s: float) -> None:
    """Set a still target moving now and then, so that large saccades alone are no sign that nothing moves."""
    steps, stretches, pace = np.zeros(len(z), complex), runs(label == STILL), log_uniform(rng, 1.2, 10)
    k = rng.integers(6)
    while k < len(stretches):
        glide = stretches[k : k + rng.integers(1, 7)]
        span = slice(glide[0, 0], glide[-1, 1] + 1)
        t = np.arange(span.stop - span.start) * step_s
        speed = pace * np.exp(rng.normal(0, 0.3) + rng.normal(0, 0.4) * np.sin(rng.normal(0, 2) * t))
        steps[span] = speed * np.exp(2j * np.pi * rng.random() + 1j * rng.normal(0, 0.5) * t) * step_s
        label[span][label[span] == STILL] = PURSUIT
        k += len(glide) + rng.integers(12)
    z += np.cumsum(steps)


def _replay(source: Recording, rng: np.random.Generator) -> Floats:
    """Rows of share of pursuit, duration and inputs, from a clip with more noise and perhaps a lower rate."""
    step_s = float(np.median(np.diff(source.t[:1000])))
    start = rng.integers(max(1, len(source.t) - round(CLIP_S / step_s)))
    noisy = rng.random() < 0.15
    every = max(1, round(rng.choice((0.004, 0.008, 0.016, 0.032) if noisy else (0.002, 0.004)) / step_s))
    clip = slice(start, start + round(CLIP_S / step_s), every)
    z, label, step_s = source.z[clip], source.label[clip].copy(), step_s * every
    seen = np.flatnonzero(~np.isnan(z))
    z = np.interp(np.arange(len(z)), seen, z[seen]) * np.exp(rng.normal(0, 0.15))
    if PURSUIT not in source.label and rng.random() < GLIDE_SHARE:
        _add_glides(rng, z, label, step_s)
    if rng.random() < DRIFT_SHARE:
        z += _after_drift(rng, z, label, step_s)
    state = record(f"{track.FLOATS} {pursuit.FLOATS}", f"{track.INTS} headset")
    if rng.random() < HEADSET_SHARE:
        state["headset"] = 1
        z += _head_turns(rng, z, label, step_s)
    z += tracker_noise(rng, len(z), step_s, log_uniform(rng, 0.05, 0.6) if noisy else log_uniform(rng, 0.003, 0.04))

    stretches = runs((label == STILL) | (label == PURSUIT))
    ends, lost = stretches[:, 1], np.cumsum(label == IGNORED)
    nexts = np.r_[stretches[1:, 0], ends[-1:]]
    jumps = np.where(lost[nexts] == lost[ends], z[nexts] - z[ends], 0)
    shares = np.where(rng.random(len(stretches)) < 0.3, rng.uniform(0.3, 1, len(stretches)), 1.0)
    inputs = describe_stretches(state, z, step_s, stretches, jumps, shares)
    lengths = np.ceil((ends + 1 - stretches[:, 0]) * shares).astype(int)
    pursued = [(label[first : first + n] == PURSUIT).mean() for first, n in zip(stretches[:, 0], lengths, strict=True)]
    return np.c_[pursued, np.minimum(lengths * step_s, 2.5), inputs][~np.isnan(inputs[:, 0])]


def examples(sources: list[tuple[Recording, int]]) -> tuple[Floats, Ints, Floats]:
    """Inputs, targets and weights from sources that are each replayed so many times."""
    rng = np.random.default_rng(5)
    rows = np.concatenate([_replay(source, rng) for source, replays in sources for _ in range(replays)])
    return rows[:, 2:], (rows[:, 0] > 0.3).astype(int), rows[:, 1] / rows[:, 1].mean()
