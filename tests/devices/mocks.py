"""Each device's outlet as its source code lays it out, fed with gaze in degrees. None of this uses the profiles."""

from dataclasses import dataclass, field

import numpy as np
from scipy.spatial.transform import Rotation

WIDTH_PX, HEIGHT_PX, DISTANCE_PX = 1920, 1080, 2400.0
SCREEN = {"screen_px": (WIDTH_PX, HEIGHT_PX), "screen_mm": (480, 270), "distance_mm": 600}
QUEST_LABELS = [
    *(f"{eye}_{part}" for eye in ("left", "right") for part in "qx qy qz qw px py pz confidence valid".split()),  # noqa: SIM905
    *(f"head_{part}" for part in ("qx", "qy", "qz", "qw", "px", "py", "pz")),
    "eye_time",
]


@dataclass
class Mock:
    name: str  # with {} where a test makes it unique
    type: str
    format: str
    rate_hz: float
    channels: list
    rows: np.ndarray
    geometry: dict = field(default_factory=dict)  # what the user has to pass


def labelled(labels, **shared):
    return [{"label": label, **shared} for label in (labels.split() if isinstance(labels, str) else labels)]


def table(*columns):
    return np.column_stack(np.broadcast_arrays(*columns)).astype(float)


def pixels(x, y, lost=np.nan):
    across, down = (
        WIDTH_PX / 2 + DISTANCE_PX * np.tan(np.radians(x)),
        HEIGHT_PX / 2 - DISTANCE_PX * np.tan(np.radians(y)),
    )
    return np.nan_to_num(across, nan=lost), np.nan_to_num(down, nan=lost)


def fractions(x, y, lost=np.nan):
    across, down = pixels(x, y)
    return np.nan_to_num(across / WIDTH_PX, nan=lost), np.nan_to_num(down / HEIGHT_PX, nan=lost)


def rays(x, y):
    """Right, up and forward; zeros when lost."""
    a, e = np.radians(x), np.radians(y)
    return np.nan_to_num([np.cos(e) * np.sin(a), np.sin(e), np.cos(e) * np.cos(a)])


def openxr_turns(x, y):
    """x, y, z, w of the right-handed turn that points -z at this azimuth and elevation."""
    return Rotation.from_euler("YX", np.nan_to_num(table(-x, y)), degrees=True).as_quat().T


def eyelink(t, x, y, eyes="right"):
    u, v = (np.nan_to_num(np.tan(np.radians(angle))) ** 2 for angle in (x, y))
    per_degree = [np.round(np.radians(DISTANCE_PX) * (1 + u + v) / np.sqrt(1 + other), 1) for other in (v, u)]
    seen, absent = (*pixels(x, y, -32768), np.where(np.isnan(x), 0, 900)), (0, 0, 0)
    left, right = (seen if eyes in (eye, "both") else absent for eye in ("left", "right"))
    labels = "leftEyeX leftEyeY rightEyeX rightEyeY leftPupilArea rightPupilArea pixelsPerDegreeX pixelsPerDegreeY"
    channels = labelled(f"{labels} eyelink_timestamp LSL_timestamp", type="eyetracking")
    rows = table(*left[:2], *right[:2], left[2], right[2], *per_degree, 7_654_321 + 1000 * t, 0)
    return Mock("EyeLink{}", "Gaze", "double64", 500, channels, rows, {"screen_px": SCREEN["screen_px"]})


def eyelink_landmark(t, x, y):
    rows = table(200, 7_654_321 + 1000 * t, *pixels(x, y, -32768), 0, 0, np.where(np.isnan(x), 0, 900))
    return Mock("EyeLink{}", "Gaze", "float32", 500, [], rows, SCREEN)


def questpro(t, x, y, head_yaw=None):
    head_yaw = 20 * np.sin(t) if head_yaw is None else head_yaw
    eye = (*openxr_turns(x, y), 0, 1.6, 0, 0.99, ~np.isnan(x))
    rows = table(*eye, *eye, *openxr_turns(head_yaw, 0 * t), 0, 1.6, 0, t)
    return Mock("QuestPro{}", "Gaze", "double64", 0, labelled(QUEST_LABELS), rows)


def tobii_pro(t, x, y):
    channels = [
        {"label": f"{eye}_{part}", "eye": eye, "type": kind, "unit": unit}
        for eye in ("left", "right")
        for part, kind, unit in (
            ("x", "ScreenX", "screencoords"),
            ("y", "ScreenY", "screencoords"),
            ("pupil", "pupilsize", "mm"),
        )
    ]
    eye = (*fractions(x, y), 3.5)
    return Mock("Tobii{}", "Gaze", "float32", 600, channels, table(*eye, *eye), SCREEN)


def tobii_titta(t, x, y):
    valid = ~np.isnan(x)
    # Invalid coordinates look plausible here, so only the flag tells.
    eye = (*fractions(x, y, 0.9), 1, 2, 3, valid, 1, 3.5, valid, 1, 30, 0, 600, valid, 1, 10, valid, 1)
    labels = ["x.position_on_display_area.gaze_point.left_eye", *(f"other{n}" for n in range(35)), "device_time_stamp"]
    return Mock("Tobii_gaze{}", "Gaze", "double64", 600, labelled(labels), table(*eye, *eye, t), SCREEN)


def tobii_engine(t, x, y):
    channels = labelled("x y", unit="normalized", type="screen")
    return Mock("IS4{}_gaze", "gaze", "float32", 0, channels, table(*fractions(x, y)), SCREEN)


def pupil_core(t, x, y):
    across, up = (0.5 + np.tan(np.radians(a)) / 2 / np.tan(np.radians(fov / 2)) for a, fov in ((x, 88), (y, 54)))
    channels = labelled(["confidence", "norm_pos_x", "norm_pos_y", *(f"gaze_point_3d_{axis}" for axis in "xyz")])
    channels += labelled([f"other{n}" for n in range(16)])
    # Positions are sent whatever the confidence.
    known = (np.where(np.isnan(x), 0.55, 0.95), np.nan_to_num(across, nan=0.9), np.nan_to_num(up, nan=0.1))
    rows = table(*known, *[np.nan] * 17, 3.5, 3.5)
    return Mock("pupil_capture{}", "Gaze", "double64", 0, channels, rows, {"fov_deg": (88, 54)})


def neon_pixels(x, y):
    right, up, ahead = rays(x, y)
    with np.errstate(invalid="ignore", divide="ignore"):
        scale = np.degrees(np.arccos(ahead)) / np.hypot(right, up)
        return table(800 + right * scale * 1600 / 103, 600 - up * scale * 1200 / 77)


def pupil_neon(t, x, y):
    return Mock("Phone{}_Neon Gaze", "Gaze", "float32", 200, labelled("x y"), neon_pixels(x, y))


def pupil_neon_relay(t, x, y):
    channels = [{"label": a, "eye": "both", "metatype": f"Screen{a.upper()}", "unit": "pixels"} for a in "xy"]
    camera = {"screen_px": (1600, 1200), "fov_deg": (103, 77)}
    return Mock("pupil_labs_Gaze{}", "Gaze", "double64", 0, channels, neon_pixels(x, y), camera)


def gazepoint(t, x, y):
    channels = labelled("FPOGX FPOGY FPOGS FPOGD FPOGID FPOGV", unit="percent")
    rows = table(*fractions(x, y, 0.4), t, 0.2, 7, ~np.isnan(x))
    return Mock("GazepointEyeTracker{}", "gaze", "float32", 60, channels, rows, SCREEN)


def smi(t, x, y):
    labels = (
        "Screen_X_left Screen_Y_left Screen_X_right Screen_Y_right Diameter_left Diameter_right a b c d e f PlaneNumber"
    )
    rows = table(*pixels(x, y, 0), *pixels(x, y, 0), 3.5, 3.5, *[0] * 7)
    return Mock("iViewX{}", "Gaze", "float32", 250, labelled(labels), rows, SCREEN)


def smi_glasses(t, x, y):
    channels = labelled(["Screen_X_both", "Screen_Y_both", *(f"other{n}" for n in range(24))])
    return Mock("iViewNG-Gaze{}", "Gaze", "float32", 0, channels, table(*pixels(x, y, 0), *[0] * 24), SCREEN)


def vive(t, x, y):
    right, up, ahead = rays(x, y)
    valid = ~np.isnan(x)
    rows = table(valid, valid, *[30] * 6, -right, up, ahead, -right, up, ahead, 3.5, 3.5, *[1] * 10)
    channels = labelled(["validL", "validR", *(f"other{n}" for n in range(24))], unit="mm")
    return Mock("ViveProEye{}", "EyeTracking", "float32", 250, channels, rows)


def vive_ucsd(t, x, y):
    right, up, ahead = rays(x, y)
    return Mock("StreamEye{}", "eye_data", "float32", 0, [], table(1000 * t, 1, 2, 3, -right, up, ahead, 3.5, 3.5))


def varjo(t, x, y):
    gaze = (~np.isnan(x), *rays(x, y), 0, 0, 0)
    eye = (*gaze, 0.3, 3.5, 11)
    rows = table(7, t, 0, 0, 1.6, 0, 0, 0.2, 0, *gaze, 63, *eye, *eye, 1, 1)
    return Mock("VarjoEyeTrackingLSL{}", "GazeData", "double64", 200, [], rows)


def pico(t, x, y):
    axes = [f"GazeRay{part}{axis}" for part in ("Origin", "Direction") for axis in "XYZ"]
    labels = ["Timestamp", "ConvergenceDistance", "ConvergenceDistanceIsValid", *axes, "GazeRayIsValid", "L", "R"]
    rows = table(t, 0, 0, 0, 0, 0, *rays(x, y), 1, np.isnan(x), np.isnan(x))
    return Mock("Unity.TobiiGaze{}", "Gaze", "float32", 60, labelled(labels), rows)


def generic(t, x, y):
    channels = [{"label": f"gaze {a}", "type": f"Screen{a.upper()}", "unit": "degrees"} for a in "xy"]
    return Mock("tracker{}", "Gaze", "double64", 500, channels, table(x, y))


MAKERS = (eyelink, questpro, tobii_pro, tobii_titta, tobii_engine, pupil_core, pupil_neon, pupil_neon_relay)
MAKERS += (gazepoint, smi, smi_glasses, vive, vive_ucsd, varjo, pico, eyelink_landmark, generic)
MOCKS = {make.__name__.replace("_", "-"): make for make in MAKERS}
