"""Finding streams on the network and reading their metadata."""

import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

from streamgaze.clock import now
from streamgaze.drivers.lsl.library import load_pylsl
from streamgaze.errors import StreamgazeError
from streamgaze.profiles.description import Description, parse_description

# liblsl asks known peers half a second after it has asked everyone, so a shorter look misses them.
LOOK_S = 0.8
NO_ANSWER = "it does not answer; let TCP ports 16572-16604 through its computer's firewall, or restart its sender"
_ANSWER_S = 2.0
_AT_ONCE = 16


@dataclass(frozen=True)
class Found:
    info: Any  # pylsl's handle, from which an inlet is made
    stream: Description
    answered: bool  # if not, the channels' metadata are missing


def ask(info: Any, timeout_s: float = _ANSWER_S) -> Found:
    """Fetch a stream's full metadata over a connection of its own, which also shows whether its sender is alive."""
    try:
        stream = parse_description(load_pylsl().StreamInlet(info, 1, recover=False).info(timeout_s).as_xml())
        # Another outlet may have taken over the port.
        if stream.uid == info.uid():
            return Found(info, stream, True)
    except (RuntimeError, StreamgazeError):
        pass
    brief = Description(
        info.name(),
        info.type(),
        info.channel_count(),
        source_id=info.source_id(),
        hostname=info.hostname(),
        uid=info.uid(),
    )
    return Found(info, brief, False)


class Survey:
    """Looks for streams in the background from the moment that it is made."""

    def __init__(self, peers: Sequence[str] = ()) -> None:
        self._resolver = load_pylsl(peers).ContinuousResolver()
        self._known: dict[str, Found] = {}
        self.started = now()

    def streams(self, after_s: float = LOOK_S) -> list[Found]:
        """What has been seen by `after_s` from the start, by name."""
        time.sleep(max(0.0, self.started + after_s - now()))
        present = {info.uid(): info for info in self._resolver.results()}
        new = [uid for uid in present if uid not in self._known or not self._known[uid].answered]
        with ThreadPoolExecutor(_AT_ONCE) as pool:
            self._known.update(zip(new, pool.map(ask, map(present.get, new)), strict=True))
        return sorted((self._known[uid] for uid in present), key=lambda found: (found.stream.name, found.stream.uid))


def _quoted(text: str) -> str:
    """An XPath string, which has no escapes."""
    return "concat('', '{}')".format(text.replace("'", "', \"'\", '"))


def find_called(name: str, enough: int = 1) -> list[Found]:
    """Look once for the streams that go by a name, and return as soon as there are `enough`."""
    query = " or ".join(f"{field}={_quoted(name)}" for field in ("name", "concat(name,'@',hostname)", "source_id"))
    return [ask(info) for info in load_pylsl().resolve_bypred(f"({query})", enough, LOOK_S)]


def find_successor(stream: Description, strangers: frozenset[str]) -> Found | None:
    """Look once for a lost stream or its restarted sender. `strangers` ran beside it, and so are someone else's."""
    terms = [f"name={_quoted(stream.name)}", f"hostname={_quoted(stream.hostname)}"]
    terms += [f"uid!={_quoted(uid)}" for uid in strangers]
    heirs = load_pylsl().resolve_bypred(" and ".join(terms), 1, LOOK_S)
    heirs = [info for info in heirs if info.source_id() == stream.source_id] or heirs
    found = ask(heirs[0]) if len(heirs) == 1 else None
    return found if found and found.answered else None
