import pytest

from tests.support import columns, simulated


@pytest.fixture(autouse=True)
def quick_look(monkeypatch):
    """These tests name their streams, so there is no need to wait for others that might also be meant."""
    monkeypatch.setattr("streamgaze.drivers.lsl.LOOK_S", 0.02)


@pytest.fixture(scope="session")
def gaze():
    """t, x and y of five seconds at 250 Hz, with blinks."""
    return columns(simulated(5, rate_hz=250, blinks_per_min=30, seed=3))[:3]
