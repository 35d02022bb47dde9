"""Scripted gaze, whose events can be worked out by hand."""

import numpy as np

from streamgaze import Pipeline
from streamgaze.config import merge

SETTINGS = {"stages": ["scanpath", "structure"], "detector": {"method": "idt", "dispersion_deg": 0.1}}


def gaze(*looks, flight=3):
    """At 100 Hz: each look is (x, y, samples), with `flight` samples on a straight line between one and the next."""
    points = []
    for x, y, count in looks:
        if points and x == x and points[-1][0] == points[-1][0]:
            points += np.linspace(points[-1], (x, y), flight + 2)[1:-1].tolist()
        points += [(x, y)] * count
    return np.arange(len(points)) / 100, *np.array(points, float).T


def on(points):
    """A look of 17 samples at each point, so that one starts every 0.2 s."""
    return gaze(*((x, y, 17) for x, y in points))


def run(samples, inputs=(), stages=(), chunk=10**9, **settings):
    pipeline = Pipeline(merge(SETTINGS, settings), stages)
    events = [event for item in inputs for event in pipeline.submit(item)]
    for start in range(0, len(samples[0]), chunk):
        events += pipeline.push(*(column[start : start + chunk] for column in samples))
    return events + pipeline.flush()


def finals(events, kind):
    return [event for event in events if event.type == kind and event.final]
