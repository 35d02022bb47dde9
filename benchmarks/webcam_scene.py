"""A person in front of a screen, filmed by a camera on top of it, for tests with known gaze.

Coloured 3D outlines are projected through a pinhole. No code is shared with the renderer of the training eyes, and
none of these pictures is trained on. Lengths are millimetres: x to the picture's right, y down, z away from the camera.
"""

from dataclasses import dataclass

import cv2
import numpy as np

SCREEN_MM, DISTANCE_MM, CAMERA_ABOVE_CENTRE_MM = (530, 300), 600.0, 160.0
SIZE, FOCAL_PX = (640, 480), 700.0
IRIS_DEPTH_MM = 10.5  # from the centre of the eyeball
TURN = np.linspace(0, 2 * np.pi, 48, endpoint=False)


@dataclass(frozen=True)
class Person:
    skin: tuple = (140, 165, 215)
    iris: tuple = (40, 65, 100)
    eye_distance: float = 63.0
    lid: float = 5.2
    corner_depth: float = 5.0
    nose_depth: float = 30.0
    glasses: bool = False


PEOPLE = (
    Person(),
    Person((170, 190, 235), (165, 130, 90), eye_distance=60, lid=5.8, corner_depth=6.5, nose_depth=28),
    Person((60, 80, 120), (22, 28, 42), eye_distance=66, corner_depth=4, nose_depth=26),
    Person((120, 160, 200), (60, 100, 70), lid=4.4, corner_depth=6, nose_depth=36, glasses=True),
)


@dataclass(frozen=True)
class Head:
    position: tuple = (0.0, 70.0, DISTANCE_MM)  # of the point between the eyes
    angles_deg: tuple = (0.0, 0.0, 0.0)  # pitch, yaw and roll


STILL = Head()


def moving_head(t: float, amount: float = 1.0) -> Head:
    """Sways by up to 40 mm sideways, 20 up and 50 forwards, with 5 degrees of pitch, 8 of yaw and 6 of roll."""
    wave = amount * np.sin(t * np.array([0.9, 1.3, 0.7, 1.7, 1.1, 0.8]) + np.arange(6))
    return Head(tuple(STILL.position + wave[:3] * (40, 20, 50)), tuple(wave[3:] * (5, 8, 6)))


def oval(x, y, z, width, height):
    return np.column_stack([x + width * np.cos(TURN), y + height * np.sin(TURN), np.full(len(TURN), z)])


def project(points):
    return FOCAL_PX * points[..., :2] / points[..., 2:] + (np.array(SIZE) - 1) / 2


def fill(image, outline, colour):
    cv2.fillPoly(image, [np.round(outline * 16).astype(np.int32)], np.array(colour, float).tolist(), cv2.LINE_AA, 4)


def draw(gaze_deg=(0.0, 0.0), head=STILL, person=PEOPLE[0], lids=1.0, background=None, rng=None):
    """The frame, and the true iris centres in it. Gaze is on the screen, x right and y up; `rng` adds sensor noise."""
    rotation = cv2.Rodrigues(np.radians(head.angles_deg))[0]
    skin, half, nose = np.array(person.skin), person.eye_distance / 2, -person.nose_depth

    def place(points):
        return points @ rotation.T + head.position

    image = np.full((SIZE[1], SIZE[0], 3), 150, np.uint8) if background is None else background.copy()
    fill(image, project(place(oval(0, -15, 60, 88, 110))), (35, 40, 55))
    for outline, colour in [
        (oval(0, 18, 25, 74, 104), 0.85 * skin),
        (oval(0, 15, 8, 62, 90), skin),
        *((oval(side * half, -3, -4, 21, 13), 0.72 * skin) for side in (-1, 1)),
        *((oval(side * 13, 32, nose / 2, 7, 12), 0.82 * skin) for side in (-1, 1)),
        (oval(0, 16, nose + 6, 6, 24), 1.08 * skin),
        (oval(0, 43, nose + 6, 17, 6), 0.62 * skin),
    ]:
        fill(image, project(place(outline)), colour)
    image = cv2.blur(image, (7, 7))
    for outline, colour in [
        *((oval(side * (half + 1), -19, -13, 19, 2.8), (35, 42, 60)) for side in (-1, 1)),
        *((oval(side * 8, 41, nose, 4.5, 2.6), 0.3 * skin) for side in (-1, 1)),
        (oval(0, 70, -16, 25, 7), skin * (0.55, 0.5, 0.75)),
        (oval(0, 70, -16, 24, 1), 0.25 * skin),
    ]:
        fill(image, project(place(outline)), colour)

    on_screen = DISTANCE_MM * np.tan(np.radians(gaze_deg))
    target = np.array([-on_screen[0], CAMERA_ABOVE_CENTRE_MM - on_screen[1], 0])
    irises = [_draw_eye(image, place, side * half, target, person, lids) for side in (-1, 1)]
    for side in (-1, 1) if person.glasses else ():
        rim = np.round(project(place(oval(side * half, 2, -24, 26, 17))) * 16).astype(np.int32)
        cv2.polylines(image, [rim], True, (40, 35, 35), 2, cv2.LINE_AA, 4)
    image = cv2.GaussianBlur(image, (3, 3), 0.6)
    if rng is not None:
        left, top = np.maximum(np.mean(irises, 0).astype(int) - (90, 40), 0)
        face = image[top : top + 120, left : left + 180]
        face[:] = np.clip(face + 2 * rng.standard_normal((*face.shape[:2], 1), np.float32), 0, 255)
    return image, np.array(irises)


def _draw_eye(image, place, x, target, person, lids, zoom=5):
    centre = place(np.array([x, 0, 0]))
    look = (target - centre) / np.linalg.norm(target - centre)
    iris = centre + IRIS_DEPTH_MM * look
    across = np.cross(look, (0, 1, 0)) / np.hypot(look[0], look[2])
    ring = np.outer(np.cos(TURN), across) + np.outer(np.sin(TURN), np.cross(look, across))

    # The lids are arcs that meet in the corners and bulge over the eyeball.
    along = np.linspace(-1, 1, 21)
    arc = np.cos(along * np.pi / 2)
    depth = -person.corner_depth - (12 - person.corner_depth) * arc + 2.5 * along * np.sign(x)
    lower, upper = (
        np.column_stack([x + 14 * along, 1.5 + height * arc, depth]) for height in (4, 4 - lids * (person.lid + 4.5))
    )

    reach = int(22 * FOCAL_PX / centre[2])
    corner = project(centre).astype(int) - reach
    view = image[corner[1] : corner[1] + 2 * reach, corner[0] : corner[0] + 2 * reach]

    def fine(points):
        return (project(points) - corner + 0.5) * zoom - 0.5

    canvas = cv2.resize(view, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_NEAREST)
    ball, opening = np.full_like(canvas, 205), np.zeros(canvas.shape[:2], np.uint8)
    fill(ball, fine(iris + 5.9 * ring), 0.7 * np.array(person.iris))
    fill(ball, fine(iris + 5.2 * ring), person.iris)
    fill(ball, fine(iris + 2.1 * ring), (12, 12, 12))
    fill(ball, fine(centre + 5.5 * look + (1.5, -1.5, -7) + 0.7 * ring), (255, 255, 255))
    fill(opening, fine(place(np.vstack([upper, lower[::-1]]))), [255])
    cv2.copyTo(ball, opening, canvas)
    for lid, shade, width in (lower, 0.6, 2), (upper, 0.2, 6):
        line = np.round(fine(place(lid)) * 16).astype(np.int32)
        cv2.polylines(canvas, [line], False, [shade * value for value in person.skin], width, cv2.LINE_AA, 4)
    view[:] = cv2.resize(canvas, view.shape[1::-1], interpolation=cv2.INTER_AREA)
    return project(iris)


def grid(n=9):
    """Calibration targets in degrees."""
    points = [(0, 0), (-1, 1), (1, 1), (1, -1), (-1, -1), (0, 1), (1, 0), (0, -1), (-1, 0)]
    return np.array([*points, (-0.5, 0.5), (0.5, 0.5), (0.5, -0.5), (-0.5, -0.5)][:n]) * (20.0, 11.5)


def film(path, frames, rate_hz=30):
    writer = cv2.VideoWriter(str(path), cv2.CAP_OPENCV_MJPEG, cv2.VideoWriter.fourcc(*"MJPG"), rate_hz, SIZE)
    for frame in frames:
        writer.write(frame)
    writer.release()
    return path


def looks(targets, frames_each, movement, person=PEOPLE[0], seed=0, speed=1.0):
    """Frames of a person who fixates each target in turn. Frame counts and movement may differ by target."""
    rng = np.random.default_rng(seed)
    t = 10.0 * seed
    for target, count, amount in zip(
        targets, *np.broadcast_arrays(frames_each, movement, targets[:, 0])[:2], strict=True
    ):
        for _ in range(count):
            t += speed / 30
            yield draw(target, moving_head(t, amount), person, rng=rng)[0]


def settings(**more):
    return {"geometry": {"screen_mm": SCREEN_MM, "distance_mm": DISTANCE_MM}, "source": {"speed": np.inf}} | more
