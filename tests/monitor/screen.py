"""A real X display, for what Qt's offscreen platform cannot show."""

import subprocess
from contextlib import contextmanager


@contextmanager
def virtual_screen(size):
    """The environment variables that lead to a new Xvfb."""
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "{}x{}x24".format(*size), "-nolisten", "tcp", "-noreset"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            yield {"DISPLAY": f":{server.stdout.readline().strip()}", "QT_QPA_PLATFORM": "xcb"}
        finally:
            server.terminate()
