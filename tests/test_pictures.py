import io
import pickle

import imagecodecs
import numpy as np
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from pictures import DEEP, GREY, KEPT, NOISE, assert_same, by_own_range, with_chunk
from PIL import Image

from figureground._base.native import core
from figureground.io import images
from figureground.io.picture import Picture

ARRAYS = {
    "uint16": np.uint16(NOISE) * 257,
    "12-bit": np.uint16(NOISE) * 16,
    "CT": np.int16(NOISE) * 12 - 1024,
    "int64": NOISE.astype(np.int64),
    "float32": NOISE / np.float32(255),
    "float64": NOISE / 255,
    "by reciprocal": NOISE * np.float32(1 / 255),
    "0..255": NOISE.astype(np.float32),
    "vast": (NOISE - 127.5) * 1e306,
    "RGBA": np.dstack([NOISE, np.full(KEPT.shape, 255, np.uint8)]),
    "Fortran": np.asfortranarray(NOISE),
    "negative strides": NOISE[::-1, ::-1, ::-1].copy()[::-1, ::-1, ::-1],
    "read-only": np.frombuffer(NOISE.tobytes(), np.uint8).reshape(NOISE.shape),
    "big-endian": (NOISE / 255).astype(">f4"),
    "big-endian integers": NOISE.astype(">u2"),
    "lists": NOISE.tolist(),
}


@pytest.mark.parametrize("name", ARRAYS)
def test_arrays_give_the_identical_picture_and_stay_unchanged(name):
    before = np.array(ARRAYS[name])
    assert_same(images.read_image(ARRAYS[name]), Picture(NOISE))
    assert_same(images.read_image(ARRAYS[name], mask=KEPT), images.read_image(NOISE, mask=KEPT))
    np.testing.assert_array_equal(ARRAYS[name], before)


def test_grey_is_one_channel_however_it_is_stored():
    for stored in (GREY, GREY[..., None], np.dstack([GREY] * 3), np.dstack([GREY / 255] * 3)):
        assert_same(images.read_image(stored), Picture(GREY[..., None]))
    nearly = np.zeros((600, 300, 3), np.uint8)
    nearly[-1, -1, 2] = 1
    assert images.read_image(nearly).pixels.shape[2] == 3


def test_the_rule_for_values():
    def values(array, **options):
        return images.read_image(np.array([array]), **options).rgb()[0, :, 0]

    np.testing.assert_allclose(values(np.uint8([51, 102])), [0.2, 0.4])
    np.testing.assert_allclose(values([0.123, 0.456]), [0.123, 0.456])
    np.testing.assert_allclose(values([False, True]), [0, 1])
    np.testing.assert_allclose(values([10.0, 12.5, 20.0]), [0, 0.25, 1])
    np.testing.assert_allclose(values([-0.5, 0.0, 0.5]), [0, 0.5, 1])
    np.testing.assert_allclose(values([700, 700]), [0, 0])
    np.testing.assert_allclose(values([-900, 0, 900], value_range=(-100, 300)), [0, 0.25, 1])
    np.testing.assert_allclose(values(np.uint8([0, 1]), value_range=(0, 1)), [0, 1])
    np.testing.assert_allclose(values([5, 6, 9, 999], mask=[[1, 1, 1, 0]]), [0, 0.25, 1, 1])


def test_rgb_and_rgb8_agree():
    fine = images.read_image(DEEP)
    assert fine.rgb().dtype == np.float32
    assert np.abs(fine.rgb8() - by_own_range(DEEP) * 255).max() < 0.5001
    np.testing.assert_array_equal(
        images.read_image(NOISE).rgb(), (NOISE / 255).astype("f"), strict=True
    )


@pytest.mark.parametrize("array", [NOISE, GREY.copy(), np.float32(by_own_range(DEEP))])
def test_the_picture_is_its_own_and_read_only(array):
    picture = images.read_image(array)
    assert not np.shares_memory(picture.pixels, array)
    assert array.flags.writeable
    assert not picture.pixels.flags.writeable
    assert not np.shares_memory(images.read_image(array, mask=KEPT).mask, KEPT)
    assert_same(pickle.loads(pickle.dumps(picture)), picture)


@pytest.mark.parametrize(
    ("image", "error", "cause"),
    [
        (np.zeros((3, 20, 30)), ValueError, "channels come first"),
        (np.zeros((20, 30, 40)), ValueError, "channel_axis"),
        (np.zeros((9, 20, 30)), ValueError, "stack of 9 pages"),
        (np.zeros((2, 20, 30, 3)), ValueError, "stack of images"),
        (np.zeros(20), ValueError, "one axis"),
        (np.zeros((0, 5)), ValueError, "at least one pixel"),
        (Image.new("RGB", (0, 5)), ValueError, "at least one pixel"),
        (np.zeros((4, 4), complex), TypeError, "dtype complex"),
        (None, TypeError, "NoneType"),
        (io.BytesIO(), TypeError, "BytesIO"),
        ([[0, 0], [0, np.nan]], ValueError, "NaN or infinity at row 1, column 1"),
        ([[0, -np.inf]], ValueError, "NaN or infinity at row 0, column 1"),
        (np.zeros((4, 4, 4)), ValueError, "every pixel is masked or transparent"),
    ],
)
def test_errors_name_the_cause(image, error, cause):
    with pytest.raises(error, match=cause):
        images.read_image(image)


@pytest.mark.parametrize("value_range", [(1, 1), (2, 1), (0, np.nan), (0, np.inf), 255, ("a", "b")])
def test_a_bad_value_range_is_refused(value_range):
    with pytest.raises((TypeError, ValueError), match="value_range"):
        images.read_image(NOISE, value_range=value_range)


def test_masks_are_checked_and_combined():
    assert images.read_image(NOISE, mask=np.ones(KEPT.shape)).mask is None
    with pytest.raises(ValueError, match="every pixel"):
        images.read_image(NOISE, mask=np.zeros(KEPT.shape))
    with pytest.raises(ValueError, match="mask has shape"):
        images.read_image(NOISE, mask=KEPT.T)
    expected = images.read_image(NOISE, mask=KEPT & (GREY > 99))
    assert_same(images.read_image(np.dstack([NOISE, KEPT]), mask=GREY > 99), expected)
    assert_same(images.read_image(images.read_image(NOISE, mask=KEPT), mask=GREY > 99), expected)


@pytest.mark.parametrize("hidden", [0, 1e9, np.nan, -np.inf])
def test_what_hides_under_a_mask_changes_nothing(hidden):
    covered = np.where(KEPT[..., None], DEEP, hidden)
    expected = images.read_image(DEEP, mask=KEPT)
    assert_same(images.read_image(covered, mask=KEPT), expected)
    assert_same(images.read_image(np.ma.array(covered, mask=~np.dstack([KEPT] * 3))), expected)


def test_every_kind_of_transparency_is_the_mask(tmp_path):
    grey = np.where(KEPT, GREY | 1, 0).astype(np.uint8)
    alpha, deep = KEPT * np.uint8(255), np.uint16(grey) * 257
    Image.fromarray(np.dstack([grey, grey, NOISE[..., 1] * ~KEPT + grey, alpha])).save(
        tmp_path / "rgba.png"
    )
    Image.fromarray(np.dstack([grey, alpha])).save(tmp_path / "la.png")
    Image.fromarray(np.dstack([grey, alpha])).save(tmp_path / "la.tif")
    Image.fromarray(np.dstack([grey, alpha])).save(tmp_path / "la.webp", lossless=True)
    Image.fromarray(grey).save(tmp_path / "key.png", transparency=0)
    Image.fromarray(grey).convert("P").save(tmp_path / "key.gif", transparency=0)
    Image.fromarray(grey).convert("RGB").save(tmp_path / "rgb key.png", transparency=(0, 0, 0))
    for path in tmp_path.iterdir():
        assert_same(images.read_image(path), images.read_image(grey, mask=KEPT))
        path.unlink()

    Image.fromarray(deep).save(tmp_path / "key.png", transparency=0)
    imagecodecs.imwrite(tmp_path / "la.png", np.dstack([deep, KEPT]))
    tifffile.imwrite(tmp_path / "rgba.tif", np.dstack([deep, deep, deep, KEPT]), photometric="rgb")
    keyed = with_chunk(imagecodecs.png_encode(np.dstack([deep] * 3)), b"tRNS", bytes(6))
    (tmp_path / "rgb key.png").write_bytes(keyed)
    for path in tmp_path.iterdir():
        assert_same(images.read_image(path), images.read_image(deep, mask=KEPT))


sides = st.integers(1, 24)


@given(sides, sides, st.floats(0, 0.9), st.integers(0, 999))
def test_masked_pixels_copy_a_nearest_kept_one(height, width, density, seed):
    random = np.random.default_rng(seed)
    kept = random.random((height, width)) < density**3
    kept[random.integers(height), random.integers(width)] = True
    places = np.moveaxis(np.indices(kept.shape), 0, 2)
    coded = np.dstack([places, np.full(kept.shape, 255)]).astype(np.uint8)
    sources = images.read_image(coded, mask=kept).pixels[..., :2].astype(int)
    assert kept[sources[..., 0], sources[..., 1]].all()
    least = ((places[:, :, None] - places[kept]) ** 2).sum(axis=3).min(axis=2)
    np.testing.assert_array_equal(((places - sources) ** 2).sum(axis=2), least)


def test_the_filling_kernel_checks_its_mask():
    for mask, cause in [(KEPT.T, "shape"), (NOISE > 9, "shape"), (KEPT & False, "keep a pixel")]:
        with pytest.raises(ValueError, match=cause):
            core.fill_masked(NOISE, mask, 1)


@given(sides, sides, st.integers(0, 999))
def test_a_resized_pixel_is_kept_if_any_that_it_covers_is(height, width, seed):
    kept = np.random.default_rng(seed).random((24, 31)) < 0.02
    kept[0, 0] = True
    expected = np.zeros((height, width), bool)
    for y, x in np.argwhere(kept):
        expected[int((y + 0.5) * height / 24), int((x + 0.5) * width / 31)] = True
    small = images.read_image(np.zeros(kept.shape), mask=kept).resized((height, width))
    assert small.shape == (height, width)
    np.testing.assert_array_equal(small.mask, None if expected.all() else expected)


@pytest.mark.parametrize("white", [np.uint8(255), np.uint8([255, 0, 255]), 0.777, [0.777, 0, 1]])
def test_resizing_is_antialiased_and_keeps_flat_pictures_flat(white):
    checkerboard = np.indices((300, 400, 1)).sum(axis=0) % 2 == 0
    picture = images.read_image(checkerboard * white)
    small = picture.resized((37, 49))
    assert small.pixels.dtype == picture.pixels.dtype
    assert np.abs(small.rgb() - picture.rgb().mean(axis=(0, 1))).max() < 0.02
    flat = images.read_image(np.ones_like(checkerboard) * white)
    for shape in [(37, 49), (301, 555)]:
        assert (flat.resized(shape).pixels == flat.pixels[0, 0]).all()


def test_enlarging_repeats_the_mask():
    large = images.read_image(NOISE, mask=KEPT).resized((60, 60))
    np.testing.assert_array_equal(large.mask, KEPT.repeat(3, axis=0).repeat(2, axis=1))


def test_cropping_is_as_in_pillow():
    box = (3, 2, 20, 11)
    assert_same(
        images.read_image(NOISE).cropped(box), images.read_image(Image.fromarray(NOISE).crop(box))
    )
    masked = images.read_image(NOISE, mask=KEPT)
    np.testing.assert_array_equal(masked.cropped(box).mask, KEPT[2:11, 3:20])
    assert masked.cropped((10, 8, 14, 12)).mask is None
    for bad in [(0, 0, 31, 5), (5, 5, 5, 9), (-1, 0, 5, 5)]:
        with pytest.raises(ValueError, match="box"):
            masked.cropped(bad)


def test_rounding_past_zero_does_not_stretch_a_float_photo():
    assert images.read_image(np.array([[-1e-7, 0.2]])).rgb8()[0, :, 0].tolist() == [0, 51]
