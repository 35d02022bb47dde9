"""How long `viewers live` takes from a fixation's end to the nearest group, and how long training takes."""

import tempfile
import time
from pathlib import Path

import cv2
import numpy as np
import torch

from benchmarks.common import DATA, Row, report
from benchmarks.viewers_scene import plant, room, watch
from streamgaze.config import make_config
from streamgaze.events.movements import Gaze
from streamgaze.events.session import MarkerEvent
from streamgaze.pipeline import Pipeline
from streamgaze.viewers import study
from streamgaze.viewers.groups import load_groups
from streamgaze.viewers.live import Follower
from streamgaze.viewers.model import load_model
from streamgaze.viewers.progress import Progress
from streamgaze.viewers.reading import pattern
from streamgaze.viewers.recipe import Recipe

SETTINGS = {"geometry": {"units": "deg", "headset": True}, "stages": []}
GOAL_MS, RATE_HZ, VIDEO_HZ, LOOKS = 200, 1000, 30, 60
FASTER = 2.5  # than the planted viewers, which makes about three fixations a second


def update_times_ms(result: Path, stimulus: Path | None, rows: np.ndarray) -> np.ndarray:
    """Gaze and events are handed over every 5 ms, as the subscriber takes them."""
    model, config = load_model(result), make_config(SETTINGS)
    featurer = model.featurer(stimulus, None, None, cache=None)
    featurer.warm_up()
    follower = Follower(model, load_groups(result), featurer, config, onset=pattern("play", ""))
    follower.push([MarkerEvent(0.0, 0.0, "play")])
    pipeline, times = Pipeline(config), []
    for block in np.array_split(rows, len(rows) // 5):
        events = [*(Gaze(t, t, x, y, None) for t, x, y in block.tolist()), *pipeline.push(*block.T)]
        start = time.perf_counter()
        if follower.push(events):
            times.append(1000 * (time.perf_counter() - start))
    return np.array(times)


def main() -> None:
    torch.set_num_threads(1)
    rng = np.random.default_rng(7)
    picture, places = room(rng, 3840)
    rows = watch(places, 0, LOOKS, rng, RATE_HZ / FASTER) / (FASTER, 1, 1)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        cv2.imwrite(str(folder / "room.jpg"), picture)
        video = cv2.VideoWriter(str(folder / "room.mp4"), cv2.VideoWriter.fourcc(*"mp4v"), VIDEO_HZ, (1920, 960))
        small = cv2.resize(picture, (1920, 960))
        for frame in range(round(rows[-1, 0] * VIDEO_HZ) + 1):
            video.write(np.roll(small, frame, 1))
        video.release()
        plant(folder, viewers=4, types=2, rooms=1, seen=1, looks=8, seed=0, rate_hz=RATE_HZ)
        recordings = study.Recordings([folder / "gaze"], SETTINGS, folder / "rooms")
        for kind, parts in (("plain", Recipe().parts), ("visual", (*Recipe().parts, "visual"))):
            study.train(recordings, Recipe(parts), Progress(quiet=True), steps=2).save(folder / kind)
        cases = {
            "live update, coordinates and dynamics": update_times_ms(folder / "plain", None, rows),
            "live update with ResNet-50, 3840x1920 image": update_times_ms(
                folder / "visual", folder / "room.jpg", rows
            ),
            "live update with ResNet-50, 1920x960 video": update_times_ms(folder / "visual", folder / "room.mp4", rows),
        }
    results = [
        Row(
            what,
            f"median {np.median(ms):.1f} ms, worst {ms.max():.1f} ms",
            "",
            f"under {GOAL_MS} ms",
            ms.max() < GOAL_MS,
        )
        for what, ms in cases.items()
    ]
    if (gazecom := DATA / "gaze" / "gazecom").is_dir():
        start = time.perf_counter()
        study.train(study.Recordings([gazecom], viewer="^[^_]+"), Recipe(), Progress(quiet=True))
        taken = time.perf_counter() - start
        results.append(
            Row("reading, training and grouping GazeCom (194 min)", f"{taken:.0f} s", "", "under 15 min", taken < 900)
        )
    report(
        "viewers",
        "Viewer embeddings",
        f"A live update runs from the events that end a fixation to the nearest group, for {LOOKS} simulated fixations "
        f"at {RATE_HZ} Hz, with no feature cache and no sockets. Everything uses one PyTorch thread.",
        results,
    )


if __name__ == "__main__":
    main()
