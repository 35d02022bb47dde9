"""A new file that grows by whole batches, and reaches the disk soon after."""

import errno
import os
import sys
import threading
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue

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
        self._sync_started, self._synced_size, self._syncing = now(), 0, True
        self._asked: SimpleQueue[bool] = SimpleQueue()  # False asks for the last sync
        self._syncer = threading.Thread(target=self._keep_synced, name="streamgaze-sync", daemon=True)
        self._syncer.start()
        try:
            self.append(start)
        except OSError:
            self.close()
            self.wait_closed()
            path.unlink()
            raise

    def append(self, data: bytes) -> None:
        """Write all of it, or raise and leave the file as it was."""
        try:
            self._write(data)
        except OSError:
            with suppress(OSError):
                self._file.truncate(self.size)
            self._file.seek(self.size)
            raise
        self.size += len(data)

    def replace(self, at: int, data: bytes) -> None:
        """Write over bytes that are there."""
        self._file.seek(at)
        try:
            self._write(data)
        finally:
            self._file.seek(self.size)

    def _write(self, data: bytes) -> None:
        left = memoryview(data)
        while left:
            left = left[self._file.write(left) :]

    def sync_soon(self) -> None:
        if self.size > self._synced_size and not self._syncing and now() - self._sync_started >= _SYNC_EVERY_S:
            self._sync_started, self._synced_size, self._syncing = now(), self.size, True
            self._asked.put(True)

    @property
    def sync_wait_s(self) -> float:
        """How long the sync that is under way has taken."""
        return now() - self._sync_started if self._syncing else 0.0

    @property
    def deleted(self) -> bool:
        return os.fstat(self._file.fileno()).st_nlink == 0 and not self.path.exists()

    def _keep_synced(self) -> None:
        _sync_name(self.path)
        more = True
        while more:
            self._syncing = False
            more = self._asked.get()
            try:
                _sync(self._file.fileno())
                if not more:
                    self._file.close()  # a network volume may report a failed write only here
            except OSError as error:
                self.sync_error = error
        with suppress(OSError):
            self._file.close()

    def close(self) -> None:
        """Returns at once; the last sync follows."""
        self._asked.put(False)

    def wait_closed(self) -> None:
        self._syncer.join()
