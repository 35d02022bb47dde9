"""What a daemon's events add up to. Every collection here is bounded."""

import math
import time
from collections import Counter, deque
from typing import Any, NamedTuple

import msgspec

from streamgaze.config import Config
from streamgaze.config.areas import Area
from streamgaze.events import Event, event_types
from streamgaze.events.areas import AreaEnter, AreaExit
from streamgaze.events.gct import GctUpdate, GctWindow
from streamgaze.events.movements import Cancel, End, FixationEnd, Gaze, SaccadeLanding, Start
from streamgaze.events.quality import Quality
from streamgaze.events.scanpath import ScanpathEvent
from streamgaze.events.search import SearchEvent
from streamgaze.events.session import Alert, MarkerEvent, TargetEvent
from streamgaze.events.status import Status
from streamgaze.events.structure import LockedEvent, StructureEvent
from streamgaze.events.triggers import TriggerVerdict
from streamgaze.geometry import half_tangents
from streamgaze.stimulus.showing import Showing

MAX_TEXT = 300
PATH_FIXATIONS = 60
QUALITY_SPANS = 5  # of a second each
_EDGE_DEG = 2.0  # trackers are least accurate at the screen's edge


def plain(text: str) -> str:
    """One short line with no control characters, which could steer a terminal or turn a label around."""
    shown = "".join(character if character.isprintable() else " " for character in text[:MAX_TEXT])
    return shown + "…" * (len(text) > MAX_TEXT)


class Span(NamedTuple):
    kind: str
    t_start: float
    t_end: float


class Stop(NamedTuple):
    """A fixation of the scanpath."""

    number: int
    x: float
    y: float
    duration_s: float


class Entry(NamedTuple):
    """A line of the log."""

    clock: str
    kind: str  # marker, alert, alarm, cleared, done or failed
    text: str


class Session:
    """One run of one daemon."""

    def __init__(self, before: "Session | None" = None) -> None:
        """`before` is the run that a restart has ended."""
        self.config = Config()
        self.synced = False  # the daemon's settings have come
        self.statuses: deque[Status] = deque(maxlen=10)
        self.qualities: deque[Quality] = deque(maxlen=QUALITY_SPANS)
        self.alerts: dict[str, Alert] = {}
        self.open: dict[str, Start] = {}  # by kind
        self.spans: deque[Span] = deque(maxlen=1000)
        self.counts: Counter[str] = Counter()
        self.markers: deque[tuple[float, str]] = deque(maxlen=100)
        self.log: deque[Entry] = before.log if before else deque(maxlen=50)
        # Until this run records too.
        self.recording_cut: bool = bool(
            before and (before.recording_cut or (before.status and before.status.recording))
        )
        self.away_s = 0.0  # how long gaze has been off the screen
        self._away_since = math.inf
        self.target: tuple[float, float] | None = None
        self.landing: SaccadeLanding | None = None
        self.showing = Showing()
        self.areas: tuple[Area, ...] = ()
        self.inside: set[str] = set()
        self.path: deque[Stop] = deque(maxlen=PATH_FIXATIONS)
        self.scanpath: ScanpathEvent | None = None
        self.structure: StructureEvent | None = None
        self.locked: LockedEvent | None = None
        self.search: SearchEvent | None = None
        self.sliding: GctUpdate | None = None
        self.windows: deque[GctWindow] = deque(maxlen=200)
        self._told: set[str] = set()  # what events have said, which a state that was under way must not undo
        self._area_maps: list[Any] = []

    @property
    def status(self) -> Status | None:
        return self.statuses[-1] if self.statuses else None

    @property
    def doing(self) -> Start | None:
        """The eye movement in progress."""
        return max(self.open.values(), key=lambda start: start.t, default=None)

    def write(self, kind: str, text: str) -> None:
        self.log.append(Entry(time.strftime("%H:%M:%S"), kind, plain(text)))

    def forget_open(self) -> None:
        """Messages were lost, so only a new state can say what is going on."""
        self.open.clear()
        self._told.clear()

    def take(self, event: Event) -> None:
        match event:
            case GctUpdate():
                self.sliding = event
            case Start() | End() | Cancel():
                self._take_movement(event)
            case SaccadeLanding():
                self.landing = event
            case GctWindow():
                self.windows.append(event)
            case Quality():
                self.qualities.append(event)
            case Status():
                self.statuses.append(event)
                self.recording_cut &= not event.recording
                self.alerts = {name: alert for name, alert in self.alerts.items() if name in event.alerts}
            case Alert():
                self.alerts.pop(event.name, None)
                if event.active:
                    self.alerts[event.name] = event
                kind = "cleared" if not event.active else "alarm" if event.level == "bad" else "alert"
                self.write(kind, event.message[:1].upper() + event.message[1:])
            case TargetEvent():
                self.target = None if event.x is None or event.y is None else (event.x, event.y)
                self._told.add("target")
            case MarkerEvent():
                self.markers.append((event.t, plain(event.text)))
                self.write("marker", event.text)
                if self.synced:  # only the daemon's settings say what a marker means
                    self._read_marker(event)
            case ScanpathEvent():
                self._take_scanpath(event)
            case StructureEvent():
                self.structure = event
            case LockedEvent():
                self.locked = event
            case SearchEvent():
                self.search = event
            case TriggerVerdict() if event.verdict != "in_time":
                self.write("alert", f"Trigger {event.name or event.id}: the display change was {event.verdict}")
            case AreaEnter():
                self.inside.add(event.name)
            case AreaExit():
                self.inside.discard(event.name)

    def glance(self, gaze: Gaze) -> None:
        """Take the newest gaze, a few times a second. A scene camera or a headset has no screen to look away from."""
        geometry = self.config.geometry
        half = None if geometry.headset or geometry.fov_deg else half_tangents(geometry)
        if half and gaze.x is not None and gaze.y is not None:
            beyond = max(
                abs(at) - math.degrees(math.atan(edge)) for at, edge in zip((gaze.x, gaze.y), half, strict=True)
            )
            self._away_since = min(self._away_since, gaze.t) if beyond > _EDGE_DEG else math.inf
            self.away_s = max(gaze.t - self._away_since, 0.0)

    def take_state(self, state: dict[str, Any]) -> None:
        """The reply to `state`. It fills in what no event has said."""
        if not self.synced:
            self.config, self.synced = msgspec.convert(state["settings"], Config), True
            self.scanpath = self.scanpath or msgspec.convert(state.get("scanpath"), ScanpathEvent | None)
            self.structure = self.structure or msgspec.convert(state.get("structure"), StructureEvent | None)
        if "open" not in self._told:
            starts: list[Any] = [msgspec.convert(item, event_types()[item["type"]]) for item in state["open"]]
            self.open = {start.type.partition(".")[0]: start for start in starts}
        if "target" not in self._told:
            self.target = state["target"] and tuple(state["target"])
        # Asked for again and again, so it also makes up for markers that this display missed.
        if "showing" not in self._told:
            self.showing = msgspec.convert(state["showing"], Showing)
        self._told = {"open", "target"}
        for alert in msgspec.convert(state["alerts"], list[Alert]):
            if self.status and alert.name in self.status.alerts:
                self.alerts.setdefault(alert.name, alert)
        if (maps := state.get("areas", [])) != self._area_maps:
            self._area_maps, self.areas = maps, msgspec.convert(maps, tuple[Area, ...])
        self.inside = set(state.get("inside", ()))

    def _take_movement(self, event: Start | End | Cancel) -> None:
        kind = event.type.partition(".")[0]
        self._told.add("open")
        if isinstance(event, Start):
            self.open[kind] = event
            return
        if kind in self.open and self.open[kind].id == event.id:
            del self.open[kind]
        if isinstance(event, End):
            self.spans.append(Span(kind, event.t_start, event.t_end))
            self.counts[kind] += 1
        elif kind == "saccade":
            self.landing = None
        if isinstance(event, FixationEnd) and "scanpath" not in self.config.stages:
            self.path.append(Stop(self.path[-1].number + 1 if self.path else 1, event.x, event.y, event.duration))

    def _take_scanpath(self, event: ScanpathEvent) -> None:
        if self.scanpath and self.scanpath.t_start != event.t_start:
            if event.final and event.t_start < self.scanpath.t_start:
                return  # the last word on a trial can come after the next has begun
            self.path.clear()
        self.scanpath, number = event, event.measures.fixations
        if (fixation := event.fixation) and not (self.path and self.path[-1].number == number):
            self.path.append(Stop(number, fixation.x, fixation.y, fixation.t_end - fixation.t_start))

    def _read_marker(self, marker: MarkerEvent) -> None:
        showing, before = self.showing, self.showing.shown
        boundary = showing.read(marker.t, marker.text, self.config)
        if boundary or showing.shown is not before:
            self._told.add("showing")
        if boundary and showing.trial is not None and "scanpath" not in self.config.stages:
            self.path.clear()
