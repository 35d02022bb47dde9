"""Running shares over the whole closed windows."""

from streamgaze.events.gct import GctWindow

NAMES = (
    *("none", "single", "multiple", "target_present", "target_inside", "delayed", "on_target"),
    *("lost", "outside_frame"),
)


class Shares:
    """A share counts only the windows, or samples, for which its question has an answer."""

    def __init__(self, on_target_deg: float) -> None:
        self._on_target_deg = on_target_deg
        self._hits = dict.fromkeys(NAMES, 0)
        self._asked = dict.fromkeys(NAMES, 0)

    @property
    def windows(self) -> int:
        return self._asked["none"]

    def add(self, window: GctWindow, outside_frame: int | None) -> None:
        samples = window.n_samples + window.n_lost
        on_target = None if window.target_error is None else window.target_error <= self._on_target_deg
        hits, asked = self._hits, self._asked
        hits[window.count] += 1
        for name, found, among in (
            ("none", 0, 1),
            ("single", 0, 1),
            ("multiple", 0, 1),
            ("target_present", window.target_present, 1),
            ("target_inside", window.target_inside, 1),
            ("delayed", window.delayed, 1),
            ("on_target", on_target, 1),
            ("lost", window.n_lost, samples),
            ("outside_frame", outside_frame, samples),
        ):
            if found is not None:
                hits[name] += found
                asked[name] += among

    def values(self) -> dict[str, float | None]:
        return {name: self._hits[name] / asked if asked else None for name, asked in self._asked.items()}
