import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

import figureground as fg
from figureground._base.native import core
from figureground.extraction.hair import matted
from figureground.extraction.window import Pyramid

SHAPE = (200, 260)
ROWS, COLUMNS = np.indices(SHAPE)
RADIUS = np.hypot(ROWS - 100, COLUMNS - 130)
BROWN, SKY = np.array((150, 80, 30)), np.array((90, 160, 230))


def composite(alpha):
    noise = np.random.default_rng(0).normal(0, 1, (*SHAPE, 3))
    return (SKY + alpha[..., None] * (BROWN - SKY) + noise).round().astype(np.uint8)


RAMP = np.clip((70 - RADIUS) / 20, 0, 1)
TRIMAP = np.select([RADIUS < 45, RADIUS > 75], [255, 0], 128).astype(np.uint8)


def test_it_recovers_the_alpha_of_a_composite():
    alpha = fg.matte(composite(RAMP), TRIMAP)
    assert (alpha.shape, alpha.dtype) == (SHAPE, np.float32)
    assert np.array_equal(alpha[TRIMAP != 128], TRIMAP[TRIMAP != 128] / 255)
    assert np.abs(alpha - RAMP)[TRIMAP == 128].mean() < 0.04


def test_both_kinds_of_trimap_and_any_threads_agree():
    photo = composite(RAMP)
    as_pymatting = fg.matte(photo, np.where(TRIMAP == 128, 0.5, TRIMAP / 255), threads=3)
    assert np.array_equal(as_pymatting, fg.matte(photo, TRIMAP, threads=1))


def test_a_trimap_with_nothing_unknown_is_the_matte():
    assert np.array_equal(fg.matte(composite(RAMP), np.uint8(255) * (RADIUS < 60)), RADIUS < 60)


@pytest.mark.parametrize("trimap", [TRIMAP[1:], np.full(SHAPE, np.nan), np.full(SHAPE, 0.5)])
def test_a_bad_trimap_is_named(trimap):
    with pytest.raises(ValueError, match="trimap"):
        fg.matte(composite(RAMP), trimap)


def test_the_error_on_a_photo_of_hair_is_a_fraction_of_a_hard_cut_s(data):
    path = sorted((data / "mattes/images").iterdir())[1]
    trimap, true = (
        np.asarray(Image.open(data / "mattes" / kind / path.name).convert("L"))
        for kind in ("trimaps", "alphas")
    )
    best_hard_cut = np.abs((true > 127) - true / 255).sum()
    assert np.abs(fg.matte(path, trimap) - true / 255).sum() < 0.75 * best_hard_cut


def test_extract_mattes_a_soft_edge_and_keeps_a_hard_one_crisp():
    soft = np.clip((62.5 - RADIUS) / 7, 0, 1)
    true = np.where(COLUMNS < 130, soft, np.clip(59.5 - RADIUS, 0, 1))
    cutout = fg.extract(composite(true), box=(55, 25, 205, 175))
    left, right = COLUMNS < 110, COLUMNS > 150
    error, unknown = np.abs(cutout.alpha - true), cutout.trimap == 128
    assert error[left].sum() < 0.75 * np.abs((true > 0.5) - true)[left].sum()
    assert error[right].max() < 0.2
    assert unknown[left].sum() > 2 * unknown[right].sum()
    colours = cutout.rgba()[cutout.alpha > 0.3, :3]
    assert np.abs(colours - BROWN).mean() < 8
    assert ndimage.label(cutout.mask)[1] == ndimage.label(~cutout.mask)[1] == 1


def matted_alpha(photo, mask):
    return matted(Pyramid(fg.read_image(photo)), mask, 1)[..., 3] / 255


@pytest.mark.parametrize(("zoom", "spokes", "length"), [(1, 24, 17), (8, 70, 6)])
def test_spokes_and_gaps_that_the_mask_smoothed_over_are_found(zoom, spokes, length):
    rows, columns = np.indices((200 * zoom, 260 * zoom)) / zoom
    radius, angle = np.hypot(rows - 100, columns - 130), np.arctan2(rows - 100, columns - 130)
    true = (radius < 55) | ((radius < 55 + length) & (np.sin(spokes * angle) > 0.3))
    mask = radius < 55 + 0.65 * length
    alpha = matted_alpha(np.uint8(np.where(true[..., None], BROWN, SKY)), mask)
    assert np.abs(alpha - true).sum() < 0.2 * (mask != true).sum()


def test_an_eye_of_the_ground_s_colour_stays_and_a_stray_patch_of_the_figure_s_does_not_come():
    eye, stray = np.hypot(ROWS - 85, COLUMNS - 130) < 6, np.hypot(ROWS - 40, COLUMNS - 70) < 5
    alpha = matted_alpha(composite(((RADIUS < 60) & ~eye) | stray), RADIUS < 60)
    assert (alpha[RADIUS < 57] == 1).all()
    assert not alpha[RADIUS > 63].any()


def test_a_linear_model_of_alpha_is_applied_to_each_pixel_of_its_box():
    photo, cells = composite(RAMP), np.zeros((20, 30, 7), np.float32)
    contrast = (BROWN - SKY) / 255
    mean = np.asarray(Image.fromarray(photo[20:180, 10:250]).reduce(8)) / 255
    cells[..., 1:4], cells[..., 4:] = contrast / (contrast @ contrast), mean
    cells[..., 0] = (mean - SKY / 255) @ cells[0, 0, 1:4]
    rgba = np.zeros((*SHAPE, 4), np.uint8)
    core.overlay_matte(cells, np.ones((20, 30)), 20, 10, 160, 240, photo, rgba, 2)
    assert np.abs(rgba[..., 3] / 255 - RAMP).max() < 0.05
    assert np.abs(rgba[RAMP > 0.2, :3] - BROWN).mean() < 5
