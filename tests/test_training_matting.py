import importlib.util
import os

import numpy as np
import pytest
from PIL import Image
from skimage import data

from figureground._base.native import core
from figureground.models import matting

if not importlib.util.find_spec("timm") and not os.environ.get("FIGUREGROUND_NO_SKIPS"):
    pytest.skip("needs the train extra", allow_module_level=True)

import torch

from figureground.training import export
from figureground.training.matting import network, scenes, train
from figureground.training.objects import strands
from figureground.training.objects.corpus import Photo

DISC = np.hypot(*(np.indices((128, 128)) - 64)) < 35


@pytest.fixture
def photos(tmp_path):
    pixels = np.where(DISC[..., None], np.uint8((200, 60, 40)), np.uint8((40, 80, 170)))
    Image.fromarray(pixels).save(tmp_path / "photo.png")
    Image.fromarray(DISC).save(tmp_path / "mask.png")
    return [Photo(tmp_path / "photo.png", tmp_path / "mask.png")]


def test_the_package_computes_the_alpha_that_was_trained():
    deployed = network.Deployed(network.MattingNetwork()).eval()
    export.load_weights(deployed, matting.shipped())
    pixels = data.astronaut()[:128, 160:288].copy()
    inputs = pixels, DISC.view(np.uint8), matting.colour_evidence(pixels, DISC)
    with torch.no_grad():
        cells = deployed(*map(torch.tensor, inputs)).permute(2, 0, 1)[None]
        trained = network.alpha(cells, torch.tensor(pixels).permute(2, 0, 1)[None] / 255)
    rgba = np.zeros((128, 128, 4), np.uint8)
    found = matting.predict(pixels, DISC, 1)
    core.overlay_matte(found, np.ones((64, 64)), 0, 0, 128, 128, pixels, rgba, 1)
    assert np.abs(rgba[..., 3] / 255 - trained[0, 0].clamp(0, 1).numpy()).max() < 0.025


@pytest.mark.parametrize("growth", [strands.FUR, strands.HAIR, strands.LEAVES])
def test_strands_leave_the_body_and_are_premultiplied(growth):
    white = np.ones((128, 128, 3), np.float32)
    colours, alpha = strands.grown(white, DISC, growth, 20, np.random.default_rng(1))
    assert alpha[~DISC].sum() > 10
    assert (colours <= alpha[..., None]).all()


def test_a_made_up_photo_has_the_figure_s_colour_where_its_alpha_says(photos):
    for seed in range(6):
        scene = scenes.made_up(photos, np.random.default_rng(seed))
        red, _, blue = np.median(scene.pixels[scene.alpha == 255], axis=0)
        assert red > 2 * blue
        assert (scene.mask == (scene.alpha > 127)).mean() > 0.85


def test_training_moves_alpha_towards_the_truth(photos, tmp_path):
    pixels, rough = photos[0].pixels(), np.roll(DISC, 2, axis=1)
    inputs = {"mask": rough.view(np.uint8), "evidence": matting.colour_evidence(pixels, rough)}
    errors = []
    for steps in (1, 40):
        fitted = train(
            photos, draws=6, steps=steps, checkpoint=tmp_path / str(steps), progress=False
        )
        alpha = fitted.run(1, image=pixels, **inputs)[0][..., 0].clip(0, 1)
        errors.append(np.abs(alpha - core.resize(DISC, 64, 64, 1)).sum())
    assert errors[1] < 0.9 * errors[0]
