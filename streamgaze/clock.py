"""The clock of live times.

LSL's `local_clock` is the system's steady clock, and so is this one. Sharing it without importing pylsl keeps
replay and the client working where liblsl does not load.
"""

import sys
import time
from functools import partial

if sys.platform == "darwin":
    now = partial(time.clock_gettime, time.CLOCK_MONOTONIC_RAW)
else:
    now = partial(time.perf_counter)
