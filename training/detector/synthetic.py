"""Simulated eye movements at 1000 Hz, labelled as coders label real ones.

They cover what the one labelled set with oscillations lacks: pursuit, many shapes of saccade, and the ideal steps
and ramps that people test with.
"""

import numpy as np

from training.detector.recordings import PSO, SACCADE, STILL, Recording, coloured, log_uniform

STEP_S = 0.001


def _saccade(rng: np.random.Generator, pace: float, wobble: float) -> tuple[np.ndarray, np.ndarray]:
    """The steps and labels of a rightward saccade with its oscillation. It ends where the path turns back."""
    amplitude = log_uniform(rng, 0.3, 8) if rng.random() < 0.7 else log_uniform(rng, 3, 30)
    count = max(7, round((9 + 7 * amplitude**0.5 + 1.2 * amplitude) * pace * np.exp(rng.normal(0, 0.13))))
    phase = (np.arange(count) + 0.5) / count
    speed = phase ** rng.uniform(1.1, 2.0) * (1 - phase) ** (rng.uniform(0.7, 1.6) + rng.uniform(0, 0.08) * amplitude)
    speed *= np.exp(rng.uniform(0, 0.25) * coloured(rng, count, 4).real)
    bend = rng.normal(0, 0.35) * (phase - 0.5) + rng.normal(0, 0.9) * phase**6 + rng.normal(0, 0.4) * (1 - phase) ** 6
    flight = amplitude * speed / speed.sum() * np.exp(1j * bend)

    ms = np.arange(90)
    size = min(wobble * amplitude**0.3 * np.exp(rng.normal(0, 0.6)), 0.7 * amplitude) * (rng.random() < 0.88)
    turn, decay = np.pi / rng.uniform(7, 19), rng.uniform(0.25, 0.9)
    fade = np.exp(-decay * turn * ms)
    swing = fade * (np.cos(turn * ms) + decay * np.sin(turn * ms))
    sideways = rng.normal(0, 0.5) * fade * np.sin(turn * ms * rng.uniform(0.5, 1)) ** 2
    settling = np.diff(size * (swing + 1j * sideways) * np.exp(1j * rng.normal(0, 0.45)))
    fast = np.flatnonzero(np.abs(settling) / STEP_S > rng.uniform(11, 17))
    label = np.full(len(settling), STILL)
    if len(fast):
        label[: fast[-1] + 3] = PSO
    glide = rng.normal(0, 0.04) * amplitude**0.5 * np.exp(2j * np.pi * rng.random())
    settling += glide / 30 * np.exp(-ms[:-1] / 30)
    return np.r_[0, flight, settling], np.r_[np.full(count + 1, SACCADE), label]


def _ideal_saccade(rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """A ramp, or a cubic or minimum-jerk movement."""
    amplitude, shape = log_uniform(rng, 0.7, 5 if rng.random() < 0.5 else 30), rng.integers(3)
    count = round(min((21 + 2.2 * amplitude) * rng.uniform(0.5, 1.6), amplitude / 0.042))
    phase = (np.arange(count) + 0.5) / count
    speed = (phase * (1 - phase)) ** shape
    return amplitude * speed / speed.sum() + 0j, np.full(count, SACCADE)


def pursuit_steps(rng: np.random.Generator, count: int) -> np.ndarray:
    """The steps of a pursuit that starts, turns and stops."""
    level = np.maximum(coloured(rng, count, 900).real + 0.3, 0) * log_uniform(rng, 2, 22)
    level = np.convolve(np.minimum(level, 35), np.hanning(61) / 30, "same")
    return level * np.exp(1j * np.cumsum(coloured(rng, count, 200).real) * 0.002) * STEP_S


def simulate(rng: np.random.Generator, duration_s: float, ideal: bool) -> Recording:
    count = round(duration_s / STEP_S)
    steps, label = np.zeros(count + 1000, complex), np.full(count + 1000, STILL)
    pace, wobble = rng.uniform(0.75, 1.35), log_uniform(rng, 0.1, 0.6)
    at = int(rng.integers(20, 300))
    while at < count:
        movement, marks = _ideal_saccade(rng) if ideal else _saccade(rng, pace, wobble)
        steps[at : at + len(movement)] += movement * np.exp(2j * np.pi * rng.random())
        label[at : at + len(marks)] = marks
        at += np.count_nonzero(marks != STILL)
        rest = round(log_uniform(rng, 110, 600) if ideal or rng.random() < 0.95 else rng.uniform(25, 110))
        if ideal and rng.random() < 0.3:
            ramp = slice(at + rng.integers(2) * rest // 2, at + rest)
            steps[ramp] += log_uniform(rng, 2, 30) * STEP_S * np.exp(2j * np.pi * rng.random())
        if not ideal and rest > 150 and rng.random() < 0.35:  # a swerve: too slow for a saccade
            length = int(rng.integers(25, 80))
            shape = np.hanning(length) * (np.linspace(-2.5, 2.5, length) if rng.random() < 0.4 else 1)
            start = at + rng.integers(30, rest - length)
            swerve = shape * rng.uniform(8, 28) * STEP_S * np.exp(2j * np.pi * rng.random())
            steps[start : start + length] += swerve
        at += rest
    steps, label = steps[:count], label[:count]
    if not ideal:
        steps += coloured(rng, count, log_uniform(rng, 8, 60)) * log_uniform(rng, 0.3, 2) * STEP_S
        if rng.random() < 0.5:
            steps += pursuit_steps(rng, count)
    return Recording(np.arange(count) * STEP_S, np.cumsum(steps), label)
