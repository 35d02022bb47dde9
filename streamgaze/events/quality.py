"""How good the data are. Null is unknown: no fixation to measure in, or no target."""

import msgspec

from streamgaze.events.base import Event


class EyeQuality(msgspec.Struct, gc=False):
    """The fields of `Quality` that are also measured for each eye."""

    rms_s2s: float | None
    sd: float | None
    bcea: float | None
    data_loss: float | None
    valid_rate_hz: float


class Quality(Event, tag="quality"):
    """Sent once a second. The spans from `t_start` to `t_end` join up, but for pauses, so no sample counts twice."""

    t_start: float
    t_end: float
    # Precision within fixations, in degrees; BCEA (68 %) in square degrees.
    rms_s2s: float | None
    sd: float | None
    bcea: float | None
    data_loss: float | None  # the share of the time outside blinks that has no gaze, 0 to 1
    valid_rate_hz: float  # samples a second that have gaze
    rate_hz: float  # samples a second, with gaze or without
    declared_rate_hz: float | None
    fixation_s: float
    blink_s: float
    # Only with two eyes.
    left: EyeQuality | None
    right: EyeQuality | None
    # Medians over the latest GCT windows that had a target, in degrees. The offset is gaze minus target.
    accuracy: float | None
    offset_x: float | None
    offset_y: float | None
    drift: float | None  # how far the offset has moved since the first windows, or since a drift correction
