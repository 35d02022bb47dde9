"""Calibration against targets on a screen. Only `window` needs Qt."""

from streamgaze.calibration.file import calibration_settings

__all__ = ["calibration_settings"]
