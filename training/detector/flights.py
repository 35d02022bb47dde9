"""Training examples for the network that predicts where a saccade lands."""

import numba
import numpy as np
from scipy.interpolate import CubicSpline

from streamgaze.compiled import Floats, Ints, Record, record
from streamgaze.detect.auto import landing, track
from training.detector import synthetic
from training.detector.recordings import (
    PSO,
    Recording,
    coloured,
    flight_noise,
    log_uniform,
    saccades_of,
    tracker_noise,
    trim,
)

RATES = (30, 60, 120, 200, 250, 300, 500, 500, 500, 1000)
SIMULATED = 150  # half-minutes


@numba.njit
def describe_flights(state: Record, z: np.ndarray, step_s: float, saccades: Ints) -> Floats:
    """For each sample in flight: the share of the flight gone by the next sample, two targets, and the inputs.

    A saccade is given as its first, last and resting sample.
    """
    s, path = state[0], np.zeros((track.SLOTS, track.COLUMNS))
    s.newest = -1
    track.set_step(s, step_s)
    rows, count, work = np.zeros((len(z), 3 + landing.INPUT_COUNT)), 0, np.zeros((1, landing.INPUT_COUNT), np.float32)
    for first, last, rest in saccades:
        take_off = -1
        while s.newest < last:
            now = s.newest + 1
            track.append(s, path, z[now].real, z[now].imag, True)
            if now >= first and take_off < 0 and abs(z[now] - z[first - 1]) >= landing.MIN_FLOWN_DEG:
                take_off = landing.find_take_off(s, path, now)
            if take_off >= 0 and abs(z[now] - z[take_off]) >= landing.MIN_FLOWN_DEG:
                landing.describe_flight(s, path, take_off, work)
                target = np.log((z[rest] - z[take_off] + 1e-9) / (z[now] - z[take_off]))
                rows[count, :3] = (now - first + 1.5) / (last - first + 1.5), target.real, target.imag
                for k in range(landing.INPUT_COUNT):
                    rows[count, 3 + k] = work[0, k]
                count += 1
        landing.learn(s, path, first - 1, last, landing.peak_speed(s, path, first - 1, last))
    return rows[:count]


def _stumbling(rng: np.random.Generator, z: np.ndarray, step_s: float) -> np.ndarray:
    """Errors of a tracker that seems to stall and leap in flight, as the eye's image crosses its pixels."""
    velocity = np.gradient(z) / step_s
    error = coloured(rng, len(z), log_uniform(rng, 0.0005, 0.004) / step_s)
    size = rng.uniform(0.05, 0.3) * velocity / np.sqrt(300 * (np.abs(velocity) + 50))
    return size * (error.real + 1j * rng.uniform(0.2, 0.6) * error.imag)


def _replay(source: Recording, rng: np.random.Generator) -> Floats:
    """The examples from one recording at another pace, gain, rate and noise."""
    step_s = 1 / rng.choice(RATES)
    # Stamps jitter more than the camera does, so they are laid out evenly.
    t = np.arange(len(source.t)) * np.median(np.diff(source.t)) * np.exp(rng.normal(-0.1, 0.13))
    grid = np.arange(0, t[-1], step_s)
    seen = ~np.isnan(source.z)
    z = CubicSpline(t[seen], source.z[seen])(grid) * np.exp(rng.normal(-0.05, 0.15))
    z = -z.conj() if rng.random() < 0.5 else z
    saccades = np.searchsorted(grid, t[saccades_of(source.label)]).clip(1, len(grid) - 1)
    if PSO not in source.label:
        trim(z, step_s, saccades)
    z += _stumbling(rng, z, step_s) if rng.random() < 0.45 else flight_noise(rng, z, step_s)
    z += tracker_noise(rng, len(z), step_s, log_uniform(rng, 0.005, 0.05 if rng.random() < 0.85 else 0.3))
    rows = describe_flights(record(f"{track.FLOATS} {landing.FLOATS}", track.INTS), z, step_s, saccades)
    plausible = (rows[:, 1] > -0.7) & (np.abs(rows[:, 2]) < 0.8)
    return rows[plausible & (rng.random(len(rows)) < step_s / 0.005)]


def examples(sources: list[Recording], late: bool) -> tuple[Floats, Floats]:
    """Inputs and targets around mid-flight, or from there on. Large saccades matter most."""
    rng = np.random.default_rng(4)
    simulated = [synthetic.simulate(rng, 30, ideal=False) for _ in range(SIMULATED)]
    parts = []
    for source in sources + simulated:
        rows = _replay(source, rng)
        large = np.exp(rows[:, 1] + rows[:, 3 + 2 * len(landing.TAPS_MS)]) > 4.8
        if late:
            share = 0.5 * (rows[:, 0] > 0.45) * np.where(large, 1, 0.1)
        else:
            share = np.exp(-0.5 * ((rows[:, 0] - 0.51) / 0.055) ** 2) * np.where(large, 1, 0.03)
        parts.append(rows[rng.random(len(rows)) < share])
    rows = np.concatenate(parts)
    return rows[:, 3:], rows[:, 1:3].astype(np.float32)
