"""Which event types a subscriber wants."""

import difflib
from collections.abc import Iterable

from streamgaze.errors import StreamgazeError
from streamgaze.events import event_types


def wanted_types(names: Iterable[str] | None, gaze: bool) -> set[str]:
    """The types that names such as `saccade.end`, `saccade` or `saccade.*` stand for. None is all but `gaze`."""
    known = event_types()
    wanted = set(known) - {"gaze"} if names is None else set()
    for name in [names] if isinstance(names, str) else names or ():
        family = name.rstrip(".*")
        matches = {kind for kind in known if kind == family or kind.startswith(f"{family}.")}
        if not matches:
            families = sorted({kind.partition(".")[0] for kind in known})
            close = difflib.get_close_matches(name, [*known, *families], 1)
            hint = f"did you mean {close[0]!r}?" if close else f"choose from {', '.join(families)}"
            raise StreamgazeError(f"there is no event {name!r}; {hint}")
        wanted |= matches
    return wanted | {"gaze"} if gaze else wanted
