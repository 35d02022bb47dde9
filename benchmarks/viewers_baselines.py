"""Plain descriptions of a stretch of gaze, for `viewers_identify` to set beside the embeddings."""

import warnings

import numpy as np

from streamgaze.events.movements import BlinkEnd, FixationEnd, LossEnd, PsoEnd, PursuitEnd, SaccadeEnd

_LAGS = (1, 2, 3, 6)  # samples
_MEANS, _SPREADS = 22, 8  # leading measures whose mean, and whose standard deviation, is a statistic
_SIDE = 23
_BY_SIDE = [4, 14, 19, 22]  # vigour, skew, overshoot and curvature


def saccade_measures(events, samples: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The middle of each look that follows a saccade, and a row of measures of the two."""
    t, x, y = samples[np.isfinite(samples).all(1)].T
    place, times, rows = x + 1j * y, [], []
    saccade = pso = None
    for event in events:
        if isinstance(event, SaccadeEnd):
            saccade, pso = event, None
        elif isinstance(event, PsoEnd):
            pso = event
        elif isinstance(event, FixationEnd | PursuitEnd | BlinkEnd | LossEnd):
            if saccade and isinstance(event, FixationEnd | PursuitEnd):
                times.append((event.t_start + event.t_end) / 2)
                rows.append(_measures(saccade, pso, event, lambda when: np.interp(when, t, place)))
            saccade = None
    return np.array(times), np.array(rows)


def _measures(saccade, pso, look, at) -> list[float]:
    amplitude, peak, duration = saccade.amplitude + 0.1, saccade.peak_velocity + 1, saccade.duration + 1e-3
    flight = at(np.linspace(saccade.t_start, saccade.t_end, 5))
    angle = np.angle(flight[-1] - flight[0])
    heading = np.exp(1j * angle)
    course = (flight - flight[0]) / heading / amplitude
    overshoot = ((flight[-1] - at(saccade.t_end + np.array([0.008, 0.016, 0.04]))) / heading).real
    drift = np.diff(at(look.t_start + np.array([0.2, 0.9]) * look.duration))[0] / (look.duration + 0.01)
    ratios = peak / amplitude**0.55, duration / amplitude**0.35, peak * duration / amplitude
    return [
        *np.log((look.duration + 1e-3, amplitude, peak, duration, *ratios)),
        *(abs(heading.real), heading.imag),
        *(pso is not None, pso.duration if pso else 0, isinstance(look, PursuitEnd), np.log(abs(drift) + 0.1)),
        *course[1:4].real,
        abs(course[2].imag),
        *np.arcsinh((*3 * overshoot, drift.real, drift.imag)),
        course[2].imag,
        round(2 * angle / np.pi) % 4,
    ]


def statistics(rows: np.ndarray) -> np.ndarray:
    """46 in all: 22 means, 8 spreads, and 4 means for each of four directions. The first nine are the usual ones."""
    with warnings.catch_warnings(action="ignore"):  # with no saccade to one side, its means are unknown
        sides = [rows[rows[:, _SIDE] == side][:, _BY_SIDE].mean(0) for side in range(4)]
        return np.concatenate((rows[:, :_MEANS].mean(0), rows[:, :_SPREADS].std(0), *sides))


def steps_at_rest(events, samples: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The middle of each fixation, and the size of the steps within it over a few samples, in x and in y."""
    times, rows = [], []
    for event in (event for event in events if isinstance(event, FixationEnd)):
        inside = samples[(samples[:, 0] > event.t_start + 0.03) & (samples[:, 0] < event.t_end - 0.01), 1:]
        inside = inside[np.isfinite(inside).all(1)]
        if len(inside) > 2 * max(_LAGS):
            times.append((event.t_start + event.t_end) / 2)
            rows.append(np.concatenate([np.log(abs(inside[lag:] - inside[:-lag]) + 0.005).mean(0) for lag in _LAGS]))
    return np.array(times), np.array(rows).reshape(-1, 2 * len(_LAGS))
