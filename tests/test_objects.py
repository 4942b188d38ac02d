import io
import pickle
import zipfile
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image, ImageDraw
from pycocotools import mask as coco_masks
from skimage import data

import figureground as fg
from figureground.objects.stacking import stacked

SHAPE = (240, 320)
ROWS, COLUMNS = np.indices(SHAPE)
WALL = (70, 110, 170)
DISCS = [np.hypot(ROWS - r, COLUMNS - c) < size for r, c, size in ((70, 70, 40), (160, 230, 55))]


def iou(first, second):
    return (first & second).sum() / (first | second).sum()


@pytest.fixture(scope="module")
def photo():
    pixels = np.full((*SHAPE, 3), WALL, float)
    pixels[DISCS[0]], pixels[DISCS[1]] = (230, 120, 30), (60, 200, 70)
    return (pixels + np.random.default_rng(0).normal(0, 2, pixels.shape)).astype(np.uint8)


@pytest.fixture(scope="module")
def found(photo):
    return fg.objects(photo)


def test_each_disc_is_an_object(found):
    assert len(found) == 2
    for number, thing in enumerate(found, 1):
        assert max(iou(thing.mask, disc) for disc in DISCS) > 0.97
        assert np.array_equal(thing.mask, found.labels == number)
        assert thing.box == Image.fromarray(thing.mask).getbbox()
        assert 0.3 < thing.confidence <= 1
        assert thing.hides == ()


@pytest.mark.parametrize(
    "image",
    [
        np.zeros((1, 1)),
        np.zeros((3, 900)),
        np.linspace(0, 1, 200)[None].repeat(150, 0),
        np.random.default_rng(0).random((150, 200, 3)),
    ],
    ids=["1x1", "strip", "ramp", "noise"],
)
def test_a_picture_with_no_object_gives_none(image, tmp_path):
    found = fg.objects(image)
    assert (len(found), found.layers(), found.labels.any()) == (0, [], False)
    assert found.to_coco("a.jpg")["annotations"] == []
    found.plot()
    found.save_layers(tmp_path / "a.ora")


def test_a_scene_and_any_threads_give_the_same(photo, found):
    again = pickle.loads(pickle.dumps(fg.objects(fg.segment(photo), threads=3)))
    assert np.array_equal(again.labels, found.labels)


@pytest.mark.parametrize("axis", [0, 1])
def test_the_bars_around_a_photo_are_no_objects(axis):
    margins = [(120, 120) if own == axis else (0, 0) for own in range(3)]
    found = fg.objects(np.pad(data.chelsea(), margins), min_confidence=0)
    labels = np.moveaxis(found.labels, axis, 0)
    assert labels[120:-120].any()
    assert max((labels[:120] > 0).mean(), (labels[-120:] > 0).mean()) < 0.05


def test_the_astronaut_is_whole_and_in_front_of_the_model_behind_her():
    found = fg.objects(data.astronaut())
    face, suit, shuttle = found.labels[110, 225], found.labels[330, 150], found.labels[180, 410]
    assert face == suit > shuttle > 0
    for thing in found:
        assert all(other.label < thing.label for other in thing.hides)


def test_what_touches_is_stacked_by_the_step_at_its_border():
    labels = np.repeat([[2, 3, 0, 0, 1]], 40, axis=0).repeat(20, axis=1).astype(np.int32)
    nearness = np.float32([0, -0.3, 0.1, 0.2])[labels]
    assert stacked(labels, 3, nearness) == ([1, 2, 3], [(2, 3)])
    nearness[:, :8] = 0.6  # nearer on the whole, but behind where they meet
    assert stacked(labels, 3, nearness)[0] == [1, 2, 3]


def test_the_layers_over_the_ground_are_the_photo(photo, found):
    assert np.abs(found.ground - np.array(WALL)).max() < 16
    canvas = Image.fromarray(found.ground).convert("RGBA")
    for (rgba, left, top), thing in zip(found.layers(), found, strict=True):
        assert np.abs(np.subtract((left, top), thing.box[:2])).max() <= 4  # the soft edge
        canvas.alpha_composite(Image.fromarray(rgba), (left, top))
    assert np.abs(np.asarray(canvas)[..., :3] - photo.astype(int)).mean() < 1


@pytest.mark.parametrize("polygons", [False, True])
def test_pycocotools_reads_the_masks(found, polygons):
    for note, thing in zip(
        found.to_coco("a.jpg", polygons=polygons)["annotations"], found, strict=True
    ):
        runs = note["segmentation"]
        runs = coco_masks.merge(coco_masks.frPyObjects(runs, *SHAPE)) if polygons else runs
        assert iou(coco_masks.decode(runs) > 0, thing.mask) > (0.97 if polygons else 0.99999)


def test_labelme_s_polygons_outline_the_masks(found):
    for shape, thing in zip(found.to_labelme("a.jpg")["shapes"], found, strict=True):
        canvas = Image.new("1", SHAPE[::-1])
        ImageDraw.Draw(canvas).polygon(list(map(tuple, shape["points"])), 1)
        assert iou(np.asarray(canvas), thing.mask) > 0.95


def test_openraster_lists_the_layers_from_the_front(found, tmp_path):
    found.save_layers(tmp_path / "a.ora")
    with zipfile.ZipFile(tmp_path / "a.ora") as file:
        assert (tmp_path / "a.ora").read_bytes()[30:54] == b"mimetypeimage/openraster"
        layers = list(ElementTree.fromstring(file.read("stack.xml")).iter("layer"))
        assert [layer.get("name") for layer in layers] == ["object 2", "object 1", "ground"]
        front = found.layers()[-1]
        assert (int(layers[0].get("x")), int(layers[0].get("y"))) == front[1:]
        assert np.array_equal(Image.open(io.BytesIO(file.read(layers[0].get("src")))), front.rgba)
