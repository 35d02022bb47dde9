"""Compiling on two cores, when the cache is empty."""

import os
import subprocess
import sys

import numpy as np

from streamgaze.cleanup import Cleanup
from streamgaze.compiled import when_compiling
from streamgaze.config import STAGES, Config, make_config
from streamgaze.detect import make_detector
from streamgaze.pipeline import Pipeline
from streamgaze.ring import Ring
from streamgaze.samples import Samples


def compile_ahead(config: Config) -> None:
    """The detector is half the work, so a child puts it in the cache while this process compiles the rest."""
    children: list[subprocess.Popen[bytes]] = []

    def share() -> None:
        if (os.cpu_count() or 1) > 1:
            command = [sys.executable, "-m", __name__, config.detector.method]
            quiet = subprocess.DEVNULL  # if it fails, the same happens here, where it can be seen
            children.append(subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=quiet))

    ring = Ring()
    with when_compiling(share):
        Cleanup(config, ring).step(Samples.from_columns(np.arange(300) / 100, (0.0, 0.0)).data, 0, np.inf, False)
    for child in children:
        with child:
            for stage in Pipeline(without_own_stages(config)).stages:
                stage.process(ring.rows(0, ring.head), [])
                stage.warm_up()


def without_own_stages(config: Config) -> Config:
    """For a rehearsal, which users' stages must not take for real."""
    return make_config(config, {"stages": [name for name in config.stages if name in STAGES]})


if __name__ == "__main__":
    detector = make_detector(make_config({"detector": {"method": sys.argv[1]}}), Ring())
    detector.process(0, 0)
    detector.flush(0.0)
