"""The gaze that a stimulus program draws with."""

import math

import msgspec

from streamgaze.errors import StreamgazeError

_SPEED_CUTOFF_HZ = 1.0


class GazePoint(msgspec.Struct, frozen=True, gc=False):
    """Degrees, x right and y up. With a head pose, x and y are in the world's frame and the last two in the head's."""

    x: float
    y: float
    t: float
    age_s: float
    pupil: float | None = None
    head_x: float | None = None
    head_y: float | None = None


def _weight(cutoff_hz: float, interval_s: float) -> float:
    return 1.0 / (1.0 + 1.0 / (math.tau * cutoff_hz * interval_s))


class OneEuro:
    """Casiez, Roussel and Vogel's low-pass filter, whose cut-off rises with speed: steady at rest, yet quick."""

    def __init__(self) -> None:
        self._t = math.inf
        self._position = self._velocity = 0j

    def smooth(self, gaze: GazePoint, cutoff_hz: float, beta: float) -> GazePoint:
        if not (0 < cutoff_hz < math.inf and 0 <= beta < math.inf):
            raise StreamgazeError(f"cutoff_hz is {cutoff_hz} and beta {beta}; give one over 0 and the other at least 0")
        interval_s, self._t = gaze.t - self._t, gaze.t
        if interval_s < 0:
            self._position, self._velocity = complex(gaze.x, gaze.y), 0j
        elif interval_s > 0:
            # The short way round, for a headset's azimuth.
            way = complex(math.remainder(gaze.x - self._position.real, 360.0), gaze.y - self._position.imag)
            self._velocity += _weight(_SPEED_CUTOFF_HZ, interval_s) * (way / interval_s - self._velocity)
            self._position += _weight(cutoff_hz + beta * abs(self._velocity), interval_s) * way
        return msgspec.structs.replace(gaze, x=math.remainder(self._position.real, 360.0), y=self._position.imag)
