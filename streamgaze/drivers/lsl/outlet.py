"""Our own LSL outlets: a recording played as a device would send it, and events for LabRecorder or MATLAB."""

import math
import time
import uuid
from collections.abc import Iterable, Sequence
from typing import Any

import msgspec

from streamgaze.clock import now
from streamgaze.config import Settings
from streamgaze.drivers.lsl.library import load_pylsl
from streamgaze.errors import StreamgazeError
from streamgaze.events import Event
from streamgaze.inputs import Input, Marker, Pause, Target
from streamgaze.profiles.description import SENDER_SECTIONS, SIMULATE_SOURCE
from streamgaze.profiles.markers import EVENTS_SOURCE, marker_text
from streamgaze.samples import COLUMNS, ONE_EYE, Samples

_TYPES = {"x": "ScreenX", "y": "ScreenY", "pupil": "Diameter", "confidence": "Confidence"}
_LEAD_S = 0.1  # markers leave this far ahead of their time, so that they never lose the race against their sample
_HEAD_START_S = 0.01
_PAUSE_MARGIN_S = 0.001  # a reader corrects the clocks of the two streams separately, and not quite alike
_LINGER_S = 0.3  # an outlet that is destroyed at once takes its unsent samples with it


def _info(name: str, kind: str, channels: Sequence[dict[str, str]], rate_hz: float, form: str, source_id: str) -> Any:
    if not name.strip():
        raise StreamgazeError("an LSL stream needs a name; give one")
    info = load_pylsl().StreamInfo(name, kind, len(channels), rate_hz, form, source_id)
    parent = info.desc().append_child("channels")
    for channel in channels:
        node = parent.append_child("channel")
        for key, value in channel.items():
            node.append_child_value(key, value)
    return info


def _outlet(info: Any, buffer_s: int = 360) -> Any:
    try:
        return load_pylsl().StreamOutlet(info, max_buffered=buffer_s)
    except RuntimeError as error:
        raise StreamgazeError(
            f"cannot open the LSL outlet {info.name()!r}; close other outlets to free ports"
        ) from error


def _linger(*outlets: Any) -> None:
    if any(outlet.have_consumers() for outlet in outlets):
        time.sleep(_LINGER_S)


def _gaze_channels(width: int) -> list[dict[str, str]]:
    channels = []
    for column in COLUMNS[1:width]:
        side, _, part = column.partition("_")
        if side == "head":
            channels.append({"label": f"head_q{part}", "type": f"Orientation{part.upper()}"})
            continue
        label, eye = (part, "both") if width == ONE_EYE else (column, side)
        unit = {"unit": "degrees"} if part in ("x", "y") else {}
        channels.append({"label": label, "eye": eye, "type": _TYPES[part], **unit})
    return channels


class GazeOutlet:
    """Samples in degrees under XDF's gaze metadata, and a marker stream beside them that the metadata point to."""

    def __init__(self, name: str, width: int, rate_hz: float, settings: Settings) -> None:
        self.markers_name = f"{name}_markers"
        source_id = SIMULATE_SOURCE + uuid.uuid4().hex[:8]
        info = _info(name, "Gaze", _gaze_channels(width), rate_hz, "double64", source_id)
        # Without this, pyxdf moves the stamps around a gap.
        info.desc().append_child("synchronization").append_child_value("can_drop_samples", "true")
        said = {section: settings[section] for section in SENDER_SECTIONS if section in settings}
        own = info.desc().append_child("streamgaze")
        own.append_child_value("settings", msgspec.json.encode(said, enc_hook=float).decode())
        own.append_child_value("markers", self.markers_name)
        # The markers are there first, so that whoever finds the gaze finds them too.
        self._markers = _outlet(
            _info(self.markers_name, "Markers", [{"label": "text"}], 0.0, "string", f"{source_id}-m")
        )
        self._gaze = _outlet(info, max(1, min(360, int(1e6 / max(rate_hz, 1.0)))))
        self._waiting: list[Marker | Target] = []
        self._pauses: list[Pause] = []
        self._target: Target | None = None
        self._heard = False
        self._last_stamp = -math.inf

    def wait_for_reader(self) -> None:
        while not self._gaze.wait_for_consumers(0.2):
            pass

    def send(self, samples: Samples | None, inputs: Iterable[Input]) -> None:
        if inputs:
            self._waiting += [item for item in inputs if isinstance(item, Marker | Target)]
            self._waiting.sort(key=lambda item: item.t)
            self._pauses += [item for item in inputs if isinstance(item, Pause)]
        paused = bool(self._pauses) and self._send_pauses()
        if not samples:
            return
        data = samples.data
        heard, self._heard = self._heard, self._markers.have_consumers()
        if self._heard and not heard and self._target:
            # A reader that joins late learns where the target stands.
            self._markers.push_sample([marker_text(self._target)], max(self._target.t, data[0, 0]))
        due = bool(self._waiting) and self._waiting[0].t <= data[-1, 0]
        self.send_markers(data[-1, 0] + _LEAD_S)
        if due or paused:
            # At the very start there is no lead to be had, so the samples wait instead.
            time.sleep(_HEAD_START_S)
        self._last_stamp = data.item(-1, 0)
        if len(data) == 1:
            stamp, *values = data[0].tolist()
            self._gaze.push_sample(values, stamp)
        else:
            self._gaze.push_chunk(data[:, 1:], data[:, 0].tolist())

    def _send_pauses(self) -> bool:
        """At once, because a pause is stamped at its end, and a reader has to know of it from its start."""
        if not self._markers.have_consumers():
            return False
        for pause in self._pauses:
            if pause.t > self._last_stamp:
                self._markers.push_sample([marker_text(pause)], pause.t - _PAUSE_MARGIN_S)
        self._pauses = []
        return True

    def send_markers(self, until: float) -> None:
        while self._waiting and self._waiting[0].t <= until:
            item = self._waiting.pop(0)
            self._markers.push_sample([marker_text(item)], item.t)
            if isinstance(item, Target):
                self._target = item

    def close(self) -> None:
        self.send_markers(now())
        _linger(self._gaze, self._markers)
        del self._gaze, self._markers


class EventOutlet:
    """Each event as two strings, its type and its JSON, stamped with the time at which it happened."""

    def __init__(self, name: str) -> None:
        channels = [{"label": "type"}, {"label": "json"}]
        self._outlet = _outlet(_info(name, "Markers", channels, 0.0, "string", EVENTS_SOURCE + name))
        self._encode = msgspec.json.Encoder().encode

    def events(self, events: list[Event]) -> None:
        if self._outlet.have_consumers():
            for event in events:
                self._outlet.push_sample([event.type, self._encode(event)], event.t if math.isfinite(event.t) else 0.0)

    def close(self) -> None:
        if hasattr(self, "_outlet"):
            _linger(self._outlet)
            del self._outlet
