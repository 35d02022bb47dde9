"""Slow, plainly correct versions of the kernels. Each takes gaze without gaps, and gives first and last indices."""

import numpy as np

SLACK = 1e-6


def idt(t, x, y, dispersion, min_duration):
    """Salvucci and Goldberg's pseudocode."""

    def fits(a, b):
        return np.ptp(x[a : b + 1]) + np.ptp(y[a : b + 1]) <= dispersion

    fixations, first = [], 0
    while (last := np.searchsorted(t, t[first] + min_duration - SLACK)) < len(t):
        if fits(first, last):
            while last + 1 < len(t) and fits(first, last + 1):
                last += 1
            fixations.append((first, last))
            first = last
        first += 1
        if first == len(t):
            break
    return fixations


def anchor(t, x, y, dispersion, min_duration):
    fixations, first = [], 0
    for i in range(len(t) + 1):
        if i == len(t) or max(abs(x[i] - x[first]), abs(y[i] - y[first])) > dispersion:
            if t[i - 1] - t[first] >= min_duration - SLACK:
                fixations.append((first, i - 1))
            first = i
    return fixations


def speeds(t, x, y, window, period):
    """For each sample from the second: the speed between the window's halves, and the index that it belongs to."""
    for i in range(1, len(t)):
        middle = min(i, np.searchsorted(t, t[i] - window / 2 + period / 4))
        if middle:
            old, new = (
                slice(min(middle - 1, np.searchsorted(t, t[i] - window + period / 4)), middle),
                slice(middle, i + 1),
            )
            step = np.hypot(x[new].mean() - x[old].mean(), y[new].mean() - y[old].mean())
            yield middle, step / (t[new].mean() - t[old].mean())


def ivt_saccades(t, x, y, threshold, window, min_duration, period):
    """Runs of fast samples that last long enough, for gaze whose runs are well apart."""
    fast = np.zeros(len(t), int)
    for middle, speed in speeds(t, x, y, window, period):
        fast[middle] = speed > threshold
    edges = np.diff(np.r_[0, fast, 0])
    runs = zip(np.flatnonzero(edges == 1), np.flatnonzero(edges == -1) - 1, strict=True)
    return [(a, b) for a, b in runs if t[b] - t[a] + period >= min_duration - SLACK]
