"""The part of SR Research's pylink that the bridge uses: a 2000 Hz link whose samples come in one burst."""

import os
import sys
from collections import deque
from pathlib import Path

SAMPLE_TYPE, ENDFIX = 200, 8
RECORD_LINK_SAMPLES, RECORD_LINK_EVENTS = 4, 8
COUNT = 400


class Sample:
    def __init__(self, number):
        self.number = number

    def getTime(self):
        return 5000 + self.number // 2

    def getFlags(self):
        return 0x4000 | 2 * (self.number % 2)

    def isLeftSample(self):
        return False

    def isRightSample(self):
        return True

    def getRightEye(self):
        return self

    def getGaze(self):
        return (-32768.0, -32768.0) if self.number == 7 else (960 + self.number / 10, 540.0)

    def getPupilSize(self):
        return 900.0

    def getPPD(self):
        return 40.0, 40.0


class EyeLinkListener:
    def __init__(self, address=None):
        self._queue, self._sent, self._on = deque(), False, False

    def broadcastOpen(self):
        print("broadcast", file=sys.stderr)

    def resetData(self):
        self._queue.clear()

    def dataSwitch(self, flags):
        self._on = bool(flags & RECORD_LINK_SAMPLES)

    def getNextData(self):
        if self._on and not self._sent and Path(os.environ["STAND_IN_GO"]).exists():
            self._queue.extend([*map(Sample, range(100)), "an event", *map(Sample, range(100, COUNT))])
            self._sent = True
        self._item = self._queue.popleft() if self._queue else None
        return SAMPLE_TYPE if isinstance(self._item, Sample) else ENDFIX if self._item else 0

    def getFloatData(self):
        return self._item

    def trackerTime(self):
        return 5000 + COUNT / 2

    def isConnected(self):
        return True

    def close(self):
        print("closed", file=sys.stderr)


class EyeLink(EyeLinkListener):
    def setOfflineMode(self):
        self._on = False

    def sendCommand(self, command):
        print(command, file=sys.stderr)

    def startRecording(self, file_samples, file_events, link_samples, link_events):
        self._on = bool(link_samples)
        return 0

    def stopRecording(self):
        print("stopped", file=sys.stderr)
