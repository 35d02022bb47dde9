#!/usr/bin/env python3
"""Forward every sample of an EyeLink's link to LSL, with the tracker's own time.

It needs only SR Research's pylink and pylsl, so this one file can be copied to the display computer.
"""

from __future__ import annotations

import argparse
import contextlib
import json
import re
import signal
import socket
import sys
import time
from typing import Any

# App-EyeLink's layout, so that whatever reads that outlet reads this one.
CHANNELS = (
    ("leftEyeX", "left", "ScreenX", "pixels"),
    ("leftEyeY", "left", "ScreenY", "pixels"),
    ("rightEyeX", "right", "ScreenX", "pixels"),
    ("rightEyeY", "right", "ScreenY", "pixels"),
    ("leftPupilArea", "left", "PupilSize", "tracker units"),
    ("rightPupilArea", "right", "PupilSize", "tracker units"),
    ("pixelsPerDegreeX", "both", "Resolution", "pixels per degree"),
    ("pixelsPerDegreeY", "both", "Resolution", "pixels per degree"),
    ("eyelink_timestamp", "both", "Time", "milliseconds"),
    ("LSL_timestamp", "both", "Time", "seconds"),
)
HALF_MS_FLAG = 0x0002  # SAMPLE_ADD_OFFSET: the second sample of a millisecond at 2000 Hz
IDLE_S = 0.0002
MAX_AGE_S = 10.0  # beyond it, the link's idea of the tracker's clock is not to be trusted
LINGER_S = 0.3  # an outlet that is destroyed at once takes its unsent samples with it


def make_outlet(pylsl: Any, name: str, screen_px: tuple[int, int] | None) -> Any:
    # The rate is the Host PC's to choose and can change between recordings, so none is declared.
    info = pylsl.StreamInfo(name, "Gaze", len(CHANNELS), 0.0, "double64", f"eyelink-{socket.gethostname()}")
    channels = info.desc().append_child("channels")
    for values in CHANNELS:
        channel = channels.append_child("channel")
        for index, key in enumerate(("label", "eye", "type", "unit")):
            channel.append_child_value(key, values[index])
    if screen_px:
        settings = json.dumps({"geometry": {"screen_px": screen_px}})
        info.desc().append_child("streamgaze").append_child_value("settings", settings)
    # With no rate, the buffer is counted in hundreds of samples: six minutes at 2000 Hz.
    return pylsl.StreamOutlet(info, max_buffered=7200)


def eye_values(eye: Any) -> tuple[float, float, float]:
    """x, y and pupil; zeros for an eye that is not tracked."""
    return (0.0, 0.0, 0.0) if eye is None else (*eye.getGaze(), eye.getPupilSize())


def forward_queued(link: Any, sample_type: int, outlet: Any, clock: Any) -> int:
    """Send what the link holds, oldest first, and say how many samples that was."""
    count = 0
    while kind := link.getNextData():
        if kind != sample_type:
            continue
        sample = link.getFloatData()
        t_ms = float(sample.getTime())
        if t_ms.is_integer() and sample.getFlags() & HALF_MS_FLAG:
            t_ms += 0.5
        left = eye_values(sample.getLeftEye() if sample.isLeftSample() else None)
        right = eye_values(sample.getRightEye() if sample.isRightSample() else None)
        age_s, now = (link.trackerTime() - t_ms) / 1000, clock()
        row = [*left[:2], *right[:2], left[2], right[2], *sample.getPPD(), t_ms, now]
        outlet.push_sample(row, now - age_s if 0 <= age_s < MAX_AGE_S else now)
        count += 1
    return count


@contextlib.contextmanager
def recording_link(pylink: Any, address: str) -> Any:
    """Take the tracker's one primary connection, and record over the link."""
    link = pylink.EyeLink(address)
    try:
        link.setOfflineMode()
        link.sendCommand("link_sample_data = LEFT,RIGHT,GAZE,GAZERES,AREA,STATUS")
        if link.startRecording(0, 0, 1, 0):
            raise RuntimeError("the tracker would not start recording; leave its set-up screens")
        yield link
    finally:
        if link.isConnected():
            link.stopRecording()
        link.close()


@contextlib.contextmanager
def listening_link(pylink: Any) -> Any:
    """Listen in on an experiment's connection, and change none of its settings."""
    link = pylink.EyeLinkListener()
    link.broadcastOpen()
    try:
        link.resetData()
        link.dataSwitch(pylink.RECORD_LINK_SAMPLES | pylink.RECORD_LINK_EVENTS)
        yield link
    finally:
        link.close()


def screen_size(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"([1-9]\d*)[xX]([1-9]\d*)", text)
    if not match:
        raise argparse.ArgumentTypeError("write it as WIDTHxHEIGHT, such as 1920x1080")
    return int(match[1]), int(match[2])


def main() -> str | None:
    """Returns what went wrong, if anything."""
    parser = argparse.ArgumentParser(description=__doc__)
    how = parser.add_mutually_exclusive_group()
    how.add_argument("--address", default="100.1.1.1", help="the Host PC (default: %(default)s)")
    how.add_argument("--listen", action="store_true", help="listen in on an experiment that is already connected")
    parser.add_argument("--name", default="EyeLink", help="the stream's name (default: %(default)s)")
    parser.add_argument("--screen-px", type=screen_size, metavar="WxH", help="tell receivers the screen's size")
    options = parser.parse_args()
    try:
        import pylink  # type: ignore[import-not-found]
        import pylsl

        sample_type = pylink.SAMPLE_TYPE
    except (ImportError, AttributeError, RuntimeError) as error:
        return f"{error}; install pylsl, and SR Research's pylink (the `pylink` on PyPI is another package)"

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    outlet = make_outlet(pylsl, options.name, options.screen_px)
    try:
        with listening_link(pylink) if options.listen else recording_link(pylink, options.address) as link:
            print(f"ready: forwarding to the LSL stream {options.name!r}; Ctrl+C stops", file=sys.stderr, flush=True)
            while forward_queued(link, sample_type, outlet, pylsl.local_clock) or link.isConnected():
                time.sleep(IDLE_S)
        return "the link to the tracker has closed; start the bridge again when it is back"
    except KeyboardInterrupt:
        return None
    except RuntimeError as error:
        return f"EyeLink: {error}; check the cable, and that the Host PC's software is running"
    finally:
        time.sleep(LINGER_S)


if __name__ == "__main__":
    sys.exit(main())
