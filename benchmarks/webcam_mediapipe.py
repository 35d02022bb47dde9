"""Runs MediaPipe Face Mesh 0.10.21, which needs an environment of its own, on frames that a benchmark has saved.

Set MEDIAPIPE_PYTHON to that environment's interpreter. On Linux, start the benchmark under `unshare -rn` to keep the
peer off the network.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

# Iris, outer corner, inner corner, upper lid and lower lid of the image's left eye, then of its right eye.
LANDMARKS = [[468, 33, 133, 159, 145], [473, 263, 362, 386, 374]]


def run_mediapipe(frames, stills=False):
    """Landmarks (frame, eye, point, xy; NaN for no face) and CPU seconds for each BGR frame; None without the peer."""
    python = os.environ.get("MEDIAPIPE_PYTHON")
    if not python:
        return None
    with tempfile.TemporaryDirectory() as folder:
        np.save(Path(folder, "frames.npy"), frames)
        done = subprocess.run([python, "-P", __file__, folder, str(int(stills))], capture_output=True, text=True)
        if done.returncode:
            raise RuntimeError(f"MediaPipe failed:\n{done.stderr}")
        return np.load(Path(folder, "points.npy")), np.load(Path(folder, "cpu.npy"))


def main(folder, stills):
    import mediapipe

    mesh = mediapipe.solutions.face_mesh.FaceMesh(static_image_mode=stills, refine_landmarks=True)
    frames = np.load(folder / "frames.npy", mmap_mode="r")
    points, cpu = np.full((len(frames), 2, 5, 2), np.nan), np.zeros(len(frames))
    for index, frame in enumerate(frames):
        rgb = np.ascontiguousarray(frame[..., ::-1])
        start = time.process_time()
        faces = mesh.process(rgb).multi_face_landmarks
        cpu[index] = time.process_time() - start
        if faces:
            marks = faces[0].landmark
            points[index] = np.array([[(marks[i].x, marks[i].y) for i in eye] for eye in LANDMARKS])
    np.save(folder / "points.npy", points * frames.shape[2:0:-1] - 0.5)
    np.save(folder / "cpu.npy", cpu)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2] == "1")
