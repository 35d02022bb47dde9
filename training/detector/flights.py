"""Training examples for the network that predicts where a saccade lands."""

import numba
import numpy as np
from scipy.interpolate import CubicSpline

from streamgaze.compiled import Floats, Ints, Record, record
from streamgaze.detect.auto import landing, track
from training.detector.recordings import PSO, Recording, flight_noise, log_uniform, saccades_of, tracker_noise, trim

RATES = (30, 60, 120, 200, 250, 300, 500, 500, 500, 1000)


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
        peak = landing.peak_speed(s, path, first - 1, last)
        landing.learn(s, abs(z[rest] - z[first - 1]), peak, z[last].real, z[last].imag)
    return rows[:count]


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
    z += 1.3 * flight_noise(rng, z, step_s)
    z += tracker_noise(rng, len(z), step_s, log_uniform(rng, 0.005, 0.05 if rng.random() < 0.85 else 0.3))
    rows = describe_flights(record(f"{track.FLOATS} {landing.FLOATS}", track.INTS), z, step_s, saccades)
    plausible = (rows[:, 1] > -0.7) & (np.abs(rows[:, 2]) < 0.8)
    return rows[plausible & (rng.random(len(rows)) < step_s / 0.005)]


def examples(sources: list[Recording]) -> tuple[Floats, Floats, Floats]:
    rng = np.random.default_rng(4)
    rows = np.concatenate([_replay(source, rng) for source in sources])
    # A prediction matters for large saccades, and most at mid-flight: earlier the path says little, and later a
    # display cannot follow in time.
    amplitude = np.exp(rows[:, 1] + rows[:, 3 + 2 * len(landing.TAPS_MS)])
    timely = 0.01 + np.exp(-0.5 * ((rows[:, 0] - 0.5) / 0.06) ** 2) + 0.12 * (rows[:, 0] > 0.76)
    weights = timely * np.where(amplitude > 4.8, 1, 0.03)
    kept = rng.random(len(rows)) < 4 * weights
    return rows[kept, 3:], rows[kept, 1:3].astype(np.float32), np.maximum(weights[kept], 1 / 4)
