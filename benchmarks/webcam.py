"""CPU time of webcam tracking beside MediaPipe (see webcam_mediapipe for how to set it up)."""

import time
from itertools import islice

import cv2
import numpy as np

from benchmarks.common import DATA, Row, report
from benchmarks.webcam_mediapipe import run_mediapipe
from streamgaze.drivers.webcam import locate_irises
from streamgaze.drivers.webcam.measure import make_meter


def talking_face():
    video = cv2.VideoCapture(str(DATA / "faces" / "talking_face" / "franck.mp4"))
    while (frame := video.read()[1]) is not None:
        yield frame


def mean_ms(job, frames):
    """The first frame, in which the face is searched for, does not count."""
    job(frames[0], 0.0)
    start = time.process_time()
    for index, frame in enumerate(frames[1:], 1):
        job(frame, index / 30)
    return 1000 * (time.process_time() - start) / (len(frames) - 1)


def compare(what, job, frames, stills=False, at_most=None):
    ours, peer = mean_ms(job, frames), run_mediapipe(frames, stills)
    goal = "at most a quarter" if at_most else ""
    if peer is None:
        return Row(what, f"{ours:.2f} ms", "MediaPipe not run", goal)
    theirs = 1000 * peer[1][1:].mean()
    met = ours <= at_most * theirs if at_most else None
    return Row(what, f"{ours:.2f} ms", f"MediaPipe {theirs:.2f} ms ({theirs / ours:.1f} times ours)", goal, met)


def main():
    video = list(islice(talking_face(), 600))
    vga = [cv2.resize(frame[9:279], (640, 480)) for frame in video]
    full_hd = [cv2.resize(frame[60:262], (1920, 1080)) for frame in video[:100]]
    empty = [np.ascontiguousarray(frame[::-1]) for frame in vga[:150]]
    stills = [cv2.imread(str(path)) for path in sorted((DATA / "faces" / "bioid" / "images").iterdir())]
    rows = [
        compare("Tracking, 640x480", make_meter("network").measure, vga, at_most=0.25),
        compare("Tracking, 1920x1080", make_meter("network").measure, full_hd),
        compare("Searching in vain, 640x480", make_meter("network").measure, empty),
        compare("A still picture, 384x286", lambda image, _: locate_irises(image), stills, stills=True),
        Row("Hough method, 640x480", f"{mean_ms(make_meter('hough').measure, vga[:200]):.2f} ms"),
    ]
    method = (
        "Mean CPU time of all threads for a decoded frame. Tracking is irises, corners, lids and head on the Talking "
        "Face video, enlarged; for searching it is upside down. Stills are from BioID. The peer is MediaPipe 0.10.21 "
        "Face Mesh with irises."
    )
    report("webcam", "Webcam tracking", method, rows)


if __name__ == "__main__":
    main()
