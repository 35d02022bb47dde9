"""Plain log lines, written by a thread so that a full pipe cannot stop the samples."""

import logging
import os
import queue
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

_QUEUE = 1000


class _Handler(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self.lines: queue.Queue[str | None] = queue.Queue(_QUEUE)
        self._skipped = 0

    def emit(self, record: logging.LogRecord) -> None:
        try:
            self.lines.put_nowait(f"({self._skipped} lines skipped) " * bool(self._skipped) + self.format(record))
            self._skipped = 0
        except queue.Full:
            self._skipped += 1

    def write(self) -> None:
        while (line := self.lines.get()) is not None:
            with suppress(OSError):
                os.write(sys.stderr.fileno(), f"{line}\n".encode(errors="backslashreplace"))


@contextmanager
def background_logs() -> Iterator[None]:
    log, handler = logging.getLogger("streamgaze"), _Handler()
    handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s", "%Y-%m-%d %H:%M:%S"))
    writer = threading.Thread(target=handler.write, name="logs", daemon=True)
    writer.start()
    before, log.handlers = log.handlers, [handler]
    log.setLevel(logging.INFO)
    try:
        yield
    finally:
        log.handlers = before
        with suppress(queue.Full):
            handler.lines.put_nowait(None)
        writer.join(1.0)
