"""Regions in users' own tools."""

from collections import Counter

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
    np.testing.assert_array_equal(table["owner"], table["front"])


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
