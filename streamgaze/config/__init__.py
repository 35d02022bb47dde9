"""Validated settings, put together from layers."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgspec

from streamgaze.config.areas import Area, AttentionSettings
from streamgaze.config.base import Section
from streamgaze.config.core import (
    CleanupSettings,
    DetectorSettings,
    GctSettings,
    Geometry,
    SimSettings,
    SourceSettings,
    TrialSettings,
)
from streamgaze.config.explain import explain
from streamgaze.config.lsl import LslSettings
from streamgaze.config.quality import QualitySettings
from streamgaze.config.record import RecordSettings
from streamgaze.config.search import SearchSettings
from streamgaze.config.structure import StructureSettings
from streamgaze.config.table import TableSettings
from streamgaze.config.webcam import WebcamSettings
from streamgaze.errors import StreamgazeError

# Part of the settings, shaped like the TOML file.
Settings = Mapping[str, Any]

MAX_FILE_BYTES = 4 << 20
STAGES = {
    "gct": "streamgaze.gct.stage:GctStage",
    "quality": "streamgaze.quality.stage:QualityStage",
    "scanpath": "streamgaze.attention.scanpath:ScanpathStage",
    "structure": "streamgaze.attention.structure:StructureStage",
    "search": "streamgaze.search.stage:SearchStage",
}


class Config(Section, frozen=True):
    stages: tuple[str, ...] = ("gct", "quality", "scanpath")
    areas: tuple[Area, ...] = ()
    source: SourceSettings = SourceSettings()
    geometry: Geometry = Geometry()
    cleanup: CleanupSettings = CleanupSettings()
    detector: DetectorSettings = DetectorSettings()
    attention: AttentionSettings = AttentionSettings()
    gct: GctSettings = GctSettings()
    quality: QualitySettings = QualitySettings()
    trials: TrialSettings = TrialSettings()
    structure: StructureSettings = StructureSettings()
    search: SearchSettings = SearchSettings()
    record: RecordSettings = RecordSettings()
    lsl: LslSettings = LslSettings()
    table: TableSettings = TableSettings()
    webcam: WebcamSettings = WebcamSettings()
    sim: SimSettings = SimSettings()

    def __post_init__(self) -> None:
        for name in self.stages:
            if name not in STAGES and not re.fullmatch(r"[\w.]+:\w+", name):
                raise ValueError(f"there is no stage {name!r}; choose from {', '.join(STAGES)}, or module:Class")
        if len(set(self.stages)) < len(self.stages):
            raise ValueError("a stage is listed twice; list each once")


def merge(*layers: Settings) -> dict[str, Any]:
    """Later layers win, key by key within each table."""
    merged: dict[str, Any] = {}
    for layer in layers:
        for key, value in layer.items():
            below = merged.get(key)
            merged[key] = merge(below, value) if isinstance(value, Mapping) and isinstance(below, Mapping) else value
    return merged


def make_config(*layers: Config | Settings | None) -> Config:
    """Validate settings. Later layers win, so a source's own defaults go first and the user's last."""
    for layer in layers:
        if not isinstance(layer, Config | Mapping | None):
            raise StreamgazeError(f"the settings are {layer!r}; give a Config, or a mapping such as tomllib loads")
    try:
        # The round trip also checks sections that were constructed directly, and takes numpy's numbers.
        plain = [msgspec.to_builtins(layer, enc_hook=_plain) for layer in layers if layer is not None]
        return msgspec.convert(merge(*plain), Config)
    except msgspec.ValidationError as error:
        raise StreamgazeError(explain(error, Config, merge(*plain))) from error
    except (TypeError, AttributeError) as error:
        raise StreamgazeError(f"bad settings ({error}); give a Config, or a mapping of plain values") from error


def _plain(value: Any) -> Any:
    if isinstance(value, Mapping):
        return dict(value)
    return str(value) if isinstance(value, Path) else value.tolist()


def read_toml(path: Path) -> dict[str, Any]:
    """A user's TOML file."""
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise StreamgazeError(f"{path} is over {MAX_FILE_BYTES >> 20} MB; is it the right file?")
        return msgspec.toml.decode(path.read_text(encoding="utf-8-sig"), type=dict[str, Any])
    except OSError as error:
        raise StreamgazeError(f"cannot read {path}: {error.strerror}; check the path") from error
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise StreamgazeError(f"{path} is not valid TOML in UTF-8: {error}; correct it and try again") from error
