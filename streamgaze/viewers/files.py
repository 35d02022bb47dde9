"""Safetensors files that say what they hold and in which format version."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from streamgaze.errors import StreamgazeError

VERSION = "1"  # covers the tokens and the encoder too; tests/viewers/format-1 must always give the same result


def pack(kind: str, arrays: Mapping[str, NDArray[Any]], about: object) -> bytes:
    metadata = {"streamgaze": kind, "version": VERSION, "about": msgspec.json.encode(about).decode()}
    return save({name: np.ascontiguousarray(array) for name, array in arrays.items()}, metadata)


def file_name(kind: str) -> str:
    return f"{kind}.safetensors"


def damaged(folder: Path, kind: str, cause: object) -> StreamgazeError:
    return StreamgazeError(f"{folder / file_name(kind)} is damaged ({str(cause)[:200]}); copy it again, or train anew")


def unpack[About](folder: Path, kind: str, about: type[About], *needed: str) -> tuple[dict[str, NDArray[Any]], About]:
    path = folder / file_name(kind)
    if not path.is_file():
        raise StreamgazeError(f"there is no {path}; name a folder that `streamgaze viewers train` has written")
    try:
        with safe_open(path, "np") as file:
            metadata = file.metadata() or {}
            if metadata.get("streamgaze") != kind:
                raise StreamgazeError(f"{path} is not streamgaze's; name a folder that `viewers train` has written")
            if metadata.get("version") != VERSION:
                raise StreamgazeError(
                    f"{path} has format version {metadata.get('version')!r} and this streamgaze reads {VERSION}; "
                    "upgrade streamgaze, or train anew"
                )
            arrays = {name: file.get_tensor(name) for name in {*file.keys(), *needed}}
            return arrays, msgspec.json.decode(metadata.get("about", ""), type=about)
    except (SafetensorError, msgspec.DecodeError) as error:
        raise damaged(folder, kind, error) from error
