"""What a stimulus program pays for gaze, and how soon it hears of a trigger."""

import os
import subprocess
import sys
import time
import uuid
from collections.abc import Callable
from functools import partial

import numpy as np

import streamgaze as sg
from benchmarks.common import ROOT, Row, median_times, report
from streamgaze.clock import now
from streamgaze.config.areas import Circle
from streamgaze.config.core import SimSettings
from streamgaze.daemon.spawn import spawn
from streamgaze.drivers.replay import until
from streamgaze.drivers.simulator import random_saccades
from streamgaze.inputs.areas import ArmBoundary
from tests.support import free_address

FRAME_S, FRAMES = 1 / 120, 480
TRIGGER_S = 7.0
GOAL_US = 20.0


def call_us(call: Callable[[], object], pause_s: float, count: int) -> float:
    """The median cost of a call when the program is busy between calls, as it is while it draws."""
    costs = []
    for _ in range(count):
        resume = now() + pause_s
        while now() < resume:
            pass
        start = now()
        call()
        costs.append(now() - start)
    return 1e6 * float(np.median(costs))


def trigger_delays(client: sg.Client) -> str:
    """Fixation checks that hold at once give many firings, by the same path as any trigger."""
    delays, end = [], now() + TRIGGER_S
    while now() < end:
        if fired := client.arm_fixation(radius_deg=60, hold_s=0.005).wait(1):
            delays.append(1000 * (client.now() - fired.t_decided))
    return f"{np.median(delays):.2f} ms, p99 {np.percentile(delays, 99):.2f} ms"


def inlet_us() -> float:
    """The usual way without streamgaze: drain an LSL inlet each frame and keep the last sample."""
    os.environ["LSLAPICFG"] = str(ROOT / "tests" / "lsl_loopback.cfg")
    import pylsl

    name = f"bench-{uuid.uuid4().hex}"
    with subprocess.Popen([sys.executable, "-m", "streamgaze", "simulate", "--name", name]) as outlet:
        try:
            inlet = pylsl.StreamInlet(pylsl.resolve_byprop("name", name, timeout=60)[0])
            inlet.pull_sample(10)
            return call_us(lambda: inlet.pull_chunk()[0][-1:], FRAME_S, FRAMES)
        finally:
            outlet.terminate()


def live_rows() -> list[Row]:
    address = free_address()
    with spawn("sim", {}, address), sg.Client(address) as client:
        client.wait_gaze(120)
        framed, tight = call_us(client.latest_gaze, FRAME_S, FRAMES), call_us(client.latest_gaze, 0, 50_000)
        ages = []
        for _ in range(3):
            time.sleep(2)
            ages += [1000 * gaze.age_s] if (gaze := client.latest_gaze()) else []
        command = call_us(partial(client.mark, "x"), FRAME_S, 100)
        delays = trigger_delays(client)
    with sg.Client(source="sim") as client:
        local, local_delays = call_us(client.latest_gaze, FRAME_S, FRAMES // 2), trigger_delays(client)
    goal = f"under {GOAL_US:g} us"
    return [
        Row(
            "latest_gaze(), once a frame",
            f"{framed:.1f} us",
            f"pylsl inlet: {inlet_us():.1f} us",
            goal,
            framed < GOAL_US,
        ),
        Row("latest_gaze(), in a tight loop", f"{tight:.1f} us", "", goal, tight < GOAL_US),
        Row("latest_gaze(), once a frame, no daemon", f"{local:.1f} us", "", goal, local < GOAL_US),
        Row("age of the gaze after a 2 s pause, worst", f"{max(ages):.1f} ms", "", "current", max(ages) < 10),
        Row("a command's round trip", f"{command / 1000:.2f} ms"),
        Row("from a sample's stamp to trigger.wait() returning", delays),
        Row("the same with no daemon", local_delays),
    ]


def watching_rows() -> list[Row]:
    chunks = until(random_saccades(SimSettings()).chunks, 20)
    samples = np.concatenate([chunk.samples.data[:, :4] for chunk in chunks if chunk.samples]).tolist()
    grid = [Circle(name=f"{x} {y}", x=3 * x, y=2 * y, radius=1) for x in range(-5, 5) for y in range(-5, 5)]

    def push(areas: list[Circle], armed: bool) -> None:
        pipeline = sg.Pipeline({"stages": [], "areas": areas})
        if armed:
            pipeline.submit(ArmBoundary(0.0, id="far", x=60.0))
        for sample in samples:
            pipeline.push(*sample)

    jobs = {"nothing": ([], False), "an armed boundary": ([], True), "100 areas": (grid, False)}
    times = median_times({name: partial(push, *job) for name, job in jobs.items()})
    return [
        Row(f"a sample pushed alone, watching {name}", f"{1e6 * times[name] / len(samples):.1f} us") for name in jobs
    ]


def main() -> None:
    method = (
        f"The simulator at 1000 Hz with default stages, on loopback. Medians; frames are {1 / FRAME_S:g} a second. "
        "The inlet reads the simulator as an LSL outlet. Single samples go through the default detector alone."
    )
    report("client", "The client and triggers", method, live_rows() + watching_rows())


if __name__ == "__main__":
    main()
