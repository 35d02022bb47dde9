"""A live run without the daemon: the recorder and the pipeline, called as the loop calls them."""

import numpy as np

from streamgaze.config import make_config
from streamgaze.pipeline import Pipeline
from streamgaze.recording import Recorder
from streamgaze.source import Chunk, Source

SETTINGS = {"detector": {"method": "ivt"}, "stages": ["quality"], "record": {"low_disk_mb": 0}}


class Tracker(Source):
    name = "tracker"

    def read(self, timeout_s):
        return None


def config_with(**sections):
    return make_config(SETTINGS, sections)


def pieces(chunks, size):
    """The same run in chunks of at most `size` samples."""
    for chunk in chunks:
        yield Chunk(inputs=chunk.inputs)
        for start in range(0, len(chunk.samples or ()), size):
            yield Chunk(chunk.samples[start : start + size])


def written(recorder):
    """Wait until the recorder's thread has taken all that it was given, which ends a batch."""
    while recorder._taken != recorder._queued:
        recorder._drained.clear()
        recorder._wake.set()
        recorder._drained.wait(0.05)


def record(path, chunks, config=None, source=None, batch=None, **options):
    """Returns the live events. With `batch`, the disk is written to after every so many chunks."""
    config = config or config_with()
    recorder, pipeline, live = Recorder(path, config, source or Tracker(), **options), Pipeline(config), []
    for index, chunk in enumerate(chunks, 1):
        recorder.chunk(chunk)
        events = pipeline.push_chunk(chunk)
        recorder.events(events)
        live += events
        if batch and index % batch == 0:
            written(recorder)
    events = pipeline.flush()
    recorder.events(events)
    assert recorder.close()
    return live + events


def replayed(recording):
    return list(Pipeline(recording.settings).run(recording.chunks))


def rows(chunks):
    return np.concatenate([chunk.samples.data for chunk in chunks if chunk.samples] or [np.empty((0, 5))])
