"""One picture, saved in every way that the library must read."""

import imagecodecs
import numpy as np
import pillow_heif
import tifffile
from PIL import Image


def shapes(height=48, width=64):
    """A box and a disc on a ground, in colours that span 0..255."""
    rows, columns = np.mgrid[:height, :width] / np.array([height, width])[:, None, None]
    rgb = np.full((height, width, 3), (0, 60, 110), np.uint8)
    rgb[(abs(rows - 0.4) < 0.25) & (abs(columns - 0.3) < 0.18)] = (255, 210, 90)
    rgb[np.hypot(rows - 0.6, (columns - 0.72) * width / height) < 0.24] = (200, 90, 80)
    return rgb


def pillow(mode="RGB", **options):
    return lambda path, rgb: Image.fromarray(rgb).convert(mode).save(path, **options)


def palette(path, rgb):
    Image.fromarray(rgb).quantize(dither=Image.Dither.NONE).save(path)


def deep_png(factor):
    return lambda path, rgb: path.write_bytes(imagecodecs.png_encode(np.uint16(rgb) * factor))


def tiff(convert, **options):
    return lambda path, rgb: tifffile.imwrite(path, convert(rgb), photometric="rgb", **options)


def heic(path, rgb):
    pillow_heif.from_pillow(Image.fromarray(rgb)).save(path, quality=95, chroma=444)


LOSSLESS = {
    "plain.png": pillow(),
    "opaque.png": pillow("RGBA"),
    "palette.png": palette,
    "16-bit.png": deep_png(257),
    "12-bit.png": deep_png(16),
    "plain.bmp": pillow(),
    "plain.gif": palette,
    "plain.ppm": pillow(),
    "plain.jp2": pillow(),
    "lossless.webp": pillow(lossless=True),
    "lzw.tif": pillow(compression="tiff_lzw"),
    "cmyk.tif": pillow("CMYK"),
    "palette.tif": palette,
    "16-bit.tif": tiff(lambda rgb: np.uint16(rgb) * 257, compression="lzw", predictor=True),
    "12-bit big-endian.tif": tiff(lambda rgb: np.uint16(rgb) * 16, byteorder=">"),
    "planes.tif": tiff(lambda rgb: np.uint16(np.moveaxis(rgb, 2, 0)) * 4, planarconfig="separate"),
    "signed.tif": tiff(lambda rgb: np.int16(rgb) * 8 - 1024),
    "float.tif": tiff(lambda rgb: rgb / np.float32(255), tile=(16, 16)),
    "double.tif": tiff(lambda rgb: rgb.astype(float), bigtiff=True),
    "UPPER.PNG": pillow(),
    "really a png.jpg": pillow(format="PNG"),
    "no extension": pillow(format="TIFF"),
    "фото 写真 é.png": pillow(),
}
LOSSY = {
    "plain.jpg": pillow(quality=95, subsampling=0),
    "progressive.jpg": pillow(quality=95, subsampling=0, progressive=True),
    "cmyk.jpg": pillow("CMYK", quality=95),
    "lossy.webp": pillow(quality=95),
    "plain.heic": heic,
}
