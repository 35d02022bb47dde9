"""Signs of the eyelid, which drags the reported gaze downwards and hides the pupil on both sides of a blink."""

import math

from streamgaze.compiled import Floats, Record, inner_kernel
from streamgaze.detect.auto.track import MASK, PUPIL, U, V, distance, mean_position, slots_in

FLOATS = "calm_deg_s calm_s open_pupil"
INTS = "jump_blinks"

NO_LID, MAYBE_LID, LID = range(3)

LID_WAIT_S = 0.1
_JUMP_BLINK_S = 0.15
_EXCURSION_DEG, _EXCURSION_NOISES = 3.0, 4.0
_SHRINKING_PUPIL, _HIDDEN_PUPIL = 0.88, 0.7  # shares of its size before the movement
_SINKING_DEG_S = 40.0
_CURVE_SHARE = 0.2  # of its length, by which a saccade may sag
_CALM_WINDOW_S = 0.012


@inner_kernel
def pupil_share(s: Record, track: Floats, before: int) -> float:
    """The pupil now, as a share of what it was at an earlier slot; 1 without a pupil."""
    share = track[s.newest & MASK, PUPIL] / track[max(before, s.oldest) & MASK, PUPIL]
    return float(share) if 0.0 < share < math.inf else 1.0


@inner_kernel
def may_be_jump_blink(s: Record, track: Floats, slot: int) -> bool:
    """The networks pass over a lone stray sample, which on some headsets is all that a blink leaves."""
    step = distance(track, max(slot - 1, s.oldest), slot)
    return bool(s.jump_blinks and step > _EXCURSION_DEG + _EXCURSION_NOISES * s.noise_slow)


@inner_kernel
def judge_lid(s: Record, track: Floats, first: int, last: int) -> int:
    """Whether the movement from slot `first` to `last`, with what has come since, was a blink that hid no sample."""
    farthest, reach, lowest = first, 0.0, math.inf
    for slot in range(first, s.newest + 1):
        lowest = min(lowest, track[slot & MASK, V])
        if distance(track, first, slot) > reach:
            farthest, reach = slot, distance(track, first, slot)
    large = reach > _EXCURSION_DEG + _EXCURSION_NOISES * s.noise_slow
    downward = track[first & MASK, V] - track[farthest & MASK, V] > 0.7 * reach
    left, pupil = distance(track, first, s.newest) / (reach + 1e-9), pupil_share(s, track, first)
    lasted_s = (s.newest - first) * s.step_s
    if large and (
        (downward and pupil < _HIDDEN_PUPIL) or (left < 0.5 and (s.jump_blinks or (downward and lasted_s > 0.05)))
    ):
        return LID
    # With a saccade under the lid, the gaze dips far below both ends and comes back elsewhere.
    sunk, risen = track[first & MASK, V] - lowest, track[s.newest & MASK, V] - lowest
    dipped = sunk > _EXCURSION_DEG + _EXCURSION_NOISES * s.noise_slow + _CURVE_SHARE * left * reach
    if dipped and risen > 0.5 * sunk and lasted_s > 0.05:
        return LID
    if s.jump_blinks and large and lasted_s < _JUMP_BLINK_S:
        return MAYBE_LID
    if (s.newest - last) * s.step_s >= LID_WAIT_S:
        return NO_LID
    lag = min(slots_in(s, 0.008), s.newest - last)
    now, before = track[s.newest & MASK], track[(s.newest - lag) & MASK]
    sinking = before[V] - now[V] > max(_SINKING_DEG_S * lag * s.step_s + 2 * s.noise_slow, abs(before[U] - now[U]))
    suspect = (downward and large and left < 0.75) or (dipped and (risen > 0.25 * sunk or s.filled > first))
    return MAYBE_LID if sinking or suspect or (downward and pupil < _SHRINKING_PUPIL) else NO_LID


@inner_kernel
def is_calm(s: Record, track: Floats, slot: int) -> bool:
    """Whether the gaze hardly moved in the moment before a slot, and the pupil is in view again."""
    if track[slot & MASK, PUPIL] < _HIDDEN_PUPIL * s.open_pupil:
        return False
    lag = slots_in(s, _CALM_WINDOW_S)
    width = max(1.0, 0.5 * lag)
    u, v = mean_position(s, track, float(slot), width, slot)
    old_u, old_v = mean_position(s, track, float(slot - lag), width, slot)
    limit = s.calm_deg_s * lag * s.step_s + 2.0 * s.noise_slow / math.sqrt(width)
    return bool((u - old_u) ** 2 + (v - old_v) ** 2 <= limit**2)
