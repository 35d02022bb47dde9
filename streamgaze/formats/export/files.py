"""Output files that never replace others, and that are not left half written."""

from contextlib import ExitStack
from pathlib import Path
from typing import BinaryIO, Self

from streamgaze.errors import StreamgazeError
from streamgaze.outputs import cannot_create


class NewFiles:
    """If the block that it guards fails, every file that it created is removed again."""

    def __init__(self) -> None:
        self.paths: list[Path] = []
        self._open = ExitStack()

    def create(self, path: Path) -> BinaryIO:
        if path.exists():
            raise StreamgazeError(f"{path} exists, and is never overwritten; move it away or choose another name")
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            file = self._open.enter_context(path.open("xb"))
        except OSError as error:
            raise cannot_create(path, error) from error
        self.paths.append(path)
        return file

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        complete = False
        try:
            self._open.close()
            complete = kind is None
        finally:
            if not complete:
                for path in self.paths:
                    path.unlink()
