import numpy as np
import pytest
from numpy.testing import assert_allclose

from benchmarks.files_saccades import compare
from streamgaze.formats.tables.angles import seen
from tests.formats.reading import SCREEN, read, refusal


@pytest.fixture(scope="module")
def gaze(shared):
    return shared / "data" / "gaze"


@pytest.mark.parametrize(
    ("pattern", "layout", "rate_hz"),
    [
        ("eyelink_asc/eyeris*", "EyeLink", 1000),
        ("gazebase/ran/S_9016*", "uniform", 1000),
        ("gazebase/original/*", "GazeBase", 1000),
        ("lund2013/UH21_img*", "uniform", 500),
        ("tobii_prolab/*120hz*", "Tobii Pro Lab", 120),
        ("tobii_prolab/*300hz*", "Tobii Pro Lab", 300),
        ("smi/*", "SMI iView", 50),
        ("pupil_labs/core_sac*", "Pupil Core", 250),
        ("pupil_labs/invisible*", "Pupil Invisible", 200),
        ("vr_other/varjo*", "Varjo", 100),
        ("vr_other/vive*", "Vive Pro Eye", 120),
        ("questpro/original/*calibration*", "Quest Pro log", 72),
        ("questpro/converted/p1_calibration*", "Quest Pro log in the uniform layout", 30),
    ],
)
def test_real_files_give_plausible_events(gaze, pattern, layout, rate_hz):
    paths = list(gaze.glob(pattern))
    assert paths
    for path in paths:
        result = read(path)
        assert result.notes.startswith(layout)
        assert 1 / np.median(result.data[10:, 0] - result.data[:-10, 0]) * 10 == pytest.approx(rate_hz, rel=0.15)
        assert 0.1 < np.median([event.duration for event in result.events("fixation.end")]) < 3
        assert 0.2 < np.median([event.amplitude for event in result.events("saccade.end")]) < 45


def test_what_real_files_lack_is_named(gaze):
    assert "--screen-mm WIDTHxHEIGHT --distance-mm" in refusal(gaze / "gazepoint/user1_all_gaze.csv")
    assert len(read(gaze / "gazepoint/user1_all_gaze.csv", geometry=SCREEN).data) == 1165
    assert "uncalibrated" in refusal(gaze / "hmr/user01_eye0.csv.gz")


def test_geometry_that_files_state(gaze):
    assert "528 x 297 mm (from the file), at 560 mm" in read(gaze / "tobii_prolab/binocular_300hz.tsv").notes
    assert "300 x 200 mm (from the file), at 800 mm" in read(gaze / "smi/iview_50hz_Samples.txt").notes
    assert "290 x 180 mm (from the file), at 680 mm" in read(next(gaze.glob("bids/**/*physio.tsv.gz"))).notes


def test_an_original_equals_its_conversion(gaze):
    name = "EyeLink_1000plus_binocular_1000Hz"
    original = read(gaze / f"etdqualitizer/original/{name}.tsv", geometry=SCREEN)
    converted = read(gaze / f"etdqualitizer/{name}.csv.gz")
    assert_allclose(original.data[:, 1:3], converted.data[:, 1:3], atol=1e-3)
    assert_allclose(np.array(original.targets, float)[:, 1:], np.array(converted.targets, float)[:, 1:], atol=1e-3)


def in_world(data):
    return seen(data[:, 1:3], (1.0, 1.0, 1.0), data[:, 9:] * (1, -1, -1, -1))


def test_quest_pro_gaze_follows_the_ball_while_walking(gaze):
    result = read(next(gaze.glob("questpro/original/*walking*")))
    targets = np.array(result.targets)
    offsets = in_world(result.data) - targets[targets[:, 0].searchsorted(result.data[:, 0], "right") - 1, 1:]
    assert np.median(np.abs((offsets + 180) % 360 - 180), axis=0).max() < 8
    assert result.config.cleanup.stale_repeats and result.config.cleanup.jump_blinks


def test_vive_eyes_turn_against_the_head(gaze):
    """Only with the right signs does gaze hold stiller in the world than in the head."""
    data = read(next(gaze.glob("vr_other/vive*360VR*"))).data
    world, head = (np.nanmedian(np.abs(angles[12:, 0] - angles[:-12, 0])) for angles in (in_world(data), data[:, 1:3]))
    assert world < 0.7 * head


def test_eyelinks_own_saccades_are_found(gaze):
    ratios = np.concatenate([compare(path) for path in gaze.glob("eyelink_asc/*.asc")])
    assert np.isfinite(ratios).mean() >= 0.9
    assert np.nanmedian(np.abs(ratios - 1)) <= 0.1
