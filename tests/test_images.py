import io
import pickle
import struct
import subprocess
import sys
import warnings
import zlib

import cv2
import imagecodecs
import numpy as np
import pillow_heif
import pytest
import tifffile
from formats import LOSSLESS, LOSSY, shapes
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image, ImageOps

from figureground._base.native import core
from figureground.io import images
from figureground.io.formats import heif
from figureground.io.picture import Picture

RGB = shapes()
NOISE = np.random.default_rng(0).integers(0, 256, (20, 30, 3), np.uint8)
GREY = NOISE[..., 0]
DEEP = np.random.default_rng(1).integers(0, 4096, (20, 30, 3), np.uint16)
KEPT = np.hypot(*np.ogrid[-10:10, -12:18]) < 9


def assert_same(picture, expected):
    np.testing.assert_array_equal(picture.pixels, expected.pixels, strict=True)
    np.testing.assert_array_equal(picture.mask, expected.mask)
    assert picture.pixels.flags.c_contiguous


def by_own_range(values):
    return (values - values.min()) / np.ptp(values)


def exif(orientation):
    tags = Image.Exif()
    tags[ExifTags.Base.Orientation] = orientation
    return tags


def png_chunk(kind, data):
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))


def with_chunk(png, kind, data):
    return png[:33] + png_chunk(kind, data) + png[33:]


@pytest.mark.parametrize("name", LOSSLESS)
def test_lossless_files_give_the_identical_picture(tmp_path, name):
    LOSSLESS[name](tmp_path / name, RGB)
    assert_same(images.read_image(tmp_path / name), Picture(RGB))


@pytest.mark.parametrize("name", LOSSY)
def test_lossy_files_give_a_close_picture(tmp_path, name):
    LOSSY[name](tmp_path / name, RGB)
    assert np.abs(images.read_image(str(tmp_path / name)).rgb() - RGB / 255).mean() < 0.02


@pytest.mark.parametrize("suffix", [".png", ".tif"])
@pytest.mark.parametrize("deep", [DEEP, DEEP[..., 0].copy()], ids=["colour", "grey"])
def test_sixteen_bit_files_keep_their_low_bits(tmp_path, suffix, deep):
    path = tmp_path / f"deep{suffix}"
    cv2.imwrite(str(path), np.atleast_3d(deep)[..., ::-1])
    expected = np.atleast_3d(by_own_range(deep))
    np.testing.assert_allclose(images.read_image(path).pixels, expected, atol=1e-7)


def test_deep_tiffs_in_other_colour_spaces(tmp_path):
    path, expected = tmp_path / "a.tif", by_own_range(DEEP)
    tifffile.imwrite(path, 65535 - DEEP[..., 0], photometric="miniswhite")
    assert_same(images.read_image(path), images.read_image(DEEP[..., 0]))

    ink = np.dstack([1 - expected, np.full(KEPT.shape, 0.5)])
    tifffile.imwrite(path, (ink * 65535).round().astype(np.uint16), photometric="separated")
    np.testing.assert_allclose(images.read_image(path).pixels, expected / 2, atol=1e-4)

    alpha = np.where(KEPT, 1, 0.25)[..., None]
    premultiplied = np.dstack([expected * alpha, alpha]).astype(np.float32)
    tifffile.imwrite(path, premultiplied, photometric="rgb", extrasamples=["assocalpha"])
    np.testing.assert_allclose(images.read_image(path).pixels, expected, atol=1e-6)


@pytest.mark.parametrize("mode", ["1", "L", "LA", "P", "RGB", "RGBA", "CMYK", "I", "I;16", "F"])
def test_black_and_white_is_one_channel_in_every_mode(tmp_path, mode):
    image = Image.fromarray(KEPT).convert("L").convert(mode)
    path = tmp_path / ("a.tif" if mode in ("CMYK", "I", "F") else "a.png")
    image.save(path)
    for source in (image, path):
        assert_same(images.read_image(source), Picture(KEPT[..., None] * np.uint8(255)))


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif", ".webp"])
def test_exif_rotation_matches_pillows(tmp_path, suffix, orientation):
    path = tmp_path / f"turned{suffix}"
    Image.fromarray(NOISE).save(path, exif=exif(orientation))
    with Image.open(path) as first, Image.open(path) as second:
        expected = Picture(np.asarray(ImageOps.exif_transpose(first)))
        assert expected.shape == ((30, 20) if orientation > 4 else (20, 30))
        for source in (path, second, second):  # twice: reading must not change it
            assert_same(images.read_image(source), expected)


def test_rotation_of_deep_files_and_heic(tmp_path):
    upright = images.read_image(np.rot90(DEEP, -1))
    tifffile.imwrite(tmp_path / "a.tif", DEEP, extratags=[(274, "H", 1, 6)])
    assert_same(images.read_image(tmp_path / "a.tif"), upright)
    png = with_chunk(imagecodecs.png_encode(DEEP), b"eXIf", exif(6).tobytes()[6:])
    (tmp_path / "a.png").write_bytes(png)
    assert_same(images.read_image(tmp_path / "a.png"), upright)

    heic = pillow_heif.from_pillow(Image.fromarray(RGB))
    heic.save(tmp_path / "a.heic", quality=95, chroma=444, exif=exif(6).tobytes())
    assert (
        np.abs(images.read_image(tmp_path / "a.heic").rgb() - np.rot90(RGB, -1) / 255).mean() < 0.02
    )


def test_damaged_exif_is_ignored(tmp_path):
    Image.fromarray(NOISE).save(tmp_path / "a.png", exif=b"Exif\0\0 not EXIF at all")
    assert_same(images.read_image(tmp_path / "a.png"), Picture(NOISE))


def test_previews_in_a_file_are_not_a_stack(tmp_path):
    with tifffile.TiffWriter(tmp_path / "a.tif") as tiff:
        tiff.write(NOISE)
        tiff.write(NOISE[::2, ::2], subfiletype=1)
    assert_same(images.read_image(tmp_path / "a.tif"), Picture(NOISE))
    preview = Image.fromarray(NOISE)
    Image.fromarray(RGB).save(tmp_path / "a.jpg", "MPO", save_all=True, append_images=[preview])
    assert images.read_image(tmp_path / "a.jpg").shape == RGB.shape[:2]


@pytest.mark.parametrize("suffix", [".tif", ".gif", ".png", ".webp"])
def test_a_stack_is_refused_but_a_chosen_page_is_read(tmp_path, suffix):
    path, pages = tmp_path / f"stack{suffix}", [Image.fromarray(GREY), Image.fromarray(~GREY)]
    pages[0].save(path, save_all=True, append_images=pages[1:], lossless=True)
    with pytest.raises(ValueError, match=r"stack\.\w+ is a stack of"):
        images.read_image(path)
    with Image.open(path) as stack:
        stack.seek(1)
        assert_same(images.read_image(stack), images.read_image(~GREY))
    assert_same(images.read_image(path, page=1), images.read_image(~GREY))


@pytest.mark.parametrize("bits", [1, 2, 4])
def test_the_transparent_colour_of_a_shallow_png(tmp_path, bits):
    header = struct.pack(">IIBBBBB", 2, 1, bits, 0, 0, 0, 0)
    parts = {b"IHDR": header, b"tRNS": b"\0\1", b"IDAT": zlib.compress(bytes([0, 1 << 8 - bits]))}
    content = b"".join(png_chunk(*part) for part in (*parts.items(), (b"IEND", b"")))
    (tmp_path / "a.png").write_bytes(b"\x89PNG\r\n\x1a\n" + content)
    assert images.read_image(tmp_path / "a.png").mask.tolist() == [[False, True]]


@pytest.mark.parametrize("bits", [12, 16])
@pytest.mark.parametrize("name", ["a.ppm", "a.jp2", "a.j2k"])
def test_deep_colour_in_pillow_s_formats_keeps_its_bits_and_its_white(tmp_path, name, bits):
    white = 2**bits - 1
    deep = np.random.default_rng(0).integers(0, white, (20, 30, 3), np.uint16)
    deep[0] = white
    if name == "a.ppm":
        content = f"P6 30 20 {white}\n".encode() + deep.astype(">u2").tobytes()
    else:
        content = imagecodecs.jpeg2k_encode(deep, bitspersample=bits, codecformat=name[2:])
    (tmp_path / name).write_bytes(content)
    np.testing.assert_allclose(images.read_image(tmp_path / name).rgb(), deep / white, atol=1e-5)


def test_a_long_edit_history_is_no_damage(tmp_path):
    history = b"XML:com.adobe.xmp\0\0" + zlib.compress(b"x" * 3_000_000)
    (tmp_path / "a.png").write_bytes(with_chunk(imagecodecs.png_encode(NOISE), b"zTXt", history))
    assert_same(images.read_image(tmp_path / "a.png"), Picture(NOISE))


def test_an_avif_s_crop_is_applied(tmp_path):
    Image.fromarray(RGB).save(
        tmp_path / "a.avif", quality=100, subsampling="4:4:4", icc_profile=bytes(28)
    )
    content = bytearray((tmp_path / "a.avif").read_bytes())
    at = content.index(b"colrprof")  # a box of the same size, which the crop replaces
    content[at : at + 36] = b"clap" + struct.pack(">8i", 40, 1, 20, 1, 4, 1, -2, 1)
    index = list(heif.properties(bytes(content))).index(b"clap")
    content[content.index(b"ipma") + 15 + index] |= 0x80  # essential
    (tmp_path / "a.avif").write_bytes(content)
    shown = images.read_image(tmp_path / "a.avif").rgb8()
    np.testing.assert_allclose(shown, RGB[12:32, 16:56], atol=2)


@pytest.mark.parametrize("name", [*LOSSLESS, *LOSSY])
def test_truncated_files_are_named(tmp_path, name):
    path = tmp_path / name
    (LOSSLESS | LOSSY)[name](path, NOISE)
    whole = path.read_bytes()
    for length in (len(whole) * 2 // 3, 33):
        path.write_bytes(whole[:length])
        with warnings.catch_warnings(action="ignore"), pytest.raises((OSError, ValueError)) as e:
            images.read_image(path)
        assert name in str(e.value)


def test_missing_empty_and_foreign_files(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"absent\.jpg"):
        images.read_image(tmp_path / "absent.jpg")
    with pytest.raises(OSError, match=tmp_path.name):
        images.read_image(tmp_path)
    for content, cause in [(b"", "empty"), (b"<html>", "not an image"), (b"%!PS", "not an image")]:
        (tmp_path / "a.jpg").write_bytes(content)
        with pytest.raises(ValueError, match=rf"a\.jpg is {cause}"):
            images.read_image(tmp_path / "a.jpg")


def test_heic_without_the_extra_names_it(tmp_path, monkeypatch):
    LOSSY["plain.heic"](tmp_path / "a.heic", RGB)
    monkeypatch.setitem(sys.modules, "pillow_heif", None)
    with pytest.raises(ImportError, match=r"figureground\[heic\]"):
        images.read_image(tmp_path / "a.heic")


@pytest.mark.skipif(sys.platform != "linux", reason="needs a cap on address space")
def test_too_many_pixels_are_refused_before_decoding(tmp_path):
    header = struct.pack(">IIBBBBB", 13400, 13300, 16, 2, 0, 0, 0)  # under Pillow's own limit
    png = b"\x89PNG\r\n\x1a\n" + png_chunk(b"IHDR", header) + png_chunk(b"IDAT", b"")
    (tmp_path / "a.png").write_bytes(png)
    tifffile.imwrite(tmp_path / "a.tif", DEEP)
    with tifffile.TiffFile(tmp_path / "a.tif", mode="r+") as tiff:
        for tag in ("ImageWidth", "ImageLength", "RowsPerStrip"):
            tiff.pages[0].tags[tag].overwrite(60000)
    script = """if True:
        import resource, numpy, pytest, tifffile
        from figureground.io import images
        used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (used + 100_000_000,) * 2)
        for image in (*__import__("sys").argv[1:], numpy.broadcast_to(0.5, (20000, 20000))):
            with pytest.raises(ValueError, match="at most 178,000,000"):
                images.read_image(image)
    """
    subprocess.run([sys.executable, "-c", script, *tmp_path.iterdir()], check=True)


@pytest.mark.parametrize("suffix", [".png", ".jpg", ".tif", ".gif", ".webp", ".bmp"])
def test_pillows_size_warning_stays_quiet(tmp_path, monkeypatch, suffix):
    Image.fromarray(NOISE).save(tmp_path / f"a{suffix}")
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 400)  # warns from here, refuses from twice this
    with warnings.catch_warnings(action="error"):
        filters = list(warnings.filters)
        images.read_image(tmp_path / f"a{suffix}")
        assert warnings.filters == filters
    assert Image.MAX_IMAGE_PIXELS == 400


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
