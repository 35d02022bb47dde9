"""Train the networks of the `auto` detector: `python -m training.detector FOLDER`.

FOLDER holds `lookatpoint/` and `gazecom/` as tables of t, x, y and labels. Everything is seeded.
"""

import argparse
from pathlib import Path

import numpy as np

from streamgaze.detect.auto import network
from training.detector import flights, movement, stretches
from training.detector.fitting import fit
from training.detector.recordings import Recording, read
from training.detector.split import TRAINING_DOTS, video_files

WEIGHTS = Path(network.__file__).with_name("weights.npz")


def train(name: str, lookatpoint: list[Recording], gazecom: list[Recording]) -> list[np.ndarray]:
    if name == "landing":
        return fit(*flights.examples(gazecom * 12 + lookatpoint * 100, late=False), (64, 32), 24, penalty=1)
    if name == "arrival":
        return fit(*flights.examples(gazecom * 8 + lookatpoint * 80, late=True), (64, 32), 14, penalty=0.1)
    if name == "pursuit":
        inputs, targets, weights = stretches.examples(gazecom + lookatpoint * 8, replays=3)
        return fit(inputs, targets, (32, 16), 12, weights, penalty=0.1)
    slow, purpose = name.startswith("slow"), network.LABEL if name.endswith("label") else network.ALARM
    return fit(*movement.examples(lookatpoint, gazecom, purpose, slow, 400_000 if slow else 800_000), (64, 32), 14)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", nargs="+", choices=network.NAMES, help="keep the other networks as they are")
    arguments = parser.parse_args()
    folder = arguments.folder
    lookatpoint = [read(folder / name, "label_RZ") for name in TRAINING_DOTS]
    gazecom = [read(path, "label_final") for path in video_files(folder, held_out=False)]
    arrays = dict(np.load(WEIGHTS)) if arguments.only else {}
    for name in arguments.only or network.NAMES:
        arrays |= {f"{name}_{index}": layer for index, layer in enumerate(train(name, lookatpoint, gazecom))}
        print(f"trained {name}", flush=True)
    np.savez(WEIGHTS, allow_pickle=False, **arrays | {"version": np.array(network.FORMAT_VERSION)})


if __name__ == "__main__":
    main()
