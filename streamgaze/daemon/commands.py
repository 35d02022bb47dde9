"""What the daemon can be asked, whether by socket or from the same process."""

from collections.abc import Callable
from typing import Any

import msgspec
import numpy as np

from streamgaze import __version__
from streamgaze.clock import now
from streamgaze.config.base import Finite
from streamgaze.config.explain import allowed_words
from streamgaze.daemon.loop import Loop
from streamgaze.daemon.recordings import Recordings
from streamgaze.errors import StreamgazeError
from streamgaze.inputs import Drift, Input, input_types
from streamgaze.ring import X, Y
from streamgaze.source import Chunk
from streamgaze.sphere import to_plane

MAX_PENDING_INPUTS = 10_000
MAX_AHEAD_S = 86_400.0
_DRIFT_WINDOW_S, _DRIFT_STEADY_DEG, _MAX_DRIFT_DEG = 0.2, 1.0, 10.0


class _Nothing(msgspec.Struct, forbid_unknown_fields=True):
    pass


class _Name(_Nothing):
    name: str | None = None


class _Point(_Nothing):
    x: Finite | None = None
    y: Finite | None = None


class Commands:
    """`handle` is called by one thread at a time, never the loop's."""

    def __init__(self, loop: Loop, recordings: Recordings) -> None:
        self._loop = loop
        self._own: dict[str, tuple[type, Callable[[Any], Any]]] = {
            "time": (_Nothing, lambda _: {"t": now()}),
            "status": (_Nothing, lambda _: loop.call(loop.publish_status).to_dict()),
            "state": (_Nothing, lambda _: loop.call(self._state) | {"settings": loop.config}),
            "drift.correct": (_Point, self._correct_drift),
            "record.start": (_Name, lambda request: recordings.start(request.name)),
            "record.stop": (_Nothing, lambda _: recordings.stop()),
            "stop": (_Nothing, lambda _: loop.stop() or {}),  # type: ignore[func-returns-value]
        }
        self._inputs = {name: kind for name, kind in input_types().items() if name not in ("tick", "pause")}

    def handle(self, request: dict[str, Any]) -> dict[str, Any]:
        name = request.get("type")
        if not isinstance(name, str) or name not in self._own | self._inputs:
            choices = ", ".join([*self._own, *self._inputs])
            raise StreamgazeError(f"there is no command {str(name)[:40]!r}; give a `type` from {choices}")
        fields = {key: value for key, value in request.items() if key != "type"}
        try:
            if name in self._own:
                kind, run = self._own[name]
                reply: dict[str, Any] = msgspec.to_builtins(run(msgspec.convert(fields, kind)))
                return reply
            item = msgspec.convert(fields if fields.get("t") is not None else fields | {"t": now()}, self._inputs[name])
        except msgspec.ValidationError as error:
            words = allowed_words(error, self._inputs[name]) if name in self._inputs else ""
            remedy = f"; choose from {words}" if words else ""
            raise StreamgazeError(f"bad `{name}` command: {str(error)[:200]}{remedy}") from error
        return {"t": self._loop.call(lambda: self._submit(item))}

    def _submit(self, item: Input) -> float:
        loop = self._loop
        if item.t > now() + MAX_AHEAD_S:
            raise StreamgazeError("`t` is over a day ahead; give it on the daemon's clock, or leave it out for now")
        if loop.pipeline.pending_count >= MAX_PENDING_INPUTS:
            raise StreamgazeError(f"{MAX_PENDING_INPUTS} commands are waiting for samples; check the source")
        item = msgspec.structs.replace(item, t=loop.sample_time(item.t))
        loop.pipeline.check(item)  # before the recorder sees it
        loop.take(Chunk(inputs=[item]))
        return item.t

    def _state(self) -> dict[str, Any]:
        loop = self._loop
        state = {
            "version": __version__,
            "run_id": loop.run_id,
            "source": loop.source.name,
            "recording": loop.recorder.status() if loop.recorder else None,
        }
        for part in (loop.situation.describe(), *(stage.state() for stage in loop.pipeline.stages)):
            state |= part
        plain: dict[str, Any] = msgspec.to_builtins(state)  # a copy, since the loop goes on
        return plain

    def _correct_drift(self, point: _Point) -> dict[str, Any]:
        loop = self._loop
        rows, target, stalled = loop.call(
            lambda: (loop.pipeline.recent(_DRIFT_WINDOW_S), loop.situation.target, "stalled" in loop.situation.alerts)
        )
        x, y = (target.x, target.y) if point.x is None and point.y is None and target else (point.x, point.y)
        if x is None or y is None:
            raise StreamgazeError("there is no target to correct towards; set one, or give x and y")
        gaze = rows[np.isfinite(rows[:, X])][:, [X, Y]]
        if stalled or 2 * len(gaze) <= len(rows):
            raise StreamgazeError("there is no gaze to correct; try again when the eyes are tracked")
        headset = int(loop.config.geometry.headset)
        offsets = np.array(
            [to_plane(x, y, at_x, at_y, headset) for at_x, at_y in gaze[:: 1 + len(gaze) // 50].tolist()]
        )
        dx, dy = (-np.median(offsets, axis=0)).tolist()
        if np.percentile(np.hypot(*(offsets + np.array([dx, dy])).T), 80) > _DRIFT_STEADY_DEG:
            raise StreamgazeError("the gaze is moving; try again while the participant looks at the point")
        if np.hypot(dx, dy) > _MAX_DRIFT_DEG:
            raise StreamgazeError(f"the gaze is {np.hypot(dx, dy):.0f} degrees off, which is no drift; calibrate again")
        return {"t": loop.call(lambda: self._submit(Drift(now(), dx, dy))), "dx": dx, "dy": dy}
