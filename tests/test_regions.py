"""Regions in users' own tools."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
import scenes
import shapes
from PIL import Image
from skimage import measure

import figureground as fg


@pytest.fixture(scope="module", params=["whole", "masked"])
def scene(request):
    depth = shapes.stacked()
    mask = np.ones(depth.shape, bool)
    mask[30:34, :40] = mask[:, 88] = request.param == "whole"
    cues = shapes.true_cues(depth)
    clutter = 0.2 * np.random.default_rng(0).random(depth.shape)
    cues = fg.Cues(np.maximum(cues.edges, clutter), cues.ownership)
    return fg.segment(shapes.painted(depth), cues=cues, mask=mask, threads=1)


def test_the_table_is_regionprops(scene):
    regions = scene.regions(n_regions=30)
    table = regions.table()
    properties = measure.regionprops(regions.labels, np.dstack([scene.image, scene.order]))
    assert regions.labels.dtype == np.int32
    assert len(properties) == len(regions) == 30
    for row, region in enumerate(properties):
        entry = {name: column[row] for name, column in table.items()}
        assert (entry["label"], entry["area"]) == (region.label, region.area)
        assert (entry["top"], entry["left"], entry["bottom"], entry["right"]) == region.bbox
        means = [entry[name] for name in ("red", "green", "blue", "order")]
        np.testing.assert_allclose(means, region.intensity_mean, rtol=1e-4, atol=1e-5)
        assert regions.at(*region.coords[0]) == region.label
        assert regions.mean_order[region.label] == entry["order"]


def test_adjacency_is_that_of_the_pixels(scene):
    regions, ucm2 = scene.regions(n_regions=30), scene.hierarchy.to_ucm2()
    lengths, strengths = Counter(), {}
    for labels, cracks in ((regions.labels, ucm2), (regions.labels.T, ucm2.T)):
        for a, b, level in np.broadcast(labels[:-1], labels[1:], cracks[2:-1:2, 1::2]):
            if a and b and a != b:
                lengths[min(a, b), max(a, b)] += 1
                strengths[min(a, b), max(a, b)] = level
    table = regions.adjacency()
    pairs = list(zip(table["back"], table["front"], strict=True))
    assert dict(zip(pairs, table["length"], strict=True)) == lengths
    assert dict(zip(pairs, table["strength"], strict=True)) == strengths
    # The strip that the mask cuts off holds no owned contour, so all of it has one order.
    strip = regions.labels[:, 89:] if not regions.labels[:, 88].any() else []
    level = np.isin(table["front"], strip)
    np.testing.assert_array_equal(table["owner"], np.where(level, 0, table["front"]))


def test_the_layers_add_up_to_the_photo(scene):
    regions = scene.regions(n_regions=7)
    canvas = Image.new("RGBA", regions.labels.shape[::-1])
    for label, layer in enumerate(regions.layers(), 1):
        np.testing.assert_array_equal(layer[..., 3], 255 * (regions.labels == label))
        canvas.alpha_composite(Image.fromarray(layer))
    assert label == 7
    kept = regions.labels > 0
    np.testing.assert_array_equal(np.asarray(canvas)[kept, :3], scene.image[kept])


def test_a_level_order_falls_to_raster_order_and_owns_nothing():
    scene = fg.segment(None, cues=fg.Cues(shapes.outline(shapes.stacked())), threads=1)
    regions = scene.regions(n_regions=5)
    np.testing.assert_array_equal(regions.labels, scene.hierarchy.cut(n_regions=5))
    assert not regions.adjacency()["owner"].any()


def test_the_default_cut_is_at_the_settings_threshold():
    scene, depth = scenes.cards()
    np.testing.assert_array_equal(scene.regions().labels, depth + 1)
    assert len(scene.regions(threshold=0.7)) == 2


def test_one_region_has_no_neighbours():
    regions = scenes.cards()[0].regions(n_regions=1)
    assert regions.table()["area"].tolist() == [48 * 64]
    assert all(len(column) == 0 for column in regions.adjacency().values())


@pytest.mark.parametrize("point", [(-1, 0), (48, 0), (0, 64), (0.5, 0)])
def test_a_point_outside_the_image(point):
    with pytest.raises((TypeError, ValueError), match=r"row is|column is"):
        scenes.cards()[0].regions().at(*point)


def standing_cards(corners):
    """Equal cards, each one step in front of a ground. They do not touch each other."""
    card = np.zeros((60, 80), int)
    for number, (top, left) in enumerate(corners, 1):
        card[top : top + 14, left : left + 14] = number
    hierarchy = fg.Hierarchy(np.int32(card + 1), np.int32([[0, 1], [3, 2]]), np.float32([0.5, 0.5]))
    image, order = scenes.COLOURS[card], np.float32(card > 0) / 2
    return fg.Scene(image, hierarchy, hierarchy.to_ucm2()[2::2, 2::2], order, fg.Settings()), card


def test_of_two_cards_of_equal_order_the_lower_is_nearer():
    scene, card = standing_cards([(6, 10), (40, 50)])
    near = scene.nearness
    assert (near.shape, near.dtype) == (card.shape, np.float32)
    assert near[card == 2].min() > near[card == 1].max()
    assert near[12, 15] > near[12, 5]
    assert near[45, 55] > near[45, 5]
    assert (np.diff(near[:, 0]) > 0).all()


def test_cards_side_by_side_are_equally_near():
    scene, card = standing_cards([(20, 10), (20, 50)])
    np.testing.assert_allclose(scene.nearness[card == 1], scene.nearness[card == 2], atol=1e-3)


def test_without_an_order_nearness_is_one_even_slope():
    scene = scenes.cards()[0]
    near = replace(scene, order=0 * scene.order).nearness
    np.testing.assert_allclose(
        near, np.linspace(near[0, :1], near[-1, :1], 48) + 0 * near, atol=1e-3
    )
    assert near[-1, 0] > 0.1
    assert abs(near.mean()) < 1e-4


@pytest.mark.parametrize("sign", [1, -1])
def test_nearness_follows_what_hides_what(sign):
    scene, depth = scenes.cards()
    row = replace(scene, order=sign * scene.order).nearness[25]
    assert (sign * np.diff([row[depth[25] == place].mean() for place in range(3)]) > 0).all()


def test_nearness_is_zero_where_masked_and_ties_separate_parts():
    mask = np.indices((48, 64))[0] % 16 > 1
    near = scenes.cards(mask=mask)[0].nearness
    assert not near[~mask].any()
    assert (np.diff(near[[8, 24, 44], 0]) > 0).all()


@pytest.mark.parametrize("shape", [(1, 1), (1, 9), (9, 1)])
def test_the_nearness_of_one_leaf(shape):
    near = fg.segment(None, cues=fg.Cues(np.zeros(shape))).nearness
    assert near.shape == shape
    np.testing.assert_allclose(near, -near[::-1], atol=1e-6)
