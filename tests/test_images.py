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
from formats import LOSSLESS, LOSSY
from pictures import DEEP, GREY, KEPT, NOISE, RGB, assert_same, by_own_range, png_chunk, with_chunk
from PIL import ExifTags, Image, ImageOps

from figureground.io import images
from figureground.io.formats import heif
from figureground.io.picture import Picture


def exif(orientation):
    tags = Image.Exif()
    tags[ExifTags.Base.Orientation] = orientation
    return tags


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
