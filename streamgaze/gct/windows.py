"""The sliding and the closed window: which samples they hold, and when each is due."""

import math

from streamgaze.cluster.counts import expire, insert
from streamgaze.cluster.points import embed
from streamgaze.compiled import Floats, Ints, Record, inline_kernel, inner_kernel, lean_kernel
from streamgaze.ring import ABSENT, DECIDED, PERIOD, TARGET_X, TARGET_Y, TIME_SLACK, T, X, Y
from streamgaze.sphere import distance, to_plane

# `history` holds the last window's rows as t, x, y, absent. Row number i is at i modulo its length, a power of two.
HISTORY_WIDTH = 4
MAX_RATE_HZ = 4000.0  # faster streams are thinned to this, which keeps the cost per second bounded

# The closed window is number `windows` from `origin`, and starts at row `closed_from`. (before_x, before_y) is the
# target before the jump at `jump_t`, and (seen_x, seen_y) the last target that there was. It last moved at
# `moved_t`, and (glide_x, glide_y) is its velocity then, or NaN if that was no glide.
FLOATS = (
    "window_s interval_s jump_deg max_fraction frame_x frame_y period first_t last_t decided next_update origin "
    "target_x target_y seen_x seen_y before_x before_y jump_t moved_t glide_x glide_y"
)
INTS = "headset sliding impute started oldest newest closed_from windows skipped"

DONE, UPDATE, CLOSE = range(3)
_MAX_EMPTY_WINDOWS = 600  # a longer gap is passed over
_GLIDE_STEP_S, _GLIDE_DEG_S = 0.05, 100.0  # a glide is redrawn at least this often, and is no faster


@inner_kernel
def min_points(s: Record, fraction: float) -> int:
    """That fraction of a full window's samples, rounded half up."""
    return max(1, math.floor(fraction * s.window_s / s.period + 0.5 + 1e-6))


@inner_kernel
def window_start(s: Record) -> float:
    return float(s.origin + s.windows * s.window_s)


@inline_kernel
def _moved(s: Record, x0: float, y0: float, row: Floats) -> bool:
    """Whether the row's target has jumped from (x0, y0), appeared or vanished."""
    x, y = row[TARGET_X], row[TARGET_Y]
    if x != x or x0 != x0:
        return bool((x == x) != (x0 == x0))
    return bool((x != x0 or y != y0) and distance(x0, y0, x, y, s.headset) > s.jump_deg)


@inner_kernel
def _glide(s: Record, row: Floats) -> tuple[float, float, bool]:
    """The velocity of a target that has just moved, and whether it kept its course; a fast one takes large steps."""
    dx, dy = to_plane(s.target_x, s.target_y, row[TARGET_X], row[TARGET_Y], s.headset)
    elapsed = row[T] - s.moved_t
    if not (0.0 < elapsed <= _GLIDE_STEP_S and math.hypot(dx, dy) <= _GLIDE_DEG_S * elapsed):
        return math.nan, math.nan, False
    due_x, due_y = s.glide_x * elapsed, s.glide_y * elapsed
    # Frames and samples beat against each other, so steps are uneven.
    leeway = s.jump_deg + 0.5 * math.hypot(due_x, due_y)
    return dx / elapsed, dy / elapsed, math.hypot(dx - due_x, dy - due_y) <= leeway


@inline_kernel
def _slide(s: Record, history: Floats, row: Floats, d: Record, points: Floats, tags: Ints) -> None:
    mask = len(history) - 1
    while s.oldest < s.newest and (
        history[s.oldest & mask, 0] <= row[T] - s.window_s + TIME_SLACK or s.newest - s.oldest == mask
    ):
        if s.sliding and history[s.oldest & mask, 1] == history[s.oldest & mask, 1]:
            expire(d, points, tags)
        s.oldest += 1
    kept = history[s.newest & mask]
    kept[0], kept[1], kept[2], kept[3] = row[T], row[X], row[Y], row[ABSENT]
    s.newest += 1
    if s.sliding and row[X] == row[X]:
        x, y, z = embed(d, row[X], row[Y])
        insert(d, points, tags, x, y, z)


@lean_kernel
def advance(
    state: Record, history: Floats, rows: Floats, i: int, clusters: Record, points: Floats, tags: Ints
) -> tuple[int, int, float, float]:
    """Take rows from `i` on until a window is due. Returns the next row, what is due, and that window's times.

    When nothing is, the last value is the time at which something next may be. A row that closes a window is not
    taken: `reopen` follows, and then the same row again.
    """
    s, d = state[0], clusters[0]
    while i < len(rows):
        row = rows[i]
        now, s.decided = row[T], row[DECIDED]
        if not s.started:
            s.started, s.windows, s.oldest, s.closed_from = 1, 0, s.newest, s.newest
            s.first_t = s.origin = s.moved_t = now
            s.next_update, s.jump_t, s.glide_x = now + s.interval_s, -math.inf, math.nan
            s.target_x = s.seen_x = row[TARGET_X]
            s.target_y = s.seen_y = row[TARGET_Y]
        start = window_start(s)
        if now >= start + s.window_s - TIME_SLACK:
            return i, CLOSE, start, start + s.window_s
        if row[TARGET_X] != s.target_x or row[TARGET_Y] != s.target_y:
            glide_x, glide_y, on_course = _glide(s, row) if s.target_x == s.target_x else (math.nan, math.nan, False)
            if not on_course and _moved(s, s.target_x, s.target_y, row):
                if now > start + TIME_SLACK:
                    return i, CLOSE, start, now
                s.origin, s.windows = now, 0
                jumped = row[TARGET_X] == row[TARGET_X] and s.seen_x == s.seen_x and _moved(s, s.seen_x, s.seen_y, row)
                s.jump_t, s.before_x, s.before_y = now if jumped else -math.inf, s.seen_x, s.seen_y
            s.moved_t, s.glide_x, s.glide_y = now, glide_x, glide_y
        s.target_x, s.target_y, s.last_t = row[TARGET_X], row[TARGET_Y], now
        if s.target_x == s.target_x:
            s.seen_x, s.seen_y = s.target_x, s.target_y
        i += 1
        stride = math.ceil(1.0 / (MAX_RATE_HZ * row[PERIOD]) - 1e-6) if row[PERIOD] * MAX_RATE_HZ < 1.0 else 1
        s.period, s.skipped = row[PERIOD] * stride, s.skipped + 1
        if s.skipped >= stride:
            s.skipped = 0
            _slide(s, history, row, d, points, tags)
        if now >= s.next_update - TIME_SLACK:
            s.next_update = s.next_update + s.interval_s if now < s.next_update + s.interval_s else now + s.interval_s
            return i, UPDATE, history[s.oldest & (len(history) - 1), 0] if s.oldest < s.newest else now, now
    return i, DONE, 0.0, min(s.next_update, window_start(s) + s.window_s) if s.started else -math.inf


@lean_kernel
def reopen(state: Record, t_end: float, now: float) -> None:
    """Start the next closed window where the last one ended. `now` is the time of the row that closed it."""
    s = state[0]
    s.closed_from = s.newest
    if now - t_end > _MAX_EMPTY_WINDOWS * s.window_s:
        s.origin, s.windows = now, 0
    elif t_end < window_start(s) + s.window_s - TIME_SLACK:
        s.origin, s.windows = t_end, 0
    else:
        s.windows += 1
