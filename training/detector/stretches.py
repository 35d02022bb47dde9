"""Training examples for the network that tells pursuit from fixation."""

import numba
import numpy as np

from streamgaze.compiled import Floats, Ints, Record, record
from streamgaze.detect.auto import pursuit, track
from training.detector.recordings import PURSUIT, STILL, Recording, log_uniform, runs, tracker_noise


@numba.njit
def describe_stretches(state: Record, z: np.ndarray, step_s: float, stretches: Ints, shares: Floats) -> Floats:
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
        jump = z[stretches[row + 1, 0]] - z[last] if row + 1 < len(stretches) else 0j
        known = jump if shares[row] == 1 else 0j
        if count * shares[row] >= 3:
            pursuit.describe_stretch(s, blocks, 0, round(count * shares[row]), known.real, known.imag, rows[row:])
        pursuit.remember(s, blocks, 0, count)
        s.jump_u, s.jump_v = jump.real, jump.imag
    return rows


def _replay(source: Recording, rng: np.random.Generator) -> Floats:
    """Rows of share of pursuit, duration and inputs, from a recording with more noise and perhaps a lower rate."""
    step_s = float(np.median(np.diff(source.t)))
    seen = ~np.isnan(source.z)
    z = np.interp(source.t, source.t[seen], source.z[seen])
    noisy = rng.random() < 0.15
    every = int(rng.choice((1, 2, 4, 8))) if noisy else 1
    z, label, step_s = z[::every], source.label[::every], step_s * every
    z += tracker_noise(rng, len(z), step_s, log_uniform(rng, 0.05, 0.6) if noisy else log_uniform(rng, 0.003, 0.04))
    stretches = runs((label == STILL) | (label == PURSUIT))
    shares = np.where(rng.random(len(stretches)) < 0.25, rng.uniform(0.4, 1, len(stretches)), 1.0)
    inputs = describe_stretches(record(f"{track.FLOATS} {pursuit.FLOATS}", track.INTS), z, step_s, stretches, shares)
    lengths = np.ceil((stretches[:, 1] + 1 - stretches[:, 0]) * shares).astype(int)
    pursued = [(label[first : first + n] == PURSUIT).mean() for first, n in zip(stretches[:, 0], lengths, strict=True)]
    return np.c_[pursued, lengths * step_s, inputs][~np.isnan(inputs[:, 0])]


def examples(sources: list[Recording], replays: int) -> tuple[Floats, Ints, Floats]:
    rng = np.random.default_rng(5)
    rows = np.concatenate([_replay(source, rng) for source in sources * replays])
    return rows[:, 2:], (rows[:, 0] > 0.3).astype(int), rows[:, 1] / rows[:, 1].mean()
