"""Scanpath measures, per trial and per named area."""

from streamgaze.attention.scanpath.stage import ScanpathStage

__all__ = ["ScanpathStage"]
