"""COCO's masks and polygons, against pycocotools."""

import json

import numpy as np
import pytest
from pycocotools import mask as official
from pycocotools.coco import COCO
from scipy import ndimage

from figureground.io import coco
from figureground.io.polygons import outlines

RADIUS = np.hypot(*np.ogrid[-45:45, -50:70])
RING = (RADIUS < 40) & (RADIUS > 15)
NOISE = np.random.default_rng(0).random(RING.shape)
MASKS = {
    "ring": RING,
    "empty": RADIUS < 0,
    "full": RADIUS >= 0,
    "noise": NOISE < 0.5,
    "blobs": ndimage.gaussian_filter(NOISE, 4) > 0.5,
    "long runs": np.pad(RING, ((900, 3), (700, 40))),
    "one pixel": np.ones((1, 1), bool),
}


def drawn(polygons, shape):
    """By pycocotools."""
    return official.decode(official.merge(official.frPyObjects(polygons, *shape))).astype(bool)


def flat_outlines(mask):
    return [polygon.ravel().tolist() for polygon in outlines(mask)]


@pytest.mark.parametrize("name", MASKS)
def test_run_lengths_are_those_of_pycocotools(name):
    mask = MASKS[name]
    counts = official.encode(np.asfortranarray(mask, np.uint8))["counts"].decode()
    assert coco.encode(mask) == {"size": list(mask.shape), "counts": counts}
    for stored in (counts, coco.runs_of(mask).tolist()):
        decoded = coco.decode({"size": mask.shape, "counts": stored}, mask.shape)
        np.testing.assert_array_equal(decoded, mask)


def test_runs_that_do_not_fill_the_picture_are_refused():
    with pytest.raises(ValueError, match="runs of 5 pixels"):
        coco.decode({"size": [2, 3], "counts": [2, 3]}, (2, 3))


@pytest.mark.parametrize("name", ["ring", "blobs", "full", "noise", "one pixel"])
def test_polygons_stray_only_beside_the_outline(name):
    mask = MASKS[name]
    wrong = drawn(flat_outlines(mask), mask.shape) != mask
    beside = ndimage.maximum_filter(mask, 3) != ndimage.minimum_filter(mask, 3)
    assert not (wrong & ~beside).any()
    assert wrong.sum() <= 0.2 * beside.sum()


def test_a_piece_is_one_short_polygon_whose_hole_stays_open():
    (polygon,) = flat_outlines(RING)
    cracks = np.diff(RING, axis=0).sum() + np.diff(RING, axis=1).sum()
    assert len(polygon) / 2 < cracks / 3
    assert not drawn([polygon], RING.shape)[RADIUS < 14].any()
    assert flat_outlines(MASKS["empty"]) == []


@pytest.mark.parametrize(
    "polygons",
    [
        [[10, 10, 50, 10, 50, 40, 10, 40]],
        [[-5.5, 7.2, 130.1, 20.7, 40.4, 99.9]],
        flat_outlines(RING),
    ],
    ids=["box", "triangle", "ring"],
)
def test_polygons_are_drawn_as_by_pycocotools(polygons):
    expected = drawn(polygons, RING.shape)
    assert (coco.decode(polygons, RING.shape) != expected).sum() <= 0.015 * expected.sum()


def test_joined_photos_keep_their_masks_names_and_order(tmp_path):
    first = coco.data_set("x", RING.shape, [("cat", RING, {"hides": []})])
    things = [("dog", ~RING, {"hides": []}), ("cat", RADIUS < 9, {"hides": [1]})]
    second = coco.data_set("y", RING.shape, things)
    coco.write_data_set(tmp_path / "all.json", [("a.jpg", first), ("b.jpg", second)])

    whole = COCO(tmp_path / "all.json")
    assert [image["file_name"] for image in whole.imgs.values()] == ["a.jpg", "b.jpg"]
    notes = list(whole.anns.values())
    assert [whole.cats[note["category_id"]]["name"] for note in notes] == ["cat", "dog", "cat"]
    assert [(note["image_id"], note["hides"]) for note in notes] == [(1, []), (2, []), (2, [2])]
    for note, mask in zip(notes, (RING, ~RING, RADIUS < 9), strict=True):
        np.testing.assert_array_equal(whole.annToMask(note), mask)
        assert note["bbox"] == official.toBbox(note["segmentation"]).tolist()
        assert note["area"] == official.area(note["segmentation"])


def test_labels_from_elsewhere_are_not_replaced(tmp_path):
    (tmp_path / "all.json").write_text(json.dumps({"info": {}, "images": []}))
    with pytest.raises(FileExistsError, match="from elsewhere"):
        coco.write_data_set(tmp_path / "all.json", [])
