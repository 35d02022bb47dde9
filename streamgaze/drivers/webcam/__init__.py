"""Any camera, or a video of a face, as a source of gaze."""

from streamgaze.errors import require_extra

require_extra("webcam", "cv2")

from streamgaze.drivers.webcam.calibrator import open_calibrator  # noqa: E402
from streamgaze.drivers.webcam.source import open_webcam  # noqa: E402
from streamgaze.drivers.webcam.stills import locate_irises  # noqa: E402

__all__ = ["locate_irises", "open_calibrator", "open_webcam"]
