"""Gaze traces with known answers. Positions are complex: x + iy."""

import numpy as np

import streamgaze as sg


def times(duration_s, rate_hz):
    return np.arange(round(duration_s * rate_hz)) / rate_hz


def glide(t, start_s, duration_s):
    """From 0 to 1 with minimum jerk."""
    p = np.clip((t - start_s) / duration_s, 0, 1)
    return 10 * p**3 - 15 * p**4 + 6 * p**5


def noise(t, level_deg, seed=0):
    return level_deg * np.random.default_rng(seed).normal(size=(len(t), 2)) @ np.array([1, 1j])


def lose(z, t, start_s, duration_s):
    return np.where((t >= start_s - 1e-9) & (t < start_s + duration_s - 1e-9), complex(np.nan, np.nan), z)


def pipeline(detector=(), **settings):
    return sg.Pipeline({"detector": {"method": "auto", **dict(detector)}, "stages": [], **settings})


def detect(t, z, pupil=None, **settings):
    line, z = pipeline(**settings), np.asarray(z, complex)
    return line.push(t, z.real, z.imag, pupil) + line.flush()


def finished(events):
    return sorted((event for event in events if event.type.endswith(".end")), key=lambda event: event.t_start)


def kinds(events):
    return [event.type.partition(".")[0] for event in finished(events)]
