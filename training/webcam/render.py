"""Renders single eyes with known iris centre, corners and lids, as a webcam would see them.

Everything is drawn in millimetres around the middle of the eye, with the nose to the right and y down. The network
sees grey only, so skin and iris colours appear as their reflectances. Styles run from flat drawings to eyes set into
photographed skin: the wider the range, the less the network can rely on anything but the edge of the iris.
"""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

Plane = NDArray[np.float32]

EYE_DISTANCE_MM = 63.0
WIDTH, HEIGHT, PX_PER_MM = 120, 90, 1.5
X = ((np.arange(WIDTH, dtype=np.float32) - (WIDTH - 1) / 2) / PX_PER_MM)[None, :]
Y = ((np.arange(HEIGHT, dtype=np.float32) - (HEIGHT - 1) / 2) / PX_PER_MM)[:, None]


@dataclass(frozen=True)
class Eye:
    """A picture that holds an eye. Points are iris, outer corner, inner corner, upper lid and lower lid, in pixels."""

    image: NDArray[np.uint8]
    points: Plane
    eye_distance_px: float
    iris_seen: float = 1.0


def inside(distance_mm: Plane, softness_mm: float = 0.67) -> Plane:
    """Coverage of a shape from the signed distance to its edge."""
    return np.clip(distance_mm / softness_mm + 0.5, 0, 1)


def blob(x: float, y: float, width: float, height: float) -> Plane:
    return np.exp(-(((X - x) / width) ** 2)) * np.exp(-(((Y - y) / height) ** 2))


def mottle(rng: Generator, columns: int, rows: int) -> Plane:
    return cv2.resize(rng.standard_normal((rows, columns), np.float32), (WIDTH, HEIGHT), interpolation=cv2.INTER_CUBIC)


def paint(image: Plane, cover: Plane, shade: Plane | float) -> Plane:
    return image + cover * (shade - image)


def drawn_skin(rng: Generator, detail: float) -> Plane:
    """Skin of unit brightness with a socket, a brow and sometimes the side of the head."""
    u = rng.uniform
    skin = 1 + detail * (u(0, 0.1) * mottle(rng, 6, 5) + u(0, 0.04) * mottle(rng, 30, 24))
    skin *= 1 - u(0, 0.45) * blob(u(-3, 5), u(-5, 1), u(14, 24), u(7, 14))
    skin *= 1 - detail * u(0, 0.45) * blob(u(14, 21), u(-5, 3), u(3, 7), u(7, 16))
    skin *= 1 + detail * u(0, 0.4) * blob(31, u(0, 12), u(4, 8), 25)
    arch = -u(12, 23) + u(0, 0.016) * (X + u(-4, 8)) ** 2 + u(-0.1, 0.1) * X
    brow = inside(u(1, 4) - np.abs(Y - arch), u(0.7, 4)) * inside(u(15, 24) - np.abs(X + 2), u(1, 8))
    skin *= 1 - u(0, 0.85) * brow
    if rng.random() < 0.5:
        skin = paint(skin, inside(-u(22, 40) - X + u(-0.2, 0.2) * Y, u(0.7, 4)), u(0.05, 1.6))
    return skin


def photographed_skin(rng: Generator, photo: Eye) -> Plane:
    """The surroundings of a real eye at unit brightness, with the eye itself smoothed away."""
    scale = photo.eye_distance_px / EYE_DISTANCE_MM / PX_PER_MM
    left, top = photo.points[0] - scale * np.array([WIDTH / 2, HEIGHT / 2 - 1.5]) + rng.normal(0, 0.5, 2)
    skin = cv2.warpAffine(
        photo.image,
        np.array([[scale, 0, left], [0, scale, top]]),
        (WIDTH, HEIGHT),
        flags=cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_REPLICATE,
    ).astype(np.float32)
    hole = inside(1 - np.hypot(X / 17.5, (Y + 0.7) / 7.5), 0.3)
    fill = cv2.GaussianBlur(skin * (1 - hole), (0, 0), 5) / (cv2.GaussianBlur(1 - hole, (0, 0), 5) + 1e-6)
    return paint(skin + 1, hole, fill + 1) / (float(fill[hole > 0.5].mean()) + 1)


def eyeball(rng: Generator, x: float, y: float, radius: float, white: float, detail: float) -> Plane:
    """Sclera, iris and pupil. The iris is foreshortened along the direction in which the eye is turned."""
    u = rng.uniform
    turn_x, turn_y = float(np.clip(x / 12 + u(-0.2, 0.2), -0.7, 0.7)), (y + 1) / 12 + u(-0.15, 0.15)
    stretch = (rng.random() < 0.85) / max(1 - turn_x**2 - turn_y**2, 0.4)
    r = np.sqrt((X - x) ** 2 + (Y - y) ** 2 + stretch * ((X - x) * turn_x + (Y - y) * turn_y) ** 2)
    sclera = white * np.clip(1 - detail * u(0, 0.6) * ((X - u(-5, 5)) / 14) ** 2, 0.3, 1)
    shade = white * (u(0.06, 0.3) if rng.random() < 0.55 else u(0.3, 0.72))
    iris = shade * (1 + u(0, 0.15) * mottle(rng, 50, 40) + detail * u(0, 0.3) * (Y - y) / radius)
    iris *= 1 - u(0, 0.5) * inside(r - 0.85 * radius, 1.5)
    image = paint(sclera, inside(radius - r, 0.67 + detail * u(0, 0.9)), iris)
    return paint(image, inside(u(1.2, 3.4) - r), min(shade, white * u(0.02, 0.2)))


def glasses(rng: Generator, image: Plane) -> Plane:
    u = rng.uniform
    x, y, power = u(-4, 3), u(-2, 8), u(2, 4.5)
    half_width, half_height = u(21, 28), u(11, 20)
    r = (np.abs((X - x) / half_width) ** power + np.abs((Y - y) / half_height) ** power) ** (1 / power)
    image = paint(image, inside((1 - r) * half_height) * u(0, 0.3), u(0, 0.7))
    for _ in range(rng.integers(0, 3)):
        image += u(0.1, 0.9) * np.minimum(2 * blob(u(-18, 18), u(-10, 10), u(0.7, 5), u(0.7, 3.5)), 1)
    if rng.random() < 0.3:
        image += np.maximum(mottle(rng, 26, 20) - 0.3, 0) * blob(u(-10, 10), u(-7, 3), u(5, 14), u(2, 6))
    rim = inside(u(0.3, 1.9) - np.abs(r - 1) * half_height)
    bridge = inside(u(0.5, 1.8) - np.abs(Y - y + 5)) * (r > 1)
    return paint(image, np.maximum(rim, bridge), u(0.02, 0.25) if rng.random() < 0.75 else u(0.5, 1.1))


def photograph(rng: Generator, moment: Generator, image: Plane, points_mm: Plane, iris_seen: float) -> Eye:
    """Light the scene, then pass it through a lens, a sensor and a codec."""
    u = rng.uniform
    image = image * np.exp(rng.normal(0, 0.009) * X + rng.normal(0, 0.007) * Y)
    image = image * (u(70, 290) / float(np.percentile(image[::4, ::4], 95)))
    shrink = u(0.36, 0.7) if rng.random() < 0.65 else u(0.7, 1)
    size = round(WIDTH * shrink / 4) * 4, round(WIDTH * shrink / 4) * 3
    shrink = size[0] / WIDTH
    image = cv2.resize(cv2.GaussianBlur(image, (0, 0), u(0.15, 0.85) / shrink), size, interpolation=cv2.INTER_AREA)
    if rng.random() < 0.25:
        image += u(0.3, 1.2) * (image - cv2.GaussianBlur(image, (0, 0), 1.2))
    image += u(0, 2) ** 2 * moment.standard_normal(image.shape, np.float32)
    picture = np.clip(image, 0, 255).astype(np.uint8)
    if rng.random() < 0.5:
        picture = cv2.imdecode(cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, int(u(45, 95))])[1], 0)
    points = points_mm * PX_PER_MM * shrink + (np.array(size) - 1) / 2
    return Eye(picture, points.astype(np.float32), EYE_DISTANCE_MM * PX_PER_MM * shrink, iris_seen)


def render_eye(rng: Generator, photo: Eye | None = None, moment: Generator | None = None) -> Eye:
    """A random eye, set into the skin of `photo` if one is given.

    Gaze, blinking and noise come from `moment`, so equal `rng`s give the same person at different moments.
    """
    moment = moment or rng
    u, now = rng.uniform, moment.uniform
    detail = u(0, 0.3) if rng.random() < 0.2 else u(0.5, 1)
    tone = u(0.18, 0.5) if rng.random() < 0.3 else u(0.5, 0.85)
    image = tone * (drawn_skin(rng, detail) if photo is None else photographed_skin(rng, photo))

    half = u(11.5, 15.5) if detail > 0.3 else u(12, 17)
    radius = u(5.2, 6.5) if detail > 0.3 else u(4.6, 7.4)
    x, y = now(-0.62, 0.62) * half * now(0.5, 1), now(-4.6, 4.6) * now(0.4, 1) - detail * 1.2
    follow = max(u(-0.3, 0.8), 0) * (y + 1)
    rise, drop = max(u(3.5, 8) - follow, 1), max(u(1.5, 5 if detail > 0.3 else 7.5) + 0.3 * follow, 1)
    state = moment.random()
    if state < 0.18:
        rise = -drop + (rise + drop) * (0 if state < 0.09 else now(0.1, 0.7))
    gap = rise + drop

    along = np.clip(X / half, -1, 1)
    bow = np.maximum(1 - along**2, 0) ** u(0.5, 1.1)
    tilt = u(-0.06, 0.16)
    lower = tilt * X + drop * bow * (1 - u(-0.1, 0.35) * along)
    upper = lower - gap * bow * (1 + u(-0.25, 0.25) * along)
    span = inside(half - np.abs(X))
    below_upper = Y - upper
    opening = np.clip(inside(below_upper) + inside(lower - Y) - 1, 0, 1) * span

    fold = tilt * X - max(rise, 3.5) * bow - u(1.5, 5)
    reach = inside(half + 1 - np.abs(X), 5)
    image *= 1 - detail * u(0, 0.5) * reach * inside(0.5 - np.abs(Y - fold), u(1, 3))
    image *= 1 - detail * u(0, 0.25) * reach * inside(0.5 - np.abs(Y - lower - u(2, 6)), u(1.5, 4))
    image *= 1 + (detail * u(-0.45, 0.3) if rng.random() < 0.85 else u(-0.8, 0)) * reach * inside(
        0.5 - np.abs(Y - lower - 0.5), 1.2
    )

    ball = eyeball(rng, x, y, radius, max(tone * u(0.75, 1.5), u(0.3, 0.7)) if detail > 0.3 else u(0.75, 1), detail)
    ball = paint(ball, detail * inside(X - half + u(1.5, 4.5), 1.5), tone * u(0.5, 0.95))
    ball *= 1 - detail * u(0.1, 0.75) * np.exp(-np.maximum(below_upper, 0) / u(1, 4))
    for _ in range(rng.integers(0, 3)):
        ball += u(0.1, 1) * blob(0.6 * x + u(-3, 3), 0.6 * y + u(-3, 2), u(0.4, 1.3), u(0.4, 1.1))
    image = paint(image, opening, ball)

    thickness = u(0.3, 1.3) * (1 - 0.4 * along * detail)
    lashes = inside(thickness - np.abs(below_upper + (0.8 if gap > 2 else -0.3) * thickness), 0.67 + detail * u(0, 1.5))
    strength = u(0.4 if gap < 3 else 0.3 * detail, 0.92) * np.clip(1 + 0.2 * detail * mottle(rng, 50, 12), 0, 1.05)
    image *= 1 - strength * lashes * inside(half - np.abs(X + detail * u(0, 1.5)), 0.67 + 2 * detail)
    if rng.random() < (0.3 if photo is None else 0.08):
        image = glasses(rng, image)

    column = int(x * PX_PER_MM + WIDTH / 2)
    shown_mm = min(lower[0, column], y + radius) - max(upper[0, column], y - radius)
    iris_seen = float(np.clip((shown_mm - 1.5) / 3, 0, 1))
    if gap < 1.5:
        x, y = 0, drop - 1.5  # where people mark the centre of a closed eye
    points = np.array([[x, y], [-half, -tilt * half], [half, tilt * half], [0, -rise], [0, drop]], np.float32)
    return photograph(rng, moment, image.astype(np.float32), points, iris_seen)
