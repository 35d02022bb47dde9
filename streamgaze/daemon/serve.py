"""A whole daemon process: sockets, source, recorder, signals and the loop."""

import gc
import logging
import os
import signal
import sys
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack, closing, nullcontext
from pathlib import Path

from streamgaze.config import Settings
from streamgaze.daemon.control import ControlThread
from streamgaze.events.movements import BlinkEnd, FixationEnd, SaccadeEnd
from streamgaze.transport.publisher import Publisher
from streamgaze.transport.server import Server

log = logging.getLogger("streamgaze")

_SWITCH_S = 0.0002  # how long another thread may keep the hot one waiting


def serve(
    name: str,
    settings: Settings,
    server: Server,
    record: Path | None = None,
    duration_s: float | None = None,
    view: Callable[[], AbstractContextManager[object]] = nullcontext,
) -> bool:
    """Run until told to stop. It takes over the process. False if a recording is missing something or was held up."""
    # A pool of library threads would only compete with the hot one. This has to precede their import.
    for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "POLARS_MAX_THREADS"):
        os.environ.setdefault(variable, "1")
    from streamgaze.compiled import announce_compiling
    from streamgaze.daemon.commands import Commands
    from streamgaze.daemon.loop import Loop
    from streamgaze.daemon.recordings import Recordings
    from streamgaze.daemon.start import open_warm

    with ExitStack() as stack:
        control = stack.enter_context(ControlThread(server.control))
        with announce_compiling():
            source, config = open_warm(name, settings)
        stack.enter_context(source)
        loop = Loop(source, config, Publisher(server))
        for stage in loop.pipeline.stages:
            stage.warm_up()
        if config.lsl.events_outlet:
            from streamgaze.drivers.lsl.outlet import EventOutlet

            loop.outbox.also.append(stack.enter_context(closing(EventOutlet(config.lsl.events_outlet))).events)
        for signal_name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK"):
            number = getattr(signal, signal_name, None)
            if number and (signal_name != "SIGHUP" or signal.getsignal(number) != signal.SIG_IGN):  # respect nohup
                signal.signal(number, lambda *_: loop.stop())
        recordings = stack.enter_context(closing(Recordings(loop, record)))
        for note in source.notes:
            log.info("%s", note)
        log.info(
            "publishing %s on %s%s", source.name, server.endpoints.events, f", recording to {record}" * bool(record)
        )
        control.handle = Commands(loop, recordings).handle
        gc.freeze()  # start-up's objects need never be looked at again
        sys.setswitchinterval(_SWITCH_S)
        with view():
            loop.run(duration_s)
        counts = (loop.outbox.sent[kind] for kind in (FixationEnd, SaccadeEnd, BlinkEnd))
        log.info(
            "stopped after %d samples: %d fixations, %d saccades, %d blinks",
            loop.pipeline.samples_seen,
            *counts,
        )
    return recordings.complete and not recordings.held_up
