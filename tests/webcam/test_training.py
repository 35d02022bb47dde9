import numpy as np
import pytest

from streamgaze.drivers.webcam.network import IRIS, EyeNetwork, decode
from training.webcam.batches import cut
from training.webcam.render import render_eye


def test_the_shipped_weights_fit_the_training_renderer():
    rng, network = np.random.default_rng(99), EyeNetwork()
    views = cut(rng, [eye for eye in (render_eye(rng) for _ in range(90)) if eye.iris_seen == 1][:60])
    # Undo the standardisation to about a photograph's contrast.
    found = np.concatenate([network.read(40 * pair).points for pair in np.split(views.patches, 30)])
    assert np.median(np.linalg.norm(found - views.points, axis=2)[:, IRIS]) < 0.5


def test_training_and_tracking_decode_the_network_alike():
    torch = pytest.importorskip("torch")
    from training.webcam import train

    maps = np.random.default_rng(0).standard_normal((2, 17, 8, 12), np.float32)
    points, presence, log_error, _ = train.decode(torch.from_numpy(maps))
    reading = decode(maps)
    assert reading.points == pytest.approx(points.numpy(), abs=1e-4)
    assert reading.presence == pytest.approx(presence.sigmoid().numpy(), abs=1e-5)
    assert reading.error == pytest.approx(log_error.exp().numpy(), abs=1e-5)
