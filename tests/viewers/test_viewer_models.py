"""Training, the pretrained models, and what they recover."""

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

from streamgaze.config import make_config
from streamgaze.errors import StreamgazeError
from streamgaze.viewers.fixations import Fixations
from streamgaze.viewers.progress import Progress
from streamgaze.viewers.recipe import Recipe
from streamgaze.viewers.scanpaths import Scanpath

pytestmark = pytest.mark.usefixtures("torch", "cache")
QUIET = Progress(quiet=True)
HEADSET = {"geometry": {"units": "deg", "headset": True}}


def recovered(planted, **recipe):
    from streamgaze.viewers import study

    folder, truth = planted
    recordings = study.Recordings([folder / "gaze"], HEADSET, folder / "rooms", "^[^_]+")
    found = {
        row.viewer: row.group for row in study.train(recordings, Recipe(length=16, **recipe), QUIET, 2, 10).viewers()
    }
    return adjusted_rand_score(list(truth.values()), [found[name] for name in truth])


def test_planted_types_are_found_by_what_they_look_at_and_not_by_where(planted, resnet):
    assert recovered(planted, parts=("coordinates", "visual"), resnet=resnet, viewport_px=64) >= 0.8
    assert recovered(planted, parts=("coordinates",)) < 0.5


def test_planted_types_are_found_by_the_names_of_areas(planted, tiny_clip):
    assert recovered(planted, parts=("text",), clip=tiny_clip) >= 0.8


def test_the_transformer_learns_what_no_mean_shows(torch):
    """Two kinds of viewer look at the same places, in opposite orders."""
    from streamgaze.viewers.training import train_encoder

    rng = np.random.default_rng(0)

    def scanpath(kind):
        x = np.sort(rng.normal(0, 0.2, 8))[:: 1 - 2 * kind]
        parts = {"coordinates": np.column_stack((x, 0 * x, np.sqrt(1 - x * x))), "dynamics": np.zeros((8, 6))}
        return Fixations(np.arange(8.0), np.ones(8), {name: part.astype(np.float32) for name, part in parts.items()})

    def agreement(steps):
        paths = [Scanpath(str(i % 2), "", "", scanpath(i % 2), None) for i in range(100)]
        encoder = train_encoder(paths, Recipe(("coordinates",), length=8), steps)
        vectors = encoder(encoder.batch([scanpath(i % 2) for i in range(100)])).detach().cpu().numpy()
        side = vectors[50:] @ (vectors[1:50:2].mean(0) - vectors[:50:2].mean(0)) > 0
        return np.mean(side == np.arange(50) % 2)

    assert agreement(0) < 0.7 and agreement(200) > 0.9


def test_clip_chooses_among_labels_as_its_own_forward_pass_does(torch, tiny_clip):
    from transformers import AutoTokenizer, CLIPImageProcessorPil, CLIPModel

    from streamgaze.viewers.pretrained import Clip

    views = list(np.random.default_rng(0).integers(0, 256, (3, 32, 32, 3), np.uint8))
    labels = ["door", "stained glass"]
    text = AutoTokenizer.from_pretrained(tiny_clip)(
        [f"a photo of {x}" for x in labels], padding=True, return_tensors="pt"
    )
    pixels = CLIPImageProcessorPil(do_resize=False, do_center_crop=False)(views, return_tensors="pt")
    with torch.no_grad():
        theirs = CLIPModel.from_pretrained(tiny_clip)(**text, **pixels)
    clip = Clip(tiny_clip)
    expected = (theirs.logits_per_image.softmax(1) @ theirs.text_embeds).numpy()
    np.testing.assert_allclose(clip.choose(clip.images(views), labels), expected, atol=1e-4)


def test_a_fingerprint_goes_by_the_weights_and_not_by_their_order(tiny_clip):
    from streamgaze.viewers.pretrained import Clip

    clip, reordered, changed = (Clip(tiny_clip) for _ in range(3))
    reordered._model._modules = dict(reversed(reordered._model._modules.items()))
    changed._model.logit_scale.data += 1
    assert clip.fingerprint == reordered.fingerprint != changed.fingerprint


def test_a_wrong_model_is_refused(tiny_clip, tmp_path):
    from streamgaze.viewers.pretrained import Clip, ResNet

    with pytest.raises(StreamgazeError, match="--clip"):
        Clip(str(tmp_path))
    with pytest.raises(StreamgazeError, match="--resnet"):
        ResNet(tiny_clip)


def test_fixations_get_the_frames_of_their_own_time(tiny_clip, tmp_path):
    import cv2

    from streamgaze.viewers.features import Featurer
    from streamgaze.viewers.stimuli import Stimuli

    writer = cv2.VideoWriter(str(tmp_path / "a.avi"), cv2.VideoWriter.fourcc(*"MJPG"), 1, (64, 32))
    for colour in ((255, 0, 0), (0, 0, 255)):
        writer.write(np.full((32, 64, 3), colour, np.uint8))
    writer.release()
    ahead = {"coordinates": np.tile(np.float32([0, 0, 1]), (4, 1))}
    fixations, config = Fixations(np.arange(4) + 9.5, np.ones(4), ahead), make_config(HEADSET)
    recipe = Recipe(("text",), clip=tiny_clip, labels=("red", "blue"))
    paths = [Scanpath("v", "r", "", fixations, config, onset=onset) for onset in (10.0, 11.0, np.nan)]
    early, late = (path.fixations for path in Featurer(recipe, Stimuli(tmp_path / "a.avi")).add(paths, QUIET))
    assert (early.t.tolist(), late.t.tolist()) == ([10.5, 11.5], [11.5, 12.5])
    np.testing.assert_allclose(early.parts["text"], late.parts["text"], atol=1e-5)
    assert not np.allclose(*early.parts["text"], atol=1e-3)


def test_real_recordings_of_real_pictures_go_through_resnet(shared, resnet):
    from streamgaze.viewers import study

    folder = shared / "data" / "gaze"
    files = [folder / "lund2013" / f"{name}.csv.gz" for name in ("TH34_img_Europe", "UH21_img_Rome", "UH47_img_Europe")]
    screen = {"geometry": {"screen_px": (1024, 768), "screen_mm": (380, 300), "distance_mm": 670}}
    recipe = Recipe(("visual",), length=12, viewport_px=64, resnet=resnet)
    result = study.train(study.Recordings(files, screen, folder / "lund2013_stimuli"), recipe, QUIET, 2, steps=1)
    assert {row.viewer: row.group for row in result.viewers()}["UH21_img_Rome"] == 2
    assert set(result.embeddings.backdrops) == {"Europe", "Rome"}
    assert result.goes_by_scene()
