"""The formats that Pillow reads, and Pillow's own images."""

import struct
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import BinaryIO

import numpy as np
from PIL import ExifTags, Image

from figureground.io import colour
from figureground.io.formats import deep, heif
from figureground.io.formats.decoded import (
    Decoded,
    check_size,
    chosen_page,
    split_alpha,
)

# Not all of Pillow's formats: some run other programs, and some accept nearly any bytes.
FORMATS = ("JPEG", "PNG", "BMP", "GIF", "PPM", "TIFF", "WEBP", "AVIF", "JPEG2000")
_ANIMATED = ("GIF", "PNG", "WEBP", "AVIF")  # others' further frames are previews or depth maps

_filters = threading.Lock()  # warning filters are shared between threads


@contextmanager
def _own_size_limit() -> Iterator[None]:
    """Pillow warns from half of our limit on pixels."""
    with (
        _filters,
        warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning),
    ):
        yield


def read(file: BinaryIO, name: str, page: int | None) -> Decoded:
    file.seek(0)
    is_heic = heif.is_heic(file.read(64))
    file.seek(0)
    with _own_size_limit():
        image = _heic(file, name) if is_heic else Image.open(file, formats=FORMATS)
        check_size(name, image.height, image.width)
        if image.format in _ANIMATED or page is not None:
            image.seek(chosen_page(name, page, getattr(image, "n_frames", 1)))
        if image.format == "TIFF":  # which checks its size again
            image.load()
    if (samples := deep.samples(image, file)) is not None:
        samples, alpha = split_alpha(samples)
        samples, profile = colour.with_profile(samples, image.info.get("icc_profile"))
        return Decoded(samples, alpha, profile, _dpi(image))
    if image.format not in ("AVIF", "HEIF"):
        return from_image(image)
    file.seek(0)
    found = heif.properties(file.read())
    if image.format == "AVIF" and b"clap" in found and image.size == _stored_size(found):
        image = image.crop(heif.clean_aperture(found[b"clap"], *image.size))
    decoded = from_image(image)
    if b"nclx" not in found or image.info.get("icc_profile"):
        return decoded
    code_points = struct.unpack_from(">HH", found[b"nclx"])
    samples, profile = colour.with_code_points(decoded.samples, *code_points)
    return replace(decoded, samples=samples, profile=profile)


def _heic(file: BinaryIO, name: str) -> Image.Image:
    try:
        from pillow_heif import HeifImageFile
    except ImportError as error:
        raise ImportError(
            f"{name} is HEIC, which needs `pip install 'figureground[heic]'`"
        ) from error
    return HeifImageFile(file)


def _stored_size(properties: dict[bytes, bytes]) -> tuple[int, ...]:
    return struct.unpack(">4xII", properties[b"ispe"])


def from_image(image: Image.Image) -> Decoded:
    """The frame that `image` is on."""
    image.load()  # before the orientation is read, as this turns a TIFF
    profile, alpha = image.info.get("icc_profile"), None
    if image.mode == "CMYK":
        samples, profile = colour.from_inks(np.asarray(image), profile), None
    elif image.mode == "LAB":
        samples, profile = colour.from_lab(np.asarray(image)), None
    elif image.mode.startswith(("I", "F")):  # deep grey, which `convert` would clip
        samples = np.asarray(
            image, np.uint16 if image.format == "PPM" and image.mode == "I" else None
        )
        alpha = None if (key := image.info.get("transparency")) is None else samples != key
    else:
        mode = "L" if image.mode in ("1", "L", "LA", "La") else "RGB"
        mode += "A" if image.has_transparency_data else ""
        plain = image if image.mode == mode else image.convert(mode)
        samples, alpha = split_alpha(np.atleast_3d(np.asarray(plain)))
    samples, profile = colour.with_profile(np.atleast_3d(samples), profile)
    indices = np.asarray(image) if image.mode == "P" else None
    decoded = Decoded(samples, alpha, profile, _dpi(image), indices=indices)
    return decoded.upright(_orientation(image))


def _dpi(image: Image.Image) -> tuple[float, float] | None:
    across, down = map(float, image.info.get("dpi", (0, 0)))
    return (across, down) if across > 1 and down > 1 else None


def _orientation(image: Image.Image) -> object:
    try:
        return image.getexif().get(ExifTags.Base.Orientation)
    except SyntaxError, ValueError, struct.error:  # viewers ignore damaged EXIF data too
        return None


def orientation_in(exif: bytes | None) -> object:
    holder = Image.new("1", (1, 1))
    holder.info["exif"] = exif
    return _orientation(holder)
