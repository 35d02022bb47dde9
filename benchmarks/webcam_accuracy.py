"""The accuracy figures of docs/webcam.md. Name parts to run only them: stills, pictures, video, response, fixations."""

import sys
import tempfile
from pathlib import Path

import cv2
import numpy as np

from benchmarks.common import DATA
from benchmarks.webcam import talking_face
from benchmarks.webcam_mediapipe import run_mediapipe
from benchmarks.webcam_scene import PEOPLE, draw, film, grid, looks
from benchmarks.webcam_session import calibrate, fixation_errors, play
from streamgaze.drivers.webcam import locate_irises
from streamgaze.drivers.webcam.hough import HoughTracker
from streamgaze.drivers.webcam.tracker import EyeTracker
from training.webcam.bioid import HELD_OUT, read_faces


def as_array(found, shape=(2, 2)):
    return np.array([np.full(shape, np.nan) if one is None else one for one in found])


def worse_eye_errors(found, labels):
    """In eye distances, with the method's median offset from the labels removed; infinite for a missed face."""
    misses = found - labels
    if np.isnan(misses).all():
        return np.full(len(labels), np.inf)
    worse = np.linalg.norm(misses - np.nanmedian(misses, (0, 1)), axis=2).max(1)
    return np.nan_to_num(worse / np.linalg.norm(labels[:, 1] - labels[:, 0], axis=1), nan=np.inf)


def unseen_people():
    faces = [face for face in read_faces(DATA / "faces" / "bioid") if face.subject in HELD_OUT]
    return [cv2.imread(str(face.path)) for face in faces], np.array([face.irises for face in faces])


def stills():
    images, labels = unseen_people()
    found = {"network": as_array(map(locate_irises, images))}
    hough, found_by_hough = HoughTracker(), []
    for image in images:
        hough.region = None
        found_by_hough.append(hough.track(image))
    found["hough"] = as_array(found_by_hough)
    if peer := run_mediapipe(images, stills=True):
        found["MediaPipe"] = peer[0][:, :, 0]
    for name, irises in found.items():
        errors = worse_eye_errors(irises, labels)
        shares = ", ".join(f"{np.mean(errors <= limit):.1%} within {limit}" for limit in (0.025, 0.05, 0.1))
        print(f"{len(images)} stills, {name}: {shares}, {np.isinf(errors).sum()} missed")
    if peer:
        errors = worse_eye_errors(found["network"], found["MediaPipe"])
        print(f"network against MediaPipe in place of the labels: {np.mean(errors <= 0.025):.1%} within 0.025")
        # What both methods' misses have in common is the labels' error, and any error that the methods share.
        ours, theirs = (found[name] - labels for name in ("network", "MediaPipe"))
        near = np.maximum(*(worse_eye_errors(found[name], labels) for name in ("network", "MediaPipe"))) < 0.1
        scatter = np.sqrt([np.cov(ours[near, :, k].ravel(), theirs[near, :, k].ravel())[0, 1] for k in (0, 1)])
        many = np.tile(labels, (100, 1, 1))
        errors = worse_eye_errors(many + np.random.default_rng(0).normal(0, scatter, many.shape), many)
        print(f"shared scatter {scatter.round(2)} px; alone it leaves {np.mean(errors <= 0.025):.0%} within 0.025")


def pictures():
    """The same people, as other cameras and hands might have taken them."""
    images, labels = (every[::3] for every in unseen_people())
    rng = np.random.default_rng(0)

    def moved(roll_deg=0, scale=1.0, size=(384, 286)):
        turn = cv2.getRotationMatrix2D((192, 143), roll_deg, 1)
        turn[:, 2] += np.subtract(size, (384, 286)) / 2
        changed = (cv2.warpAffine(image, turn, size) for image in images)
        changed = [cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA) for image in changed]
        return changed, (labels @ turn[:, :2].T + turn[:, 2] + 0.5) * scale - 0.5

    def each(change):
        return [np.clip(change(image), 0, 255).astype(np.uint8) for image in images], labels

    for name, make in {
        "unchanged": moved,
        "rolled by 30 degrees": lambda: moved(30),
        "a sixteenth of the light": lambda: each(lambda image: image / 16 + rng.random((286, 384, 1))),
        "JPEG quality 15": lambda: each(lambda image: cv2.imdecode(cv2.imencode(".jpg", image, [1, 15])[1], 1)),
        "a third of the size": lambda: moved(scale=1 / 3),
        "within 1920x1080": lambda: moved(size=(1920, 1080)),
    }.items():
        changed, truth = make()
        found = {"network": as_array(map(locate_irises, changed))}
        if peer := run_mediapipe(changed, stills=True):
            found["MediaPipe"] = peer[0][:, :, 0]
        shares = (f"{who} {np.mean(worse_eye_errors(irises, truth) <= 0.05):.0%}" for who, irises in found.items())
        print(f"{len(truth)} pictures, {name}, within 0.05: {', '.join(shares)}")


def video():
    frames, tracker = list(talking_face()), EyeTracker()
    tracked = (tracker.track(frame, index / 24) for index, frame in enumerate(frames))
    found = {"network": as_array((eyes and eyes.points for eyes in tracked), (2, 5, 2))}
    if peer := run_mediapipe(frames):
        found["MediaPipe"] = peer[0]
    for name, points in found.items():
        irises = points[:, :, 0]
        in_eye = (irises - points[:, :, 1:3].mean(2)).mean(1)
        spread = np.diff(np.nanpercentile(in_eye, [5, 95], axis=0), axis=0)[0]
        print(
            f"video, {name}: jitter {np.nanstd(np.diff(irises, 2, axis=0)):.3f} px, "
            f"mean step {np.nanmean(np.linalg.norm(np.diff(irises, axis=0), axis=2)):.3f} px, "
            f"in the eye: median step {np.nanmedian(np.abs(np.diff(in_eye, axis=0)), 0).round(3)} px and "
            f"5-95% range {spread.round(2)} px, {np.isnan(irises[:, 0, 0]).sum()} frames lost"
        )


def slopes(found, truth):
    """Horizontal and vertical: found against true position of the irises' midpoint, with the head still."""
    return np.array([np.polyfit(truth[..., axis].mean(1), found[..., axis].mean(1), 1)[0] for axis in (0, 1)])


def response():
    rng = np.random.default_rng(1)
    gazes = [(x, y) for x in np.linspace(-25, 25, 7) for y in np.linspace(-15, 15, 5)]
    for person in PEOPLE:
        frames, truth = zip(*(draw(gaze, person=person, rng=rng) for gaze in gazes), strict=True)
        line = f"response, network: {slopes(as_array(map(locate_irises, frames)), np.array(truth)).round(2)}"
        if peer := run_mediapipe(frames, stills=True):
            line += f", MediaPipe: {slopes(peer[0][:, :, 0], np.array(truth)).round(2)}"
        print(line)


def fixations():
    targets, counts = np.vstack([grid(9), (0, 0)]), [20] * 9 + [75]
    errors = {0: [], 0.5: [], 1: []}
    with tempfile.TemporaryDirectory() as folder:
        movie, saved = Path(folder, "face.avi"), Path(folder, "calibration.json")
        for seed, person in enumerate(PEOPLE, 10):
            film(movie, looks(targets, counts, [0.2] * 9 + [1], person, seed, speed=2))
            calibrate(movie, targets, counts, saved)
            # Steps of at least 6 degrees, so that each look is a fixation of its own.
            places = np.random.default_rng(seed).permutation(
                [(x, y) for x in (-18, -9, 0, 9, 18) for y in (-9, -3, 3, 9)]
            )
            for movement, found in errors.items():
                film(movie, looks(places, 15, movement, person, seed + 10))
                found.extend(fixation_errors(*play(movie, saved), places, 15))
    for movement, found in errors.items():
        print(
            f"{len(found)} fixations, head movement {movement}: mean {np.nanmean(found):.2f}, worst "
            f"{np.nanmax(found):.2f} degrees, {np.mean(np.array(found) <= 2):.0%} within 2, "
            f"{np.isnan(found).sum()} not found"
        )


if __name__ == "__main__":
    cv2.setNumThreads(1)
    for part in stills, pictures, video, response, fixations:
        if part.__name__ in sys.argv or len(sys.argv) == 1:
            part()
