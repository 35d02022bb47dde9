"""The figures of a session, each judged good, warn or bad, and the one verdict that they add up to."""

import math
import re
import time
from enum import IntEnum
from statistics import fmean, median
from typing import TYPE_CHECKING, NamedTuple

from streamgaze.monitor.session import QUALITY_SPANS, Session, plain
from streamgaze.transport.address import DEFAULT_ADDRESS, endpoints

if TYPE_CHECKING:
    from streamgaze.monitor.link import Link

NOTHING = "\N{EN DASH}"

# Each pair is the limit of good and the limit of warn.
LOSS = (0.05, 0.2)
ACCURACY, PRECISION = (1.0, 2.0), (0.15, 0.5)  # times quality.max_error_deg
RATE_SHORTFALL = (0.1, 0.3)
LATENCY_MS = (20.0, 100.0)  # at the 99th percentile, on top of two sample periods
AWAY_S = 2.0

# For a figure that is not good. An alert brings its own.
_ADVICE = {
    "Tracking": "Check the participant's eyes and position.",
    "Accuracy": "Correct the drift, or calibrate again.",
    "Precision": "Check lids, glasses, light and head position.",
    "Rate": "Check the tracker and its link.",
    "Latency": "Close other programs, and check the link.",
    "Drops": "Close other programs, and check the disk.",
    "Recording": "The daemon has restarted, and is not recording.",
}


class Level(IntEnum):
    UNKNOWN = 0
    GOOD = 1
    WARN = 2
    BAD = 3

    @property
    def word(self) -> str:
        return self.name.lower() if self else ""


class Reading(NamedTuple):
    name: str
    value: str
    detail: str = ""
    level: Level = Level.UNKNOWN


def _judge(value: float, limits: tuple[float, float]) -> Level:
    return Level.GOOD if value <= limits[0] else Level.WARN if value <= limits[1] else Level.BAD


def _unmeasured(name: str, session: Session, why: str) -> Reading:
    return Reading(name, NOTHING, why if "quality" in session.config.stages else "quality stage is off")


def percent(share: float | None) -> str:
    return NOTHING if share is None else f"{share:.0%}"


def duration(seconds: float) -> str:
    minutes, rest = divmod(int(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{rest:02}" if minutes >= 60 else f"{minutes}:{rest:02}"


def _tracking(session: Session) -> Reading:
    if "loss" in session.open or "stalled" in session.alerts:
        return Reading("Tracking", "Lost", "no gaze", Level.BAD)
    if session.away_s > AWAY_S:
        return Reading("Tracking", "Off screen", f"for {duration(session.away_s)}", Level.WARN)
    losses = [quality.data_loss for quality in session.qualities if quality.data_loss is not None]
    if not losses:
        return _unmeasured("Tracking", session, "measuring")
    last, loss = session.qualities[-1], fmean(losses)
    detail = "outside blinks"
    if last.left and last.right and last.left.data_loss is not None and last.right.data_loss is not None:
        detail = f"L {1 - last.left.data_loss:.0%}  R {1 - last.right.data_loss:.0%}"
    return Reading("Tracking", percent(1 - loss), detail, _judge(loss, LOSS))


def _accuracy(session: Session) -> Reading:
    last = session.qualities[-1] if session.qualities else None
    if last is None or last.accuracy is None:
        waited = len(session.qualities) == QUALITY_SPANS
        why = "needs a target" if not session.target else "no steady look" if waited else "measuring"
        return _unmeasured("Accuracy", session, why)
    level = _judge(last.accuracy / session.config.quality.max_error_deg, ACCURACY)
    return Reading("Accuracy", f"{last.accuracy:.2f}°", "" if last.drift is None else f"drift {last.drift:.2f}°", level)


def _precision(session: Session) -> Reading:
    qualities = session.qualities
    values = [quality.rms_s2s for quality in qualities if quality.rms_s2s is not None]
    since = qualities[0].t_start if qualities else math.inf
    pursuing = "pursuit" in session.open or any(span.kind == "pursuit" and span.t_end > since for span in session.spans)
    # Brief fixations amid pursuit are mostly pursuit, whose speed would pass for noise.
    if pursuing and sum(quality.fixation_s for quality in qualities) < 1:
        return Reading("Precision", NOTHING, "in pursuit")
    if not values:
        if len(qualities) == QUALITY_SPANS and all(quality.valid_rate_hz for quality in qualities):
            return Reading("Precision", "Unsteady", "no fixation", Level.WARN)  # too noisy for the detector
        return _unmeasured("Precision", session, "no fixation")
    rms = median(values)
    level = _judge(rms / session.config.quality.max_error_deg, PRECISION)
    return Reading("Precision", f"{rms:.3f}°" if rms < 0.1 else f"{rms:.2f}°", "RMS step", level)


def _rate(session: Session) -> Reading:
    # The first status comes before a whole second has been counted.
    counted = [status for status in session.statuses if status.uptime_s >= 1][-3:]
    if not counted:
        return Reading("Rate", NOTHING, "measuring")
    rate, usual = median(status.rate_hz for status in counted), counted[-1].latched_rate_hz
    if not usual or not counted[-1].rate_hz:
        return Reading("Rate", f"{counted[-1].rate_hz:.0f} Hz", "no samples", Level.BAD)
    stale = counted[-1].drops.get("stale", 0) - counted[0].drops.get("stale", 0)
    if stale:  # repeats of an old pose are no samples
        rate *= 1 - stale / (counted[-1].samples - counted[0].samples)
    speed = session.config.source.speed
    level = _judge(1 - rate / usual, RATE_SHORTFALL) if speed == 1 else Level.UNKNOWN
    return Reading("Rate", f"{rate:.0f} Hz", f"of {usual:.0f} Hz", level)


def _latency(session: Session) -> Reading:
    status = session.status
    if not status or not status.latency_ms:
        return Reading("Latency", NOTHING, "clocks not in step" if status and status.rate_hz else "measuring")
    recent = [each.latency_ms for each in session.statuses if each.latency_ms][-3:]
    p50, p99 = (median(latency[name] for latency in recent) for name in ("p50", "p99"))
    level = _judge(p99 - 2000 / (status.latched_rate_hz or 1000), LATENCY_MS)
    return Reading("Latency", f"{p50:.1f} ms" if p50 < 100 else f"{p50:.0f} ms", f"p99 {p99:.1f} ms", level)


def _drops(session: Session, missed: int) -> Reading:
    if not session.status:
        return Reading("Drops", NOTHING)
    source, recorder = (session.status.drops.get(name, 0) for name in ("source", "recorder"))
    if recorder:
        return Reading("Drops", f"{source + recorder:,}", f"{recorder:,} not recorded", Level.BAD)
    if source > session.statuses[0].drops.get("source", 0):
        return Reading("Drops", f"{source:,}", "from the source", Level.WARN)
    detail = f"{missed:,} not shown" if missed else "none lately" if source else "samples"
    return Reading("Drops", f"{source:,}", detail, Level.GOOD)


def readings(link: "Link") -> list[Reading]:
    """Without a connection there are no figures, because old ones would pass for current."""
    session = link.session
    found = [judge(session) for judge in (_tracking, _accuracy, _precision, _rate, _latency)]
    if "stalled" in session.alerts:  # nothing new is measured
        found = [each if each.level == Level.BAD else Reading(each.name, NOTHING, "no samples") for each in found]
    found.append(_drops(session, link.missed))
    return found if link.state == "connected" else [Reading(reading.name, NOTHING) for reading in found]


def is_recording(link: "Link") -> bool:
    return link.state == "connected" and bool(link.session.status and link.session.status.recording)


def recording(link: "Link") -> Reading:
    """Good while it records."""
    status = link.session.status
    if link.state != "connected" or not status:
        return Reading("Recording", NOTHING)
    if not status.recording and link.session.recording_cut:
        return Reading("Recording", "Stopped", "by the restart", Level.WARN)
    if not status.recording:
        return Reading("Recording", "Off", "nothing is saved")
    # The daemon's system may write its paths with either slash.
    name = plain(re.split(r"[/\\]", status.recording["file"])[-1])
    troubles = [alert for key, alert in link.session.alerts.items() if key.startswith(("disk", "recorder"))]
    level = max([Level.GOOD, *(Level[alert.level.upper()] for alert in troubles)])
    megabytes = status.recording["bytes"] / 1e6
    value = f"{duration(status.recording['seconds'])}  {megabytes:.{int(megabytes < 10)}f} MB"
    return Reading("Recording", value, name, Level.BAD if status.recording["dropped"] else level)


def verdict(link: "Link") -> Reading:
    """The worst thing there is to say."""
    name = "Verdict"
    if link.state == "waiting":
        if link.source:
            return Reading(name, f"Starting {plain(link.source)}", "The first start compiles, which takes a while.")
        where = endpoints(link.address)
        publish = f" --publish {where.port or link.address}" * (link.address != DEFAULT_ADDRESS)
        hint = f"Try: streamgaze run sim{publish}" if where.local else "Check its address, and --keys."
        return Reading(name, "Waiting for a daemon", hint)
    if link.state == "lost":
        silent = duration(time.monotonic() - link.heard)
        return Reading(name, "Connection lost", f"No word for {silent}. It reconnects by itself.", Level.BAD)
    if link.daemon and link.state == "ended":
        if link.daemon.returncode:
            return Reading(name, "The daemon has failed", "The terminal says why.", Level.BAD)
        return Reading(name, "The source has ended")
    figures = readings(link)
    # An alert comes before a figure that is as bad, since it says what to do.
    alerts = reversed(link.session.alerts.values())
    problems = [Reading(name, plain(alert.message), level=Level[alert.level.upper()]) for alert in alerts]
    for each in figures + [recording(link)] * link.session.recording_cut:
        if each.level > Level.GOOD:
            problems.append(Reading(name, f"{each.name}: {each.value}", _ADVICE[each.name], each.level))
    if not problems:
        measured = any(each.level for each in figures[:-1])
        return Reading(name, "All good", level=Level.GOOD) if measured else Reading(name, "Measuring")
    problems.sort(key=lambda problem: -problem.level)
    worst, *others = (problem.value[:1].upper() + problem.value[1:] for problem in problems)
    more = f" (and {len(others) - 1} more)" if len(others) > 1 else ""
    return Reading(name, worst, others[0] + more if others else problems[0].detail, problems[0].level)


def identity(link: "Link") -> str:
    """Which station this is, and how far it has come."""
    session = link.session
    source = session.status.source if session.status else link.source
    trial = session.showing.trial
    parts = [link.address.removeprefix("tcp://"), trial and f"trial {plain(trial)}", source and plain(source)]
    return "  ·  ".join(filter(None, parts))
