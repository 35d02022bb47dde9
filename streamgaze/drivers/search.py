"""`sim:search`: the search model as a participant, whose fixations the simulator turns into raw samples."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace

from streamgaze.attention.shapes import Shapes
from streamgaze.config import Config
from streamgaze.config.areas import Area
from streamgaze.drivers.simulator import SCREEN, Look, render
from streamgaze.inputs import Input, Marker
from streamgaze.inputs.areas import SetAreas
from streamgaze.search.areas import areas_of, elements_among, layout_of
from streamgaze.search.generator import generate
from streamgaze.search.layout import Layout
from streamgaze.search.policy import Policy
from streamgaze.search.policy_file import load_policy
from streamgaze.search.simulate import Searches, simulate
from streamgaze.source import Recording

WAIT_S = 1.0  # at the starting point, before each trial
LINGER_S = 0.2  # on the target, after the response
LANDING_SD_DEG = 0.1
_BLINK_S = (0.4, 0.55)  # into the wait


@dataclass(frozen=True)
class Trial:
    start_s: float
    search: Searches  # just one
    areas: tuple[Area, ...]  # empty if the user's own areas stay in force

    @property
    def step_ends_s(self) -> list[float]:
        ends: list[float] = (self.start_s + self.search.running(self.search.step_s)).tolist()
        return ends


def simulate_search(config: Config) -> Recording:
    """Searches without end, of the configured areas or else of a new layout in each trial."""
    chunks = render(_looks(trials(config), config), config.sim)
    stages = tuple(dict.fromkeys((*config.stages, "search")))
    return Recording("sim:search", chunks, {"geometry": SCREEN, "stages": stages})


def trials(config: Config) -> Iterator[Trial]:
    """What the simulated participant does. Bad settings fail here, before the first trial is asked for."""
    elements = elements_among(config.areas, config.search)
    unset = {key: value for key, value in SCREEN.items() if getattr(config.geometry, key) is None}
    geometry = replace(config.geometry, **unset)
    return _trials(
        config, load_policy(config.search.policy), layout_of(Shapes(elements, geometry)) if elements else None
    )


def _trials(config: Config, policy: Policy, own: Layout | None) -> Iterator[Trial]:
    settings = config.search
    rng = np.random.default_rng([config.sim.seed, 2])
    start_s = WAIT_S
    while True:
        layout = own or generate(settings.set_size, settings.structured, rng)
        search = simulate(layout, policy, 1, rng, start=settings.start_deg)
        trial = Trial(start_s, search, () if own else areas_of(layout))
        yield trial
        start_s = trial.step_ends_s[-1] + LINGER_S + WAIT_S


def _looks(script: Iterable[Trial], config: Config) -> Iterator[Look]:
    """Each of the model's steps is a saccade and then a fixation, which together take the step's time."""
    rng = np.random.default_rng([config.sim.seed, 3])
    last_start_s = 0.0
    for number, trial in enumerate(script, 1):
        search, start_s, ends_s = trial.search, trial.start_s, trial.step_ends_s
        # The model has no blinks, so they fall between trials.
        blinks = rng.random() < config.sim.blinks_per_min / 60 * (start_s - last_start_s)
        blink = (start_s - WAIT_S + _BLINK_S[0], start_s - WAIT_S + _BLINK_S[1]) if blinks else None
        opening: list[Input] = [SetAreas(start_s, trial.areas)] if trial.areas else []
        opening += [
            Marker(start_s, f"trial {number}"),
            Marker(start_s, f"search for {search.layout.names[search.targets[0]]}"),
        ]
        yield Look(*config.search.start_deg, start_s, blink, opening)
        *path, last = search.layout.xy[search.elements] + rng.normal(0.0, LANDING_SD_DEG, (len(ends_s), 2))
        for (x, y), until_s in zip(path, ends_s, strict=False):
            yield Look(x, y, until_s)
        closing = Marker(ends_s[-1], "trial end" if search.found[0] else "trial end gave up")
        yield Look(last[0], last[1], ends_s[-1] + LINGER_S, inputs=[closing])
        last_start_s = start_s
