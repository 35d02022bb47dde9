"""Continuous gaze on the screen from the irises, compensated for head movement.

Points are complex numbers. Screen points are in viewing distances from the screen's centre, y up. A sight is the
sine of the angle between the line of sight and the line to the camera, in the head's frame.

An iris's offset from its corners is close to linear in the sight. So a head that only shifts sideways needs no
correction, and the others are these:

- Turning moves the corners, which lie in front of the eyeball's centre, by a fixed share of the nose's shift.
- Leaning and rolling scale and turn the gaze point around the camera.
"""

from collections.abc import Sequence
from typing import Self

import msgspec
import numpy as np
from numpy.typing import NDArray

from streamgaze.compiled import Floats
from streamgaze.drivers.webcam.head import NOSE_BELOW_EYES
from streamgaze.drivers.webcam.measure import CENTRES, IRISES, NOSE
from streamgaze.errors import StreamgazeError

Points = NDArray[np.complex128]
Pair = tuple[float, float]
Six = tuple[float, float, float, float, float, float]

# In eye distances: how far the corners lie in front of the eyeball's centre, and the nostrils in front of the corners.
CORNER_DEPTH, NOSE_DEPTH = 0.087, 0.4
USUAL_SHARE = CORNER_DEPTH / NOSE_DEPTH
# A person's own share outweighs the usual one once the nose has moved this much (eye distances, RMS over all frames).
TELLING_SHIFT = 0.005
# About how far an iris moves, in eye distances, from the centre of a screen to its side.
TYPICAL_OFFSET = 0.06
# How far a face may move (eye distances), and grow or shrink, from where it was calibrated.
MAX_SHIFT, MAX_GROWTH = 2.0, 1.3
MIN_FRAMES, MIN_TARGETS = 5, 5
RIDGES = 1e9, 3.0, 0.3, 0.03
MIN_OUTLIER = np.tan(np.radians(2.5))


class EyeFit(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Weights of 1, u, v, uu, uv and vv, where (u, v) is the iris offset less `rest`."""

    rest: Pair
    x: Six
    y: Six

    def sights(self, offsets: Points) -> Points:
        return np.asarray(_terms(offsets - complex(*self.rest)) @ (np.array(self.x) + 1j * np.array(self.y)))

    def offset_step(self, sight_step: Points) -> Points:
        """The change of offset that changes the sight so much, to first order."""
        inverse = TYPICAL_OFFSET * np.linalg.pinv([self.x[1:3], self.y[1:3]])
        return _points(np.column_stack([sight_step.real, sight_step.imag]) @ inverse.T)[:, 0]


class HeadModel(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    axis_px: Pair  # from eye to eye, at calibration
    place_px: Pair  # the point between the eyes, at calibration or the last correction of drift
    camera_y: float
    mirrored: bool
    share: Pair = (USUAL_SHARE, USUAL_SHARE)  # of the nose's shift, by which the corners shift

    def offsets(self, rows: Floats) -> Points:
        """For each row and eye, the offset of the iris had the head not turned."""
        centres, nose = _points(rows[:, CENTRES]), _points((rows[:, NOSE] + (0, NOSE_BELOW_EYES)) * self.share)
        offsets = (_points(rows[:, IRISES]) - centres) / (centres[:, 1:] - centres[:, :1]) + nose
        return offsets * _foreshortening(rows) - 1j * NOSE_BELOW_EYES * self.share[1]

    def to_screen(self, rows: Floats, sights: Points) -> Points:
        tangents = sights / np.sqrt(np.maximum(1 - np.abs(sights) ** 2, 0.25))
        return np.asarray(1j * self.camera_y + tangents * self._change(rows))

    def to_sight(self, rows: Floats, point: complex) -> Points:
        tangents = (point - 1j * self.camera_y) / self._change(rows)[:, 0]
        return np.asarray(tangents / np.sqrt(1 + np.abs(tangents) ** 2))

    def in_place(self, centres: Floats) -> bool:
        """Whether the eyes are near enough to where they were for the compensation to be trusted."""
        left, right = centres @ np.array([1, 1j])
        size = abs(complex(*self.axis_px))
        moved = abs((left + right) / 2 - complex(*self.place_px))
        return bool(moved < MAX_SHIFT * size and size / MAX_GROWTH < abs(right - left) < size * MAX_GROWTH)

    def _change(self, rows: Floats) -> Points:
        """The scaling and turning since calibration. A face that grows has come nearer."""
        centres = _points(rows[:, CENTRES])
        change = complex(*self.axis_px) * _foreshortening(rows) / (centres[:, 1:] - centres[:, :1])
        return change if self.mirrored else change.conj()


class ScreenMap(msgspec.Struct, frozen=True, forbid_unknown_fields=True, tag="network", tag_field="method"):
    head: HeadModel
    eyes: tuple[EyeFit, EyeFit]

    def gaze(self, rows: Floats) -> Points:
        """A screen point for each row and eye."""
        with np.errstate(invalid="ignore"):
            offsets = self.head.offsets(rows)
            return self.head.to_screen(rows, np.array([eye.sights(offsets[:, i]) for i, eye in enumerate(self.eyes)]).T)

    def recentred(self, target: complex, rows: Floats) -> Self:
        """Corrected so that these rows look at the target."""
        rows = _usable(rows)
        if len(rows) < MIN_FRAMES:
            raise StreamgazeError("both eyes were not seen for long enough; check the preview and try again")
        offsets, wanted = self.head.offsets(rows), self.head.to_sight(rows, target)
        eyes = list(self.eyes)
        for _ in range(4):
            for i, eye in enumerate(eyes):
                rest = complex(*eye.rest) + _median(eye.offset_step(eye.sights(offsets[:, i]) - wanted))
                eyes[i] = msgspec.structs.replace(eye, rest=_pair(rest))
        return type(self)(msgspec.structs.replace(self.head, place_px=_place(rows)), (eyes[0], eyes[1]))


def fit_screen_map(targets: Points, rows: Sequence[Floats], camera_y: float) -> tuple[ScreenMap, list[int]]:
    """Fit the rows measured at each target. Also returns which targets were left out as unseen or not looked at."""
    rows = [_usable(some) for some in rows]
    kept = [i for i, some in enumerate(rows) if len(some) >= MIN_FRAMES]
    if len(kept) < MIN_TARGETS:
        raise StreamgazeError(
            f"both eyes were seen at {len(kept)} of {len(targets)} targets, and {MIN_TARGETS} are needed; "
            "light the face from the front, check the preview and calibrate again"
        )
    frames = np.concatenate(rows)
    centres = _points(frames[:, CENTRES])
    head = HeadModel(_pair(_median(centres[:, 1] - centres[:, 0])), _place(frames), camera_y, mirrored=False)
    offsets, wanted = _summarise(head, targets, rows, kept)
    # A camera faces the person, so an iris moves left in the image for a look to the right, unless software flips it.
    head = msgspec.structs.replace(head, mirrored=bool(np.cov(offsets.mean(1).real, wanted.real)[0, 1] > 0))
    offsets, wanted = _summarise(head, targets, rows, kept)
    kept = [kept[i] for i in _inliers(offsets.mean(1), wanted)]

    first = _fit(head, *_summarise(head, targets, rows, kept))
    head = msgspec.structs.replace(head, share=_own_share(first, targets[kept], [rows[i] for i in kept]))
    offsets, wanted = _summarise(head, targets, rows, kept)
    error = _linear_errors(offsets.mean(1), wanted, np.ones(len(kept), bool))
    if _rms(error) > 0.3 * _rms(wanted - wanted.mean()):
        raise StreamgazeError(
            "the eyes did not follow the targets; look at each one until it moves, and calibrate again"
        )
    return _fit(head, offsets, wanted), [i for i in range(len(targets)) if i not in kept]


def _place(rows: Floats) -> Pair:
    return _pair(_median(_points(rows[:, CENTRES]).mean(1)))


def _foreshortening(rows: Floats) -> Floats:
    """The cosine of the head's turn, by which the eyes seem closer together."""
    return np.asarray(NOSE_DEPTH / np.hypot(NOSE_DEPTH, rows[:, NOSE][:, :1]))


def _summarise(head: HeadModel, targets: Points, rows: list[Floats], kept: list[int]) -> tuple[Points, Points]:
    """For each target, both eyes' offsets and the sight that they should map to. Medians pass over glances away."""
    offsets = [[_median(eye) for eye in head.offsets(rows[i]).T] for i in kept]
    return np.array(offsets), np.array([_median(head.to_sight(rows[i], targets[i])) for i in kept])


def _inliers(offsets: Points, wanted: Points) -> list[int]:
    """Drop, one at a time and at most a quarter of them, targets that lie far from the plane through the others."""
    kept = np.ones(len(wanted), bool)
    for _ in range(min(len(wanted) // 4, len(wanted) - MIN_TARGETS)):
        trials = {int(i): kept & (np.arange(len(kept)) != i) for i in np.flatnonzero(kept)}
        errors = {i: _linear_errors(offsets, wanted, others) for i, others in trials.items()}
        worst = min(trials, key=lambda i: float(np.median(errors[i][trials[i]])))
        if errors[worst][worst] < max(MIN_OUTLIER, 4 * float(np.median(errors[worst][trials[worst]]))):
            break
        kept = trials[worst]
    return [int(i) for i in np.flatnonzero(kept)]


def _linear_errors(offsets: Points, wanted: Points, fitted: NDArray[np.bool_]) -> Floats:
    terms = _terms(offsets)[:, :3]
    return np.asarray(np.abs(terms @ np.linalg.lstsq(terms[fitted], wanted[fitted])[0] - wanted))


def _fit(head: HeadModel, offsets: Points, wanted: Points) -> ScreenMap:
    return ScreenMap(head, (_fit_eye(offsets[:, 0], wanted), _fit_eye(offsets[:, 1], wanted)))


def _fit_eye(offsets: Points, wanted: Points) -> EyeFit:
    """Curvature is penalised by the ridge that best predicts each target from the others. Few targets get a plane."""
    rest = complex(offsets.mean())
    terms = _terms(offsets - rest)
    fits = []
    for ridge in RIDGES if len(wanted) >= 8 else RIDGES[:1]:
        solver = np.linalg.solve(terms.T @ terms + np.diag([0, 1e-6, 1e-6, ridge, ridge, ridge]), terms.T)
        left_out = (terms @ solver @ wanted - wanted) / (1 - np.diag(terms @ solver) + 1e-9)
        fits.append((_rms(left_out), solver @ wanted))
    weights = min(fits, key=lambda fit: fit[0])[1]
    return EyeFit(_pair(rest), tuple(weights.real.tolist()), tuple(weights.imag.tolist()))


def _own_share(fitted: ScreenMap, targets: Points, rows: list[Floats]) -> Pair:
    """Regress what is left of the error on the nose's shift, shrunk towards the usual share."""
    frames, looked_at = np.concatenate(rows), np.repeat(targets, [len(some) for some in rows])
    misses = fitted.gaze(frames) - looked_at[:, None]
    miss = np.mean([eye.offset_step(misses[:, i]) for i, eye in enumerate(fitted.eyes)], 0)
    # Turning the head towards each target looks just like a different gain, so that part says nothing.
    terms, nose = _terms(looked_at)[:, :3], frames[:, NOSE]
    nose = nose - terms @ np.linalg.lstsq(terms, nose)[0]
    miss, change = np.column_stack([miss.real, miss.imag]), np.zeros(2)
    # Glances away count for little. A large miss alone does not mark one: the frames of a turned head miss most.
    for _ in range(8):
        left = np.linalg.norm(miss - change * nose, axis=1)
        weights = 1 / (1 + (left / (3 * np.median(left) + 1e-9)) ** 2)
        change = weights @ (miss * nose) / (weights @ nose**2 + len(nose) * TELLING_SHIFT**2)
    x, y = np.clip(USUAL_SHARE - change, 0, 0.6).tolist()
    return x, y


def _terms(offsets: Points) -> Floats:
    u, v = offsets.real / TYPICAL_OFFSET, offsets.imag / TYPICAL_OFFSET
    # The curvature levels off beyond the screen, where it was not measured.
    a, b = np.minimum(np.maximum((u, v), -1.5), 1.5)
    return np.array([np.ones(len(u)), u, v, a * a, a * b, b * b]).T


def _usable(rows: Floats) -> Floats:
    return np.asarray(rows[np.isfinite(rows).all(1)])


def _points(columns: Floats) -> Points:
    return np.ascontiguousarray(columns).view(np.complex128)


def _median(points: Points) -> complex:
    return complex(np.median(points.real), np.median(points.imag))


def _pair(point: complex) -> Pair:
    return point.real, point.imag


def _rms(values: Points | Floats) -> float:
    return float(np.sqrt(np.mean(np.abs(values) ** 2)))
