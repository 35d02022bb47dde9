import cv2
import numpy as np
import pytest

from benchmarks.webcam_accuracy import as_array, slopes, worse_eye_errors
from benchmarks.webcam_scene import PEOPLE, Head, draw, moving_head
from streamgaze.drivers.webcam import faces, locate_irises
from streamgaze.drivers.webcam.hough import HoughTracker, best_pair
from streamgaze.drivers.webcam.measure import CONFIDENCE, IRISES, NOSE, make_meter
from streamgaze.drivers.webcam.preview import IRIS_COLOUR, READY, advice, draw_preview
from streamgaze.drivers.webcam.tracker import EyeTracker
from streamgaze.errors import StreamgazeError
from training.webcam.bioid import HELD_OUT, read_faces

FACE, IRIS_CENTRES = draw((10, 5))
ROOM = cv2.resize(np.random.default_rng(0).integers(0, 255, (30, 40, 3), np.uint8), (640, 480))


@pytest.fixture
def searches(monkeypatch):
    calls, pyramid = [], faces.Pyramid
    monkeypatch.setattr(faces, "Pyramid", lambda image: calls.append(1) or pyramid(image))
    return calls


@pytest.mark.parametrize(
    "convert",
    [
        lambda image: image,
        lambda image: image[..., 1],
        lambda image: image[..., 1:2],
        lambda image: image[..., ::-1],
        lambda image: cv2.cvtColor(image, cv2.COLOR_BGR2BGRA),
        lambda image: image / 255,
        lambda image: image.astype(np.uint16) * 16,
        lambda image: image / 127.5 - 1,
        lambda image: image // 16,
        lambda image: np.where(np.arange(image.size).reshape(image.shape) < 3, np.uint16(65535), image),
    ],
    ids=["bgr", "grey", "one channel", "rgb", "bgra", "float", "12 bits", "signed", "dark", "hot pixel"],
)
def test_stills_of_any_type_give_the_left_iris_first(convert):
    assert np.array(locate_irises(convert(FACE))) == pytest.approx(IRIS_CENTRES, abs=0.7)


@pytest.mark.parametrize("scale", [0.4, 4])
def test_small_and_large_stills(scale):
    image = cv2.resize(FACE, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC)
    assert (np.array(locate_irises(image)) + 0.5) / scale - 0.5 == pytest.approx(IRIS_CENTRES, abs=1)


@pytest.mark.parametrize("roll_deg", [30, -42])
def test_a_tilted_face_is_found(roll_deg):
    image, irises = draw(head=Head(angles_deg=(0, 0, roll_deg)))
    assert np.array(locate_irises(image)) == pytest.approx(irises, abs=1)


def test_a_small_face_in_a_large_picture_is_found():
    image = np.pad(FACE[..., 1], [(1500, 0), (2400, 400)], "edge")
    assert np.array(locate_irises(image)) - (2400, 1500) == pytest.approx(IRIS_CENTRES, abs=0.7)


@pytest.mark.parametrize("roll_deg", [0, 30])
def test_the_larger_of_two_faces_is_taken(roll_deg):
    behind = draw(head=Head((-230, 40, 1000)))[0]
    image, irises = draw(head=Head((110, 40, 560), (0, 0, roll_deg)), person=PEOPLE[1], background=behind)
    assert np.array(locate_irises(image)) == pytest.approx(irises, abs=1)
    assert EyeTracker().track(image, 0).irises == pytest.approx(irises, abs=1)


@pytest.mark.parametrize("image", [ROOM, np.zeros((480, 640)), np.ones((1, 1), np.uint8), np.ones((2, 900), np.uint8)])
def test_no_face_is_none(image):
    assert locate_irises(image) is None


@pytest.mark.parametrize("image", [None, "face.png", np.zeros((0, 0)), np.zeros((9, 9, 2)), np.full((9, 9), np.nan)])
def test_what_is_no_image_is_refused(image):
    with pytest.raises(StreamgazeError, match="grey, BGR or BGRA"):
        locate_irises(image)


@pytest.mark.parametrize("person", PEOPLE)
def test_the_iris_moves_as_far_as_it_really_does(person):
    frames, truth = zip(*(draw((x, y), person=person) for x in (-24, -8, 8, 24) for y in (-14, 0, 14)), strict=True)
    tracker = EyeTracker()
    found = np.array([tracker.track(frame, index).irises for index, frame in enumerate(frames)])
    assert slopes(found, np.array(truth)) == pytest.approx([1, 1], abs=0.1)


def test_the_face_is_searched_for_once_and_followed_through_a_blink(searches):
    meter = make_meter("network")
    for index in range(40):
        closed = 20 <= index < 24
        image, irises = draw(head=moving_head(index / 10), lids=0 if closed else 1)
        row = meter.measure(image, index / 30)
        assert meter.eyes is not None
        assert bool(searches) == (index == 0)
        searches.clear()
        if closed:
            assert np.isnan(row[IRISES]).all() and not row[CONFIDENCE].any()
        else:
            assert row[IRISES] == pytest.approx(irises.ravel(), abs=0.8)


def test_a_lost_face_gives_nothing_and_is_found_again(searches):
    tracker = EyeTracker()
    assert tracker.track(FACE, 0)
    assert not any(tracker.track(ROOM, index / 30) for index in range(1, 31))
    assert len(searches) <= 14
    image, irises = draw(head=Head((60, 50, 600)))
    found = [tracker.track(image, index / 30) for index in range(31, 40)]
    assert found[-1].irises == pytest.approx(irises, abs=0.7)


def test_a_second_face_does_not_steal_the_track():
    alone, irises = draw(head=Head((-130, 40, 700)))
    other = Head((110, 40, 520))
    both, other_irises = draw(head=other, person=PEOPLE[1], background=alone)
    tracker = EyeTracker()
    for index, image in enumerate([alone, both, both]):
        assert tracker.track(image, index / 30).irises == pytest.approx(irises, abs=2)
    only_other = draw(head=other, person=PEOPLE[1])[0]
    assert not any(tracker.track(only_other, t) for t in (0.2, 0.5, 1, 2))
    assert tracker.track(both, 2.5).irises == pytest.approx(irises, abs=2)
    # Once the first person has been gone for a while, the seat is free.
    assert [tracker.track(only_other, t) for t in (6, 7)][-1].irises == pytest.approx(other_irises, abs=1)


def test_one_covered_eye_leaves_the_other():
    meter, covered = make_meter("network"), FACE.copy()
    cv2.circle(covered, IRIS_CENTRES[0].astype(int).tolist(), 32, PEOPLE[0].skin, -1)
    rows = [meter.measure(image, index / 30) for index, image in enumerate([FACE] + [covered] * 10 + [FACE])]
    assert np.isnan(rows[-2][IRISES][:2]).all()
    assert rows[-2][IRISES][2:] == pytest.approx(IRIS_CENTRES[1], abs=0.7)
    assert rows[-1][IRISES] == pytest.approx(IRIS_CENTRES.ravel(), abs=0.7)


def test_a_jump_by_one_eye_distance_does_not_swap_the_eyes():
    tracker, shift = EyeTracker(), round(IRIS_CENTRES[1, 0] - IRIS_CENTRES[0, 0])
    tracker.track(FACE, 0)
    assert tracker.track(np.roll(FACE, shift, 1), 1).irises == pytest.approx(np.add(IRIS_CENTRES, (shift, 0)), abs=1)


def test_the_nose_shows_head_turns_in_other_light():
    meter = make_meter("network")
    for t in 0, 0.2:
        meter.measure(draw()[0], t)
    turned = draw(head=Head(angles_deg=(0, 8, 0)))[0] * np.linspace(0.2, 1, 640)[:, None]
    right, down = meter.measure(turned.astype(np.uint8), 0.3)[NOSE]
    assert right == pytest.approx(-25 / 63 * np.tan(np.radians(8)), abs=0.015)
    assert abs(down) < 0.015


def test_hough_keeps_its_region_until_the_face_leaves(searches):
    tracker = HoughTracker()
    for gaze in (0, 0), (12, 0), (-12, 5):
        image, irises = draw(gaze)
        assert tracker.track(image) == pytest.approx(irises, abs=3)
    assert len(searches) == 1
    assert tracker.track(ROOM) is None


def test_hough_pairs_must_lie_level_and_an_eye_distance_apart():
    left = np.array([[40.0, 28, 50]])
    too_near, too_high, fitting = [110, 28, 0], [160, 5, 0], [162, 30, 90]
    assert best_pair(left, np.array([too_near, too_high, fitting])).tolist() == [[40, 28], [162, 30]]
    assert best_pair(left, np.array([too_near, too_high])) is None


@pytest.mark.parametrize(
    ("image", "words"),
    [
        (FACE, READY),
        (ROOM, "No face"),
        (FACE // 6, "Too dark"),
        (draw(head=Head((0, 0, 1000)))[0], "Come closer"),
        (draw(lids=0)[0], "closed"),
        (FACE[:, 240:], "middle"),
    ],
)
def test_advice_on_how_to_sit(image, words):
    meter = make_meter("network")
    rows = [meter.measure(np.ascontiguousarray(image), t) for t in range(3)]
    assert words in advice(image, rows[-1], meter.eyes)
    assert draw_preview(image, rows[-1], meter.eyes).shape[2] == 3


def test_the_preview_marks_the_irises_as_in_a_mirror():
    image, irises = draw(head=Head((70, 40, 600)))
    meter = make_meter("network")
    picture = draw_preview(image, meter.measure(image, 0), meter.eyes)
    y, x = np.nonzero(np.abs(picture.astype(int) - IRIS_COLOUR).sum(2) < 70)
    assert (x.mean(), y.mean()) == pytest.approx((1.5 * (640 - irises[:, 0].mean()), 1.5 * irises[:, 1].mean()), abs=12)


def test_people_who_were_left_out_of_training(shared):
    unseen = [face for face in read_faces(shared / "data/faces/bioid") if face.subject in HELD_OUT][::3]
    found = as_array(locate_irises(face.image()) for face in unseen)
    errors = worse_eye_errors(found, np.array([face.irises for face in unseen]))
    assert np.mean(errors <= 0.025) > 0.69 and np.mean(errors <= 0.05) > 0.94


def test_a_real_face_is_never_lost_and_blinks_now_and_then(shared):
    video, meter = cv2.VideoCapture(str(shared / "data/faces/talking_face/franck.mp4")), make_meter("network")
    closed = []
    for index in range(600):
        closed.append(np.isnan(meter.measure(video.read()[1], index / 24)[IRISES]).all())
        assert meter.eyes is not None and meter.nose_seen
    assert 0.01 < np.mean(closed) < 0.12
