"""The life of a gap in the gaze: a drop-out to bridge, then a blink, then a loss."""

import math

from streamgaze.compiled import Floats, Record, inner_kernel
from streamgaze.detect.base import BLINK, LOSS, cancel, end, start
from streamgaze.ring import ABSENT, DECIDED, PERIOD, TIME_SLACK, T

# A detector fills in max_dropout_s and max_blink_s, and clears `lost` at each valid row.
FLOATS = "max_dropout_s max_blink_s lost_from lost_until lost_s gap_t gap_lost_from"
INTS = "lost gap_id gap_kind"

_ONE_SAMPLE_S = 0.05  # at slow rates, a single lost sample is bridged up to this length


@inner_kernel
def note_lost(s: Record, row: Floats) -> bool:
    """Take a lost row. True once too much is missing in a row to be bridged."""
    if not s.lost:
        s.lost, s.lost_from = 1, row[T]
    s.lost_until = row[T]
    # A row that stands for absent ones is written when the silence is noticed, which is how long it has lasted.
    s.lost_s = (row[DECIDED] if row[ABSENT] else row[T] + row[PERIOD]) - s.lost_from
    single = min(1.5 * row[PERIOD], _ONE_SAMPLE_S) if s.max_dropout_s else 0.0
    return bool(s.lost_s > max(s.max_dropout_s, single) + TIME_SLACK)


@inner_kernel
def begin_gap(s: Record, out: Floats, t: float, x: float, y: float) -> None:
    """Announce a blink from time `t`, which may include the lid's movement before the first lost row."""
    s.gap_id, s.gap_kind, s.gap_t, s.gap_lost_from = start(s, out, BLINK, t, x, y), BLINK, t, s.lost_from


@inner_kernel
def age_gap(s: Record, out: Floats, x: float, y: float) -> None:
    """Call at each lost row of an open gap: a blink that lasts too long becomes a loss."""
    if s.gap_kind == BLINK and s.lost_from + s.lost_s - s.gap_lost_from > s.max_blink_s + TIME_SLACK:
        cancel(s, out, BLINK, s.gap_id)
        s.gap_id, s.gap_kind, s.gap_t = start(s, out, LOSS, s.gap_lost_from, x, y), LOSS, s.gap_lost_from


@inner_kernel
def end_gap(s: Record, out: Floats, t: float) -> None:
    """A blink ends at `t`, after the lid's movement; a loss at its last lost row."""
    t_end = max(t, s.lost_until) if s.gap_kind == BLINK else s.lost_until
    end(s, out, s.gap_kind, s.gap_id, s.gap_t, t_end, math.nan, math.nan)
    s.gap_id = 0
