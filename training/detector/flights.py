"""Training examples for the networks that predict where a saccade lands."""

import numba
import numpy as np
from scipy.interpolate import CubicSpline
from scipy.ndimage import binary_dilation

from streamgaze.compiled import Floats, Ints, Record, record
from streamgaze.detect.auto import landing, track
from training.detector.recordings import Recording, coloured, flight_noise, log_uniform, saccades_of, tracker_noise

RATES = (30, 60, 120, 200, 200, 250, 300, 500, 500, 500, 500, 1000)
CLIP_SACCADES = 50
LEAST_DEG = 1.5
LARGE_DEG, HUGE_DEG = 4.8, 18.0


@numba.njit
def describe_flights(state: Record, z: np.ndarray, step_s: float, saccades: Ints) -> Floats:
    """For each sample in flight: the share of the flight gone, the saccade's size, two targets, and the inputs.

    A saccade is given as its first, last and resting sample.
    """
    s, path = state[0], np.zeros((track.SLOTS, track.COLUMNS))
    s.newest = -1
    track.set_step(s, step_s)
    rows, count, work = np.zeros((len(z), 4 + landing.INPUT_COUNT)), 0, np.zeros((1, landing.INPUT_COUNT), np.float32)
    for first, last, rest in saccades:
        take_off = -1
        while s.newest < last:
            now = s.newest + 1
            track.append(s, path, z[now].real, z[now].imag, False)
            if now >= first and take_off < 0 and abs(z[now] - z[first - 1]) >= landing.MIN_FLOWN_DEG:
                take_off = landing.find_take_off(s, path, now)
            if take_off >= 0 and abs(z[now] - z[take_off]) >= landing.MIN_FLOWN_DEG:
                side = landing.describe_flight(s, path, take_off, work)
                whole = z[rest] - z[take_off] + 1e-9
                target = np.log(whole / (z[now] - z[take_off]))
                rows[count, :4] = (
                    (now - first + 0.5) / max(last - first, 1),
                    abs(whole),
                    target.real,
                    side * target.imag,
                )
                for k in range(landing.INPUT_COUNT):
                    rows[count, 4 + k] = work[0, k]
                count += 1
        landing.learn(s, path, first - 1, last, landing.peak_speed(s, path, first - 1, last))
    return rows[:count]


def _condense(source: Recording) -> Recording:
    """Only the larger saccades, each with some rest on both sides. Stamps jitter, so they are laid out evenly."""
    step_s, kept = float(np.median(np.diff(source.t))), np.zeros(len(source.t), bool)
    for first, _, rest in saccades_of(source.label):
        kept[first : rest + 1] = abs(source.z[rest] - source.z[first]) > LEAST_DEG
    around = binary_dilation(kept, iterations=round(0.03 / step_s)) & ~np.isnan(source.z)
    return Recording(np.arange(around.sum()) * step_s, source.z[around], np.where(kept, source.label, 0)[around])


def _stumbling(rng: np.random.Generator, z: np.ndarray, step_s: float) -> np.ndarray:
    """Errors of a tracker that seems to stall and leap in flight, as the eye's image crosses its pixels."""
    if rng.random() < 0.6:
        pitch, depth = log_uniform(rng, 1.2, 4) / (2 * np.pi), rng.uniform(0.15, 0.8)
        x, y = (np.sin(axis / pitch + rng.uniform(0, 7)) * (1 + 0.4 * np.sin(axis / 2.7)) for axis in (z.real, z.imag))
        return np.asarray(depth * pitch * (x + 1j * y) + flight_noise(rng, z, step_s))
    velocity = np.gradient(z) / step_s
    error = coloured(rng, len(z), log_uniform(rng, 0.0005, 0.004) / step_s)
    size = rng.uniform(0.05, 0.3) * velocity / np.sqrt(300 * (np.abs(velocity) + 50))
    return size * (error.real + 1j * rng.uniform(0.2, 0.6) * error.imag)


def _replay(source: Recording, saccades: Ints, rng: np.random.Generator) -> Floats:
    """The examples from some saccades of a recording at another pace, skew, gain, rate and noise."""
    count = round(log_uniform(rng, 8, CLIP_SACCADES))
    saccades = saccades[rng.integers(max(1, len(saccades) - count)) :][:count]
    clip = slice(max(saccades[0, 0] - 20, 0), saccades[-1, 2] + 5)
    saccades, z = saccades - clip.start, source.z[clip]
    pace, skew = np.full(len(z), rng.normal(-0.1, 0.13)), rng.normal(0.2, 0.45)
    for first, last, _ in saccades:
        pace[first : last + 1] += skew * np.linspace(-1, 1, last + 1 - first)
    t, step_s = np.cumsum(np.exp(pace)) * source.t[1], 1 / rng.choice(RATES)
    grid = np.arange(t[0], t[-1], step_s)
    z = CubicSpline(t, z)(grid) * np.exp(rng.normal(-0.05, 0.15))
    saccades = np.rint((t[saccades] - t[0]) / step_s).astype(int).clip(1, len(grid) - 1)
    z += _stumbling(rng, z, step_s) if rng.random() < 0.7 else flight_noise(rng, z, step_s)
    noise = tracker_noise(rng, len(z), step_s, log_uniform(rng, 0.005, 0.05 if rng.random() < 0.85 else 0.3))
    # A clip is nearly all flight, so the noise level cannot be measured from it.
    state, lag = record(f"{track.FLOATS} {landing.FLOATS}", track.INTS), max(2, round(track.SLOW_LAG_S / step_s))
    bend = np.median(np.abs(np.diff(noise[::lag], 2))) / np.sqrt(2)
    state["noise_slow"] = np.hypot(bend, log_uniform(rng, 0.01, 0.06))
    rows = describe_flights(state, z + noise, step_s, saccades)
    plausible = (rows[:, 2] > -0.7) & (np.abs(rows[:, 3]) < 0.8)
    return rows[plausible & (rng.random(len(rows)) < step_s / 0.004)]


def examples(sources: list[tuple[Recording, int]], late: bool) -> tuple[np.ndarray, np.ndarray]:
    """Inputs and targets, around mid-flight or from there on. Each source is replayed so many times."""
    rng = np.random.default_rng(4)
    parts = []
    for source, replays in sources:
        flights = _condense(source)
        saccades = saccades_of(flights.label)
        for _ in range(replays // (2 if late else 1) if len(saccades) > 2 else 0):
            rows = _replay(flights, saccades, rng)
            gone, size = rows[:, 0], rows[:, 1]
            share = 0.6 * (gone > 0.45) if late else np.exp(-0.5 * ((gone - 0.51) / 0.055) ** 2)
            # Until it is nearly over, a small saccade looks much like the start of a large one, which matters more.
            small = np.where(gone > 0.8, 0.2, 0.025)
            share *= np.where(size > LARGE_DEG, np.minimum(1, (HUGE_DEG / size) ** 2), small)
            parts.append(rows[rng.random(len(rows)) < share].astype(np.float32))
    rows = np.concatenate(parts)
    return rows[:, 4:], rows[:, 2:4]
