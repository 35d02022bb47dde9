"""What runs on the device's side."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from streamgaze.profiles.matching import built_in
from tests.devices.mocks import QUEST_LABELS
from tests.devices.rig import Reader, unique
from tests.devices.stand_in_pylink import COUNT
from tests.support import PATIENCE_S

DRIVERS = Path(__file__).parents[2] / "drivers"
BRIDGE = [sys.executable, DRIVERS / "eyelink/eyelink_bridge.py"]


@pytest.mark.parametrize(
    ("mode", "said"), [([], ["GAZERES", "stopped", "closed"]), (["--listen"], ["broadcast", "closed"])]
)
def test_the_bridge_forwards_every_queued_sample_with_the_trackers_time(mode, said, tmp_path):
    shutil.copy(Path(__file__).with_name("stand_in_pylink.py"), tmp_path / "pylink.py")
    name, go = unique(), tmp_path / "go"
    environment = os.environ | {"PYTHONPATH": str(tmp_path), "STAND_IN_GO": str(go)}
    command = [*BRIDGE, *mode, "--name", name, "--screen-px", "1920x1080"]
    with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True) as bridge:
        try:
            with Reader(f"eyelink:{name}") as reader:
                go.touch()
                reader.until_received(COUNT)
        finally:
            bridge.terminate()
        assert re.findall("GAZERES|stopped|closed|broadcast", bridge.communicate(timeout=PATIENCE_S)[1]) == said
    assert bridge.returncode == 0
    t, left_x, right_x = reader.data[:, [0, 1, 5]].T
    np.testing.assert_allclose(np.diff(t), 0.0005, rtol=0.01)
    expected = np.where(np.arange(COUNT) == 7, np.nan, np.arange(COUNT) / 10 / 40)
    np.testing.assert_allclose(right_x, expected, atol=1e-3)
    assert np.isnan(left_x).all()


def test_the_bridge_names_the_package_that_it_needs(tmp_path):
    (tmp_path / "pylink.py").touch()
    done = subprocess.run(BRIDGE, env=os.environ | {"PYTHONPATH": str(tmp_path)}, capture_output=True, text=True)
    assert done.returncode == 1
    assert "SR Research's pylink" in done.stderr and "Traceback" not in done.stderr


def test_the_unity_sender_and_the_profile_agree_on_the_layout():
    code = (DRIVERS / "questpro/QuestProGazeSender.cs").read_text()
    labels = re.findall(r'"(\w+)"', re.search(r"Labels =\s*\{(.*?)\}", code, re.DOTALL)[1])
    assert labels == QUEST_LABELS
    assert all(labels[number] == role for role, number in built_in()["questpro"].channels.items())
    places = {
        name: labels[int(number)] for name, number in re.findall(r"(Left|Right|Head|Confidence|Valid) = (\d+)", code)
    }
    assert list(places.values()) == ["left_qx", "right_qx", "head_qx", "left_confidence", "left_valid"]
