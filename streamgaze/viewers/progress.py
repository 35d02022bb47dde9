"""Progress and notes on standard error."""

import sys
from collections.abc import Iterable, Sequence
from typing import TypeVar

from rich.console import Console
from rich.progress import track

_Item = TypeVar("_Item")


class Progress:
    def __init__(self, quiet: bool = False) -> None:
        self._quiet = quiet

    def track(self, items: Sequence[_Item], title: str) -> Iterable[_Item]:
        return items if self._quiet else track(items, f"{title:<18}", console=Console(stderr=True))

    def note(self, text: str) -> None:
        if not self._quiet:
            print(f"streamgaze: {text}", file=sys.stderr)
