"""The same picture gives the same regions, however it was saved."""

import numpy as np
import pytest
from formats import LOSSLESS, LOSSY, shapes
from PIL import ExifTags, Image

import figureground as fg

RGB = shapes()


def segment(image, **options):
    return fg.segment(image, cues="classic", threads=1, **options)


def assert_same(scene, expected):
    for name in ("boundaries", "order", "image"):
        np.testing.assert_array_equal(getattr(scene, name), getattr(expected, name))
    np.testing.assert_array_equal(scene.regions().labels, expected.regions().labels)


@pytest.fixture(scope="module")
def original():
    return segment(RGB)


@pytest.mark.parametrize("name", LOSSLESS)
def test_lossless_files(tmp_path, original, name):
    LOSSLESS[name](tmp_path / name, RGB)
    assert_same(segment(tmp_path / name), original)


@pytest.mark.parametrize("name", LOSSY)
def test_lossy_files_give_the_drawn_shapes(tmp_path, name):
    rgb = shapes(120, 160)
    LOSSY[name](tmp_path / name, rgb)
    labels = segment(tmp_path / name).regions(n_regions=12).labels
    for red in np.unique(rgb[..., 0]):
        drawn = rgb[..., 0] == red
        mostly_inside = 2 * np.bincount(labels.ravel(), drawn.ravel()) > np.bincount(labels.ravel())
        found = mostly_inside[labels]
        assert (drawn & found).sum() / (drawn | found).sum() > 0.9


@pytest.mark.parametrize(
    "array",
    [
        RGB / 255,
        RGB.astype(">f4"),
        np.int16(RGB) * 8 - 1024,
        np.asfortranarray(np.uint16(RGB) * 16),
    ],
    ids=["0..1", "0..255 big-endian", "CT", "12-bit Fortran"],
)
def test_arrays(original, array):
    assert_same(segment(array), original)


def test_grey_stored_as_colour():
    assert_same(segment(RGB[..., [0, 0, 0]]), segment(RGB[..., 0]))


def test_results_are_in_the_viewers_frame(tmp_path, original):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    Image.fromarray(np.rot90(RGB)).save(tmp_path / "a.png", exif=exif)
    assert_same(segment(tmp_path / "a.png"), original)


def test_transparent_pixels_are_left_out_whatever_they_hide():
    kept = np.add(*np.indices(RGB.shape[:2])) > 25
    noise = np.random.default_rng(0).integers(0, 256, RGB.shape, np.uint8)
    rgba = np.dstack([np.where(kept[..., None], RGB, noise), kept * np.uint8(255)])
    scene = segment(Image.fromarray(rgba))
    assert_same(scene, segment(np.where(kept[..., None], RGB, np.nan), mask=kept))
    np.testing.assert_array_equal(scene.regions().labels > 0, kept)


def test_the_scene_outlives_the_callers_buffer():
    frame = RGB.copy()
    scene = segment(frame)
    frame[:] = 0
    np.testing.assert_array_equal(scene.image, RGB)
