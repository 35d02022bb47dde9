"""Which participants the networks are trained on, and which are kept for measuring them."""

from pathlib import Path

DOTS, VIDEOS, STEPS, GLASSES = "lookatpoint", "gazecom", "gazebase/ran", "hmr"
_HELD_OUT = {DOTS: ("S4",), STEPS: ("1003", "1007", "9016"), GLASSES: ("user01", "user07", "user11")}


def _participant(path: Path) -> str:
    return path.name.removeprefix("S_").removesuffix(".csv.gz").partition("_")[0]


def files(folder: Path, name: str, held_out: bool) -> list[Path]:
    """The recordings of one data set. Of GazeCom, every third observer in alphabetical order is held out."""
    paths = [path for path in sorted((folder / name).glob("*.csv.gz")) if "rough" not in path.name]
    kept_back = _HELD_OUT.get(name) or sorted(set(map(_participant, paths)))[::3]
    return [path for path in paths if (_participant(path) in kept_back) == held_out]
