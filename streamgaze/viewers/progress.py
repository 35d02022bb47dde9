"""Progress and notes on standard error."""

import sys
from collections.abc import Iterable, Sequence

from rich.console import Console
from rich.progress import track


class Progress:
    def __init__(self, quiet: bool = False) -> None:
        self._quiet = quiet

    def track[Item](self, items: Sequence[Item], title: str) -> Iterable[Item]:
        return items if self._quiet else track(items, f"{title:<18}", console=Console(stderr=True))

    def note(self, text: str) -> None:
        if not self._quiet:
            print(f"streamgaze: {text}", file=sys.stderr)
