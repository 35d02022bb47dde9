import math

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.auto.traces import detect, glide, lose, noise, pipeline, times
from tests.support import check_life_cycles


def unruly(seed, rate):
    """Saccades, pursuit, spikes, gaps of every length and uneven stamps, all on top of each other."""
    rng = np.random.default_rng(seed)
    t = times(3, rate)
    z = noise(t, rng.choice([0, 0.02, 0.3]), seed) + rng.choice([0, 15]) * np.sin(t * rng.uniform(1, 3))
    pupil = np.full(len(t), 1000.0)
    for start in rng.uniform(0, 3, rng.integers(25)):
        z = z + complex(*rng.normal(0, 4, 2)) * glide(t, start, rng.uniform(0.001, 0.1))
        pupil[(t > start) & (t < start + 0.08)] = rng.choice([1000, 1000, 500, 0, np.nan])
    z[rng.integers(len(t), size=3)] += 6
    for start in rng.uniform(-0.1, 3, rng.integers(12)):
        z = lose(z, t, start, np.exp(rng.uniform(-7, -0.3)))
    z[rng.random(len(t)) < rng.choice([0, 0, 0.2])] = np.nan
    kept = ~np.isnan(z) | (rng.random() < 0.7)
    t = t + rng.choice([0, 0.9]) * rng.random(len(t)) / rate
    return t[kept], z[kept], pupil[kept]


@settings(max_examples=300)
@given(st.integers(0, 10**6), st.sampled_from([15, 30, 90, 250, 1000, 3000]), st.booleans(), st.sampled_from([0, 0.05]))
def test_any_input_gives_sound_events_however_it_is_chunked(seed, rate, headset, min_fixation_s):
    t, z, pupil = unruly(seed, rate)
    config = {
        "geometry": {"headset": headset},
        "cleanup": {"jump_blinks": headset},
        "detector": {"min_fixation_s": min_fixation_s},
    }
    events = detect(t, z, pupil, **config)
    check_life_cycles(events)
    for event in events:
        assert all(math.isfinite(value) for value in event.to_dict().values() if isinstance(value, float)), event
    line, chunked = pipeline(**config), []
    for part in np.array_split(np.arange(len(t)), 60):
        chunked += line.push(t[part], z[part].real, z[part].imag, pupil[part])
    assert chunked + line.flush() == events
