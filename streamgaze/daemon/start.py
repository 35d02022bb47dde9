"""Opening a source with every kernel ready, so that nothing compiles while samples flow."""

from streamgaze.config import Config, Settings, make_config
from streamgaze.config.core import SimSettings
from streamgaze.drivers import open_device, open_recording
from streamgaze.drivers.replay import Replay, until
from streamgaze.drivers.simulator import random_saccades
from streamgaze.first_run import compile_ahead, without_own_stages
from streamgaze.inputs import Tick
from streamgaze.offline import full_config
from streamgaze.pipeline import Pipeline
from streamgaze.source import Source
from streamgaze.sphere import to_plane

_WARM_UP_S = 4.0


def warm_up(config: Config) -> None:
    """Send simulated gaze through a pipeline that is then thrown away."""
    compile_ahead(config)
    pipeline = Pipeline(without_own_stages(config))
    for chunk in until(random_saccades(SimSettings(rate_hz=250.0, blinks_per_min=60.0)).chunks, _WARM_UP_S):
        pipeline.push_chunk(chunk)
    pipeline.submit(Tick(_WARM_UP_S + 1))
    pipeline.flush()
    for stage in pipeline.stages:
        stage.warm_up()
    to_plane(0.0, 0.0, 0.0, 0.0, 0)  # for drift correction


def open_warm(source: str | Source, settings: Settings) -> tuple[Source, Config]:
    """The source, and the settings that go with it."""
    config, warmed = make_config(settings), None
    if isinstance(source, str):
        recording = open_recording(source, config)
        if not recording:
            warm_up(warmed := full_config({}, settings))  # a device's samples would pile up meanwhile
        source = Replay(recording, config.source.speed) if recording else open_device(source, config)
    try:
        config = full_config(source.settings, settings)
        if config != warmed:
            warm_up(config)
    except BaseException:
        source.close()
        raise
    return source, config
