"""The triggers of a run, from arming to the verdict."""

import math
from collections.abc import Sequence
from typing import Any

import msgspec

from streamgaze.attention.triggers import FIRE, WAIT, Finding, Sample, Trigger, make_trigger
from streamgaze.attention.watch_guard import DECIDED, T, X, Y
from streamgaze.config import Config
from streamgaze.events import Event
from streamgaze.events.triggers import Failure, TriggerArmed, TriggerFailed, TriggerFired, TriggerVerdict
from streamgaze.inputs.areas import Arm, Flip
from streamgaze.ring import TIME_SLACK

MAX_ACTIVE = 100  # one more disarms the oldest, which a program that crashed may have left
_REMEMBERED = 1000  # finished triggers that can still get a verdict
_RECENT = 32  # outcomes kept for a subscriber that missed them
_UNFIRED = Finding("false", "the trigger had not fired")
_CLOCK_ERROR_S = 0.005  # how far a tracker's stamps may run ahead of the clock that times the flip


class Book:
    def __init__(self, config: Config) -> None:
        self._config = config
        self.trial: str | None = None
        # Armed, or fired and still followed, with the time at which it times out.
        self.active: dict[str, tuple[Trigger, float]] = {}
        self._known: dict[str, tuple[Trigger, str | None]] = {}  # with the trial in which it was armed
        self._recent: list[Event] = []

    def arm(self, item: Arm, t_decided: float) -> list[Event]:
        events = self._stop(item.id, "disarmed", t_decided)
        if len(self.active) >= MAX_ACTIVE:
            events += self._stop(next(iter(self.active)), "disarmed", t_decided)
        trigger = make_trigger(item, self._config)
        self.active[item.id] = trigger, item.t + (item.timeout_s or math.inf) - TIME_SLACK
        self._known.pop(item.id, None)
        self._known[item.id] = trigger, self.trial
        if len(self._known) > _REMEMBERED + MAX_ACTIVE:
            del self._known[next(key for key in self._known if key not in self.active)]
        kind = str(item.__struct_config__.tag).partition(".")[2]
        return [*events, TriggerArmed(item.t, t_decided, item.id, item.name, kind)]

    def disarm(self, key: str | None, t_decided: float) -> list[Event]:
        """One trigger, or all. Those that have fired still get their verdict."""
        armed = [name for name, (trigger, _) in self.active.items() if trigger.t_fired is None and key in (None, name)]
        return [event for name in armed for event in self._stop(name, "disarmed", t_decided)]

    def flip(self, item: Flip, t_decided: float) -> list[Event]:
        if item.id not in self._known:
            reason = "no such trigger was armed"
            return self._note(TriggerVerdict(item.t - item.ago_s, t_decided, item.id, None, "false", reason))
        trigger = self._known[item.id][0]
        trigger.t_flip = item.t - item.ago_s
        return self.disarm(item.id, t_decided) if item.id in self.active else self._verdict(trigger, t_decided)

    def flush(self, t_decided: float) -> list[Event]:
        return [event for key in list(self.active) for event in self._stop(key, "ended", t_decided)]

    def process(self, samples: list[Sample], events: Sequence[Event]) -> list[Event]:
        found: list[Event] = []
        active, shown = self.active, 0
        for sample in samples:
            while shown < len(events) and events[shown].t_decided <= sample[DECIDED]:
                self._show(events[shown])
                shown += 1
            for trigger, t_timeout in tuple(active.values()):
                if trigger.t_fired is not None:
                    trigger.finding = trigger.review(sample, trigger.t_fired)
                    if trigger.finding:
                        del active[trigger.item.id]
                        found += self._verdict(trigger, sample[DECIDED])
                elif (result := trigger.step(sample)) == FIRE:
                    item, trigger.t_fired = trigger.item, sample[T]
                    found += self._note(
                        TriggerFired(sample[T], sample[DECIDED], item.id, item.name, sample[X], sample[Y])
                    )
                elif result != WAIT or sample[DECIDED] >= t_timeout:
                    found += self._stop(trigger.item.id, "timeout" if result == WAIT else "blink", sample[DECIDED])
            if not active:
                break
        for event in events[shown:]:
            self._show(event)
        return found

    def state(self) -> dict[str, Any]:
        armed = [trigger.item for trigger, _ in self.active.values() if trigger.t_fired is None]
        return {"armed": msgspec.to_builtins(armed), "outcomes": [event.to_dict() for event in self._recent]}

    def _show(self, event: Event) -> None:
        for trigger, _ in self.active.values():
            trigger.see(event)

    def _note(self, event: Event) -> list[Event]:
        self._recent.append(event)
        del self._recent[:-_RECENT]
        return [event]

    def _stop(self, key: str, reason: Failure, t_decided: float) -> list[Event]:
        if key not in self.active:
            return []
        trigger, _ = self.active.pop(key)
        if trigger.t_fired is not None:
            trigger.finding = Finding("false", "the eye could not be followed to the end")
            return self._verdict(trigger, t_decided)
        trigger.finding = Finding("false", "a blink or loss") if reason == "blink" else _UNFIRED
        failed = self._note(TriggerFailed(t_decided, t_decided, key, trigger.item.name, reason))
        return failed + self._verdict(trigger, t_decided)

    def _verdict(self, trigger: Trigger, t_decided: float) -> list[Event]:
        """Given once there is both a finding and a flip, in whichever order they came."""
        item, t_flip = trigger.item, trigger.t_flip
        if trigger.finding is None or t_flip is None:
            return []
        early = trigger.t_fired is not None and t_flip < trigger.t_fired - _CLOCK_ERROR_S
        verdict, reason, t_deadline = _UNFIRED if early else trigger.finding
        margin_s = None if t_deadline is None else t_deadline - t_flip
        if verdict is None:
            verdict, reason = ("in_time", None) if (margin_s or 0.0) >= -TIME_SLACK else ("late", reason)
        trial = self._known[item.id][1]
        return self._note(
            TriggerVerdict(
                t_flip, t_decided, item.id, item.name, verdict, reason, trial, trigger.t_fired, t_deadline, margin_s
            )
        )
