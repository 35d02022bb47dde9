"""The kernel that turns a stream's rows into samples."""

import math

from streamgaze.compiled import Floats, Ints, Record, inner_kernel, lean_kernel
from streamgaze.config.lsl import EYE_PARTS, OTHER_ROLES
from streamgaze.geometry import LOSS_CODE
from streamgaze.profiles import timing
from streamgaze.profiles.poses import Quaternion, forward, mirrored, seen_from
from streamgaze.profiles.timing import local_time
from streamgaze.samples import HEAD, LEFT, RIGHT, TIME, WITH_HEAD

FLOATS = (
    f"{timing.FLOATS} centre_x centre_y scale_x scale_y limit nearest sign_x sign_y sign_z time_unit_s "
    "head_w head_x head_y head_z last_left last_right max_own last_misfit"
)
INTS = f"{timing.INTS} form zero_is_lost in_world unscaled sample_type doubted misfits"

# How the position channels are read.
ANGLES, FLAT, FISHEYE, VECTOR, QUATERNION = range(5)
# A plan has a row for each eye and one for the rest. An entry is a column of the raw rows, or 0 for none.
X, Y, Z, QW, QX, QY, QZ, PUPIL, CONFIDENCE, VALID, BLINK = range(len(EYE_PARTS))
OWN_TIME, HEAD_W, HEAD_X, HEAD_Y, HEAD_Z, PPD_X, PPD_Y, ROW_TYPE = range(len(OTHER_ROLES))
REST = 2
NO_SCALE = -1  # positions keep coming, but never with pixels per degree
COARSE_TIME = -2  # the first time is too large for its channel to hold milliseconds
FAST_TIME = -3  # times run far faster than samples come
WRONG_UNITS = -4  # positions keep coming, but never one that fits the stated units
# Units that are only stated, not known from the device, until a position bears them out.
TRUSTED, DEGREES, FRACTIONS, PIXELS = range(4)

_MAX_UNSCALED = _MAX_MISFITS = 100
_CENTRAL = math.tan(math.radians(2.0))


@inner_kernel
def _learn_scale(s: Record, dx: float, dy: float, per_deg_x: float, per_deg_y: float) -> None:
    """Take the screen's distance from the tracker's pixels per degree, which hold only where the eye now looks.

    They are rounded, so the scale changes only near the centre, where that moves no position to speak of.
    """
    if not (0.0 < per_deg_x < LOSS_CODE and 0.0 < per_deg_y < LOSS_CODE):
        return
    local_x, local_y = math.degrees(per_deg_x), math.degrees(per_deg_y)
    off_centre = math.hypot(dx / local_x, dy / local_y)
    if off_centre < max(_CENTRAL, s.nearest / 2):
        s.nearest, u, v = off_centre, 0.0, 0.0
        for _ in range(6):
            s.scale_x = (1.0 + u + v) / math.sqrt(1.0 + v) / local_x
            s.scale_y = math.copysign((1.0 + u + v) / math.sqrt(1.0 + u) / local_y, s.scale_y)
            u, v = min((dx * s.scale_x) ** 2, 1.0), min((dy * s.scale_y) ** 2, 1.0)


@inner_kernel
def _check_units(s: Record, x: float, y: float) -> None:
    """Loss codes never add up to a refusal: they are huge, or zero, or the same every time."""
    if not (0.0 < abs(x) < LOSS_CODE and 0.0 < abs(y) < LOSS_CODE):
        return
    if s.doubted == DEGREES:
        misfit = abs(x) > 360.0 or abs(y) > 180.0
    elif s.doubted == FRACTIONS:
        misfit = max(abs(x), abs(y)) > s.limit
    else:
        misfit = max(abs(x), abs(y)) < 2.0
    if not misfit:
        s.doubted, s.misfits = TRUSTED, 0
    elif x != s.last_misfit:
        s.last_misfit = x
        s.misfits += 1


@inner_kernel
def _position(s: Record, plan: Ints, eye: int, row: Floats, head: Quaternion) -> tuple[float, float]:
    at = plan[eye]
    if (at[VALID] and not row[at[VALID]] > 0.0) or (at[BLINK] and row[at[BLINK]] > 0.0):
        return math.nan, math.nan
    if s.form == QUATERNION:
        turn = mirrored(row[at[QW]], row[at[QX]], row[at[QY]], row[at[QZ]], (s.sign_x, s.sign_y, s.sign_z))
        return seen_from(head, forward(turn))
    x, y = row[at[X]], row[at[Y]]
    if s.form == VECTOR:
        return seen_from(head, (s.sign_x * x, s.sign_y * y, s.sign_z * row[at[Z]]))
    if s.doubted:
        _check_units(s, x, y)
    if not (abs(x) < s.limit and abs(y) < s.limit) or (s.zero_is_lost and x == 0.0 and y == 0.0):
        return math.nan, math.nan
    x, y = x - s.centre_x, y - s.centre_y
    if plan[REST, PPD_X]:
        _learn_scale(s, x, y, row[plan[REST, PPD_X]], row[plan[REST, PPD_Y]])
        if s.nearest == math.inf:
            s.unscaled += 1
            return math.nan, math.nan
    x, y = x * s.scale_x, y * s.scale_y
    if s.form == FLAT:
        return math.degrees(math.atan(x)), math.degrees(math.atan(y))
    if s.form == FISHEYE:
        arc = max(math.hypot(x, y), 1e-12)
        return seen_from(head, (x * math.sin(arc) / arc, y * math.sin(arc) / arc, math.cos(arc)))
    return x, y


@inner_kernel
def _head(s: Record, rest: Ints, row: Floats, out: Floats) -> Quaternion:
    """Write the head's pose, and give the turn that has to be taken out of the eyes' rays."""
    signs = (s.sign_x, s.sign_y, s.sign_z)
    head = mirrored(row[rest[HEAD_W]], row[rest[HEAD_X]], row[rest[HEAD_Y]], row[rest[HEAD_Z]], signs)
    # Rays in the world's frame stay right under an old head pose; those in the head's do not.
    if head[0] == head[0] or not s.in_world:
        s.head_w, s.head_x, s.head_y, s.head_z = head
    out[HEAD], out[HEAD + 1], out[HEAD + 2], out[HEAD + 3] = s.head_w, s.head_x, s.head_y, s.head_z
    return (s.head_w, s.head_x, s.head_y, s.head_z) if s.in_world else (1.0, 0.0, 0.0, 0.0)


@inner_kernel
def _polled_again(s: Record, plan: Ints, row: Floats, own: float) -> bool:
    """Whether this is the last sample once more. At 2000 Hz two different samples share a millisecond."""
    left = row[plan[0, X]] + row[plan[0, Y]] if plan[0, X] else 0.0
    right = row[plan[1, X]] + row[plan[1, Y]] if plan[1, X] else 0.0
    again = own == s.last_own and left == s.last_left and right == s.last_right
    s.last_left, s.last_right = left, right
    return bool(again)


@lean_kernel
def decode_rows(state: Record, plan: Ints, raw: Floats, arrival: float, samples: Floats) -> tuple[int, int]:
    """Rows of stamp and channels become samples. Gives their number or a fault, and whether the clock is foreign."""
    s, rest, count = state[0], plan[REST], 0
    for i in range(len(raw)):
        row, out = raw[i], samples[count]
        if rest[ROW_TYPE] and row[rest[ROW_TYPE]] != s.sample_type:
            continue
        own = row[rest[OWN_TIME]] * s.time_unit_s
        if abs(own) > s.max_own:
            return COARSE_TIME, s.foreign
        s.max_own = math.inf  # a run that has begun is not ended for it
        if rest[OWN_TIME] and _polled_again(s, plan, row, own):
            continue
        out[TIME] = local_time(s, own, row[0], arrival)
        head = _head(s, rest, row, out) if len(out) == WITH_HEAD else (1.0, 0.0, 0.0, 0.0)
        for eye in range(2 if len(out) > RIGHT else 1):
            at, first = plan[eye], RIGHT if eye else LEFT
            x, y = _position(s, plan, eye, row, head) if at[X] or at[QX] else (math.nan, math.nan)
            out[first], out[first + 1] = x, y
            out[first + 2] = row[at[PUPIL]] if at[PUPIL] else math.nan
            out[first + 3] = row[at[CONFIDENCE]] if at[CONFIDENCE] else math.nan
        if s.misfits > _MAX_MISFITS:
            return WRONG_UNITS, s.foreign
        if s.fast_steps > timing.MAX_FAST_STEPS:
            return FAST_TIME, s.foreign
        count += 1
    return NO_SCALE if s.unscaled > _MAX_UNSCALED and s.nearest == math.inf else count, s.foreign
