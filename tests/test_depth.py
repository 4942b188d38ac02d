"""Layers from maps of depth and disparity."""

import numpy as np
import pytest
import shapes
from scipy import ndimage
from skimage import data

import figureground as fg


def rendered(seed=0):
    """The distance to slanted discs before a slanted wall, and each pixel's place from the back."""
    places = shapes.stacked(seed)
    rows, columns = np.indices(places.shape) / 96
    tilts = np.random.default_rng(seed).uniform(-0.04, 0.04, (2, 5))
    nearness = 0.2 + 0.1 * places + tilts[0, places] * rows + tilts[1, places] * columns
    return 1 / nearness, places


def agreement(cues, places):
    return np.mean(fg.segment(None, cues=cues, threads=1).regions().labels == places + 1)


@pytest.mark.parametrize("seed", range(3))
def test_slanted_planes_come_out_in_order(seed):
    depth, places = rendered(seed)
    assert agreement(fg.Cues.from_depth(depth), places) > 0.98


@pytest.mark.parametrize("unit", [1e-30, 1e-3, 1e3, 1e30])
def test_any_unit(unit):
    depth, _ = rendered()
    expected = fg.Cues.from_depth(depth)
    for cues in (fg.Cues.from_depth(unit * depth), fg.Cues.from_disparity(unit / depth)):
        np.testing.assert_allclose(cues.edges, expected.edges, atol=1e-3)
        np.testing.assert_allclose(cues.ownership, expected.ownership, atol=1e-2)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("hole", [0, np.nan, np.inf, -np.inf, np.ma.masked])
def test_holes_are_not_steps(hole):
    depth, places = rendered()
    holes = np.random.default_rng(0).random(depth.shape) < 0.1
    holes[2:12, 5:30] = True
    depth = np.ma.array(depth) if hole is np.ma.masked else depth
    depth[holes] = hole
    assert agreement(fg.Cues.from_depth(depth), places) > 0.97
    assert agreement(fg.Cues.from_disparity(depth), 4 - places) > 0.97


@pytest.mark.parametrize(
    "sensor",
    [
        lambda depth, _: np.uint16(1000 * depth),
        lambda depth, _: np.uint8(40 * depth),
        lambda depth, _: depth + 500,
        lambda depth, _: ndimage.gaussian_filter(depth, 1),
        lambda depth, rng: depth * rng.normal(1, 0.005, depth.shape),
    ],
    ids=["millimetres", "eight bits", "far away", "blurred", "noisy"],
)
def test_what_sensors_give(sensor):
    depth, places = rendered()
    cues = fg.Cues.from_depth(sensor(depth, np.random.default_rng(0)))
    labels = fg.segment(None, cues=cues, threads=1).regions().labels
    assert shapes.covering(labels, places) > 0.93
    assert np.mean((labels == 1) == (places == 0)) > 0.97


def test_disparity_may_be_negative():
    depth, places = rendered()
    assert agreement(fg.Cues.from_disparity(1 / depth - 0.47), places) > 0.98


@pytest.mark.parametrize("shape", [(1, 1), (1, 30), (2, 2), (3, 3), (40, 50)])
@pytest.mark.parametrize("slope", [0, 0.02, 3])
def test_one_plane_has_no_contours(shape, slope):
    rows, columns = np.indices(shape)
    assert fg.Cues.from_disparity(1 + slope * (rows + columns / 3)).edges.max() < 0.01


@pytest.mark.parametrize("levels", [8, 20])
def test_the_rounding_of_a_slanted_plane_makes_no_layers(levels):
    disparity = np.uint8(40 + levels * np.indices((120, 60))[0] / 120)
    assert len(fg.segment(None, cues=fg.Cues.from_disparity(disparity), threads=1).regions()) == 1


def test_the_photo_adds_contours_but_no_order():
    depth, places = rendered()
    stripe = (places == 0) & (np.indices(depth.shape)[0] >= 64)
    photo = shapes.painted(stripe.astype(int))
    plain, both = fg.Cues.from_depth(depth), fg.Cues.from_depth(depth, image=photo)
    assert plain.edges[63:65, :10].max() < 0.01 < 0.1 < both.edges[63:65, :10].max()
    np.testing.assert_array_equal(both.ownership, plain.ownership)


def test_a_real_stereo_pair():
    photo, _, disparity = (array[::2, ::2] for array in data.stereo_motorcycle())
    scene = fg.segment(photo, cues=fg.Cues.from_disparity(disparity), threads=1)
    regions = scene.regions()
    assert len(regions) < 300
    truth = np.where(np.isfinite(disparity), disparity, np.nan)
    for order in (scene.order, regions.mean_order[regions.labels]):
        true_step, step = (array[:, 12:] - array[:, :-12] for array in (truth, order))
        assert np.mean((true_step * step > 0)[abs(true_step) > 5]) > 0.9


@pytest.mark.parametrize(
    ("depth", "image", "message"),
    [
        (np.zeros((3, 3)), None, "all holes"),
        (-np.ones((3, 3)), None, "above zero"),
        (np.ones((3, 3, 3)), None, "depth has shape"),
        (np.ones(3), None, "depth has shape"),
        (np.ones((3, 3)), np.ones((3, 4)), "image has shape"),
    ],
)
def test_bad_maps(depth, image, message):
    with pytest.raises(ValueError, match=message):
        fg.Cues.from_depth(depth, image=image)


@pytest.mark.parametrize("graph", ["regions", "pixels"])
@pytest.mark.parametrize("ratio", [0.9, 0.8])
def test_a_fan_of_cards_rises_at_every_step(ratio, graph):
    """Each card touches the table too, so steps of one size could not all be right."""
    card = np.zeros((200, 300), int)
    for i in range(20):
        card[10 + 5 * i : 85 + 5 * i, 10 + 10 * i : 90 + 10 * i] = i + 1
    order = fg.segment(None, cues=fg.Cues.from_depth(ratio**card), graph=graph).order
    assert (np.diff(ndimage.mean(order, card, range(21))) > 0).all()
