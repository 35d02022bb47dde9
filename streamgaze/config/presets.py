"""Named sets of settings."""

from typing import Any

from streamgaze.errors import StreamgazeError

PRESETS: dict[str, dict[str, Any]] = {
    # The detectors of the viewer-embeddings paper, for headsets.
    "vr": {
        "detector": {
            "method": "ivt-idt",
            "dispersion_deg": 1.0,
            "min_fixation_s": 0.05,
            "velocity_deg_s": 70.0,
            "min_saccade_s": 0.017,
            "max_saccade_s": 0.2,
        }
    },
    # GCT exactly as its paper ran it.
    "gct-paper": {"gct": {"lost": "impute", "object_min_fraction": 0.5}},
}


def preset(name: str) -> dict[str, Any]:
    if name not in PRESETS:
        raise StreamgazeError(f"there is no preset {name!r}; choose from {', '.join(PRESETS)}")
    return PRESETS[name]
