"""From a sender's stamps to this computer's clock, keeping the intervals that the device measured.

A sample has its own time (the tracker's if a channel holds it, else the stamp) and a reference on our clock (the
corrected stamp, or the arrival if the stamps are on some other clock). References are only ever late, so the shift
between the two follows their lower edge, slowly. Nothing is fitted against sample counts, so gaps keep their length.
"""

import math

from streamgaze.compiled import Record, inner_kernel

FLOATS = "offset shift last_stamp last_own last_arrival late_s"
INTS = "live foreign fast_steps"

FOREIGN_S = 5.0  # stamps that start, or jump to, this far from now are not on the LSL clock
MAX_FAST_STEPS = 10
_FAST_STEP_S = 0.4  # under the interval of a 2000 Hz tracker whose milliseconds are taken for seconds
_DOWN, _UP = 5e-3, 2e-4  # the most that an interval is shortened or stretched; crystals differ by less than _UP
_STRAY_S = 0.05  # a smaller step back is a stray stamp
_LEAP_S = 0.5  # a longer interval may be a leap of the device's clock, and is corrected at once
_LATE_S = 1.0  # references that are this late for this long mean that the device's clock has paused


@inner_kernel
def _judge_clock(s: Record, stamp: float, arrival: float) -> None:
    step = stamp - s.last_stamp
    s.last_stamp = stamp
    if s.live and not abs(step) < FOREIGN_S:
        lag = arrival - stamp - s.offset
        # A step forward that leaves the stamps in the past is a gap in a backlog.
        s.foreign = abs(lag) > FOREIGN_S and (s.foreign or lag < 0.0 or not step > 0.0)


@inner_kernel
def local_time(s: Record, own: float, stamp: float, arrival: float) -> float:
    _judge_clock(s, stamp, arrival)
    if not abs(own) < math.inf:
        return math.nan
    wanted = (arrival if s.foreign or s.offset != s.offset else stamp + s.offset) - own
    step, error = own - s.last_own, wanted - s.shift
    if s.live and step > 0.0:
        fast = step > _FAST_STEP_S + arrival - s.last_arrival and (s.foreign or own != stamp)
        s.fast_steps = s.fast_steps + 1 if fast else 0
    s.last_own, s.last_arrival = own, arrival
    s.late_s = s.late_s + step if error > _LATE_S and not s.foreign else 0.0
    if not step > -_STRAY_S or s.late_s > _LATE_S:
        s.shift = wanted
    elif step > 0.0:
        spare = step - _STRAY_S if step > _LEAP_S and abs(error) > _STRAY_S else 0.0
        s.shift += min(max(error, -_DOWN * step - spare), _UP * step + spare)
    return float(own + s.shift)
