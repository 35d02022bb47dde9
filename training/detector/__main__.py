"""Train the networks of the `auto` detector: `python -m training.detector FOLDER`.

FOLDER holds `lookatpoint/`, `gazecom/`, `gazebase/ran/` and `hmr/` as tables. Everything is seeded.
"""

import argparse
from pathlib import Path

import numpy as np

from streamgaze.detect.auto import network
from training.detector import flights, movement, stretches, synthetic
from training.detector.fitting import fit
from training.detector.recordings import Recording, read, segment
from training.detector.split import DOTS, GLASSES, STEPS, VIDEOS, files

WEIGHTS = Path(network.__file__).with_name("weights.npz")
# How often each recording is replayed, for flights and for the stretches between them.
FLIGHT_REPLAYS = {VIDEOS: 42, STEPS: 720, DOTS: 120, GLASSES: 120}
STRETCH_REPLAYS = {VIDEOS: 8, STEPS: 160, DOTS: 80, GLASSES: 80}


def _segmented(data: dict[str, list[Recording]], replays: dict[str, int]) -> list[tuple[Recording, int]]:
    """Later networks learn from saccades as the earlier ones cut them, since that is what they will be given."""
    return [(segment(recording), count) for name, count in replays.items() for recording in data[name]]


def train(name: str, data: dict[str, list[Recording]]) -> list[np.ndarray]:
    if name == "pursuit":
        inputs, targets, weights = stretches.examples(_segmented(data, STRETCH_REPLAYS))
        return fit(inputs, targets, (32, 16), 12, weights, penalty=2)
    if name in ("landing", "arrival"):
        rng = np.random.default_rng(3)
        simulated = [(synthetic.simulate(rng, 30, ideal=False), 24) for _ in range(75)]
        examples = flights.examples(_segmented(data, FLIGHT_REPLAYS) + simulated, late=name == "arrival")
        hidden, epochs, penalty = ((64, 64), 30, 0.5) if name == "landing" else ((64, 32), 14, 0.2)
        return fit(*examples, hidden, epochs, penalty=penalty)
    slow, purpose = name.startswith("slow"), network.LABEL if name.endswith("label") else network.ALARM
    return fit(*movement.examples(data[DOTS], data[VIDEOS], purpose, slow, 400_000 if slow else 800_000), (64, 32), 14)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", nargs="+", choices=network.NAMES, help="keep the other networks as they are")
    arguments = parser.parse_args()
    data = {name: list(map(read, files(arguments.folder, name, held_out=False))) for name in FLIGHT_REPLAYS}
    arrays = dict(np.load(WEIGHTS)) | {"version": np.array(network.FORMAT_VERSION)}
    for name in arguments.only or network.NAMES:
        arrays |= {f"{name}_{index}": layer for index, layer in enumerate(train(name, data))}
        np.savez(WEIGHTS, allow_pickle=False, **arrays)
        network.load_weights.cache_clear()
        print(f"trained {name}", flush=True)


if __name__ == "__main__":
    main()
