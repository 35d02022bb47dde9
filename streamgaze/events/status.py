"""The daemon's heartbeat."""

from typing import Any

from streamgaze.events.base import Event


class Status(Event, tag="status"):
    """Sent once a second, stamped on the daemon's clock. `run_id` is new after a restart.

    `latency_ms` has p50, p99 and max from a sample's stamp to its publishing, or is null if the clocks are not in step.
    """

    run_id: str
    source: str
    uptime_s: float
    samples: int
    rate_hz: float
    latched_rate_hz: float | None
    latency_ms: dict[str, float] | None
    drops: dict[str, int]
    recording: dict[str, Any] | None
    alerts: list[str]
