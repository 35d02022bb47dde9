"""Online detectors of eye movements."""

from streamgaze.config import Config
from streamgaze.detect.base import Detector
from streamgaze.loading import load
from streamgaze.ring import Ring


def make_detector(config: Config, ring: Ring) -> Detector:
    name = "auto:AutoDetector" if config.detector.method == "auto" else "classic:ClassicDetector"
    detector: Detector = load(f"streamgaze.detect.{name}")(config, ring)
    return detector
