"""The files of one recording: naming, rotation, and waiting for a disk that refuses."""

import errno
import secrets
import shutil
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

import msgspec

from streamgaze import __version__
from streamgaze.clock import now
from streamgaze.config import Config
from streamgaze.errors import StreamgazeError
from streamgaze.inputs import Input
from streamgaze.outputs import check_name
from streamgaze.recording.batch import Batch, Device, stamp
from streamgaze.recording.context import InForce
from streamgaze.recording.disk import DurableFile
from streamgaze.recording.encoder import Encoder
from streamgaze.recording.layout import Header, encode_header, part_name

MB = 1_000_000

_RETRY_S = 0.5
_LOOK_EVERY_S = 2.0
_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class Writing:
    """Used by the recorder's thread alone, but for the attributes that say how things stand."""

    def __init__(self, path: Path, config: Config, source: str, first_sample: int, context: Sequence[Input]) -> None:
        check_name(path, ".xdf", folder=True)
        self._path, self._config = path, config
        self._rotates = path.suffix.lower() != ".xdf"
        self._run, self._part, self._source = secrets.token_hex(4), 0, source
        self._in_force = InForce(config, context)
        self._looked = -_LOOK_EVERY_S
        self._before: DurableFile | None = None
        self.give_up = threading.Event()
        self.problems: dict[str, str] = {}  # replaced, never changed, since another thread reads it
        self.harmed = False  # what had been written may be gone
        self.samples = self._bytes_before = 0
        try:
            self._begin(first_sample, context)
        except FileExistsError as error:
            cause = "is not a folder" if self._rotates or not path.exists() else "exists, and is never overwritten"
            raise StreamgazeError(
                f"{error.filename} {cause}; record to a new FILE.xdf, or to a folder for numbered files"
            ) from error
        except OSError as error:
            raise StreamgazeError(f"cannot record to {path}: {error.strerror}; choose another place") from error

    @property
    def size(self) -> int:
        return self._bytes_before + self.file.size

    def _begin(self, first_sample: int, context: Sequence[Input]) -> None:
        started, began, settings = datetime.now(UTC), now(), msgspec.to_builtins(self._config)
        header = Header(__version__, self._run, self._part + 1, first_sample, self._source, started, began, settings)
        path = self._path / part_name(header) if self._rotates else self._path
        path.parent.mkdir(parents=True, exist_ok=True)
        start, encoder = encode_header(header), Encoder(self._config, context)
        self.file = DurableFile(path, start + bytes(encoder.gaze_header))
        self._header, self._part, self._encoder, self._gaze_header_at = header, header.part, encoder, len(start)
        self._empty = True

    def write(self, batch: Batch) -> None:
        """Waits while the disk refuses, and raises its error only after `give_up`."""
        settings = self._config.record
        due = now() - self._header.started_t >= settings.rotate_s or self.file.size >= settings.rotate_mb * MB
        if self._rotates and batch.samples and not self._empty and (due or "deleted" in self.problems):
            self._rotate(batch.first_sample)
        if (header := self._encoder.gaze_header).revise(batch.samples):
            self._persist(lambda: self.file.replace(self._gaze_header_at, bytes(header)))
        data = self._encoder.encode(batch)
        self._persist(lambda: self.file.append(data))
        self.samples += len(batch.samples)
        self._empty &= not batch.samples
        if self._rotates:
            for _, item in batch.inputs:
                self._in_force.add(item)
            if batch.samples:
                self._in_force.advance(stamp(batch.samples[-1]))

    def _rotate(self, first_sample: int) -> None:
        old, footers = self.file, self._encoder.footers()
        self._persist(lambda: self._begin(first_sample, self._in_force.inputs()))
        with suppress(OSError):  # a file is complete without its footers
            old.append(footers)
        old.close()
        self._settle_before()
        self._before = old
        self._bytes_before += old.size
        self._report("deleted", None)

    def _settle_before(self) -> None:
        if self._before:
            self._before.wait_closed()
            self._check_sync(self._before)

    def _persist(self, action: Callable[[], None]) -> None:
        while True:
            try:
                action()
            except OSError as error:
                name, remedy = ("full", "free some space now") if error.errno in _FULL else ("error", "check the disk")
                self._report(
                    name,
                    f"cannot write to {self.file.path} ({error.strerror}); {remedy}: "
                    f"up to {self._config.record.buffer_mb:g} MB wait in memory, and anything more is lost",
                )
                if self.give_up.is_set():
                    raise
                self.file.sync_soon()
                self.give_up.wait(_RETRY_S)
            else:
                if self.problems:
                    self._report("full", None)
                    self._report("error", None)
                return

    def tend(self) -> None:
        """Start a sync if one is due, and look at the disk now and then."""
        self.file.sync_soon()
        self._check_sync(self.file)
        if now() - self._looked < _LOOK_EVERY_S:
            return
        self._looked, path = now(), self.file.path
        with suppress(OSError):
            if self.file.deleted:
                self.harmed = True
                self._report("deleted", f"{path} was deleted while it was being written; start a new recording")
            free_mb = shutil.disk_usage(path.parent).free / MB
            low = free_mb < self._config.record.low_disk_mb * (1.1 if "low" in self.problems else 1)
            self._report("low", f"only {free_mb:.0f} MB are free for {path}; free some space" if low else None)

    def _check_sync(self, file: DurableFile) -> None:
        if file.sync_error:
            self.harmed = True
            self._report("sync", f"the disk did not take {file.path} ({file.sync_error.strerror}); use another disk")

    def _report(self, name: str, message: str | None) -> None:
        if message:
            self.problems = {name: message} | self.problems
        elif name in self.problems:
            self.problems = {key: text for key, text in self.problems.items() if key != name}

    def close(self, complete: bool) -> None:
        """Footers count what was encoded, so they are left out unless all of that was written."""
        if complete:
            with suppress(OSError):
                nothing = Batch(self._header.first_sample, Device(None, None))  # for the headers, if none came yet
                self.file.append(self._encoder.encode(nothing) + self._encoder.footers())
        self._looked = -_LOOK_EVERY_S
        self.tend()
        self.file.close()
        self._settle_before()
        self.file.wait_closed()
        self._check_sync(self.file)
