"""The capture thread, with a stand-in for OpenCV's device that the tests plug in and out."""

import json
import queue
import time

import cv2
import numpy as np
import pytest

from benchmarks.webcam_scene import draw, settings
from streamgaze.clock import now
from streamgaze.config import make_config
from streamgaze.drivers import open_source
from streamgaze.drivers.webcam import capture, open_calibrator
from streamgaze.errors import StreamgazeError
from tests.support import wait_for

FACE = draw((10, 5))[0]


class Device:
    def __init__(self):
        self.plugged, self.busy, self.stamp_ms, self.frames, self.is_open = True, False, 0.0, queue.Queue(), False

    def open(self, index):
        self.is_open = self.plugged
        return self.plugged

    def grab(self):
        self.image = None
        while self.plugged and not self.busy:
            try:
                self.image = self.frames.get(timeout=0.01)
                return True
            except queue.Empty:
                continue
        return False

    def retrieve(self):
        return True, self.image

    def get(self, _):
        return self.stamp_ms

    def set(self, *_):
        return True

    def release(self):
        self.is_open = False


@pytest.fixture
def device(monkeypatch, calibration, tmp_path):
    device = Device()
    monkeypatch.setattr(capture, "VIDEO_DEVICES", tmp_path)
    monkeypatch.setattr(cv2, "VideoCapture", lambda: device)
    monkeypatch.setattr(capture, "RETRY_S", 0.01)
    yield device
    device.plugged = False


def test_a_slow_reader_gets_the_newest_frame_with_the_time_of_its_capture(device):
    camera, start = capture.Camera(0, (640, 480), 30), now()
    for shade in range(5):
        device.frames.put(np.full((4, 4, 3), shade, np.uint8))
    wait_for(lambda: camera.dropped == 4)
    captured_by = now()
    frame = camera.read(1)
    assert frame.image[0, 0, 0] == 4 and start <= frame.t <= captured_by
    assert camera.read(0.01) is None
    device.plugged = False
    camera.close()
    wait_for(lambda: not device.is_open)


def test_the_drivers_own_stamp_is_used_when_it_is_on_our_clock(device, monkeypatch):
    monkeypatch.setattr(capture, "MAX_FRAME_AGE_S", 100)
    camera = capture.Camera(0, (640, 480), 30)
    device.stamp_ms = 1000 * (time.monotonic() - 20)
    device.frames.put(FACE)
    assert now() - camera.read(60).t == pytest.approx(20, abs=5)
    device.plugged = False
    camera.close()


def test_a_missing_busy_or_unplugged_camera_is_announced_and_retried(device, calibration):
    device.plugged = False
    with open_source("webcam", make_config({"source": {"calibration": calibration}})) as source:

        def announced(words):
            return wait_for(lambda: [alert for alert in source.read(0.01).alerts if words in alert.message])[0]

        def works_again():
            device.plugged, device.busy = True, False
            device.frames.put(FACE)
            chunk = wait_for(lambda: (chunk := source.read(0.01)).samples and chunk)
            assert chunk.samples.data[0, 1:3] == pytest.approx((10, 5), abs=2.5)
            assert [(alert.name, alert.active) for alert in chunk.alerts] == [("webcam.camera", False)]

        assert announced("camera 0 is missing").active
        assert not source.read(0.05).alerts
        device.plugged = device.busy = True
        announced("close other programs")
        works_again()
        device.plugged = False
        announced("camera 0")
        works_again()
        device.frames.put(FACE[:360])
        assert "640x360" in announced("calibrate again").message
        device.plugged = False


def test_a_calibration_holds_for_its_own_camera_only(device, calibration, tmp_path):
    def name(index, words):
        (tmp_path / f"video{index}").mkdir(exist_ok=True)
        (tmp_path / f"video{index}" / "name").write_text(words + "\n")

    path = tmp_path / "desk.json"
    path.write_text(json.dumps(json.loads(calibration.read_text()) | {"camera": {"index": 0, "name": "Desk"}}))
    config = make_config({"source": {"calibration": path}})
    device.plugged = False
    with pytest.raises(StreamgazeError, match=r"this is camera 1 but .* camera 0 \(Desk\)"):
        open_source("webcam:1", config)
    name(0, "Lid")
    with pytest.raises(StreamgazeError, match=r"this is camera 0 \(Lid\)"):
        open_source("webcam", config)
    name(2, "Desk")
    with open_source("webcam:2", config) as source:
        name(2, "Swapped")
        device.plugged = True
        device.frames.put(FACE)
        chunk = wait_for(lambda: (chunk := source.read(0.01)).samples and chunk)
        assert np.isnan(chunk.samples.data[0, 1:]).all()
        assert any("camera 2 (Swapped)" in alert.message for alert in chunk.alerts)
        device.plugged = False


def test_an_uncalibrated_camera_is_refused(device):
    device.frames.put(FACE)
    device.grab = lambda: setattr(device, "image", FACE) or time.sleep(0.01) or True
    with pytest.raises(StreamgazeError, match=r"^webcam:1 is not calibrated.*streamgaze calibrate webcam:1"):
        open_source("webcam:1", make_config({"source": {"wait_s": 60}}))
    wait_for(lambda: not device.is_open)


def test_calibrating_without_a_camera_says_so(device):
    device.plugged = False
    with pytest.raises(StreamgazeError, match="camera 0"):
        open_calibrator("", make_config(settings(source={"wait_s": 0.2})))
