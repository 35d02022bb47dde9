"""How to read a table of gaze. The built-in layouts are written in the same terms."""

from typing import Literal

from msgspec import field

from streamgaze.config.base import Finite, Section

TimeUnit = Literal["s", "ms", "us", "ns"]
_Sign = Literal[1, -1]

EYES = ("", "left_", "right_")
ROLES = (
    "t",
    *(eye + part for eye in EYES for part in ("x", "y", "z", "w", "pupil", "confidence", "valid")),
    *(f"head_{part}" for part in "xyzw"),
    *(f"{point}_{part}" for point in ("target", "viewer") for part in "xyz"),
    "marker",
    "blink",
    "repeated",
)


class TableSettings(Section, frozen=True):
    columns: dict[str, str] = field(default_factory=dict)  # role: the column's name, or its number
    time_unit: TimeUnit | None = None
    time_format: str | None = None  # for dates, as in strftime
    valid: tuple[str, ...] | None = None  # what a `valid` column holds when the eye is seen
    lost_code: Finite | None = None  # a position with this in both x and y is lost
    axes: tuple[_Sign, _Sign, _Sign] | None = None  # turns directions to x right, y up, z forward
    gaze_frame: Literal["head", "world"] | None = None  # of gaze and targets, where there is a head pose

    def __post_init__(self) -> None:
        for role in self.columns:
            if role not in ROLES:
                raise ValueError(f"a column cannot have the role {role!r}; choose from {', '.join(ROLES)}")
