"""A daemon in a child process, which stops cleanly when its parent goes."""

import json
import os
import signal
import subprocess
import sys
import threading
from pathlib import Path

from streamgaze.config import Settings


def spawn(source: str, settings: Settings, address: str, record: Path | None = None) -> subprocess.Popen[bytes]:
    """Close the child's `stdin` to stop it. It reports as `streamgaze run` does, on this process's stderr."""
    job = json.dumps([source, settings, address, record and str(record)])
    process = subprocess.Popen([sys.executable, "-m", __name__], stdin=subprocess.PIPE, bufsize=0)
    assert process.stdin
    process.stdin.write(f"{job}\n".encode())
    return process


def _stop_when_orphaned(pipe: int) -> None:
    while os.read(pipe, 1):
        pass
    signal.raise_signal(signal.SIGTERM)


def _child() -> None:
    from streamgaze.cli.commands.run import run_daemon

    source, settings, address, record = json.loads(sys.stdin.buffer.readline())
    # On Windows, importing numpy hangs for as long as another thread waits on the standard input.
    pipe = os.dup(sys.stdin.fileno())
    os.dup2(os.open(os.devnull, os.O_RDONLY), sys.stdin.fileno())
    threading.Thread(target=_stop_when_orphaned, args=(pipe,), daemon=True).start()
    run_daemon(source, settings, address, record and Path(record), live_view=False)


if __name__ == "__main__":
    from streamgaze.cli import guarded

    guarded(_child)
