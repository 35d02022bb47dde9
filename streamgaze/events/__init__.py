"""The messages that leave the pipeline, one module a family."""

from streamgaze.events.base import Event, event_types, optional

__all__ = ["Event", "event_types", "optional"]
