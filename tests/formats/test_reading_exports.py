"""What `export` writes is read back as the same recording."""

import numpy as np
import pytest

from streamgaze.config import make_config
from streamgaze.formats.companions import without_companions
from streamgaze.formats.export.bids import Entities, export_bids
from streamgaze.formats.export.csv import export_csv
from streamgaze.inputs import Marker, Pause
from streamgaze.samples import Samples
from streamgaze.source import Chunk, Recording
from streamgaze.study.finding import find_files
from tests.formats.reading import SCREEN, read

MARKERS = [(10.1, "trial 1"), (10.2, '=1+"a, b"'), (10.2, '=1+"a, b"'), (10.7, "gr\u00fcn")]


@pytest.mark.parametrize("headset", [False, True])
@pytest.mark.parametrize("form", ["csv", "bids"])
def test_an_export_reads_back(tmp_path, form, headset):
    t = np.r_[10 + np.arange(500) / 500, 20 + np.arange(100) / 500]
    x = np.interp(t, [10.5, 10.54], [-4, 4])
    head = (np.cos(np.radians(85)), 0, np.sin(np.radians(85)), 0) if headset else None
    samples = Samples.from_columns(t, (x - 0.5, 0 * x + 2), (x + 0.5, 0 * x + 2), head)
    recording = Recording("a", [Chunk(samples, [*(Marker(*marker) for marker in MARKERS), Pause(20.0)])])
    config = make_config({"geometry": {"headset": True} if headset else SCREEN, "cleanup": {"jump_blinks": headset}})
    if form == "csv":
        export_csv(recording, config, tmp_path)
    else:
        export_bids(recording, config, tmp_path, Entities("1", "a"))

    (path,) = without_companions(find_files([tmp_path]))
    result = read(path)
    assert result.config.geometry.headset == result.config.cleanup.jump_blinks == headset
    assert not result.events("loss.start")
    assert result.markers == [(pytest.approx(at), said) for at, said in MARKERS]
    centres = [event.x - 170 * headset for event in result.events("fixation.end")]
    assert centres == pytest.approx([-4, 4, 4], abs=0.02)
