"""Other programs' XDF files."""

import json

import numpy as np
import pytest
import pyxdf

from streamgaze.config import make_config
from streamgaze.errors import StreamgazeError
from streamgaze.formats import open_file
from streamgaze.formats.xdf import writer
from streamgaze.inputs import Marker, Target
from tests.devices.mocks import MOCKS, generic
from tests.devices.rig import decoded, events_of, stream_pieces, write_xdf
from tests.support import of_type


def read(path, *settings):
    recording = open_file(path, make_config(*settings))
    parts = list(recording.chunks)
    return recording, parts, np.concatenate([part.samples.data for part in parts if part.samples])


@pytest.mark.parametrize("profile", MOCKS)
def test_a_file_goes_through_the_same_profile_as_the_stream(profile, gaze, tmp_path):
    mock = MOCKS[profile](*gaze)
    recording, _, data = read(
        write_xdf(tmp_path / "a.xdf", stream_pieces(1, mock, gaze[0])), {"geometry": mock.geometry}
    )
    assert f"profile {profile}" in recording.notes[0]
    np.testing.assert_array_equal(data, decoded(mock, gaze[0])[0].data)


def test_offsets_are_applied_gaps_kept_and_late_markers_placed(tmp_path):
    t = np.arange(1800) / 60
    t[900:] += 0.2
    mock = generic(t, 0 * t, 0 * t)
    mock.rate_hz = 600
    drift = [(s, 100 + 5e-5 * s + 0.05 * (s == 15)) for s in range(0, 36, 5)]
    notes = writer.make_stream(2, "notes", "Markers", [{}], 0, "string")
    marks = [writer.stream_header(notes), writer.samples(notes, [12, 11, 99], [["trial 1"], ["target 1 2"], ["end"]])]
    path = write_xdf(
        tmp_path / "a.xdf", [*stream_pieces(1, mock, t, offsets=drift), *marks, writer.clock_offset(notes, 0, 90)]
    )
    _, parts, data = read(path)
    np.testing.assert_allclose(data[:, 0], 100 + t * (1 + 5e-5), atol=3e-4)
    assert [list(part.inputs) for part in parts] == [[Target(101, 1, 2), Marker(102, "trial 1")], [Marker(189, "end")]]
    with pytest.raises(StreamgazeError, match=r"no stream 'nope'.*'notes'"):
        read(path, {"lsl": {"markers": "nope"}})


def test_a_restarted_clock_that_shows_the_same_times_again(tmp_path):
    t = np.tile(np.arange(1000) / 100, 2)
    offsets = [(1, 100), (6, 100), (1, 160), (6, 160)]
    _, _, data = read(write_xdf(tmp_path / "a.xdf", stream_pieces(1, generic(t, t, t), t, offsets=offsets)))
    np.testing.assert_allclose(data[:, 0], t + np.repeat([100, 160], 1000))


def test_of_several_gaze_streams_the_user_picks_one(gaze, tmp_path):
    t, x, y = gaze
    empty = stream_pieces(3, generic(t, x, y), t[:0], "silent")
    pieces = [*stream_pieces(1, generic(t, x, y), t, "a"), *stream_pieces(2, generic(t, y, x), t, "b"), *empty]
    path = write_xdf(tmp_path / "a.xdf", pieces)
    with pytest.raises(StreamgazeError, match=r"2 streams.*lsl.stream=a.*lsl.stream=b"):
        read(path)
    np.testing.assert_array_equal(read(path, {"lsl": {"stream": "b"}})[2][:, 1], y)
    with pytest.raises(StreamgazeError, match="'silent' has no samples"):
        read(path, {"lsl": {"stream": "silent"}})


@pytest.mark.parametrize("name", ["minimal", "clock_resets", "empty_streams"])
def test_a_file_without_gaze_lists_its_streams(name, shared):
    with pytest.raises(StreamgazeError, match=r"no stream of gaze \(its streams: '.*--channels"):
        read(shared / f"data/gaze/xdf/{name}.xdf")


def test_real_clock_resets_are_mended_as_pyxdf_mends_them(shared):
    path = shared / "data/gaze/xdf/clock_resets.xdf"
    _, parts, data = read(
        path, {"lsl": {"stream": "BioSemi", "channels": {"x": 0, "y": 1}}, "geometry": {"units": "deg"}}
    )
    markers, signal = pyxdf.load_xdf(path, dejitter_timestamps=False)[0]
    np.testing.assert_allclose(data[:, 0], signal["time_stamps"], rtol=0, atol=1e-3)
    np.testing.assert_allclose(
        [item.t for part in parts for item in part.inputs], markers["time_stamps"], rtol=0, atol=1e-3
    )


def test_the_real_pico_recording_looks_at_the_cubes_that_its_markers_name(shared):
    recording, parts, data = read(shared / "data/gaze/xdf/piconeo2eye_gaze_head_eeg.xdf")
    found = events_of(parts, recording.settings)
    assert 50 < len(of_type(found, "fixation.end")) < 200
    assert len(of_type(found, "blink.end")) >= 3
    errors = []
    for marker in of_type(found, "marker"):
        cube = json.loads(marker.text).get("ObjectInfo", {})
        if cube.get("_hasFocus"):
            x, y, z = cube["_position"].values()
            row = data[np.searchsorted(data[:, 0], marker.t)]
            errors.append(np.hypot(*(row[1:3] - np.degrees([np.arctan2(x, z), np.arctan2(y, np.hypot(x, z))]))))
    assert len(errors) > 20
    # A marker comes as gaze reaches a cube's edge. The cubes stand 20 degrees off centre, so a mirrored axis fails.
    assert np.nanquantile(errors, 0.8) < 12
