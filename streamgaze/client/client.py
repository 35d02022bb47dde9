"""The stimulus program's side of streamgaze."""

import uuid
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self

import msgspec

from streamgaze.client.gaze import GazePoint, OneEuro
from streamgaze.client.screen import Screen
from streamgaze.client.session import OWN_EVENTS, Session
from streamgaze.client.state import State
from streamgaze.client.trigger import Trigger
from streamgaze.clock import now
from streamgaze.config import Settings
from streamgaze.config.areas import Area, Circle
from streamgaze.config.core import Origin
from streamgaze.errors import StreamgazeError
from streamgaze.events import Event
from streamgaze.events.status import Status
from streamgaze.inputs.areas import Direction
from streamgaze.transport import DEFAULT_ADDRESS
from streamgaze.transport.connection import Connection
from streamgaze.transport.subscription import wanted_types

if TYPE_CHECKING:
    from streamgaze.daemon.local import LocalConnection
    from streamgaze.source import Source

AreaLike = Area | Mapping[str, Any]

_MAX_TIMEOUT_S = 86_400.0


def _event_types(names: str | Iterable[str] | None, gaze: bool) -> set[str]:
    """With `restart`, which comes from the client and not from a daemon."""
    if names is None:
        return wanted_types(None, gaze)
    given = {names} if isinstance(names, str) else set(names)
    return wanted_types(given - {"restart"}, gaze) | (given & {"restart"})


class Client:
    """Gaze, events and commands, from a daemon at `address` or from a `source` that is opened in this process.

    `events` are the types or families that `poll` gives; the default is all but `gaze`. Positions are degrees, and
    times are on the daemon's clock, which `now` reads. Commands may come from any thread, but gaze,
    events and triggers belong to one at a time.
    """

    def __init__(
        self,
        address: str | None = None,
        *,
        events: Iterable[str] | None = None,
        gaze: bool = False,
        keys: Path | str | None = None,
        timeout_s: float = 5.0,
        source: "str | Path | Source | None" = None,
        settings: Settings | None = None,
        record: Path | str | None = None,
    ) -> None:
        if not (isinstance(timeout_s, int | float) and 0 < timeout_s <= _MAX_TIMEOUT_S):
            raise StreamgazeError(f"timeout_s is {timeout_s}; give the seconds to wait for a reply, up to a day")
        wanted = _event_types(events, gaze) - {"restart"}
        link: Connection | LocalConnection
        if source is None:
            if settings or record:
                raise StreamgazeError("`settings` and `record` go with `source`; give a daemon's to `streamgaze run`")
            link = Connection(address or DEFAULT_ADDRESS, [*wanted, *OWN_EVENTS], keys=keys, timeout_s=timeout_s)
        elif address or keys:
            raise StreamgazeError("a client takes a daemon's `address` or a `source` of its own; give one of them")
        else:
            from streamgaze.daemon import local

            source = str(source) if isinstance(source, Path) else source
            link = local.LocalConnection(source, settings, [*wanted, *OWN_EVENTS], record=record)
        self._session = Session(link, wanted | {"restart"})
        self._smoother = OneEuro()
        self._screen: Screen | None = None
        try:
            self._session.pump() if source is None else self._session.try_joining()
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._session.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    # Gaze

    def latest_gaze(self, max_age_s: float | None = None) -> GazePoint | None:
        """The newest sample, without waiting. None before any data, in a blink or loss, and when it is stale."""
        session = self._session
        gaze = session.newest_gaze()
        if gaze is None or gaze.x is None or gaze.y is None or gaze.blink:
            return None
        age_s = now() + session.offset_s - (gaze.t_sent or gaze.t)
        limit_s = session.max_age_s if max_age_s is None else max_age_s
        if not -limit_s <= age_s <= limit_s or session.state is None:
            session.pump()  # this may be another daemon, on another clock or at another rate
            age_s = session.now() - (gaze.t_sent or gaze.t)
            if session.state is None or age_s > (session.max_age_s if max_age_s is None else max_age_s):
                return None
        return GazePoint(gaze.x, gaze.y, gaze.t, age_s, gaze.pupil, gaze.head_x, gaze.head_y)

    def smoothed_gaze(self, cutoff_hz: float = 0.5, beta: float = 0.1) -> GazePoint | None:
        """`latest_gaze` through a One Euro filter, for a cursor. The cut-off rises by `beta` Hz per degree a second."""
        gaze = self.latest_gaze()
        return gaze and self._smoother.smooth(gaze, cutoff_hz, beta)

    def wait_gaze(self, timeout_s: float | None = None) -> GazePoint | None:
        """`latest_gaze`, as soon as there is one. None if the time is up first."""
        return next((gaze for _ in self._session.arrivals(timeout_s, 0.001) if (gaze := self.latest_gaze())), None)

    @property
    def screen(self) -> Screen:
        """Conversions to pixels and PsychoPy's units, for the daemon's geometry."""
        geometry = self._joined().settings.geometry
        if self._screen is None or self._screen.geometry is not geometry:
            self._screen = Screen(geometry)
        return self._screen

    # Events

    def poll(self, timeout_s: float | None = 0.0) -> list[Event]:
        """The events since the last call. If there are none, wait up to `timeout_s` for some."""
        inbox = self._session.inbox
        self._session.pump() if timeout_s == 0 else self._session.wait_until(lambda: inbox or None, timeout_s)
        events = list(inbox)
        inbox.clear()
        return events

    def wait(self, events: str | Iterable[str], timeout_s: float | None = None) -> Event | None:
        """The next event of these types or families to arrive, or None if the time is up. `poll` still gets it."""
        session, kinds = self._session, _event_types(events, False)
        if missing := kinds - session.wanted:
            raise StreamgazeError(f"this client does not take {min(missing)!r}; add it to the client's `events`")
        arrivals = session.arrivals(timeout_s)
        next(arrivals)  # these came before the call
        return next((event for batch in arrivals for event in batch if event.type in kinds), None)

    @property
    def missed(self) -> int:
        """Events that were lost because `poll` was not called for too long."""
        return self._session.link.missed + self._session.dropped

    # The daemon

    def _joined(self) -> State:
        if self._session.state is None:
            self._session.align()
        assert self._session.state
        return self._session.state

    def now(self) -> float:
        """The time on the daemon's clock, which stamps and events use."""
        self._joined()
        return self._session.now()

    @property
    def clock_offset_s(self) -> float:
        """The daemon's clock less this computer's LSL clock: 0 on the same computer."""
        self._session.align()
        return self._session.offset_s

    def state(self) -> State:
        """What is going on now, such as the fixation that began before this client joined."""
        return self._session.ask_state()

    def status(self) -> Status:
        return msgspec.convert(self.request("status"), Status)

    def request(self, type: str, **fields: Any) -> dict[str, Any]:
        """Any command of the control socket. A refusal or silence raises StreamgazeError."""
        return self._session.request(type, **fields)

    def mark(self, text: str, t: float | None = None) -> float:
        """Put a marker among the events and in the recording. Returns its time."""
        return float(self.request("marker", text=text, t=t)["t"])

    def start_trial(self, name: str | int, t: float | None = None) -> float:
        text = f"trial_start {name}"
        if self._joined().settings.trials.started(text) is None:
            raise StreamgazeError(f"the daemon's trials.start does not match {text!r}; send your own text with mark()")
        return self.mark(text, t)

    def end_trial(self, t: float | None = None) -> float:
        if not self._joined().settings.trials.ends("trial_end"):
            raise StreamgazeError("the daemon's trials.end does not match 'trial_end'; send your own text with mark()")
        return self.mark("trial_end", t)

    def set_target(self, x: float | None, y: float | None, t: float | None = None) -> None:
        """Where the participant should look, from now or from `t`. None is no target."""
        if (x is None) != (y is None):
            raise StreamgazeError("a target needs both x and y; give None for both to remove it")
        self.request("target", x=x, y=y, t=t)

    def set_areas(self, areas: Iterable[AreaLike], t: float | None = None) -> None:
        """Replace all named areas."""
        self.request("areas", areas=list(areas), t=t)

    def correct_drift(self, x: float | None = None, y: float | None = None) -> tuple[float, float]:
        """Shift all later gaze so that the gaze of the last moment is at this point, or the target. Gives the shift."""
        reply = self.request("drift.correct", x=x, y=y)
        return reply["dx"], reply["dy"]

    def start_recording(self, name: str | None = None) -> dict[str, Any]:
        """Record in the daemon's recording folder, to NAME.xdf or to timestamped files."""
        return self.request("record.start", name=name)

    def stop_recording(self) -> dict[str, Any]:
        return self.request("record.stop")

    def stop(self) -> None:
        """End the daemon, or the client's own source."""
        self.request("stop")

    # Triggers

    def _arm(self, kind: str, name: str | None, timeout_s: float | None, **fields: Any) -> Trigger:
        session = self._session
        session.align()  # which also clears the backlog, so that the trigger's event is not behind it
        trigger = Trigger(session, uuid.uuid4().hex[:12], name, timeout_s)
        session.triggers[trigger.id] = trigger
        self.request(f"trigger.{kind}", id=trigger.id, name=name, timeout_s=timeout_s, **fields)
        trigger.armed_at = now()
        return trigger

    def _area(self, area: AreaLike | str) -> AreaLike:
        """A name stands for one of the daemon's areas, as it is now."""
        if not isinstance(area, str):
            return area
        named = {known.name: known for known in self.state().areas}
        if area not in named:
            raise StreamgazeError(f"there is no area {area!r}; set it with set_areas(), or give its shape here")
        return named[area]

    def arm_fixation(
        self,
        x: float = 0.0,
        y: float = 0.0,
        radius_deg: float = 1.5,
        hold_s: float = 0.3,
        *,
        area: AreaLike | str | None = None,
        timeout_s: float | None = None,
        name: str | None = None,
    ) -> Trigger:
        """Fires once gaze has stayed near the point, or in `area`, for `hold_s`."""
        area = Circle(name="fixation", x=x, y=y, radius=radius_deg) if area is None else self._area(area)
        return self._arm("fixation", name, timeout_s, area=area, hold_s=hold_s)

    def arm_boundary(
        self,
        x: float | None = None,
        y: float | None = None,
        direction: Direction | None = None,
        *,
        units: Literal["deg", "px"] = "deg",
        origin: Origin = "top-left",
        timeout_s: float | None = None,
        name: str | None = None,
    ) -> Trigger:
        """Fires when gaze crosses the line at `x`, or at `y`: in `direction`, or either way."""
        return self._arm("boundary", name, timeout_s, x=x, y=y, direction=direction, units=units, origin=origin)

    def arm_area(
        self,
        area: AreaLike | str,
        on: Literal["enter", "exit"] = "enter",
        *,
        timeout_s: float | None = None,
        name: str | None = None,
    ) -> Trigger:
        """Fires when gaze crosses the area's edge."""
        return self._arm("area", name, timeout_s, area=self._area(area), on=on)

    def arm_saccade(
        self,
        direction: Direction | float | None = None,
        min_amplitude_deg: float = 1.0,
        max_amplitude_deg: float | None = None,
        *,
        tolerance_deg: float = 45.0,
        timeout_s: float | None = None,
        name: str | None = None,
    ) -> Trigger:
        """Fires during a saccade that fits. A direction may also be degrees anticlockwise from rightward."""
        size = {"min_amplitude_deg": min_amplitude_deg, "max_amplitude_deg": max_amplitude_deg}
        return self._arm("saccade", name, timeout_s, direction=direction, tolerance_deg=tolerance_deg, **size)

    def disarm_all(self) -> None:
        """Every armed trigger, whichever client armed it."""
        self.request("trigger.disarm")
