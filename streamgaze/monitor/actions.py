"""What the experimenter can ask of a daemon, and the words for how it went."""

import math
import time
from collections.abc import Callable
from typing import Any

from streamgaze.errors import StreamgazeError
from streamgaze.monitor.link import Link, Reply
from streamgaze.monitor.readings import Level, is_recording
from streamgaze.monitor.session import plain

NOTICE_S = 5.0


class Actions:
    def __init__(self, link: Link) -> None:
        self._link = link
        self._notice, self._notice_until = ("", Level.UNKNOWN), -math.inf
        self._marks = 0
        self._last_drift: tuple[object, float, float] | None = None

    @property
    def notice(self) -> tuple[str, Level]:
        return self._notice if time.monotonic() < self._notice_until else ("", Level.UNKNOWN)

    def tell(self, text: str, level: Level = Level.GOOD) -> None:
        text = plain(text[:1].upper() + text[1:])
        self._notice, self._notice_until = (text, level), time.monotonic() + NOTICE_S
        if level in (Level.GOOD, Level.BAD):
            self._link.session.write("done" if level == Level.GOOD else "failed", text)

    def confirmed(self, question: str) -> bool:
        """True if this is asked a second time while it is still shown. A recording cannot be made again."""
        again = self.notice[0] == question
        self.tell("" if again else question, Level.WARN)
        return again

    def toggle_recording(self) -> None:
        if not is_recording(self._link):
            self._send("record.start", lambda reply: self.tell(f"Recording to {reply['file']}"))
        elif self.confirmed("Press again to stop the recording"):
            self._send("record.stop", self._stopped)

    def mark(self, text: str) -> None:
        """The marker's own event, once it comes back, is what shows that it arrived."""
        self._marks += not text
        self._send("marker", lambda _: None, text=text or f"mark {self._marks}")

    def correct_drift(self, to_centre: bool = False) -> None:
        if to_centre:
            self._send("drift.correct", self._corrected, x=0.0, y=0.0)
        elif self._link.state == "connected" and self._link.session.target is None:
            self.tell("There is no target. If the participant is looking at the centre, press C", Level.WARN)
        else:
            self._send("drift.correct", self._corrected)

    def undo_drift(self) -> None:
        last, self._last_drift = self._last_drift, None
        # A daemon that has restarted has no correction to take back.
        if last is None or last[0] is not self._link.session:
            self.tell("There is no drift correction to undo", Level.WARN)
        else:
            self._send("drift", lambda _: self.tell("Drift correction undone"), dx=-last[1], dy=-last[2])

    def _corrected(self, reply: Reply) -> None:
        self._last_drift = self._link.session, reply["dx"], reply["dy"]
        self.tell(f"Gaze shifted by {reply['dx']:+.2f}°, {reply['dy']:+.2f}°; U undoes it")

    def _stopped(self, reply: Reply) -> None:
        if reply["complete"]:
            self.tell(f"Saved {reply['file']}")
        else:
            self.tell(f"Part of {reply['file']} could not be written; check the disk", Level.BAD)

    def _send(self, name: str, done: Callable[[Reply], None], **fields: Any) -> None:
        def answered(reply: Reply | StreamgazeError) -> None:
            self.tell(str(reply), Level.BAD) if isinstance(reply, StreamgazeError) else done(reply)

        self._link.send(name, answered, **fields)
