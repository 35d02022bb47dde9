import os
import tempfile
import uuid
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

# Set before anything imports pylsl, and inherited by child processes: discovery stays on loopback.
# A session for each worker hides its streams from the tests that run beside it.
_scratch = tempfile.TemporaryDirectory()
_loopback = Path(__file__).with_name("lsl_loopback.cfg").read_text()
os.environ["LSLAPICFG"] = os.path.join(_scratch.name, "lsl_api.cfg")
Path(os.environ["LSLAPICFG"]).write_text(_loopback.replace("[lab]", f"[lab]\nSessionID = {uuid.uuid4().hex}"))
os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
    os.environ.setdefault(name, "1")

settings.register_profile(
    "quick", derandomize=True, database=None, deadline=None, max_examples=40, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def shared():
    """The folder of real recordings and reference scripts, which is not part of the repository."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not (folder / "data").is_dir():
        pytest.skip("the real recordings in ../shared are not here")
    return folder
