"""Where results go: names that do not mislead, and files that replace earlier ones only once they are whole."""

import os
import secrets
from contextlib import ExitStack
from pathlib import Path
from typing import BinaryIO, Self

from streamgaze.errors import StreamgazeError

# Endings that promise a format. Any other, as in `pilot.2`, is only part of a name.
_FORMATS = {
    *(".asc", ".csv", ".edf", ".gz", ".htm", ".html", ".json", ".jsonl", ".mat", ".parquet", ".pdf", ".png", ".tsv"),
    *(".txt", ".xdf", ".xdfz", ".xls", ".xlsx", ".zip"),
}


def check_name(path: Path, *endings: str, folder: bool = False) -> None:
    """Refuse what cannot have been meant as a file with one of these endings or, with `folder`, as a folder."""
    wanted = " or ".join(["a folder"] * folder + [f"a name that ends in {ending}" for ending in endings[:1]])
    ending = path.suffix.lower()
    if str(path).startswith("-"):
        raise StreamgazeError(f"{path} looks like an option, and not like a place to write; give {wanted}")
    if path.is_dir():
        if not folder or ending in endings:
            raise StreamgazeError(f"{path} is a folder; name a file in it, such as {path / 'out'}{endings[0]}")
    elif ending not in endings:
        if folder and path.exists():
            raise StreamgazeError(f"{path} is not a folder; give {wanted}")
        if ending in _FORMATS:
            raise StreamgazeError(f"{path} would mislead, since no {ending} file is written; give {wanted}")


def cannot_create(path: Path, error: OSError) -> StreamgazeError:
    # mkdir says "File exists" of a file that stands where a folder should.
    cause = f"{error.filename} is not a folder" if isinstance(error, FileExistsError) else error.strerror
    return StreamgazeError(f"cannot create {path}: {cause}; choose another place")


class Drafts:
    """Files that take their names at `finish`. A run that ends before then leaves earlier results as they were."""

    def __init__(self) -> None:
        self._drafts: dict[Path, Path] = {}
        self._open = ExitStack()

    def create(self, path: Path) -> BinaryIO:
        try:
            if path.exists():
                file = self._open.enter_context(path.open("ab"))  # a file that is protected is not replaced either
                if not path.is_file():  # a pipe or a device
                    return file
            final = path.resolve()
            final.parent.mkdir(parents=True, exist_ok=True)
            draft = final.with_name(f".{secrets.token_hex(4)}.draft")
            file = self._open.enter_context(draft.open("xb"))
        except OSError as error:
            raise cannot_create(path, error) from error
        self._drafts[draft] = final
        return file

    def finish(self) -> None:
        self._open.close()
        for draft, final in self._drafts.items():
            os.replace(draft, final)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        try:
            self._open.close()
        finally:
            for draft in self._drafts:
                draft.unlink(missing_ok=True)
