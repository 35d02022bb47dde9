"""The anchor rule: a fixation lasts while every sample stays within a limit of its first one, on each axis.

Its position is the middle of its ranges. The sample that breaks the limit is the next anchor.
"""

from streamgaze.compiled import Floats, Record, inner_kernel
from streamgaze.detect.episodes import begin_fixation, end_fixation, extend_fixation, long_enough
from streamgaze.ring import MASK, U, V

FLOATS = "anchor_u anchor_v"


@inner_kernel
def anchor_step(s: Record, ring: Floats, out: Floats, i: int) -> None:
    u, v = ring[i & MASK, U], ring[i & MASK, V]
    if s.candidate == i or abs(u - s.anchor_u) > s.dispersion_deg or abs(v - s.anchor_v) > s.dispersion_deg:
        if s.fix_id:
            s.from_x, s.from_y = end_fixation(s, out)
        s.candidate, s.anchor_u, s.anchor_v = i, u, v
    if s.fix_id:
        extend_fixation(s, ring[i & MASK], i)
    elif long_enough(s, ring, i):
        begin_fixation(s, ring, out, i)
