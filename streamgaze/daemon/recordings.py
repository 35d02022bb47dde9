"""Starting and stopping the recorder, with no wait for the disk on the hot thread."""

import logging
import re
from functools import partial
from pathlib import Path
from typing import Any

from streamgaze.clock import now
from streamgaze.daemon.loop import Loop
from streamgaze.errors import StreamgazeError
from streamgaze.events import Event
from streamgaze.events.session import Alert
from streamgaze.inputs import Input
from streamgaze.recording import Recorder
from streamgaze.source import Chunk

log = logging.getLogger("streamgaze")

_NAME = re.compile(r"\w[\w .-]{0,99}")
# On Windows these are devices, in any folder and with any extension.
_DEVICE = re.compile(r"(con|prn|aux|nul|(com|lpt)[0-9\u00b9\u00b2\u00b3]) *(\..*)?", re.IGNORECASE)


class _Waiting:
    """Keeps what comes while the file is being opened."""

    def __init__(self) -> None:
        self.items: list[Chunk | list[Event]] = []

    def chunk(self, chunk: Chunk) -> None:
        self.items.append(chunk)

    def events(self, events: list[Event]) -> None:
        self.items.append(events)

    def alerts(self) -> list[Alert]:
        return []

    def status(self) -> dict[str, Any]:
        return {}


class Recordings:
    def __init__(self, loop: Loop, path: Path | None) -> None:
        """With a path, recording starts now, before the loop runs. Later recordings go in its folder."""
        self._loop = loop
        self.folder = Path("recordings") if path is None else path.parent if path.suffix.lower() == ".xdf" else path
        self.complete = True  # nothing was lost from any recording
        self.held_up = False  # the disk was full or too slow at some time
        self._recorder = loop.recorder = None if path is None else Recorder(path, loop.config, loop.source)

    def start(self, name: str | None) -> dict[str, Any]:
        if self._recorder:
            raise StreamgazeError(f"already recording to {self._recorder.status()['file']}; stop that first")
        if name is not None and not _NAME.fullmatch(name):
            raise StreamgazeError(
                "a recording's name has only letters, digits, spaces, dots and hyphens, and no folder"
            )
        if name is not None and _DEVICE.fullmatch(name):
            raise StreamgazeError(f"{name!r} names a device on Windows; choose another name")
        loop, waiting = self._loop, _Waiting()

        def begin() -> tuple[int, list[Input]]:
            loop.recorder = waiting
            return loop.pipeline.samples_seen, loop.in_force.inputs()

        def attach(recorder: Recorder | None) -> None:
            loop.recorder = recorder
            for item in waiting.items if recorder else ():
                recorder.chunk(item) if isinstance(item, Chunk) else recorder.events(item)  # type: ignore[union-attr]

        samples_before, context = loop.call(begin)
        try:
            path = self.folder if name is None else self.folder / f"{name.removesuffix('.xdf')}.xdf"
            self._recorder = Recorder(path, loop.config, loop.source, samples_before, context)
        finally:
            # A call that timed out would leave the samples piling up in memory, and the file empty.
            loop.post(partial(attach, self._recorder))
        log.info("recording to %s", self._recorder.status()["file"])
        return self._recorder.status()

    def stop(self) -> dict[str, Any]:
        if not self._recorder:
            raise StreamgazeError("nothing is being recorded; start a recording first")
        self._loop.call(self._detach)
        return self.close()

    def _detach(self) -> None:
        """The recorder's alerts end with it, since nothing else would ever clear them."""
        loop, t = self._loop, now()
        loop.recorder = None
        names = [name for name in loop.situation.alerts if name.startswith(("disk_", "recorder"))]
        if names:
            loop.announce([Alert(t, t, name, False, "the recording has stopped", system=True) for name in names])

    def close(self) -> dict[str, Any]:
        """Finish the file, once the loop no longer feeds it."""
        recorder, self._recorder = self._recorder, None
        if not recorder:
            return {}
        complete = recorder.close()
        for alert in recorder.alerts():
            log.warning("%s: %s", alert.name, alert.message)
        self.complete &= complete
        self.held_up |= recorder.held_up
        status = recorder.status()
        log.info("recorded %s samples; the last file is %s", status["samples"], status["file"])
        if not complete:
            log.warning("part of the recording is missing; %s samples were never written", status["dropped"])
        elif recorder.held_up:
            log.warning("the disk held up the recording, but it recovered and nothing is missing")
        return status | {"complete": complete}
