"""Settings of tables whose layout is not a known one."""

from typing import Literal

from streamgaze.config.base import Section

TimeUnit = Literal["s", "ms", "us", "ns"]


class TableSettings(Section, frozen=True):
    columns: dict[str, str] = {}  # role: the column's name
    time_unit: TimeUnit | None = None
