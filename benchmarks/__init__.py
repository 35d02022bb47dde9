"""Measurements beside peers. Importing this keeps LSL on loopback, for child processes too."""

import os
from pathlib import Path

os.environ["LSLAPICFG"] = str(Path(__file__).resolve().parents[1] / "tests" / "lsl_loopback.cfg")
