"""The analysis sees what a colour-managed viewer shows, and a saved picture keeps its tones."""

import io
import struct

import imagecodecs
import numpy as np
import pytest
import shapes
import tifffile
from PIL import Image, ImageCms, ImageOps
from skimage import color, data

import figureground as fg
from figureground.io import encoding
from figureground.io.formats import png

DISC = np.hypot(*np.ogrid[-24:24, -32:32]) < 16
PHOTO = np.where(DISC[..., None], (170, 90, 70), (90, 120, 150)).astype(np.uint8)
LINEAR = ((PHOTO / 255 + 0.055) / 1.055) ** 2.4
BT709 = {"whitepoint": (0.3127, 0.329), "primaries": (0.64, 0.33, 0.3, 0.6, 0.15, 0.06)}


def seen(source, **options):
    return fg.read_image(source, **options).shown().rgb8().astype(int)


def write_png(path, samples, **tags):
    plain = imagecodecs.png_encode(samples)
    extra = b"".join(png.chunk(kind.encode(), content) for kind, content in tags.items())
    path.write_bytes(plain[:33] + extra + plain[33:])
    return path


def by_pillow(image):
    """The independent answer."""
    profile = io.BytesIO(image.info["icc_profile"])
    srgb = ImageCms.createProfile("sRGB")
    return np.asarray(ImageCms.profileToProfile(image, profile, srgb, outputMode="RGB"))


@pytest.mark.parametrize(
    "deepen",
    [
        lambda v: np.uint16(v) * 257,
        lambda v: np.uint16(v) << 8,
        lambda v: np.uint32(v) * 0x1010101,
        np.float32,
        lambda v: v / 255,
    ],
)
def test_a_deep_copy_of_a_photo_is_that_photo(deepen, tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", deepen(PHOTO), photometric="rgb")
    np.testing.assert_array_equal(fg.read_image(tmp_path / "a.tif").pixels, PHOTO, strict=True)


def test_a_deep_copy_of_a_dark_photo_with_a_highlight_is_that_photo():
    night = np.random.default_rng(0).integers(0, 20, PHOTO.shape, np.uint8)
    night[3, 3] = 255
    np.testing.assert_array_equal(seen(np.uint16(night) * 257), night)


@pytest.mark.parametrize("stray", [65535, 0, -32768, 3e38])
@pytest.mark.parametrize("area", [np.s_[3, 3], np.s_[:10]], ids=["one pixel", "no data"])
def test_stray_values_do_not_set_a_scan_s_window(stray, area):
    scan = (
        np.random.default_rng(0).normal(9000 + 300 * DISC, 10).astype("f4" if stray > 1e9 else "i4")
    )
    scan[area] = stray
    tones = seen(scan)[10:, :, 0]
    assert np.median(tones[DISC[10:]]) - np.median(tones[~DISC[10:]]) > 170


@pytest.mark.parametrize("hot", [1500, 60000])
def test_zeros_around_a_scan_do_not_set_its_window(hot):
    scan = np.random.default_rng(0).integers(1000, 2000, DISC.shape).astype(np.uint16)
    scan[:10], scan[10, 3] = 0, hot
    tones = seen(scan)[11:]
    assert tones.min() < 30 and tones.max() > 200


def test_a_highlight_does_not_darken_a_float_photo():
    bright = PHOTO / 255
    bright[:2] = 20
    np.testing.assert_array_equal(seen(bright)[2:], PHOTO[2:])


@pytest.mark.parametrize(
    "tags",
    [{"gAMA": struct.pack(">I", 100_000)}, {"cICP": bytes([1, 8, 0, 1])}, "profile"],
    ids=["gAMA", "cICP", "iCCP"],
)
def test_linear_light(tags, tmp_path):
    path, stored = tmp_path / "a.png", np.uint16(LINEAR * 65535)
    if tags == "profile":
        encoding.write_image(
            path, stored, profile=imagecodecs.cms_profile("rgb", gamma=1.0, **BT709)
        )
    else:
        write_png(path, stored, **tags)
    assert np.abs(seen(path) - PHOTO).max() <= 1
    np.testing.assert_allclose(fg.detect_cues(path).edges, fg.detect_cues(PHOTO).edges, atol=0.03)
    assert (
        np.abs(fg.segment(path).plot().getpixel((260, 210)) - PHOTO[24, 32].astype(int)).max() <= 2
    )

    fg.extract(path, box=(10, 4, 54, 44)).save(tmp_path / "cut.png")
    saved = imagecodecs.png_decode((tmp_path / "cut.png").read_bytes())
    assert saved[24, 32].tolist() == [*stored[24, 32], 65535]
    assert (
        np.abs(
            by_pillow(Image.open(tmp_path / "cut.png").convert("RGB"))[24, 32]
            - PHOTO[24, 32].astype(int)
        ).max()
        <= 2
    )


def test_wide_primaries_and_grey_profiles(tmp_path):
    red = np.full((2, 2, 3), (200, 60, 60), np.uint8)
    p3 = seen(write_png(tmp_path / "a.png", red, cICP=bytes([12, 13, 0, 1])))[0, 0]
    np.testing.assert_allclose(p3, (217, 42, 52), atol=2)  # by the matrix of CSS Color 4
    profile = imagecodecs.cms_profile("gray", gamma=1.0, whitepoint=(0.3457, 0.3585))
    Image.fromarray(PHOTO[..., 0]).save(tmp_path / "a.png", icc_profile=profile)
    assert np.abs(seen(tmp_path / "a.png") - by_pillow(Image.open(tmp_path / "a.png"))).max() <= 1


@pytest.mark.parametrize(("transfer", "diffuse_white"), [(16, 0.58), (18, 0.75)], ids=["PQ", "HLG"])
def test_hdr_is_tone_mapped(transfer, diffuse_white, tmp_path):
    signal = np.uint8(255 * np.array([[0, diffuse_white, 1]]).repeat(16, 0).repeat(16, 1))
    path = tmp_path / "a.avif"
    Image.fromarray(signal).convert("RGB").save(path, quality=100)
    content = bytearray(path.read_bytes())
    struct.pack_into(">HH", content, content.index(b"colrnclx") + 8, 9, transfer)
    path.write_bytes(content)
    for source in (path, write_png(tmp_path / "a.png", signal, cICP=bytes([9, transfer, 0, 1]))):
        black, white, highlight = seen(source)[8, 8::16, 1]
        assert black < 3 and 220 < white < highlight


@pytest.mark.parametrize("depth", [np.uint8, np.uint16])
def test_cielab_and_cmyk(depth, tmp_path):
    path, top = tmp_path / "a.tif", np.iinfo(depth).max
    lab = color.rgb2lab(np.full((2, 2, 3), 0.5)) + np.array([0, -20, 30])
    stored = (lab * (top / 100, (top + 1) / 256, (top + 1) / 256)).round().astype(int).astype(depth)
    tifffile.imwrite(path, stored, photometric="cielab")
    assert np.abs(seen(path) - 255 * color.lab2rgb(lab)).max() < 8  # whose white is D65, not D50
    inks = np.dstack([255 - PHOTO, 0 * DISC]).astype(depth) * (top // 255)
    tifffile.imwrite(path, inks, photometric="separated")
    np.testing.assert_array_equal(seen(path, value_range=(0, top)), PHOTO)


def test_a_press_s_profile_decides_the_colours_of_inks(tmp_path):
    def fixed(*values):
        return struct.pack(f">{len(values)}i", *(round(v * 65536) for v in values))

    ramp, white = bytes(range(256)), fixed(0.9642, 1, 0.8249)
    corners = (  # black is neutral, as on a real press; versions of Little CMS differ otherwise
        (30, 128, 128) if k else (240 - 90 * m, 128 + 40 * m - 30 * c, 128 + 50 * y)
        for c, m, y, k in np.ndindex(2, 2, 2, 2)
    )
    table = b"mft1\0\0\0\0\4\3\2\0" + fixed(*np.eye(3).ravel()) + 4 * ramp
    table += b"".join(map(bytes, corners)) + 3 * ramp
    header = struct.pack(
        ">I4xI12s12x4s28x12s48x", 144 + len(table), 0x2100000, b"prtrCMYKLab ", b"acsp", white
    )
    profile = header + struct.pack(">I4sII", 1, b"A2B0", 144, len(table)) + table
    Image.new("CMYK", (4, 4), (0, 255, 128, 0)).save(tmp_path / "a.tif", icc_profile=profile)
    expected = by_pillow(Image.open(tmp_path / "a.tif"))
    assert expected[0, 0, 1] > 80  # ideal inks would give 0
    assert np.abs(seen(tmp_path / "a.tif") - expected).max() <= 2


@pytest.mark.parametrize("name", ["cut.png", "cut.tif"])
def test_partial_alpha_and_print_size_reach_the_cutout(name, tmp_path):
    alpha = np.full(DISC.shape, 255, np.uint8)
    alpha[20:28, 28:36] = 100
    Image.fromarray(np.dstack([PHOTO, alpha])).save(tmp_path / "a.png", dpi=(300, 150))
    fg.segment(tmp_path / "a.png").save(tmp_path / "a.npz")
    for source in (tmp_path / "a.png", fg.load(tmp_path / "a.npz")):
        fg.extract(source, box=(10, 4, 54, 44)).save(tmp_path / name)
        with Image.open(tmp_path / name) as saved:
            assert saved.getpixel((32, 24)) == (170, 90, 70, 100)
            assert np.round(np.array(saved.info["dpi"], float)).tolist() == [300, 150]


@pytest.mark.parametrize("model", ["learned", "classic"])
@pytest.mark.parametrize(
    ("margins", "fill"), [((0, 60), "black"), ((90, 0), "black"), ((25, 25), "white")]
)
def test_bars_and_frames_hardly_change_the_regions(margins, fill, model):
    photo = Image.fromarray(data.coffee()).resize((300, 200))
    inside = np.s_[margins[1] : margins[1] + 200, margins[0] : margins[0] + 300]
    plain, framed = (
        fg.segment(p, cues=model).regions().labels
        for p in (photo, ImageOps.expand(photo, margins, fill))
    )
    assert shapes.covering(framed[inside], plain) > (0.9 if model == "learned" else 0.75)
    assert framed[0, 0] not in framed[inside][2:-2, 2:-2]
