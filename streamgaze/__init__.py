"""Real-time gaze processing. Names load on first use, so that a stimulus program pays only for the client."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from streamgaze.client import Client
    from streamgaze.config import Config
    from streamgaze.errors import StreamgazeError
    from streamgaze.events import Event
    from streamgaze.pipeline import Pipeline
    from streamgaze.samples import Samples
    from streamgaze.source import Chunk, Source
    from streamgaze.stage import Stage

__version__ = "0.1.0"
__all__ = ["Chunk", "Client", "Config", "Event", "Pipeline", "Samples", "Source", "Stage", "StreamgazeError"]

_HOMES = {"Chunk": "source", "Event": "events", "StreamgazeError": "errors"}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'streamgaze' has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(f"streamgaze.{_HOMES.get(name, name.lower())}"), name)
    return value
