"""What the eye did on its way to each fixation and during it. NaN is what cannot be known."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from streamgaze.viewers.directions import Floats, offsets

_FLIGHT = np.linspace(0, 1, 7)  # fractions of a saccade's duration
_AROUND_ONSET_S = np.array([-8, 4, 8, 12]) / 1000
_AFTER_LANDING_S = np.array([-8, -4, 4, 8, 12, 16, 24, 32, 48]) / 1000
_SLICES = np.linspace(0.1, 0.9, 16)  # fractions of a fixation's duration

# How each of the first columns, all logarithms, moves when the recording is played faster by a factor of e.
SPEED_POWERS = (-1, -1, -1, 1, 1, 1)


class Look(NamedTuple):
    """A fixation or a pursuit, and what came between it and the one before."""

    t_start: float
    t_end: float
    x: float
    y: float
    pursuit: float
    after_blink: float
    saccade_start: float
    saccade_end: float
    amplitude: float
    peak_velocity: float
    pso_s: float
    pso_amplitude: float


def measure(looks: Floats, centres: Floats, t: Floats, gaze: Floats) -> Floats:
    """A row for each of the `Look` rows, from the valid samples' times and unit vectors.

    No sample after a look's end is used, so that the result is the same live and offline.
    """
    start, end, _, _, pursuit, after_blink, onset, landing, amplitude, peak, pso_s, pso_amplitude = looks.T

    def path(times: Floats) -> NDArray[np.complex128]:
        times = np.minimum(times, end[:, None])
        return offsets(centres, np.stack([np.interp(times, t, axis) for axis in gaze.T], -1))

    flight_s = np.maximum(landing - onset, 1e-3)
    flight = path(onset[:, None] + _FLIGHT * flight_s[:, None])
    step = flight[:, -1] - flight[:, 0]
    size = np.maximum(abs(step), 0.1)[:, None]
    heading = np.exp(1j * np.angle(step))[:, None]
    # Real parts run along the saccade and imaginary parts across it.
    course = (flight[:, 1:-1] - flight[:, :1]) / heading / size
    launch = (path(onset[:, None] + _AROUND_ONSET_S) - flight[:, :1]) / heading / size**0.3
    settling = (path(landing[:, None] + _AFTER_LANDING_S) - flight[:, -1:]) / heading / size**0.3
    rest = -flight[:, -1:] / heading / size**0.3
    bend = np.stack((course.imag.mean(1), course.imag[:, 1] - course.imag[:, 3], settling.imag[:, -1]), 1)

    duration = np.maximum(end - start, 1e-3)
    slices = path(start[:, None] + _SLICES * duration[:, None])
    centred = _SLICES - _SLICES.mean()
    drift = slices @ centred / (centred @ centred) / duration
    still = np.where(pursuit > 0, np.nan, 1.0)

    log_amplitude, log_peak = np.log(amplitude + 0.1), np.log(peak + 1)
    # Departures from the main sequence, which differ between people and, within one, between directions.
    vigour = np.stack((log_peak - 0.55 * log_amplitude - 4.6, np.log(flight_s) - 0.35 * log_amplitude + 3.9), 1)
    by_direction = np.hstack((vigour, bend, rest.real))
    harmonics = np.hstack((heading.real, heading.imag, (heading**2).real, (heading**2).imag))
    return np.column_stack(
        (
            np.log(duration),
            np.log(flight_s),
            vigour[:, 1],
            log_peak,
            vigour[:, 0],
            np.log(abs(drift) + 0.1),
            log_amplitude,
            np.log((peak + 1) * flight_s / (amplitude + 0.1)),
            pursuit,
            after_blink,
            np.isfinite(onset),
            pso_s > 0,
            pso_s,
            np.log(pso_amplitude + 0.05),
            np.arcsinh(drift.real) * still,
            np.arcsinh(drift.imag) * still,
            harmonics,
            (heading**4).real,
            course.real,
            abs(bend),
            launch.real,
            np.diff(settling.real),
            settling.real[:, 2::2],
            rest.real,
            bend,
            (by_direction[:, :, None] * harmonics[:, None]).reshape(len(looks), -1),
        )
    )
