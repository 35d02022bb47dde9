"""Matching and decoding, with no LSL in between."""

import itertools

import msgspec
import numpy as np
import pytest

from streamgaze.config import make_config, read_toml
from streamgaze.config.core import Geometry
from streamgaze.errors import StreamgazeError
from streamgaze.inputs import Marker, Target
from streamgaze.profiles.decoder import Decoder
from streamgaze.profiles.description import Description
from streamgaze.profiles.markers import MarkerReader, marker_text
from streamgaze.profiles.matching import candidates, identify, only
from streamgaze.source import Chunk
from tests.devices import mocks
from tests.devices.mocks import MOCKS, SCREEN, Mock, labelled, table
from tests.devices.rig import decoded, description_of, events_of
from tests.support import of_type

CONFIG = make_config()
T = np.arange(500) / 250
ONE = np.ones(1)


def described(profile, **changes):
    return description_of(MOCKS[profile](ONE, ONE, ONE), **changes)


def events(mock, t, settings=None):
    samples, decoder = decoded(mock, t, settings)
    return events_of([Chunk(samples)], decoder.settings, settings)


@pytest.mark.parametrize("profile", MOCKS)
def test_each_outlet_is_known_and_chunking_changes_nothing(profile, gaze):
    assert identify(described(profile), CONFIG)[0] == profile
    mock = MOCKS[profile](*gaze)
    whole, _ = decoded(mock, gaze[0])
    decoder = Decoder(description_of(mock), make_config({"geometry": mock.geometry}), live=False)
    parts = [decoder.decode(part, 0.0) for part in np.split(table(gaze[0], *mock.rows.T), [1, 2, 2, 40, 700])]
    np.testing.assert_array_equal(np.concatenate([part.data for part in parts if part]), whole.data)


@pytest.mark.parametrize(
    ("profile", "option"),
    [
        ("eyelink", "pass --screen-px WIDTHxHEIGHT$"),
        ("tobii-pro", "--screen-mm.*--distance-mm"),
        ("pupil-core", "--fov-deg"),
    ],
)
def test_a_missing_geometry_is_named(profile, option):
    with pytest.raises(StreamgazeError, match=option):
        Decoder(described(profile), CONFIG, live=True)


def test_streams_that_only_look_like_gaze_are_not_taken_for_it():
    eye_camera = labelled("confidence") + [
        {"label": f"norm_pos_{a}", "type": f"Screen{a.upper()}", "unit": "normalized", "coordinate_system": "eye"}
        for a in "xy"
    ]
    pupillometry = Description("pupil_capture_pupillometry_only", "Gaze", 7, channels=tuple(eye_camera))
    tracker = Description("wand", "MoCap", 3, channels=tuple(labelled("x y z")))
    streams = [pupillometry, tracker, described("pupil-core"), Description("notes", "Gaze", 1, format="string")]
    assert candidates(streams, None, None, CONFIG) == candidates(streams, "pupil", None, CONFIG) == [streams[2]]
    with pytest.raises(StreamgazeError, match="eye camera; use the stream pupil_capture"):
        Decoder(pupillometry, CONFIG, live=True)
    assert identify(Description("renamed", "Gaze", 7, channels=tuple(eye_camera)), CONFIG) is None


def test_another_layout_under_the_eyelinks_name_gets_its_channel_list():
    other = Description("EyeLink", "Gaze", 9)
    assert candidates([other], "eyelink", None, CONFIG) == [other]
    with pytest.raises(StreamgazeError, match=r"0 to 8, without labels.*--channels"):
        Decoder(other, CONFIG, live=True)


@pytest.mark.parametrize("channels", [{}, {"x": 2, "y": 3}])
def test_the_landmark_outlets_events_are_no_samples_and_its_stamps_no_times(channels):
    mock = mocks.eyelink_landmark(T, T, -T)
    mock.rows = np.insert(mock.rows, [0, 100, 100], [9, 7_654_000, 5, 5, 1, 2, 900], axis=0)
    decoder = Decoder(description_of(mock), make_config({"geometry": SCREEN, "lsl": {"channels": channels}}), live=True)
    samples = decoder.decode(table(mock.rows[:, 1] / 1e6, *mock.rows.T), 5000.0)
    np.testing.assert_allclose(samples.data[:, 1:3], table(T, -T), atol=1e-9)
    np.testing.assert_allclose(np.diff(samples.t), np.diff(T), rtol=0.0051)


def test_a_time_too_large_for_float32_is_refused_at_the_start_but_ends_no_run():
    stream, config = described("eyelink-landmark", format="float32"), make_config({"geometry": SCREEN})
    raw = table(T, 200, 2**24 - 100 + 1000 * T, 900, 500, 0, 0, 900)
    assert len(Decoder(stream, config, live=False).decode(raw, 0.0)) == len(T)
    with pytest.raises(StreamgazeError, match="time as float32"):
        Decoder(stream, config, live=False).decode(raw[100:], 0.0)


def bare(units, labels="x y"):
    stream = Description("Mine", "Gaze", 2, channels=tuple(labelled(labels)))
    return Decoder(stream, make_config({"geometry": SCREEN | {"units": units}}), live=True)


def test_labels_may_say_gaze():
    np.testing.assert_allclose(bare("deg", "Gaze_Y gazeX").decode(table(T, 1, 2), 0.0).data[0, 1:3], [2, 1])


@pytest.mark.parametrize(
    ("units", "sent", "right"),
    [
        ("deg", mocks.pixels, lambda x, y: (x, y)),
        ("norm", mocks.pixels, mocks.fractions),
        ("px", mocks.fractions, mocks.pixels),
    ],
)
def test_positions_that_never_fit_their_units_are_refused(units, sent, right):
    with pytest.raises(StreamgazeError, match="pass --units"):
        bare(units).decode(table(T, *sent(T, T)), 0.0)
    # Loss codes at the start prove nothing, and nor do odd values once a position has fitted.
    lost = [table(T, *code) for code in ((0, 0), (-1, -1), (9999, -999), (np.nan, 1), (-32768, -32768))]
    rows = np.concatenate([*lost, table(T, *right(T, T)), table(T, *sent(T, T))])
    assert len(bare(units).decode(rows, 0.0)) == len(rows)


def test_stamps_in_milliseconds_are_refused_but_a_slow_backlog_is_not():
    with pytest.raises(StreamgazeError, match="stamp in seconds"):
        bare("deg").decode(table(1.8e12 + 1000 * T, 1, 2), 5000.0)
    assert len(bare("deg").decode(table(5000 + 1000 * T, 1, 2), 5000.0)) == len(T)


def test_a_stream_with_gaze_metadata_is_not_taken_for_the_pupil_relay_by_its_name():
    channels = tuple({"label": a, "type": f"Screen{a.upper()}", "unit": "pixels"} for a in "xy")
    assert identify(Description("my_gaze", "Gaze", 2, source_id="my_gaze", channels=channels), CONFIG)[0] == "generic"


def test_ambiguous_streams_get_their_channels_and_the_option_to_pass():
    booths = [described("eyelink", hostname=host) for host in ("one", "two")]
    with pytest.raises(
        StreamgazeError, match=r'"lsl:EyeLink@one" \(channels 0 leftEyeX.*"lsl:EyeLink@two".*"lsl:tracker"'
    ):
        only(candidates([*booths, described("generic")], None, None, CONFIG), "lsl:")
    assert candidates(booths, None, "EyeLink@two", CONFIG) == booths[1:]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"lsl": {"channels": {"x": "a"}}}, "no channel for y"),
        ({"lsl": {"channels": {"x": "a", "y": "nope"}}}, "no channel 'nope' for y.*0 a, 1 b"),
        ({"lsl": {"channels": {"x": "a", "y": 4}}}, "no channel 4 for y"),
        ({"lsl": {"channels": {"x": "a", "y": "c"}}}, "more than one channel 'c'"),
        ({"lsl": {"channels": {"x": 0, "y": 1}}}, "pass --units"),
        ({"lsl": {"channels": {"x": 0, "y": 1, "t": 2}}, "geometry": {"units": "deg"}}, "pass --time-unit"),
        ({"lsl": {"channels": {"left_x": 0, "left_y": 1}}, "source": {"eye": "right"}}, "no right eye"),
        ({"lsl": {"channels": {"gaze": 0}}}, "cannot have the role 'gaze'"),
        ({"lsl": {"profile": "eyelnk"}}, "no profile 'eyelnk'"),
        ({"lsl": {"profile": "eyelink"}}, "no channel 4"),
        ({"lsl": {"peers": ["host:16571"]}}, "not an address"),
    ],
)
def test_a_bad_choice_is_explained(settings, message):
    with pytest.raises(StreamgazeError, match=message):
        Decoder(Description("s", "Gaze", 4, channels=tuple(labelled("a b c c"))), make_config(settings), live=True)


def test_too_many_channels_are_refused():
    with pytest.raises(StreamgazeError, match="at most 4096"):
        Decoder(Description("s", "Gaze", 10**9), CONFIG, live=True)


def test_a_sender_may_give_its_geometry_but_not_name_code_or_files():
    said = {"geometry": {"screen_px": [1920, 1080]}, "stages": ["os:abort"], "source": {"calibration": "x"}}
    decoder = Decoder(described("eyelink", settings=msgspec.json.encode(said).decode()), CONFIG, live=True)
    assert decoder.settings == {"geometry": said["geometry"]}
    with pytest.raises(StreamgazeError, match="settings in the stream"):
        Decoder(described("generic", settings='{"geometry": {"screen_px": 3}}'), CONFIG, live=True)


def test_a_users_own_profile(tmp_path):
    (tmp_path / "lab.toml").write_text(
        '[lsl.profiles.rig]\nmatch = [{ name = "rig*", channel_count = 3 }]\nunits = "rad"\norigin = "centre-y-down"\n'
        'channels = { x = "az", y = "el", blink = 2 }\n'
    )
    mock = Mock("Rig 2", "Misc", "float32", 0, labelled("el az shut"), table([0.1, 0.1], 0.2, [0, 1]))
    samples, decoder = decoded(mock, T[:2], read_toml(tmp_path / "lab.toml"))
    np.testing.assert_allclose(samples.data[:, 1:3], np.degrees([[0.2, -0.1], [np.nan, np.nan]]))
    assert "profile rig" in decoder.notes[0]


def test_gaze_metadata_of_both_eyes_and_of_directions():
    channels = [
        {"eye": eye, "type": kind, "unit": "pixels"}
        for eye, kind in itertools.product(("both", "right", "left"), ("ScreenX", "ScreenY", "Diameter"))
    ]
    row = table(0, 0, 0, *mocks.pixels(2 * ONE, ONE), 4, *mocks.pixels(ONE, -ONE), 3)
    samples, _ = decoded(Mock("s", "Gaze", "", 0, channels, row, SCREEN), ONE)
    np.testing.assert_allclose(samples.data[0, [1, 2, 3, 5, 6, 7]], [1, -1, 3, 2, 1, 4])
    channels = [{"type": f"Direction{axis}"} for axis in "XYZ"]
    samples, decoder = decoded(Mock("s", "Gaze", "", 0, channels, table(*mocks.rays(170 * ONE, 10 * ONE))), ONE)
    np.testing.assert_allclose(samples.data[0, 1:3], [170, 10])
    assert decoder.settings["geometry"]["headset"]


def test_the_eyelinks_scale_is_right_even_if_the_eye_never_visits_the_centre():
    x, y = np.repeat([15.0, -12.0], 5), np.repeat([8.0, -6.0], 5)
    samples, _ = decoded(mocks.eyelink(T[:10], x, y, eyes="left"), T[:10])
    np.testing.assert_allclose(samples.data[:, 1:3], table(x, y), atol=0.03)
    assert np.isnan(samples.data[:, 5]).all()


def test_an_eyelink_without_pixels_per_degree_needs_the_screen():
    mock = mocks.eyelink(T, T, T)
    mock.rows[:, 6:8] = -32768
    with pytest.raises(StreamgazeError, match=r"--screen-mm.*GAZERES"):
        decoded(mock, T)
    np.testing.assert_allclose(decoded(mock, T, {"geometry": SCREEN})[0].data[:, 5], T, atol=1e-9)


def test_a_gap_keeps_its_length_when_foreign_stamps_come_in_a_burst():
    t = T + 0.2 * (T >= 1)
    decoder = Decoder(described("generic"), CONFIG, live=True)
    samples = decoder.decode(table(1.8e9 + t, 0, 0), 50.0)
    assert decoder.foreign and samples.t[0] == 50
    np.testing.assert_allclose(np.diff(samples.t), np.diff(t), rtol=0.006)


def test_eyelink_samples_that_share_a_millisecond_are_both_kept():
    t = np.arange(1, 41) / 2000
    mock = mocks.eyelink(t, 10 * t, 0 * t)
    mock.rows[:, 8] = np.floor(mock.rows[:, 8])
    assert len(decoded(mock, t)[0]) == 40


@pytest.mark.parametrize("change", [-5000.0, 5000.0, -3.0], ids=["restart", "leap", "pause"])
def test_time_stays_on_our_clock_when_the_trackers_own_jumps(change):
    t = np.arange(1000) / 250
    stamps = t + 3 * (t >= 1) * (change == -3)
    mock = mocks.eyelink(stamps + change * (t >= 1), 0 * t + 1, np.sin(t))
    ours = decoded(mock, stamps)[0].t
    assert (np.diff(ours) > 0).all()
    assert ours[-1] == pytest.approx(stamps[-1], abs=1e-3)


@pytest.mark.parametrize(("eye", "x"), [("both", 5.75), ("left", 5.0), ("right", 6.5)])
def test_one_eye_dropping_out_is_no_saccade(eye, x):
    mock = mocks.eyelink(T, 5 + 0 * T, 0 * T, eyes="both")
    mock.rows[:, 2] = mocks.pixels(6.5, 0)[0]
    mock.rows[200:260, slice(0, 2) if eye == "right" else slice(2, 4)] = -32768
    found = events(mock, T, {"source": {"eye": eye}})
    assert not of_type(found, "saccade.start")
    assert [fixation.x for fixation in of_type(found, "fixation.end")] == pytest.approx([x], abs=0.02)


def test_gazepoints_misread_negative_number_is_lost():
    mock = mocks.gazepoint(ONE, ONE, ONE)
    mock.rows[0, 0] = 26676
    assert np.isnan(decoded(mock, ONE)[0].data[0, 1])


def test_the_quests_check_value_looks_ten_degrees_left():
    mock = mocks.questpro(ONE, ONE, ONE, head_yaw=0 * ONE)
    mock.rows[0, :4] = 0, 0.0872, 0, 0.9962
    np.testing.assert_allclose(decoded(mock, ONE)[0].data[0, 1:3], [-10, 0], atol=0.01)


def test_looking_at_one_spot_while_the_head_turns_is_one_fixation():
    t = np.arange(216) / 72
    # The eye pose is renewed at 30 Hz, and the spot lies behind the wearer's starting direction.
    noise = np.random.default_rng(0).normal(0, 0.05, (2, 91))[:, (30 * t).astype(int)]
    head_yaw = 180 + 25 * np.sin(3 * t)
    mock = mocks.questpro(t, 180 + noise[0], noise[1], head_yaw)
    mock.rows[100, 18:22] = 0  # a frame without a head pose
    samples, _ = decoded(mock, t)
    np.testing.assert_allclose(np.delete(samples.data[:, 1] - (180 - head_yaw), 100), 0, atol=0.2)
    (fixation,) = of_type(events(mock, t), "fixation.end")
    assert abs(fixation.x) == pytest.approx(180, abs=0.1)
    assert fixation.t_end - fixation.t_start > 2.9


@pytest.mark.parametrize(
    ("text", "meaning"),
    [
        ("target 1.5 -2", Target(0, 1.5, -2)),
        ("TARGET 1e-05, .5 deg", Target(0, 1e-5, 0.5)),
        ("target 960 540 px", Target(0, 0, 0)),
        ("target 0.5 0.5 norm", Target(0, 0, 0)),
        ("target none", Target(0)),
        ("target 960 540", None),
        ("target onset", None),
        ("target 1e999 0", None),
    ],
)
def test_what_a_markers_text_means(text, meaning):
    reader = MarkerReader(Description("m", "Markers", 1, format="string"), Geometry(**SCREEN))
    item = reader.read(0, [text.encode()])
    assert item == (meaning or Marker(0, text)) == reader.read(0, [marker_text(item)])


def test_another_layout_under_a_devices_stream_name_is_offered():
    legacy = Description("iViewX", "Gaze", 18)
    assert candidates([legacy, Description("other", "Gaze", 18)], "smi", None, make_config()) == [legacy]
