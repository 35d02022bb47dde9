"""Writing a run to XDF, and reading it back exactly."""

from streamgaze.recording.parts import join_runs
from streamgaze.recording.playback import open_own_recording, open_run
from streamgaze.recording.recorder import Recorder

__all__ = ["Recorder", "join_runs", "open_own_recording", "open_run"]
