"""Calibrates on one rendered video and finds the fixations of another, through the product's own entry points."""

import numpy as np

from benchmarks.webcam_scene import settings
from streamgaze.config import make_config, merge
from streamgaze.drivers import open_source
from streamgaze.drivers.webcam import open_calibrator
from streamgaze.offline import full_config
from streamgaze.pipeline import Pipeline


def calibrate(video, targets, frames_each, path, **more):
    """Returns the calibrator, after it has saved to `path`."""
    calibrator = open_calibrator(str(video), make_config(merge(settings(), more)))
    counts = np.broadcast_to(frames_each, len(targets))
    calibrator.fit([[calibrator.read(1)[1] for _ in range(count)] for count in counts], targets)
    calibrator.save(path)
    calibrator.close()
    return calibrator


def play(video, calibration, **more):
    """The chunks that the video gives, and the events in them."""
    chosen = merge({"source": {"speed": np.inf, "calibration": calibration}}, more)
    with open_source(f"webcam:{video}", make_config(chosen)) as source:
        chunks = list(iter(lambda: source.read(1), None))
    return chunks, list(Pipeline(full_config(source.settings, chosen)).run(chunks))


def fixation_errors(chunks, events, targets, frames_each):
    """For each target, the distance in degrees to the fixation that spans the middle of its time; NaN if none does."""
    fixations = [event for event in events if event.type == "fixation.end"]
    errors = np.full(len(targets), np.nan)
    for index, (x, y) in enumerate(targets):
        t = chunks[index * frames_each + frames_each // 2].samples.t[0]
        for fixation in fixations:
            if fixation.t_start <= t <= fixation.t_end:
                errors[index] = np.hypot(fixation.x - x, fixation.y - y)
    return errors
