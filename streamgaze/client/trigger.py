"""A stimulus program's hold on one armed trigger."""

from typing import TYPE_CHECKING

from streamgaze.clock import now
from streamgaze.errors import StreamgazeError
from streamgaze.events.triggers import TriggerEvent, TriggerFailed, TriggerFired, TriggerVerdict

if TYPE_CHECKING:
    from streamgaze.client.session import Session

_SLACK_S = 1.0  # more than any display's lag; a time that is further out is in ms, or on another clock


class Trigger:
    """Its events also come from `Client.poll`; looking at them here takes nothing away from that."""

    def __init__(self, session: "Session", id: str, name: str | None, timeout_s: float | None) -> None:
        self.id, self.name = id, name
        self.armed_at = now()  # on this computer's clock
        self._timeout_s = timeout_s
        self._session = session
        self._outcome: TriggerFired | TriggerFailed | None = None
        self._verdict: TriggerVerdict | None = None
        self._flipped = False

    @property
    def done(self) -> bool:
        """Whether it has fired or failed. Like `fired` and `failed`, this does not wait."""
        if self._outcome is None:
            self._session.pump()
        return self._outcome is not None

    @property
    def fired(self) -> TriggerFired | None:
        return self._outcome if self.done and isinstance(self._outcome, TriggerFired) else None

    @property
    def failed(self) -> TriggerFailed | None:
        return self._outcome if self.done and isinstance(self._outcome, TriggerFailed) else None

    def wait(self, timeout_s: float | None = None) -> TriggerFired | None:
        """None if it has failed, or is still armed when the time is up."""
        self._session.wait_until(lambda: self._outcome, timeout_s)
        return self.fired

    def disarm(self) -> None:
        self._session.request("trigger.disarm", id=self.id)

    def report_flip(self, t: float | None = None) -> None:
        """The screen has changed, just now or at `t` on the clock of `Client.now`. Add the display's own lag to `t`."""
        flipped_at = now()
        self._session.align()
        t_now = self._session.now()
        ago_s = now() - flipped_at if t is None else t_now - t
        if not -_SLACK_S < ago_s < now() - self.armed_at + _SLACK_S:
            raise StreamgazeError(
                f"the flip at {t} is not between arming and now, {t_now:.3f}; give seconds on the clock of client.now()"
            )
        self._flipped, self._verdict = True, None
        self._session.request("trigger.flip", t=t_now, id=self.id, ago_s=ago_s)

    def verdict(self, timeout_s: float | None = 2.0) -> TriggerVerdict | None:
        """It comes once the eye has landed. None if the time is up first; 0 does not wait."""
        if not self._flipped:
            raise StreamgazeError("a verdict needs the time of the screen's change; call report_flip() first")
        return self._session.wait_until(lambda: self._verdict, timeout_s)

    def note(self, event: TriggerEvent) -> None:
        if isinstance(event, TriggerVerdict):
            self._verdict = event
        elif isinstance(event, TriggerFired | TriggerFailed):
            self._outcome = self._outcome or event

    def expire(self, t: float) -> list[TriggerEvent]:
        """No samples are arriving, and the daemon counts time by them."""
        overdue = self._outcome is None and self._timeout_s and now() > self.armed_at + self._timeout_s
        return [TriggerFailed(t, t, self.id, self.name, "timeout")] if overdue else []

    def abandon(self, t: float) -> list[TriggerEvent]:
        """The daemon has gone, so end whatever still waits for it."""
        events: list[TriggerEvent] = [] if self._outcome else [TriggerFailed(t, t, self.id, self.name, "ended")]
        if self._flipped and not self._verdict:
            events.append(TriggerVerdict(t, t, self.id, self.name, "false", "the daemon has gone"))
        return events
