"""Ten minutes at 2000 Hz over real LSL, from a sender that keeps being restarted."""

import argparse
import itertools
import json
import multiprocessing
import subprocess
import tempfile
import time
import uuid
from pathlib import Path

import numpy as np
import pyxdf

from benchmarks.common import Row, report
from streamgaze.offline import open_run
from streamgaze.pipeline import Pipeline
from streamgaze.transport.connection import Connection
from tests.support import free_address, running, simulated

RATE_HZ, PER_PUSH = 2000, 4


def send(name, source_id, first, count, sent):
    """Simulated gaze, and a channel that numbers the samples. It starts when the daemon has connected."""
    import pylsl

    gaze = np.concatenate([chunk.samples.data for chunk in simulated(10, rate_hz=RATE_HZ)])[:, 1:3]
    info = pylsl.StreamInfo(name, "Gaze", 3, RATE_HZ, "double64", source_id)
    info.set_channel_labels(["x", "y", "number"])
    info.set_channel_units(["degrees", "degrees", "count"])
    outlet = pylsl.StreamOutlet(info)
    assert outlet.wait_for_consumers(120)
    began = pylsl.local_clock()
    for start in range(0, count, PER_PUSH):
        index = np.arange(start, start + PER_PUSH)
        stamps = began + index / RATE_HZ
        time.sleep(max(0.0, stamps[-1] - pylsl.local_clock()))
        outlet.push_chunk(np.column_stack([gaze[index % len(gaze)], first + index]), stamps.tolist())
        sent.value = first + start + PER_PUSH
    time.sleep(0.5)


def run_senders(name, lives, life_s):
    """Senders end or are killed, and return with the same source id or a new one. Gives the numbers that each sent."""
    context = multiprocessing.get_context("spawn")
    sent, spans = context.RawValue("q", 0), []
    for life in range(lives):
        first, count, killed = sent.value, life_s * RATE_HZ, life % 2 == 1
        sender = context.Process(target=send, args=(name, f"{name}-{life // 3}", first, count * (1 + killed), sent))
        sender.start()
        try:
            while sender.is_alive() and not (killed and sent.value >= first + count):
                time.sleep(0.1)
        finally:
            sender.kill()
            sender.join()
        spans.append(range(first, sent.value))
        sent.value += PER_PUSH  # the push that a kill may have interrupted
    return spans


def never_arrived(spans, numbers):
    """How many samples went down with a killed sender, and how many are missing elsewhere."""
    with_sender = elsewhere = 0
    for life, span in enumerate(spans):
        own = numbers[(numbers >= span.start) & (numbers < span.stop)]
        tail = int(span.stop - 1 - own.max(initial=span.start - 1)) if life % 2 else 0
        with_sender, elsewhere = with_sender + tail, elsewhere + len(span) - len(own) - tail
    return with_sender, elsewhere


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="twelve seconds")
    lives, life_s = (4, 3) if parser.parse_args().quick else (10, 60)
    name, address = f"streamgaze-{uuid.uuid4().hex}", free_address()
    with tempfile.TemporaryDirectory() as folder:
        options = ("--record", folder, "--publish", address, "--set", "source.wait_s=120")
        with running(
            "run", f"lsl:{name}", *options, "--set", f"record.rotate_s={life_s * 1.3}", stderr=subprocess.DEVNULL
        ) as daemon:
            spans = run_senders(name, lives, life_s)
            time.sleep(1)
            with Connection(address, events=()) as connection:
                arrived = connection.request("status")["samples"]
                connection.request("stop")
            code = daemon.wait()
        paths = sorted(Path(folder).iterdir())
        streams = [stream for path in paths for stream in pyxdf.load_xdf(path)[0]]
        recording, config = open_run(paths, {})
        replayed = [event.to_dict() for event in Pipeline(config).run(recording.chunks)]

    def stored(stream_name):
        return [stream["time_series"] for stream in streams if stream["info"]["name"] == [stream_name]]

    numbers, rows = np.concatenate(stored(name))[:, 2], sum(map(len, stored("streamgaze.gaze")))
    events = [json.loads(text) for (text,) in itertools.chain(*stored("streamgaze.events"))]
    live = [{k: v for k, v in e.items() if k != "seq"} for e in events if e["type"] != "status" and not e.get("system")]
    whole = arrived == len(numbers) == rows and (np.diff(numbers) > 0).all() and code == 0
    # JSON has null for NaN, so both sides are compared as JSON.
    same = json.dumps(live) == json.dumps(replayed).replace("NaN", "null")
    with_sender, elsewhere = never_arrived(spans, numbers)
    results = [
        Row("Samples sent, and arrived", f"{sum(map(len, spans))} and {arrived}"),
        Row("Still in a sender when it was killed", str(with_sender)),
        Row("Missing elsewhere", str(elsewhere), goal="0", met=elsewhere == 0),
        Row(
            f"Raw samples in the {len(paths)} files, in order, none twice",
            str(len(numbers)),
            goal="all that arrived",
            met=whole,
        ),
        Row("Events from the files equal the live ones", f"{len(replayed)} and {len(live)}", goal="equal", met=same),
    ]
    method = (
        f"{lives} senders in turn, {life_s} s each at {RATE_HZ} Hz over LSL on loopback. Every second one is killed, "
        "and every third has a new source id. Files are read with pyxdf."
    )
    report("recording_lsl", "Recording through sender restarts", method, results)


if __name__ == "__main__":
    main()
