"""How long one shift of attention takes: EMMA (Salvucci 2001) with its default constants."""

import math

from streamgaze.compiled import kernel

ENCODING_FACTOR_S = 0.006
ENCODING_EXPONENT_PER_DEG = 0.4
FREQUENCY = 0.01  # how common the encoded object is
PREPARATION_S = 0.135
EXECUTION_S = 0.070
EXECUTION_S_PER_DEG = 0.002
READING_S = 0.150  # not EMMA's: the search model adds it to every fixation, for reading the element

FOVEAL_ENCODING_S = -ENCODING_FACTOR_S * math.log(FREQUENCY)


@kernel
def step_time_s(distance_deg: float) -> float:
    """Time to go to an element at this distance and read it."""
    encoding = FOVEAL_ENCODING_S * math.exp(ENCODING_EXPONENT_PER_DEG * distance_deg)
    if encoding < PREPARATION_S:
        return encoding + READING_S
    movement = PREPARATION_S + EXECUTION_S + EXECUTION_S_PER_DEG * distance_deg
    # What is not yet encoded when the eye lands goes at the fovea's speed.
    return movement + max(0.0, 1.0 - movement / encoding) * FOVEAL_ENCODING_S + READING_S
