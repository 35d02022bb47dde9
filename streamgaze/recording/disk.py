"""A new file that only ever grows by whole batches, and reaches the disk soon after."""

import errno
import os
import sys
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from streamgaze.clock import now

_SYNC_EVERY_S = 0.15


def _sync(descriptor: int) -> None:
    if sys.platform == "darwin":
        import fcntl

        # Plain fsync leaves the data in the drive's cache there. Network volumes know no other.
        with suppress(OSError):
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
            return
    try:
        os.fsync(descriptor)
    except OSError as error:
        if error.errno not in (errno.EINVAL, errno.ENOTSUP):
            raise


def _sync_name(path: Path) -> None:
    """Without its folder's entry, a synced file is still gone after a power cut. Windows has no such call."""
    with suppress(OSError):
        descriptor = os.open(path.parent, os.O_RDONLY)
        try:
            _sync(descriptor)
        finally:
            os.close(descriptor)


class DurableFile:
    """Syncs run on a thread of their own, so that a slow one does not hold back what a kill would lose."""

    def __init__(self, path: Path, start: bytes) -> None:
        self.path, self.size = path, 0
        self.sync_error: OSError | None = None
        self._file = path.open("xb", buffering=0)
        self._syncer = ThreadPoolExecutor(1, "streamgaze-sync")
        self._syncing: Future[None] = self._syncer.submit(_sync_name, path)
        self._sync_started, self._synced_size = now(), 0
        try:
            self.append(start)
        except OSError:
            self.close()
            self.wait_closed()
            path.unlink()
            raise

    def append(self, data: bytes) -> None:
        """Write all of it, or raise and leave the file as it was."""
        left = memoryview(data)
        try:
            while left:
                left = left[self._file.write(left) :]
        except OSError:
            with suppress(OSError):
                self._file.truncate(self.size)
            self._file.seek(self.size)
            raise
        self.size += len(data)

    def sync_soon(self) -> None:
        if self.size > self._synced_size and self._syncing.done() and now() - self._sync_started >= _SYNC_EVERY_S:
            self._sync_started, self._synced_size = now(), self.size
            self._syncing = self._syncer.submit(self._sync)

    @property
    def sync_wait_s(self) -> float:
        """How long the sync that is under way has taken."""
        return 0.0 if self._syncing.done() else now() - self._sync_started

    @property
    def deleted(self) -> bool:
        return os.fstat(self._file.fileno()).st_nlink == 0 and not self.path.exists()

    def _sync(self) -> None:
        try:
            _sync(self._file.fileno())
        except OSError as error:
            self.sync_error = error

    def close(self) -> None:
        """Returns at once; the last sync follows."""
        self._syncer.submit(self._sync)
        self._syncer.submit(self._file.close)
        self._syncer.shutdown(wait=False)

    def wait_closed(self) -> None:
        self._syncer.shutdown()
