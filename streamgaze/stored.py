"""Reading the small JSON files that users keep, such as calibrations."""

from pathlib import Path

import msgspec

from streamgaze.errors import StreamgazeError

MAX_BYTES = 1 << 20


def read_json[Model](path: Path, model: type[Model], what: str, remedy: str) -> Model:
    """Read a header first and check its version, since a later format need not fit today's model."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise StreamgazeError(f"{path} is too large to be a {what}; {remedy}")
        return msgspec.json.decode(path.read_text("utf-8-sig"), type=model)
    except OSError as error:
        raise StreamgazeError(f"cannot read {path}: {error.strerror}; check the path, or {remedy}") from error
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise StreamgazeError(f"{path} is not a {what} in UTF-8 JSON ({error}); {remedy}") from error
