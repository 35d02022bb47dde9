"""A sender so fast that its reader changes to larger packets."""

import threading
from types import SimpleNamespace

import numpy as np
import pytest

from streamgaze.drivers.lsl import flood
from tests.devices.rig import (
    Reader,
    numbered,
    numbers_read,
    outlet_of,
    steady,
    unique,
)
from tests.support import PATIENCE_S, wait_for


@pytest.mark.parametrize(("pulls", "probes"), [(10, 0), (1000, 1)], ids=["burst", "flood"])
def test_only_a_lasting_flood_makes_us_subscribe_again_and_not_over_and_over(monkeypatch, pulls, probes):
    clock, opened = [0.0], []
    monkeypatch.setattr(flood, "now", lambda: clock[0])
    monkeypatch.setattr(flood, "Inlet", lambda *_: SimpleNamespace(open=lambda: opened.append(1)))
    watcher = flood.FloodWatch(None, 10.0)
    for pull in range(pulls):
        clock[0] = pull / 500
        watcher.count(1000)
        watcher.finish()
    assert len(opened) == probes


def flood_at_once(monkeypatch, rows=40):
    quick = {"_FLOOD_HZ": 0.0, "_FLOOD_ROWS": rows, "_LASTING_S": 0.05, "_LULL_S": PATIENCE_S, "_REST_S": 0.0}
    for name, value in quick.items():
        monkeypatch.setattr(flood, name, value)


@pytest.mark.parametrize("rate_hz", [1000, 0])
def test_a_flood_changes_to_larger_packets_with_no_sample_lost_or_repeated(monkeypatch, rate_hz):
    flood_at_once(monkeypatch)
    _, mock = steady(1)
    mock.rate_hz = rate_hz
    outlet, done, sent = outlet_of(mock, name := unique()), threading.Event(), [0]

    def send():
        while not done.wait(0.005):
            outlet.push_chunk(numbered(sent[0], 10))
            sent[0] += 10

    sender = threading.Thread(target=send)
    with Reader(f"lsl:{name}") as reader:
        first = reader.source._link._inlet
        sender.start()
        try:
            reader.until(lambda: reader.source._link._inlet is not first)
            reader.until_received(reader.received + 100)
        finally:
            done.set()
            sender.join()
        reader.until_received(sent[0])
    np.testing.assert_allclose(numbers_read(reader), range(sent[0]))


def test_a_flood_from_a_sender_that_holds_samples_back_stays_at_a_sample_a_packet(monkeypatch):
    flood_at_once(monkeypatch, rows=256)
    outlet = outlet_of(steady(1)[1], name := unique(), chunk_size=120)
    with Reader(f"lsl:{name}") as reader:
        for first in range(0, 3030, 101):
            outlet.push_chunk(numbered(first, 101), pushthrough=False)
            wait_for(lambda: reader.source._link.waiting == 101)
            reader.read()
    np.testing.assert_allclose(numbers_read(reader), range(3030))
