import numpy as np
import pytest

from benchmarks.webcam_scene import film, grid, looks
from benchmarks.webcam_session import calibrate


@pytest.fixture(autouse=True)
def own_settings_folder(tmp_path, monkeypatch):
    for name in "HOME", "XDG_CONFIG_HOME", "APPDATA":
        monkeypatch.setenv(name, str(tmp_path))


@pytest.fixture(scope="session")
def calibration(tmp_path_factory):
    """The file from nine targets and a shake of the head."""
    folder = tmp_path_factory.mktemp("webcam")
    targets, counts = np.vstack([grid(9), (0, 0)]), [14] + [10] * 8 + [40]
    video = film(folder / "calibration.avi", looks(targets, counts, [0.2] * 9 + [1], speed=4))
    calibrate(video, targets, counts, folder / "calibration.json")
    return folder / "calibration.json"
