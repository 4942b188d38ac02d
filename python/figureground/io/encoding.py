"""Writes pictures at their own depth, with their profile and print size, and no other tag."""

import struct
import zlib
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from figureground._base import scaling
from figureground._base.types import PathLike, Shape
from figureground.io.files import atomic_write
from figureground.io.formats import png

_LARGEST_PNG_PROFILE = 1 << 20  # bytes; Pillow refuses to open a file with more
_PNG_HEADER_BYTES = 33  # the signature and IHDR


class Format(NamedTuple):
    name: str
    longest_side: int
    has_alpha: bool
    types: tuple[type, ...] | None  # of sample, deepest last; None for any


_JPEG = Format("JPEG", 65_500, False, (np.uint8,))
_TIFF = Format("TIFF", 2**32 - 1, True, None)
FORMATS = {
    ".png": Format("PNG", 1_000_000, True, (np.uint8, np.uint16)),  # libpng's own limit
    ".webp": Format("WEBP", 16_383, True, (np.uint8,)),
    **dict.fromkeys((".tif", ".tiff"), _TIFF),
    **dict.fromkeys((".jpg", ".jpeg"), _JPEG),
}
_PILLOW_OPTIONS: dict[str, dict[str, Any]] = {
    "WEBP": {"lossless": True, "exact": True, "method": 0},
    "JPEG": {"quality": 95, "subsampling": 0},
}


def format_of(path: PathLike, shape: Shape = (1, 1), *, alpha: bool = False) -> Format:
    """The format that `path` names, if it can hold such a picture. Ask before doing the work."""
    fitting = {end: kind for end, kind in FORMATS.items() if kind.has_alpha or not alpha}
    suffix = Path(path).suffix.lower()
    if (kind := fitting.get(suffix)) is None:
        remedy = ", or a background, as JPEG has no transparency" if suffix in FORMATS else ""
        raise ValueError(
            f"cannot write {path}: expected a name ending in {', '.join(fitting)}{remedy}"
        )
    if max(shape) > kind.longest_side:
        raise ValueError(
            f"cannot write {path}: it would be {shape[1]} x {shape[0]} pixels, and {kind.name} "
            f"takes at most {kind.longest_side:,} a side; use .tif"
        )
    return kind


def write_image(
    path: PathLike,
    samples: NDArray[Any],
    *,
    profile: bytes | None = None,
    dpi: tuple[float, float] | None = None,
) -> None:
    """Write (H, W) grey, RGB or RGBA. For any format but TIFF, floats are from 0 to 1."""
    kind = format_of(path, samples.shape[:2], alpha=samples.shape[2:] == (4,))
    if kind.types and samples.dtype not in kind.types:
        white = np.iinfo(samples.dtype).max if samples.dtype.kind in "iu" else 1
        samples = scaling.quantised(scaling.rescaled(samples, 0, white), kind.types[-1])
    with atomic_write(path) as file:
        if kind.name == "PNG":
            file.write(png_bytes(samples, profile, dpi))
        elif kind.name == "TIFF":
            _write_tiff(file, samples, profile, dpi)
        else:
            tags = {"icc_profile": profile or b""} | ({"dpi": dpi} if dpi else {})
            Image.fromarray(samples).save(file, kind.name, **tags, **_PILLOW_OPTIONS[kind.name])


def png_bytes(
    samples: NDArray[Any], profile: bytes | None = None, dpi: tuple[float, float] | None = None
) -> bytes:
    import imagecodecs

    # Stronger compression takes longer than all the rest, and saves little.
    data = imagecodecs.png_encode(
        np.ascontiguousarray(samples),
        level=1,
        filter=imagecodecs.PNG.FILTER.SUB,
        strategy=zlib.Z_RLE,
    )
    tags = b""
    if profile and len(profile) <= _LARGEST_PNG_PROFILE:
        tags += png.chunk(b"iCCP", b"profile\0\0" + zlib.compress(profile))
    if dpi:
        per_metre = (min(round(value * png.INCHES_PER_METRE), 2**31 - 1) for value in dpi)
        tags += png.chunk(b"pHYs", struct.pack(">IIB", *per_metre, 1))
    return b"".join((data[:_PNG_HEADER_BYTES], tags, data[_PNG_HEADER_BYTES:]))


def _write_tiff(
    file: BinaryIO, samples: NDArray[Any], profile: bytes | None, dpi: tuple[float, float] | None
) -> None:
    import tifffile

    tifffile.imwrite(
        file,
        samples,
        photometric="rgb" if samples.ndim == 3 else "minisblack",
        extrasamples=["unassalpha"] * (samples.shape[2:] == (4,)),
        compression="zlib",
        compressionargs={"level": 1},
        iccprofile=profile,
        resolution=dpi,
        metadata=None,
        software=False,
    )
