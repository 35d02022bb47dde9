"""Viewports and frames. None of this needs PyTorch."""

import math

import cv2
import numpy as np
import pytest

from streamgaze.config import make_config
from streamgaze.config.core import Geometry
from streamgaze.errors import StreamgazeError
from streamgaze.geometry import projection
from streamgaze.viewers.cache import cached
from streamgaze.viewers.directions import to_vectors, unit
from streamgaze.viewers.scanpaths import Scanpath
from streamgaze.viewers.stimuli import Stimuli
from streamgaze.viewers.viewports import Surface

HEADSET = Geometry(headset=True)
SCREEN = Geometry(screen_px=(1024, 768), screen_mm=(380, 300), distance_mm=670)


@pytest.fixture(scope="module")
def compass():
    """An equirectangular picture whose colours are the directions themselves."""
    steps = (np.arange(720) + 0.5) / 2
    return (127.5 * (1 + to_vectors(*np.meshgrid(steps - 180, 90 - steps[:360]), True))).round().astype(np.uint8)


@pytest.mark.parametrize("place", [(0, 0), (180, 0), (-179, 35), (70, -60), (30, 89), (0, 90), (120, -90)])
def test_a_viewport_is_an_upright_perspective_view_even_at_the_seam_and_poles(compass, place):
    from scipy.spatial.transform import Rotation

    view = Surface(HEADSET, compass.shape, "").viewport(compass, to_vectors(*np.array(place, float), True), 60, 33)
    steps = np.linspace(-1, 1, 33) * 32 / 33 * math.tan(math.radians(30))
    ahead = unit(np.dstack((*np.meshgrid(steps, -steps), np.ones((33, 33))))).reshape(-1, 3)
    expected = Rotation.from_euler("xy", (-place[1], place[0]), degrees=True).apply(ahead)
    assert abs(view.reshape(-1, 3) / 127.5 - 1 - expected).max() < 0.02


def test_one_pole_never_shows_the_other():
    picture = np.zeros((32, 64, 3), np.uint8)
    picture[16:] = 255
    assert Surface(HEADSET, picture.shape, "").viewport(picture, np.array([0.0, 1, 0]), 20, 32).max() == 0


@pytest.mark.parametrize(("shape", "dot"), [((768, 1024), (900, 200)), ((192, 512), (450, 4))])
def test_a_flat_picture_is_fitted_into_the_screen(shape, dot):
    picture = cv2.circle(np.zeros((*shape, 3), np.uint8), dot, 3, (255, 0, 0), -1)
    direction = to_vectors(*projection(SCREEN).to_degrees(901, 201), False)
    view = Surface(SCREEN, picture.shape, "").viewport(picture, direction, 20, 161)
    assert np.argwhere(view[..., 0] > 200).mean(0) == pytest.approx((80, 80), abs=0.7)
    assert view[80, -1].tolist() == [128] * 3


def test_a_picture_that_cannot_be_placed_is_refused():
    with pytest.raises(StreamgazeError, match="--screen-mm"):
        Surface(Geometry(), (100, 200), "a.png")
    with pytest.raises(StreamgazeError, match="not an equirectangular"):
        Surface(HEADSET, (200, 200), "stereo.png")


@pytest.mark.parametrize(("name", "codec"), [("a.avi", "MJPG"), ("a.mp4", "mp4v")])
def test_a_video_gives_the_frame_that_was_up_in_any_order(tmp_path, name, codec):
    writer = cv2.VideoWriter(str(tmp_path / name), cv2.VideoWriter.fourcc(*codec), 10, (128, 64))
    for number in range(200):
        writer.write(np.tile(np.repeat(255 * (number >> np.arange(8) & 1), 16)[:, None], (64, 1, 3)).astype(np.uint8))
    writer.release()
    video = Stimuli(tmp_path / name).open(tmp_path / name)
    for t in (0, 0.09, 0.1, 0.15, 3.01, 15.55, 15.56, 2.25, 19.99, 25, 19.95, 7.0):
        frame = video.frame(t)
        number = None if frame is None else int((frame[32, 8::16, 0] > 127) @ (1 << np.arange(8)))
        assert number == (int(t * 10) if t < 20 else None)
    assert video.frame(-0.01) is video.frame(20.01) is video.frame(math.nan) is None


def test_a_video_with_a_varying_rate_goes_by_its_stamps(tmp_path):
    from PIL import Image

    # A GIF is the one format at hand whose frames can be given durations; the decoder goes by content.
    first, *rest = (Image.new("RGB", (16, 16), (8 * number, 0, 0)) for number in range(30))
    durations_ms = [100] * 10 + [3000] + [100] * 19
    first.save(tmp_path / "a.avi", "GIF", save_all=True, append_images=rest, duration=durations_ms)
    video = Stimuli(tmp_path / "a.avi").open(tmp_path / "a.avi")
    assert [video.frame(t)[0, 0, 0] // 8 for t in (0.55, 3.5, 3.9, 4.05, 5.05, 2.0)] == [5, 10, 10, 11, 21, 10]


def test_a_folder_is_matched_by_scene_and_then_by_recording(tmp_path):
    for name in ("Church.png", "bridge_1.mp4", "1.png"):
        (tmp_path / name).touch()

    def find(recording, scene):
        file, onset = Stimuli(tmp_path).find(Scanpath("", recording, scene, None, make_config(), 5.0, 2.0))
        return file.name, onset

    assert find("p_1", "church") == find("p", "3 CHURCH.jpg") == ("Church.png", 5.0)
    assert find("AAF_bridge_1", "") == ("bridge_1.mp4", 2.0)
    assert find("p_1", "") == ("1.png", 2.0)
    with pytest.raises(StreamgazeError, match=r"no stimulus for the scene '1'.*more than a number"):
        find("p_1", "1")
    for name in ("1.png", "bridge_1.mp4"):
        with pytest.raises(StreamgazeError, match="cannot read"):
            Stimuli(tmp_path).open(tmp_path / name)


def test_what_is_transparent_in_a_picture_is_not_seen(tmp_path):
    cv2.imwrite(str(tmp_path / "a.png"), np.uint8([[(0, 0, 255, 255), (0, 0, 255, 0)]]))
    assert Stimuli(tmp_path).open(tmp_path / "a.png").frame(0).tolist() == [[[255, 0, 0], [128, 128, 128]]]


def test_the_cache_computes_each_view_once_for_each_model(tmp_path):
    computed = []

    def compute(views):
        computed.extend(int(view.max()) for view in views)
        return np.array([[view.max(), 0.5] for view in views], np.float32)

    def features(model, *shades):
        return cached(tmp_path / "c", model, [np.full((4, 4, 3), s, np.uint8) for s in shades], compute)[:, 0].tolist()

    assert [features(b"a", 1, 2, 1), features(b"a", 3, 2), features(b"b", 1)] == [[1, 2, 1], [3, 2], [1]]
    assert computed == [1, 2, 3, 1]
    (tmp_path / "c").write_bytes(b"not a database" * 100)
    with pytest.raises(StreamgazeError, match="delete it"):
        features(b"a", 1)
