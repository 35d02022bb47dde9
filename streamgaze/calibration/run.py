"""`streamgaze calibrate`, from opening the source to the saved file."""

from contextlib import closing
from pathlib import Path

from streamgaze.calibration.calibrator import open_calibrator
from streamgaze.calibration.file import check_destination
from streamgaze.calibration.procedure import Procedure, Timing
from streamgaze.calibration.result import Result
from streamgaze.calibration.targets import FITTED, Screen
from streamgaze.config import Settings, make_config
from streamgaze.errors import StreamgazeError
from streamgaze.monitor.display import application, run_until_closed


def calibrate(
    source: str, settings: Settings, *, out: Path | None, points: int, screen: int, dwell_s: float, auto: bool
) -> tuple[Result, Path | None]:
    """The validation's result, and where the calibration was saved, if it was."""
    if points not in FITTED:
        raise StreamgazeError(f"there is no layout of {points} targets; choose from {', '.join(map(str, FITTED))}")
    webcam = source.partition(":")[0] == "webcam"
    if points == 1 and not webcam and make_config(settings).source.calibration:
        raise StreamgazeError(
            "a tracker is always calibrated from its uncorrected gaze; leave out --calibration, "
            "or keep it and correct the drift in the monitor"
        )
    if out or not webcam:
        check_destination(out)
    app = application("run calibrate on the computer that drives the participant's screen")
    from streamgaze.calibration.window import CalibrationWindow

    if screen >= len(app.screens()):
        raise StreamgazeError(f"there is no screen {screen}; give --screen a number up to {len(app.screens()) - 1}")
    if webcam:
        Screen.of(make_config(settings).geometry)
    calibrator, config = open_calibrator(source, settings)
    with closing(calibrator):
        timing = Timing(settle_s=dwell_s * 4 / 9, collect_s=dwell_s * 5 / 9)
        procedure = Procedure(calibrator, Screen.of(config.geometry), points, timing)
        window = CalibrationWindow(procedure, auto)
        window.setGeometry(app.screens()[screen].geometry())
        window.showFullScreen()
        window.activateWindow()
        run_until_closed(app, window)
        if procedure.phase != "result" or procedure.result is None:
            reason = procedure.failure if procedure.phase == "failed" else "the calibration was cancelled"
            raise StreamgazeError(f"nothing was saved: {reason}")
        return procedure.result, procedure.save(out) if window.accepted else None
