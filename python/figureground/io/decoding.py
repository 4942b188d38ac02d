"""Reads image files and Pillow images into upright arrays, at their full depth."""

import operator
import os
import struct
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Any, BinaryIO, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image

from figureground._base import checks
from figureground._base.types import PathLike

# Not all of Pillow's formats: some run other programs, and some accept nearly any bytes.
_PILLOW_FORMATS = ("JPEG", "PNG", "BMP", "GIF", "PPM", "TIFF", "WEBP", "AVIF", "JPEG2000")
_TIFF_SIGNATURES = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_HEIC_BRANDS = (b"heic", b"heix", b"heim", b"heis", b"hevc", b"hevx")
_PNG_DEPTH_OFFSET = 24
_ICC_COLOUR_SPACE = slice(16, 20)
_HEADER_BYTES = 32

#: (H, W, 1 to 4) numbers: grey or RGB, then alpha if the count is even.
Samples = NDArray[Any]


class Decoded(NamedTuple):
    samples: Samples
    profile: bytes | None = None  # ICC, if it is one for RGB


class _Refusal(ValueError):
    """A sound file that we do not take, as opposed to one that a decoder choked on."""


def read_file(path: PathLike) -> Decoded:
    name = os.fspath(path)
    with open(name, "rb") as file, _blaming(name):  # noqa: PTH123, as Path("") is a folder
        header = file.read(_HEADER_BYTES)
        file.seek(0)
        if header.startswith(_TIFF_SIGNATURES) and (deep := _deep_tiff(file, name)) is not None:
            return deep
        image = _open(file, header, name)
        _check_size(name, image.height, image.width)
        # The further frames of other formats are previews, depth maps and the like.
        if image.format in ("GIF", "PNG", "WEBP", "AVIF") and getattr(image, "is_animated", False):
            raise _stack_of("frames", name)
        if image.format == "PNG" and header[_PNG_DEPTH_OFFSET] == 16 and image.mode != "I;16":
            return _decoded(_deep_png(file, image), image.info.get("icc_profile"))
        return _decoded(_samples(image), image.info.get("icc_profile"))


def read_pillow(image: Image.Image) -> Decoded:
    """The frame that `image` is on."""
    checks.size("image", (image.height, image.width))
    with _blaming(str(getattr(image, "filename", "") or "image")):
        return _decoded(_samples(image), image.info.get("icc_profile"))


def _decoded(samples: Samples, profile: object) -> Decoded:
    is_rgb = isinstance(profile, bytes) and profile[_ICC_COLOUR_SPACE] == b"RGB "
    return Decoded(samples, cast(bytes, profile) if is_rgb else None)


@contextmanager
def _blaming(name: str) -> Iterator[None]:
    """Decoders raise all sorts on bad data; make that one kind of error that names the file."""
    try:
        yield
    except _Refusal as refusal:
        raise ValueError(str(refusal)) from None
    except (MemoryError, ImportError):
        raise
    except Image.DecompressionBombError as error:
        raise ValueError(f"{name} has too many pixels: {error}") from error
    except Exception as error:
        raise OSError(f"{name} is truncated or damaged: {error}") from error


def _check_size(name: str, height: int, width: int) -> None:
    try:
        checks.size(name, (height, width))
    except ValueError as error:
        raise _Refusal(str(error)) from None


def _stack_of(parts: str, name: str) -> _Refusal:
    return _Refusal(
        f"{name} is a stack of {parts}, expected one picture; "
        "save the one that you want by itself, or `seek` to it in Pillow and pass that"
    )


def _open(file: BinaryIO, header: bytes, name: str) -> Image.Image:
    """Read the header. `Image.open` would do, but it warns at half of our limit on pixels."""
    file.seek(0)
    if header[4:8] == b"ftyp" and any(brand in header[8:] for brand in _HEIC_BRANDS):
        try:
            from pillow_heif import HeifImageFile
        except ImportError as error:
            raise ImportError(
                f"{name} is HEIC, which needs `pip install 'figureground[heic]'`"
            ) from error
        return HeifImageFile(file)
    for register_plugins in (Image.preinit, Image.init):  # the common ones load much sooner
        register_plugins()
        for known in _PILLOW_FORMATS:
            factory, accepts = Image.OPEN.get(known, (None, None))
            if factory and accepts and accepts(header) is True:
                return factory(file, "")
    if name.endswith(".npz"):
        raise _Refusal(f"{name} is not an image; `fg.load` and `figureground view` open a scene")
    raise _Refusal(
        f"{name} is {'not an image' if header else 'empty'}, "
        f"expected one of {', '.join(_PILLOW_FORMATS)} or HEIC"
    )


def _samples(image: Image.Image) -> Samples:
    # TIFF warns of its size again here. Warning filters are shared between threads, so they are
    # touched only for such a file.
    warns = image.format == "TIFF" and image.width * image.height > (
        Image.MAX_IMAGE_PIXELS or np.inf
    )
    quiet = warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning)
    with quiet if warns else nullcontext():
        image.load()
    orientation = _orientation(image)  # after loading, which has already turned a TIFF

    if image.mode.startswith(("I", "F")):  # deep grey, which `convert` would clip
        samples = np.asarray(image)
        if (key := image.info.get("transparency")) is not None:
            samples = np.dstack([samples, samples != key])
    else:
        mode = "L" if image.mode in ("1", "L", "LA", "La") else "RGB"
        mode += "A" if image.has_transparency_data else ""
        samples = np.asarray(image if image.mode == mode else image.convert(mode))
    return _upright(np.atleast_3d(samples), orientation)


def _orientation(image: Image.Image) -> object:
    try:
        return image.getexif().get(ExifTags.Base.Orientation)
    except (SyntaxError, ValueError, struct.error):  # viewers ignore damaged EXIF data too
        return None


def _upright(samples: Samples, orientation: object) -> Samples:
    """A view in the frame that a viewer shows, given the EXIF orientation, 1 to 8."""
    if orientation in (5, 6, 7, 8):
        samples = samples.swapaxes(0, 1)
    if orientation in (3, 4, 7, 8):
        samples = samples[::-1]
    if orientation in (2, 3, 6, 7):
        samples = samples[:, ::-1]
    return samples


def _deep_png(file: BinaryIO, image: Image.Image) -> Samples:
    """Pillow keeps only the high byte of 16-bit colour, which leaves 12-bit data 16 levels."""
    import imagecodecs

    orientation = _orientation(image)
    file.seek(0)
    return _upright(imagecodecs.png_decode(file.read()), orientation)


def _deep_tiff(file: BinaryIO, name: str) -> Decoded | None:
    """The samples of a TIFF that is signed or has more than 8 bits; None leaves it to Pillow."""
    import tifffile
    from tifffile import EXTRASAMPLE, PHOTOMETRIC, SAMPLEFORMAT

    with tifffile.TiffFile(file, name="image") as tiff:
        page = tiff.pages.first
        _check_size(name, page.imagelength, page.imagewidth)
        further = (other.aspage() for other in tiff.pages if other.index != page.index)
        if page.imagedepth > 1 or any(not (p.is_reduced or p.is_mask) for p in further):
            raise _stack_of("pages", name)
        colours = page.samplesperpixel - len(page.extrasamples)
        extra = page.extrasamples[0] if page.extrasamples else None
        has_alpha = extra in (EXTRASAMPLE.ASSOCALPHA, EXTRASAMPLE.UNASSALPHA)
        is_grey = page.photometric in (PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.MINISWHITE)
        if len(page.extrasamples) > 1 or (is_grey and page.samplesperpixel > 1 + has_alpha):
            raise _Refusal(
                f"{name} has {page.samplesperpixel} channels, "
                "expected grey, RGB or CMYK, with or without alpha"
            )
        if np.max(page.bitspersample) <= 8 and page.sampleformat == SAMPLEFORMAT.UINT:
            return None
        if not is_grey and page.photometric not in (PHOTOMETRIC.RGB, PHOTOMETRIC.SEPARATED):
            raise _Refusal(f"{name} has deep samples that are not grey, RGB or CMYK")
        if page.dtype is None or page.dtype.kind not in "iuf":
            raise _Refusal(f"{name} has samples of type {page.dtype}, expected integers or floats")
        if max(map(operator.add, page.dataoffsets, page.databytecounts)) > tiff.filehandle.size:
            raise EOFError("its pixels run past its end")  # tifffile would pad them with zeros
        samples = page.asarray(maxworkers=1)
        orientation, profile = map(page.tags.valueof, ("Orientation", "InterColorProfile"))

    if page.axes.startswith("S"):  # one plane after another
        samples = np.moveaxis(samples, 0, 2)
    samples = np.atleast_3d(samples)[..., : colours + has_alpha]
    colour, alpha = samples[..., :colours], samples[..., colours:]
    full = 1 if samples.dtype.kind == "f" else 2**page.bitspersample - 1
    if extra == EXTRASAMPLE.ASSOCALPHA:
        colour = colour * (np.float32(full) / np.where(alpha > 0, alpha, 1))
    if page.photometric == PHOTOMETRIC.MINISWHITE:
        colour = np.float32(full) - colour
    elif page.photometric == PHOTOMETRIC.SEPARATED:
        paper = 1 - colour / np.float32(full)
        colour = paper[..., :3] * paper[..., 3:]
    samples = np.dstack([colour, alpha]) if has_alpha else colour
    return _decoded(_upright(samples, orientation), profile)
