"""What `Cutout.save` writes: the photo's own pixels, on the background that was asked for."""

import imagecodecs
import numpy as np
import pytest
import tifffile
from numpy.testing import assert_allclose, assert_array_equal
from PIL import ExifTags, Image

import figureground as fg

RADIUS = np.hypot(*np.ogrid[-48:48, -64:64])
DISC, CORE, FAR = RADIUS < 30, RADIUS < 26, RADIUS > 34
GRAIN = np.random.default_rng(0).integers(-4, 5, (*DISC.shape, 3))
PHOTO = (np.where(DISC[..., None], (170, 90, 70), (90, 120, 150)) + GRAIN).astype(np.uint8)
P3 = imagecodecs.cms_profile(
    "rgb", whitepoint=(0.3127, 0.329), primaries=(0.68, 0.32, 0.265, 0.69, 0.15, 0.06), gamma=2.2
)


def cut(source=PHOTO, **options):
    return fg.extract(source, box=(24, 8, 104, 88), **options)


def saved(cutout, path, **options):
    cutout.save(path, **options)
    readers = {".png": imagecodecs.imread, ".tif": tifffile.imread}
    return readers.get(path.suffix, lambda p: np.asarray(Image.open(p)))(path)


@pytest.fixture(scope="module")
def cutout():
    return cut()


@pytest.mark.parametrize("name", ["a.png", "a.webp", "a.tif"])
def test_a_transparent_file_holds_the_photo_s_pixels(cutout, tmp_path, name):
    rgba = saved(cutout, tmp_path / name)
    assert_array_equal(rgba, cutout.rgba())
    assert_array_equal(rgba[CORE], np.insert(PHOTO[CORE], 3, 255, axis=1))
    assert not rgba[FAR].any()


@pytest.mark.parametrize("colour", ["#0f8", "rgb(0,255,136)", (0, 255, 136)])
def test_a_colour_is_mixed_in_by_alpha(cutout, tmp_path, colour):
    alpha = cutout.alpha[..., None]
    expected = alpha * cutout.rgba()[..., :3] + (1 - alpha) * (0, 255, 136)
    assert_allclose(saved(cutout, tmp_path / "a.png", background=colour), expected, atol=1)
    assert np.abs(saved(cutout, tmp_path / "a.jpg", background=colour) - expected).mean() < 2


def test_a_picture_covers_the_ground_without_being_stretched(cutout, tmp_path):
    wide = np.zeros((48, 256, 3), np.uint8)
    wide[:, 88:168] = (0, 200, 0)  # a little more than the part that has the photo's proportions
    Image.fromarray(wide).save(tmp_path / "wide.png")
    for background in (wide, tmp_path / "wide.png", str(tmp_path / "wide.png")):
        assert (saved(cutout, tmp_path / "a.png", background=background)[FAR] == (0, 200, 0)).all()


def test_a_blurred_ground_has_no_halo_of_the_figure(cutout, tmp_path):
    rgb = saved(cutout, tmp_path / "a.png", background="blur")
    assert_array_equal(rgb[CORE], PHOTO[CORE])
    assert np.abs(rgb[RADIUS > 32] - np.array([90, 120, 150])).max() <= 5
    assert rgb[FAR].std(axis=0).max() < PHOTO[FAR].std(axis=0).min() / 2


@pytest.mark.parametrize("margin", [0, 5, 0.25, 100])
def test_a_crop_leaves_its_margin_even_past_the_photo(cutout, tmp_path, margin):
    tight = np.asarray((whole := Image.fromarray(cutout.rgba())).crop(whole.getbbox()))
    room = margin if margin >= 1 else round(margin * max(tight.shape))
    expected = np.pad(tight, ((room, room), (room, room), (0, 0)))
    assert_array_equal(saved(cutout, tmp_path / "a.png", crop=True, margin=margin), expected)
    blurred = saved(cutout, tmp_path / "a.png", crop=True, margin=margin, background="blur")
    assert blurred.shape[:2] == expected.shape[:2] and blurred.all()


@pytest.mark.parametrize(
    ("source", "value_range", "name"),
    [
        (np.uint16(PHOTO) * 257 + 13, None, "a.png"),
        ((np.uint16(PHOTO) * 257 + 13).astype(">u2"), None, "a.tif"),
        (np.uint16(PHOTO) * 16 + 3, None, "a.png"),
        (PHOTO / np.float32(256), None, "a.tif"),
        (PHOTO, (60, 180), "a.png"),
    ],
    ids=["16 bits", "big-endian", "12 bits", "floats", "a window"],
)
def test_the_source_s_own_values_are_saved(tmp_path, source, value_range, name):
    cutout = cut(fg.read_image(source, value_range=value_range))
    white = 1 if source.dtype.kind == "f" else np.iinfo(source.dtype).max
    assert_array_equal(saved(cutout, tmp_path / name)[CORE], np.insert(source[CORE], 3, white, 1))
    assert_allclose(saved(cutout, tmp_path / name, background="white")[FAR], white, rtol=1e-6)
    blurred = saved(cutout, tmp_path / name, background="blur")
    assert_array_equal(blurred[CORE], source[CORE])
    assert_allclose(blurred[FAR].mean(axis=0), source[FAR].mean(axis=0), rtol=0.02)


@pytest.mark.parametrize("name", ["a.png", "a.webp", "a.tif", "a.jpg"])
def test_the_profile_and_print_size_are_copied_and_no_camera_tag(tmp_path, name):
    exif = Image.Exif()
    exif[ExifTags.Base.Make] = "Secret Camera"
    exif.get_ifd(ExifTags.IFD.GPSInfo)[ExifTags.GPS.GPSMapDatum] = "Secret Place"
    Image.fromarray(PHOTO).save(tmp_path / "in.jpg", exif=exif, icc_profile=P3, dpi=(300, 300))
    assert (tmp_path / "in.jpg").read_bytes().count(b"Secret") == 2
    cut(tmp_path / "in.jpg").save(tmp_path / name, background="red")
    assert b"Secret" not in (tmp_path / name).read_bytes()
    with Image.open(tmp_path / name) as image:
        assert image.info["icc_profile"] == P3
        assert name == "a.webp" or round(image.info["dpi"][0]) == 300  # WebP has no place for it
        assert_allclose(image.getpixel((2, 2)), (234, 51, 35), atol=8)  # sRGB's red, in P3


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("a.jpg", {}, "JPEG has no transparency"),
        ("a.bmp", {}, "expected a name ending in"),
        ("a.png", {"background": "whit"}, "expected a colour"),
        ("a.png", {"background": (1, 2)}, "red, green, blue"),
        ("a.png", {"margin": 4}, "unless the figure is cropped"),
        ("a.png", {"crop": True, "margin": -1}, "margin is -1"),
    ],
)
def test_mistakes_are_named_and_nothing_is_written(cutout, tmp_path, name, options, message):
    with pytest.raises(ValueError, match=message):
        cutout.save(tmp_path / name, **options)
    assert not list(tmp_path.iterdir())
