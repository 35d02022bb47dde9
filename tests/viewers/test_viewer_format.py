"""Users keep their results, so `format-1`, written from made-up gaze, must always be read alike. Never rewrite it."""

from pathlib import Path

import numpy as np
import pytest

from streamgaze.config.core import Geometry
from streamgaze.events.movements import BlinkEnd, FixationEnd, PsoEnd, PursuitEnd, SaccadeEnd
from streamgaze.viewers.directions import to_vectors
from streamgaze.viewers.fixations import Collector
from streamgaze.viewers.viewports import Surface

STORED = Path(__file__).with_name("format-1")
pytestmark = pytest.mark.usefixtures("torch")


def made_up(viewer):
    """Fixations from formulas, which no change to the simulator or a detector moves."""
    count = np.arange(6 + 4 * viewer)
    places = (5 + 3 * viewer) * np.exp(2.4j * count * (1 + count / 7))
    t = np.arange(0, 0.3 * len(count), 0.004)
    knots = np.column_stack((0.3 * count, 0.3 * count + 0.26)).ravel()
    gaze = np.interp(t, knots, places.repeat(2)) + 0.1 * np.exp(1j * (40 + viewer) * t) + 0.05 * np.sin(170 * t)
    collector = Collector(headset=True)
    collector.add_gaze(np.column_stack((t, gaze.real, gaze.imag)))
    for i, (here, before) in enumerate(zip(places, np.roll(places, 1), strict=True)):
        start, size = 0.3 * i, abs(here - before)
        move = (False, here.real, here.imag, before.real, before.imag)
        look = (0, 0, i, start + 0.01, start + 0.25 - 0.01 * (i % 4))
        events = [SaccadeEnd(0, 0, i, start - 0.04 + 0.002 * (i % 3), start, *move, size, 60 * size**0.6)] * (i > 0)
        events += [PsoEnd(0, 0, i, start, start + 0.01, *move, 0.3, 40)] * (i % 2)
        events += [BlinkEnd(0, 0, i, start - 0.04, start, False)] * (i == 4)
        collector.add_events([*events, PursuitEnd(*look, *move, 1, 5) if i == 3 else FixationEnd(*look, *move[:3])])
    fixations = collector.take()
    fixations.parts["visual"] = np.sin(np.outer(count + viewer, np.arange(5.0))).astype(np.float32)
    return fixations


def test_a_stored_result_gives_the_same_embeddings_and_groups():
    from streamgaze.viewers.embeddings import load_embeddings
    from streamgaze.viewers.groups import load_groups
    from streamgaze.viewers.model import load_model

    stored, vectors = load_embeddings(STORED), load_model(STORED).embed([made_up(viewer) for viewer in range(4)])
    np.testing.assert_allclose(vectors, stored.vectors, atol=3e-3)
    assert load_groups(STORED).nearest(vectors)[0].tolist() == [2, 2, 1, 1]


def test_stored_models_still_know_resnet_and_its_features(resnet):
    from streamgaze.viewers.pretrained import ResNet

    picture = (np.indices((180, 360)).prod(0)[..., None] // (40, 90, 200) % 256).astype(np.uint8)
    view = Surface(Geometry(headset=True), picture.shape, "").viewport(picture, to_vectors(40.0, -20.0, True), 60, 64)
    model = ResNet(resnet)
    assert model.fingerprint.hex().startswith("93f4c26c31450296")
    assert model.images([view])[0].reshape(4, -1).mean(1) == pytest.approx([0.02672, 0.024, 0.02062, 0.03425], rel=0.03)
