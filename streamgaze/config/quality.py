"""Settings of live data quality."""

from typing import Annotated

from msgspec import Meta

from streamgaze.config.base import Fraction, NonNegative, Positive, Section

_Limit = Annotated[float, Meta(gt=0)]  # inf turns its alert off


class QualitySettings(Section, frozen=True):
    declared_rate_hz: Positive | None = None  # a source fills this in
    frozen_s: _Limit = 2.0
    max_error_deg: _Limit = 1.0
    max_loss: Fraction = 0.5
    noise_factor: Annotated[float, Meta(gt=1)] = 3.0
    noise_floor_deg: NonNegative = 0.03
