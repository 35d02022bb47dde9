"""What all events share."""

from functools import cache
from typing import Any

import msgspec

from streamgaze.loading import tagged


class _Numbered(msgspec.Struct, kw_only=True, gc=False):
    seq: int | msgspec.UnsetType = msgspec.UNSET  # counted per type on publishing


class Event(_Numbered, tag_field="type"):
    """`t` is when it happened; `t_decided` is the stamp of the sample whose arrival decided it."""

    t: float
    t_decided: float

    @property
    def type(self) -> str:
        return self.__struct_config__.tag  # type: ignore[return-value]

    def to_dict(self) -> dict[str, Any]:
        """The same map as on the wire."""
        return msgspec.msgpack.decode(msgspec.msgpack.encode(self))  # type: ignore[no-any-return]


def optional(value: float) -> float | None:
    """NaN is null in an event."""
    return value if value == value else None


@cache
def event_types() -> dict[str, type[Event]]:
    return tagged(Event, "streamgaze.events")
