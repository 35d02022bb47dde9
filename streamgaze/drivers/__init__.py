"""Sources of gaze: devices, files and the simulator. What runs on a device's side is in the top-level `drivers/`."""

from pathlib import Path

from streamgaze.config import Config
from streamgaze.drivers.replay import Replay
from streamgaze.loading import load, make_own
from streamgaze.source import Recording, Source

# Each takes what follows the colon in SOURCE, and the settings.
_LIVE = {
    "webcam": "streamgaze.drivers.webcam:open_webcam",
    "mouse": "streamgaze.drivers.mouse:open_mouse",
}


def open_recording(name: str, config: Config) -> Recording | None:
    """The simulation or file that a SOURCE names, or None if it names a device."""
    if name == "sim":
        from streamgaze.drivers.simulator import random_saccades

        return random_saccades(config.sim)
    if name == "sim:search":
        recording: Recording = load("streamgaze.drivers.search:simulate_search")(config)
        return recording
    if not Path(name).is_file() and (name.partition(":")[0] in _LIVE or not set(name.partition(":")[0]) & set("./\\")):
        return None
    from streamgaze.formats import open_file

    return open_file(Path(name), config)


def open_source(name: str, config: Config) -> Source:
    """Open a SOURCE as the command line names it."""
    recording = open_recording(name, config)
    return Replay(recording, config.source.speed) if recording else open_device(name, config)


def open_device(name: str, config: Config) -> Source:
    kind, _, argument = name.partition(":")
    if kind in _LIVE:
        source: Source = load(_LIVE[kind])(argument, config)
    elif kind == "python":
        source = make_own(argument, Source, config)  # type: ignore[type-abstract]
    else:
        source = load("streamgaze.drivers.lsl:open_lsl")(kind, argument, config)
    return source
