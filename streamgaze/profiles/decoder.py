"""A stream, its profile and the user's settings, put together into something that decodes rows."""

import math
from typing import Any

import msgspec
import numpy as np

from streamgaze.compiled import Floats, record
from streamgaze.config import Config, make_config, merge
from streamgaze.config.core import Geometry
from streamgaze.config.lsl import EYE_PARTS, OTHER_ROLES, Profile
from streamgaze.errors import StreamgazeError
from streamgaze.geometry import LOSS_CODE, Projection, half_tangents, projection
from streamgaze.profiles import rows
from streamgaze.profiles.description import MAX_CHANNELS, SENDER_SECTIONS, Description
from streamgaze.profiles.matching import profile_for
from streamgaze.profiles.metadata import units_from_metadata
from streamgaze.profiles.rows import decode_rows
from streamgaze.samples import LEFT, ONE_EYE, RIGHT, TWO_EYES, WITH_HEAD, Samples
from streamgaze.source import RawStream

_SECONDS = {"s": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9}
_MAX_SCREENS = 10.0  # a larger screen fraction is a loss code, or a number that the sender misread
_GROUPS = (("x", "y"), ("qw", "qx", "qy", "qz"))
_FLOAT32_BITS = 24
_WRONG_EYE_SAMPLES = 25
_FAULTS = {
    rows.NO_SCALE: "has no values in its channels of pixels per degree; pass --screen-mm and --distance-mm, "
    "or add GAZERES to the tracker's link_sample_data",
    rows.COARSE_TIME: "sends its time as float32, and it is too large for that to hold milliseconds; "
    "send it as double64, restart the tracker's clock, or leave t out of --channels",
    rows.FAST_TIME: "has times that run far faster than its samples come; have its sender stamp in seconds, "
    "or for a channel of times correct --time-unit",
    rows.WRONG_UNITS: "has positions that do not fit the units given for it; pass --units deg for degrees, "
    "px for pixels or norm for fractions of the screen",
}


def _sender_settings(stream: Description) -> dict[str, Any]:
    try:
        said = msgspec.json.decode(stream.settings or "{}", type=dict[str, Any])
        settings = {section: said[section] for section in SENDER_SECTIONS if section in said}
        make_config(settings)
    except (msgspec.DecodeError, StreamgazeError) as error:
        raise StreamgazeError(
            f"the settings in the stream {stream.title} are unusable ({error}); mend its sender"
        ) from error
    return settings


def _channel_number(stream: Description, role: str, channel: str | int) -> int:
    for spell in (str, str.lower):
        found = [number for number, label in enumerate(stream.labels) if spell(label) == spell(str(channel))]
        if len(found) == 1 and isinstance(channel, str):
            return found[0]
    if str(channel).isdecimal() and int(channel) < stream.channel_count:
        return int(channel)
    raise StreamgazeError(
        f"the stream {stream.title} has {'more than one' if found else 'no'} channel {channel!r} for {role}; "
        f"with --channels choose from {stream.list_channels()}"
    )


class Decoder:
    """Raises an error that names the option to pass if the stream cannot be turned into degrees."""

    def __init__(self, stream: Description, config: Config, live: bool, profile: Profile | None = None) -> None:
        """Without a `profile`, the one that matches the stream is used."""
        if stream.channel_count > MAX_CHANNELS:
            raise StreamgazeError(
                f"the stream {stream.title} has {stream.channel_count} channels; "
                f"send gaze in one of at most {MAX_CHANNELS}"
            )
        self._stream = stream
        name, profile = ("given", profile) if profile else profile_for(stream, config)
        self._profile = profile
        self.notes = [f"reading the stream {stream.title} with the profile {name}", *filter(None, [profile.note])]
        declared = {"quality": {"declared_rate_hz": stream.rate_hz}} if stream.rate_hz else {}
        self.settings = merge(declared, profile.settings, _sender_settings(stream))
        given = {key: value for key, value in msgspec.structs.asdict(config.geometry).items() if value}
        self.geometry = make_config(self.settings, {"geometry": given}).geometry
        self.foreign = 0  # whether the stamps are on another clock than LSL's

        self._state = record(rows.FLOATS, rows.INTS)
        s = self._s = self._state[0]
        self._plan = np.zeros((3, len(EYE_PARTS)), np.int64)
        self._width = self._lay_out(config.source.eye)
        # The eye that the user chose, until it has been seen.
        self.awaited_eye = config.source.eye if self._width > ONE_EYE and config.source.eye != "both" else None
        self._other_eye_samples = 0
        s["form"] = self._form()
        if s["form"] <= rows.FISHEYE:
            s["centre_x"], s["centre_y"], s["scale_x"], s["scale_y"] = self._projection()
        if s["form"] >= rows.FISHEYE or self._width == WITH_HEAD:
            self.settings = merge(self.settings, {"geometry": {"headset": True}})
        s["sign_x"], s["sign_y"], s["sign_z"] = profile.axes
        s["zero_is_lost"], s["in_world"], s["head_w"] = profile.zero_is_lost, profile.frame == "world", 1.0
        s["time_unit_s"], s["live"] = self._time_unit_s(config), live
        s["nearest"], s["max_own"], s["sample_type"] = math.inf, math.inf, profile.sample_type
        if stream.format == "float32" and self._plan[rows.REST, rows.OWN_TIME]:
            s["max_own"] = s["time_unit_s"] * 2.0 ** (_FLOAT32_BITS + math.floor(math.log2(1e-3 / s["time_unit_s"])))
        self.restart()

    def warm_up(self) -> None:
        """Compile now rather than at the first sample."""
        self.decode(np.empty((0, 1 + self._stream.channel_count)), 0.0)

    def decode(self, raw: Floats, arrival: float) -> Samples | None:
        """`raw` has rows of the sender's stamp and the channels; `arrival` is when they came, on our clock."""
        data = np.empty((len(raw), self._width))
        count, self.foreign = decode_rows(self._state, self._plan, raw, arrival, data)
        if count < 0:
            raise StreamgazeError(f"the stream {self._stream.title} {_FAULTS[count]}")
        if self.awaited_eye:
            self._look_for_eye(data[:count])
        return Samples(data if count == len(data) else data[:count]) if count else None

    def _look_for_eye(self, data: Floats) -> None:
        chosen, other = (LEFT, RIGHT) if self.awaited_eye == "left" else (RIGHT, LEFT)
        self._other_eye_samples += int(np.isfinite(data[:, other]).sum())
        if np.isfinite(data[:, chosen]).any():
            self.awaited_eye = None

    @property
    def wrong_eye(self) -> str | None:
        """What is amiss if only the other eye has been seen. A stream has channels for both, whichever is tracked."""
        if not self.awaited_eye or self._other_eye_samples < _WRONG_EYE_SAMPLES:
            return None
        other = "right" if self.awaited_eye == "left" else "left"
        return f"the stream {self._stream.title} has only the {other} eye; leave out --eye {self.awaited_eye}"

    def restart(self) -> None:
        """Forget what was learnt of the sender's clock."""
        s = self._s
        s["last_stamp"], s["last_own"], s["foreign"] = math.nan, math.nan, 0

    def set_offset(self, offset_s: float | None) -> None:
        """What LSL's clock correction adds to a stamp; None if it gives no answer."""
        self._s["offset"] = math.nan if offset_s is None else offset_s

    @property
    def shift_s(self) -> float:
        """What was added to the latest stamp to give its sample's time."""
        return float(self._s["last_own"] + self._s["shift"] - self._s["last_stamp"])

    @property
    def raw_stream(self) -> RawStream:
        stream = self._stream
        described = [*stream.channels, *[{}] * (stream.channel_count - len(stream.channels))]
        channels = [channel | {"label": channel.get("label") or str(n)} for n, channel in enumerate(described)]
        return RawStream(stream.name, channels, stream.rate_hz)

    def _lay_out(self, wanted_eye: str) -> int:
        """Fill the plan, and give the width of the samples."""
        column = {role: 1 + _channel_number(self._stream, role, name) for role, name in self._profile.channels.items()}
        groups = [[eye + part for part in group] for eye in ("", "left_", "right_") for group in _GROUPS]
        for group in (*groups, OTHER_ROLES[1:5], OTHER_ROLES[5:7]):
            missing = [role for role in group if role not in column]
            if 0 < len(missing) < len(group):
                raise StreamgazeError(
                    f"the stream {self._stream.title} has no channel for {' and '.join(missing)}; "
                    f"with --channels choose from {self._stream.list_channels()}"
                )
        eyes = [eye for eye in ("left_", "right_") if f"{eye}x" in column or f"{eye}qx" in column] or [""]
        if len(eyes) == 1 and wanted_eye != "both" and eyes[0] != f"{wanted_eye}_":
            if eyes[0]:
                raise StreamgazeError(f"the stream {self._stream.title} has no {wanted_eye} eye; leave out --eye")
            self.notes.append(f"the stream has a single gaze signal, which is used in place of the {wanted_eye} eye")
        posed = "head_qw" in column
        first = int(posed and len(eyes) == 1 and wanted_eye == "right")
        for row, eye in enumerate(eyes, first):
            self._plan[row] = [column.get(eye + part, column.get(part, 0)) for part in EYE_PARTS]
        self._plan[rows.REST, : len(OTHER_ROLES)] = [column.get(role, 0) for role in OTHER_ROLES]
        return WITH_HEAD if posed else TWO_EYES if len(eyes) == 2 else ONE_EYE

    def _form(self) -> int:
        forms = {
            rows.QUATERNION if not at[rows.X] else rows.VECTOR if at[rows.Z] else rows.FLAT
            for at in self._plan[: rows.REST]
            if at[rows.X] or at[rows.QX]
        }
        if len(forms) > 1:
            raise StreamgazeError(
                "the two eyes have different kinds of channel; give both the same roles in --channels"
            )
        return forms.pop()

    def _projection(self) -> Projection:
        stream, profile, geometry, s = self._stream, self._profile, self.geometry, self._s
        declared = units_from_metadata(stream, int(self._plan[: rows.REST, rows.X].max()) - 1)
        units = declared if stream.simulated else geometry.units or profile.units or declared
        origin = None if stream.simulated else geometry.origin or profile.origin
        if units is None:
            raise StreamgazeError(
                f"the stream {stream.title} does not say what its gaze is in; pass --units deg, px or norm"
            )
        s["limit"] = _MAX_SCREENS if units == "norm" else LOSS_CODE
        # Pixels counted from the centre may well stay near zero.
        if units != profile.units and not stream.simulated and not (units == "px" and "centre" in (origin or "")):
            s["doubted"] = {"px": rows.PIXELS, "norm": rows.FRACTIONS}.get(units, rows.DEGREES)
        per_degree = self._plan[rows.REST, rows.PPD_X] and units == "px" and not half_tangents(geometry)
        if not per_degree:
            self._plan[rows.REST, rows.PPD_X] = 0
        if units in ("deg", "rad"):
            s["form"], scale = rows.ANGLES, 1.0 if units == "deg" else math.degrees(1.0)
            return Projection(0.0, 0.0, scale, -scale if origin in ("top-left", "centre-y-down") else scale)
        if per_degree:
            if not geometry.screen_px:
                raise StreamgazeError(
                    f"the stream {stream.title} does not say how large the screen is; pass --screen-px WIDTHxHEIGHT"
                )
            width, height = geometry.screen_px
            self.notes.append(f"the screen is {width:g} x {height:g} px, at the tracker's pixels per degree")
            # This gives the centre and the direction of y. The scale comes with the samples.
            geometry = Geometry(screen_px=geometry.screen_px, fov_deg=(90.0, 90.0))
        try:
            flat = projection(geometry, "px" if units == "px" else "norm", origin)
        except StreamgazeError as error:
            raise StreamgazeError(
                f"the stream {stream.title}: {error}{profile.note and f'; {profile.note}'}"
            ) from error
        half = half_tangents(geometry)
        if profile.lens == "flat" or not geometry.fov_deg or not half:
            return flat
        s["form"] = rows.FISHEYE
        shrink_x, shrink_y = (math.atan(tangent) / tangent for tangent in half)
        return flat._replace(scale_x=flat.scale_x * shrink_x, scale_y=flat.scale_y * shrink_y)

    def _time_unit_s(self, config: Config) -> float:
        if not self._plan[rows.REST, rows.OWN_TIME]:
            return 1.0
        unit = config.table.time_unit or self._profile.time_unit
        if unit not in _SECONDS:
            raise StreamgazeError("the unit of the channel for t is unknown; pass --time-unit s, ms, us or ns")
        return _SECONDS[unit]
