"""A seeded eye: main-sequence saccades, post-saccadic oscillation, drift, noise and blinks, at any rate."""

import itertools
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from streamgaze.config.core import SimSettings
from streamgaze.inputs import Input, Marker, Target
from streamgaze.samples import Samples
from streamgaze.source import Chunk, Recording

FRAME_DEG = (30.0, 18.0)  # where targets appear, as in GazeBase's random-saccade task
# A screen that holds the frame, so that pixels and pictures work on simulated gaze.
SCREEN = {"screen_px": (1920, 1080), "screen_mm": (530, 298), "distance_mm": 700}

_PSO_HZ, _PSO_DECAY_S = 40.0, 0.008
_LID_S, _LID_DEG = 0.04, 6.0  # the closing and the opening lid drag the gaze down
_PUPIL_MM = 4.0


@dataclass(frozen=True)
class Look:
    """From the end of the look before: a saccade to (x, y), then a fixation until `until_s`."""

    x: float
    y: float
    until_s: float
    blink: tuple[float, float] | None = None  # the times between which the gaze is lost
    inputs: Sequence[Input] = ()  # whatever happens during the look, each with its own time


def saccade_duration_s(amplitude_deg: float) -> float:
    """The main sequence: 21 ms, and 2.2 ms a degree."""
    return 0.021 + 0.0022 * amplitude_deg


def render(looks: Iterable[Look], settings: SimSettings) -> Iterator[Chunk]:
    """The samples of an eye that follows a script, starting at time 0 on the first look. Positions are complex."""
    rng = np.random.default_rng([settings.seed, 1])
    onset, index = 0.0, 0
    here: complex | None = None
    for look in looks:
        goal = complex(look.x, look.y)
        step = 0j if here is None else goal - here
        stop = max(index, math.ceil(look.until_s * settings.rate_hz - 1e-6))
        t = np.arange(index, stop) / settings.rate_hz
        duration = saccade_duration_s(abs(step))
        phase = np.clip((t - onset) / duration, 0, 1)
        # A speed profile that rises faster than it falls, as real ones do.
        gaze = goal - step * (1 - phase) ** 4 * (1 + 4 * phase + 6 * phase**2)
        after = np.maximum(t - onset - duration, 0)
        if step:
            swing = min(0.05 * abs(step), 0.5) * rng.uniform(0.3, 1.2)
            gaze -= step / abs(step) * swing * np.exp(-after / _PSO_DECAY_S) * np.sin(2 * np.pi * _PSO_HZ * after)
        # Drift starts off in a straight line and levels off, so that a long fixation stays in place.
        drift = settings.drift_deg_s * np.exp(2j * np.pi * rng.random())
        gaze += drift * -np.expm1(-after)
        here = goal + drift * -math.expm1(-max(look.until_s - onset - duration, 0))
        pupil = _PUPIL_MM + 0.2 * np.sin(0.7 * t) + 0.005 * rng.standard_normal(len(t))
        if look.blink:
            closed, opened = look.blink
            lid = np.clip(1 - np.maximum(closed - t, t - opened) / _LID_S, 0, 1) ** 2
            lid[(t >= closed) & (t < opened)] = np.nan
            gaze, pupil = gaze - 1j * _LID_DEG * lid, pupil * (1 - 0.6 * lid)
        noise = settings.noise_deg * rng.standard_normal((2, len(t)))
        yield Chunk(Samples.from_columns(t, (gaze.real + noise[0], gaze.imag + noise[1], pupil)), look.inputs)
        onset, index = look.until_s, stop


def random_saccade_looks(settings: SimSettings) -> Iterator[Look]:
    """A target steps once a second. The eye follows late, falls short, and corrects a large error."""
    rng = np.random.default_rng([settings.seed, 0])
    target = aim = 0j
    inputs: list[Input] = [Marker(0.0, "trial 1"), Target(0.0, 0.0, 0.0)]
    for second in itertools.count(1):
        blink = None
        if rng.random() < settings.blinks_per_min / 60:
            closed = second - rng.uniform(0.36, 0.4)
            blink = (closed, closed + rng.uniform(0.08, 0.2))
        before = target
        while abs(target - before) < 2:
            target = complex(*(rng.uniform(-0.5, 0.5, 2) * FRAME_DEG))
        if second % settings.targets_per_trial == 0:
            inputs.append(Marker(float(second), f"trial {second // settings.targets_per_trial + 1}"))
        inputs.append(Target(float(second), target.real, target.imag))
        reaction = second + float(np.clip(rng.normal(0.2, 0.025), 0.14, 0.26))
        yield Look(aim.real, aim.imag, reaction, blink, inputs)
        inputs = []
        aim += (target - aim) * rng.normal(0.96, 0.03) + complex(*rng.normal(0, 0.08, 2))
        if abs(target - aim) > 0.7:
            yield Look(aim.real, aim.imag, reaction + 0.22)
            aim = target + complex(*rng.normal(0, 0.08, 2))


def random_saccades(settings: SimSettings) -> Recording:
    """The random-saccade task, without end."""
    chunks = render(random_saccade_looks(settings), settings)
    return Recording("sim", chunks, {"geometry": SCREEN, "gct": {"frame_deg": FRAME_DEG}})
