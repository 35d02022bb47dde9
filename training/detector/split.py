"""Which participants the networks are trained on, and which are kept for measuring them."""

from pathlib import Path

TRAINING_DOTS = ("lookatpoint/S1.csv.gz", "lookatpoint/S5.csv.gz")
HELD_OUT_DOTS = "lookatpoint/S4.csv.gz"


def video_files(folder: Path, held_out: bool) -> list[Path]:
    """GazeCom's recordings. Every third observer, in alphabetical order, is held out."""
    paths = sorted((folder / "gazecom").glob("*.csv.gz"))
    kept_back = sorted({path.name.partition("_")[0] for path in paths})[::3]
    return [path for path in paths if (path.name.partition("_")[0] in kept_back) == held_out]
