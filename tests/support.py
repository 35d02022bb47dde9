"""What many tests need."""

import subprocess
import sys
import time
from collections import Counter
from contextlib import contextmanager
from itertools import pairwise

import numpy as np

from streamgaze.config import make_config
from streamgaze.drivers.replay import until
from streamgaze.drivers.simulator import random_saccades
from streamgaze.transport.address import free_address as free_address

PATIENCE_S = 120  # a first run compiles, and the machine may be busy
COMMAND = [sys.executable, "-m", "streamgaze"]


def simulated(duration_s, **settings):
    """Chunks of the random-saccade task."""
    return list(until(random_saccades(make_config({"sim": settings}).sim).chunks, duration_s))


def columns(chunks):
    """t, x, y and pupil."""
    return tuple(np.concatenate([chunk.samples.data for chunk in chunks if chunk.samples])[:, :4].T)


def of_type(events, name):
    return [event for event in events if event.type == name]


def check_life_cycles(events):
    """Every start has one end or one cancel, and finished events neither overlap nor run backwards."""
    kinds = ("fixation", "saccade", "pso", "pursuit", "blink", "loss")
    open_ids = Counter()
    finished = []
    for event in events:
        kind, _, phase = event.type.partition(".")
        if kind in kinds and phase != "landing":
            open_ids[kind, event.id] += 1 if phase == "start" else -1
            assert open_ids[kind, event.id] == (phase == "start"), event
            assert event.t <= event.t_decided + 1e-9, event
            if phase == "end":
                assert event.t_start <= event.t_end, event
                finished.append(event)
    assert not +open_ids
    finished.sort(key=lambda event: event.t_start)
    for before, after in pairwise(finished):
        assert before.t_end < after.t_start, (before, after)


def cli(*arguments, **options):
    """Run the command line to its end."""
    return subprocess.run(
        [*COMMAND, *map(str, arguments)], capture_output=True, text=True, timeout=PATIENCE_S, **options
    )


@contextmanager
def running(*arguments, **options):
    """The command line as a process, which is stopped afterwards."""
    with subprocess.Popen([*COMMAND, *map(str, arguments)], text=True, **options) as process:
        try:
            yield process
        finally:
            process.kill()


def wait_for(condition, timeout_s=PATIENCE_S):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + timeout_s
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.01)
    return value
