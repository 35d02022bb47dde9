"""The ezmsg peer: an inlet, a unit that changes nothing, and a publisher, in one process.

Its graph server stays on loopback. Arguments: NAME ADDRESS.
"""

import asyncio
import sys
from collections.abc import AsyncGenerator

import ezmsg.core as ez
import msgspec
import pylsl
import zmq
from ezmsg.core.backendprocess import _DaemonThreadPoolExecutor

# ezmsg 3.9 overrides this with code for the thread pool of Python 3.13 and before, and so cannot start on 3.15.
del _DaemonThreadPoolExecutor._adjust_thread_count


class Inlet(ez.Unit):
    OUTPUT = ez.OutputStream(tuple)

    @ez.publisher(OUTPUT)
    async def pull(self) -> AsyncGenerator:
        inlet = pylsl.StreamInlet(pylsl.resolve_byprop("name", sys.argv[1])[0], max_chunklen=1)
        while True:
            yield self.OUTPUT, await asyncio.to_thread(inlet.pull_sample)


class Untouched(ez.Unit):
    INPUT = ez.InputStream(tuple)
    OUTPUT = ez.OutputStream(tuple)

    @ez.subscriber(INPUT)
    @ez.publisher(OUTPUT)
    async def forward(self, message: tuple) -> AsyncGenerator:
        yield self.OUTPUT, message


class Publisher(ez.Unit):
    INPUT = ez.InputStream(tuple)

    async def initialize(self) -> None:
        self.socket = zmq.Context().socket(zmq.PUB)
        self.socket.bind(sys.argv[2])

    @ez.subscriber(INPUT)
    async def send(self, message: tuple) -> None:
        (x, y, _), t = message
        payload = msgspec.msgpack.encode({"type": "gaze", "t": t, "t_decided": t, "x": x, "y": y})
        self.socket.send(b"gaze", zmq.SNDMORE)
        self.socket.send(payload)


if __name__ == "__main__":
    inlet, untouched, publisher = Inlet(), Untouched(), Publisher()
    ez.run(
        components={"INLET": inlet, "UNTOUCHED": untouched, "PUBLISHER": publisher},
        connections=((inlet.OUTPUT, untouched.INPUT), (untouched.OUTPUT, publisher.INPUT)),
        force_single_process=True,
    )
