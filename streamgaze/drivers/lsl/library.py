"""Loading pylsl, with the user's own LSL configuration plus our additions."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from streamgaze.errors import StreamgazeError


def _user_configuration() -> str:
    """The file that liblsl would read."""
    places = (os.environ.get("LSLAPICFG", ""), "lsl_api.cfg", "~/lsl_api/lsl_api.cfg", "/etc/lsl_api/lsl_api.cfg")
    for place in places:
        path = Path(os.path.expanduser(place))
        if path.is_file():
            return path.read_text(encoding="utf-8-sig", errors="replace")
    return ""


def extend_configuration(text: str, peers: Sequence[str]) -> str:
    """Add known peers, and silence liblsl's log unless the user has set its level. Every other line stays.

    A key must not appear twice, or liblsl would drop the whole configuration for its defaults.
    """
    lines, section, known, has_level = [], "", [], False
    for line in text.splitlines():
        key, _, value = (part.strip() for part in line.partition("="))
        if key.startswith("["):
            section = key.strip("[]")
        has_level |= (section, key) == ("log", "level")
        if (section, key) == ("lab", "KnownPeers"):
            known += [peer.strip() for peer in value.strip("{}").split(",") if peer.strip()]
        else:
            lines.append(line)
    if known or peers:
        lines += ["[lab]", f"KnownPeers = {{{', '.join(dict.fromkeys([*known, *peers]))}}}"]
    if not has_level:
        lines += ["[log]", "level = -3"]
    return "\n".join(lines) + "\n"


def load_pylsl(peers: Sequence[str] = ()) -> Any:
    """liblsl reads its configuration once a process, so the first use of LSL has to bring the peers."""
    first = "pylsl" not in sys.modules
    try:
        import pylsl
    except (ImportError, RuntimeError, OSError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise StreamgazeError(
            f"LSL cannot be loaded ({cause}); install liblsl (conda install -c conda-forge liblsl, or a release from "
            "github.com/sccn/liblsl) and set PYLSL_LIB to its file. Files and the simulator work without it"
        ) from error
    if first or peers:
        try:
            pylsl.set_config_content(extend_configuration(_user_configuration(), peers))
        except NotImplementedError as error:
            if peers:
                raise StreamgazeError(
                    "--peer needs liblsl 1.17.7 or later; upgrade it, or add the peer to KnownPeers in lsl_api.cfg"
                ) from error
    return pylsl
