"""Sound TIFFs open, as their main picture; the others are refused with the cause."""

import numpy as np
import pytest
import tifffile
from formats import shapes
from PIL import Image

import figureground as fg

RGB = shapes()
GREY, OPAQUE = RGB[..., 0], np.full(RGB.shape[:2], 255, np.uint8)
INKS_AND_ALPHA = {"photometric": "separated", "extrasamples": [2], "planarconfig": "contig"}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a.tif"


@pytest.mark.parametrize(
    ("samples", "options", "expected"),
    [
        (np.stack([GREY, OPAQUE]), {"planarconfig": "separate", "extrasamples": [2]}, GREY),
        (np.dstack([~RGB, ~OPAQUE, OPAQUE]), INKS_AND_ALPHA, RGB),
        (RGB, {"bigtiff": True, "byteorder": ">"}, RGB),
        (~GREY, {"photometric": "miniswhite"}, GREY),
        *((RGB, {"compression": codec}, RGB) for codec in ("zstd", "lerc", "png", "packbits")),
    ],
)  # fmt: skip
def test_eight_bit_layouts_and_codecs(path, samples, options, expected):
    tifffile.imwrite(path, samples, **options)
    np.testing.assert_array_equal(fg.read_image(path).pixels, np.atleast_3d(expected))


@pytest.mark.parametrize(
    ("mode", "compression"),
    [("1", "group4"), ("1", "raw"), ("YCbCr", "raw"), ("YCbCr", "jpeg"), ("LAB", "raw")],
)
def test_what_pillow_writes(path, mode, compression):
    image = Image.fromarray(RGB).convert(mode)
    image.save(path, compression=compression)
    for source in (path, image):
        assert (
            np.abs(fg.read_image(source).rgb8() - np.asarray(image.convert("RGB"), int)).mean() < 5
        )


@pytest.mark.parametrize("layout", [{"subfiletype": 1}, {}, "nested"])
def test_a_pyramid_gives_its_base(path, layout):
    with tifffile.TiffWriter(path) as tiff:
        tiff.write(RGB, subifds=2 * (layout == "nested") or None, metadata=None)
        for step in (2, 4):
            tiff.write(RGB[::step, ::step], metadata=None, **({} if layout == "nested" else layout))
    np.testing.assert_array_equal(fg.read_image(path).pixels, RGB)


def test_a_thumbnail_is_never_taken_for_the_picture(path):
    for main, options in ((RGB, {}), (GREY, {"photometric": "cfa"})):
        with tifffile.TiffWriter(path) as tiff:
            tiff.write(RGB[::8, ::8], subfiletype=1, subifds=1, metadata=None)
            tiff.write(main, metadata=None, **options)
        if options:
            with pytest.raises(ValueError, match="raw file"):
                fg.read_image(path)
        else:
            assert fg.read_image(path).shape == GREY.shape


@pytest.mark.parametrize(
    "options",
    [
        {"imagej": True, "truncate": True},
        {"volumetric": True, "tile": (16, 16, 16)},
        {"ome": True},
        {},
    ],
)
def test_a_stack_needs_a_page(path, options):
    planes = np.stack([GREY // k for k in range(1, 6)])
    tifffile.imwrite(path, planes, photometric="minisblack", metadata={"axes": "ZYX"}, **options)
    with pytest.raises(ValueError, match=r"stack of 5.*page="):
        fg.read_image(path)
    np.testing.assert_array_equal(fg.read_image(path, page=3).pixels[..., 0], planes[3])
    with pytest.raises(ValueError, match="at most 4"):
        fg.read_image(path, page=5)


def test_a_stack_in_one_directory_is_not_taken_for_channels(path):
    planes = np.stack([GREY // k for k in range(1, 6)])
    tifffile.imwrite(path, planes, imagej=True, truncate=True, metadata={"mode": "grayscale"})
    with pytest.raises(ValueError, match="stack of 5"):
        fg.read_image(path)
    np.testing.assert_array_equal(fg.read_image(path, page=3).pixels[..., 0], planes[3])
    tifffile.imwrite(path, planes, imagej=True, truncate=True, metadata={"mode": "composite"})
    np.testing.assert_array_equal(fg.read_image(path).bands, np.moveaxis(planes, 0, 2))


def test_a_file_s_own_word_on_its_channels(path):
    four = np.dstack([RGB, GREY])
    tifffile.imwrite(path, four, photometric="rgb", extrasamples=["unassalpha"])
    assert not fg.read_image(path).mask.all()
    tifffile.imwrite(path, four, photometric="rgb", extrasamples=["unspecified"])
    assert fg.read_image(path).mask is None
    np.testing.assert_array_equal(fg.read_image(path).bands, four)
    times = np.stack([np.moveaxis(four, 2, 0) // k for k in (1, 2, 3)])
    tifffile.imwrite(path, times, imagej=True, metadata={"axes": "TCYX"})
    np.testing.assert_array_equal(fg.read_image(path, page=1).bands, four // 2)


@pytest.mark.parametrize(
    ("dtype", "no_data"), [("i2", "-32768"), ("f4", "nan"), ("f4", "-3.40282e+38")]
)
def test_a_no_data_value_is_masked(path, dtype, no_data):
    heights = (GREY + 300.0).astype(dtype)
    heights[:9] = float(no_data)
    tifffile.imwrite(path, heights, extratags=[(42113, "s", 0, no_data)])
    picture = fg.read_image(path)
    assert picture.mask[9:].all() and not picture.mask[:9].any()
    np.testing.assert_array_equal(picture.pixels[9:, :, 0], GREY[9:])
