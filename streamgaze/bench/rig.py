"""A sender, a contender and a subscriber, each in its own process, all on loopback."""

import os
import subprocess
import sys
import tempfile
import uuid
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Self

import msgspec
import numpy as np
import zmq

from streamgaze.clock import now
from streamgaze.errors import StreamgazeError
from streamgaze.transport.address import free_address

TYPES = ("gaze", "saccade.start")
_PARTIES = (sys.executable, "-m", "streamgaze.bench.parties")
_LOOPBACK = (
    "[multicast]\nResolveScope = machine\nListenAddress = 127.0.0.1\nInterfaces = {127.0.0.1}\n"
    "[lab]\nKnownPeers = {127.0.0.1}\n"
    "[ports]\nIPv6 = disable\n[log]\nlevel = -3\n"
)
_START_S = 90.0  # a first run compiles
_SETTLE_S = 1.0


class _Stamp(msgspec.Struct):
    t_decided: float


class Rig:
    def __init__(self, rate_hz: float | None) -> None:
        """Without a rate, the caller is the sender of the stream `name`."""
        self.name, self.address = f"streamgaze-bench-{uuid.uuid4().hex[:8]}", free_address()
        self._stack = ExitStack()
        self.folder = Path(self._stack.enter_context(tempfile.TemporaryDirectory()))
        (self.folder / "lsl.cfg").write_text(_LOOPBACK)
        self._context: zmq.Context[zmq.Socket[bytes]] = zmq.Context()
        self._stack.callback(self._context.destroy, 0)
        if rate_hz:
            self._stack.enter_context(self.running([*_PARTIES, "sender", self.name, str(rate_hz)]))

    def relay(self) -> list[str]:
        return [*_PARTIES, "relay", self.name, self.address]

    def daemon(self, *options: str) -> list[str]:
        run = ("run", f"lsl:{self.name}", "--publish", self.address, "--plain", "--set", "source.wait_s=30")
        return [sys.executable, "-m", "streamgaze", *run, *options]

    @contextmanager
    def running(self, command: Sequence[str]) -> Iterator[subprocess.Popen[bytes]]:
        environment = os.environ | {"LSLAPICFG": str(self.folder / "lsl.cfg")}
        with (self.folder / "log").open("ab") as log, subprocess.Popen(command, env=environment, stderr=log) as process:
            try:
                yield process
            finally:
                process.terminate()

    def subscribe(self, *topics: str, address: str | None = None) -> zmq.Socket[bytes]:
        socket = self._context.socket(zmq.SUB)
        socket.connect(address or self.address)
        for topic in topics:
            socket.subscribe(topic)
        return socket

    def await_gaze(self, socket: zmq.Socket[bytes], process: subprocess.Popen[bytes]) -> None:
        """Wait until the contender has started and settled."""
        deadline = now() + _START_S
        while not socket.poll(100):
            if process.poll() is not None or now() > deadline:
                last_words = (self.folder / "log").read_text(errors="replace").strip().rpartition("\n")[2]
                raise StreamgazeError(f"the measurement did not start: {last_words or 'no gaze arrived'}")
        self.delays_ms(socket, _SETTLE_S)

    @staticmethod
    def delays_ms(socket: zmq.Socket[bytes], duration_s: float) -> dict[str, list[float]]:
        """For each message, the time from the push of the sample that decided it until it was received."""
        delays: dict[str, list[float]] = {name: [] for name in TYPES}
        decode, end = msgspec.msgpack.Decoder(_Stamp).decode, now() + duration_s
        socket.rcvtimeo = 5000
        while now() < end:
            try:
                topic = socket.recv()
            except zmq.Again as error:
                raise StreamgazeError("gaze stopped during the measurement; close other programs and retry") from error
            payload, arrival = socket.recv(), now()
            delays[topic.decode()].append(1000 * (arrival - decode(payload).t_decided))
        return delays

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()


def percentiles(delays: Sequence[float]) -> list[float]:
    """p50, p90, p99, p99.9 and the maximum."""
    values: list[float] = np.percentile(delays, (50, 90, 99, 99.9, 100)).tolist()
    return values
