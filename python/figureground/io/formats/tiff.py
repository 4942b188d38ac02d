"""TIFF, through tifffile."""

import math
import operator
from typing import Any, BinaryIO

import numpy as np
import tifffile
from numpy.typing import NDArray
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC, RESUNIT

from figureground._base import checks, scaling
from figureground.io import colour
from figureground.io.formats import pillow
from figureground.io.formats.decoded import Decoded, Refusal, check_size, chosen_page

_COLOUR_SAMPLES: dict[int, int] = {
    **dict.fromkeys((PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.MINISWHITE, PHOTOMETRIC.PALETTE), 1),
    **dict.fromkeys((PHOTOMETRIC.RGB, PHOTOMETRIC.YCBCR, PHOTOMETRIC.CIELAB), 3),
    PHOTOMETRIC.SEPARATED: 4,
}
_FAX_AND_OLD_JPEG = (
    COMPRESSION.CCITTRLE,
    COMPRESSION.CCITT_T4,
    COMPRESSION.CCITT_T6,
    COMPRESSION.OJPEG,
)
_SLIDE_EXTRAS = ("label", "macro", "thumbnail")
_PREVIEW_SCALE = 0.75  # a copy of the picture at this size or less is a preview
_RAW = "is a camera's raw file, expected a developed picture: export it as TIFF or JPEG"


def read(file: BinaryIO, name: str, page: int | None) -> Decoded:
    is_canon_raw = file.read(10)[8:] == b"CR"
    with tifffile.TiffFile(file, name="image", offset=0) as tiff:
        stacks = _pictures(tiff)
        if is_canon_raw or tiff.is_dng or any(map(_is_mosaic, tiff.series)):
            raise Refusal(f"{name} {_RAW}")
        index = chosen_page(name, page, sum(map(_count, stacks)))
        while index >= _count(stacks[0]):
            index -= _count(stacks.pop(0))
        series, tags = stacks[0], stacks[0].keyframe
        check_size(name, tags.imagelength, tags.imagewidth)
        _check_kind(name, series)
        ends = map(operator.add, tags.dataoffsets, tags.databytecounts, strict=False)
        if max(ends) > tiff.filehandle.size:
            raise EOFError("its pixels run past its end")  # tifffile would pad them with zeros
        is_luma = tags.photometric == PHOTOMETRIC.YCBCR and tags.compression != COMPRESSION.JPEG
        if is_luma or tags.compression in _FAX_AND_OLD_JPEG:  # which libtiff alone undoes
            return pillow.read(file, name, page)
        return _interpreted(_plane(series, index), tags)


def _is_mosaic(series: tifffile.TiffPageSeries) -> bool:
    return series.keyframe.photometric in (PHOTOMETRIC.CFA, PHOTOMETRIC.LINEAR_RAW)


def _pictures(tiff: tifffile.TiffFile) -> list[tifffile.TiffPageSeries]:
    """The file's series, less previews, the levels of a pyramid, masks and a slide's labels."""
    largest = max((s.keyframe for s in tiff.series), key=lambda p: p.imagewidth * p.imagelength)

    def is_extra(series: tifffile.TiffPageSeries) -> bool:
        tags = series.keyframe
        scale = tags.imagewidth / largest.imagewidth
        is_copy = (
            scale <= _PREVIEW_SCALE and abs(tags.imagelength - scale * largest.imagelength) < 2
        )
        flagged = tags.is_reduced or tags.is_mask or series.name.lower() in _SLIDE_EXTRAS
        return tags is not largest and (is_copy or flagged)

    return [series for series in tiff.series if not is_extra(series)]


def _axes(series: tifffile.TiffPageSeries) -> str:
    """Writers call an unnamed axis "channels", but only a stack is packed into one directory."""
    imagej = series.keyframe.parent.imagej_metadata or {}
    is_stack = series.axes == "CYX" and series.is_truncated and imagej.get("mode") != "composite"
    return "IYX" if is_stack else series.axes


def _count(series: tifffile.TiffPageSeries) -> int:
    """Of its pictures. The channels that ImageJ or OME name belong to one."""
    return math.prod(
        n for axis, n in zip(_axes(series), series.shape, strict=True) if axis not in "CYXS"
    )


def _channels(series: tifffile.TiffPageSeries) -> int:
    return math.prod(n for axis, n in zip(_axes(series), series.shape, strict=True) if axis in "CS")


def _check_kind(name: str, series: tifffile.TiffPageSeries) -> None:
    tags = series.keyframe
    if tags.photometric not in _COLOUR_SAMPLES:
        kind = getattr(tags.photometric, "name", tags.photometric)
        raise Refusal(f"{name} has the colour space {kind}, expected grey, RGB, CMYK or CIELAB")
    if tags.dtype is None or tags.dtype.kind not in "biuf":
        raise Refusal(f"{name} has samples of type {tags.dtype}, expected integers or floats")
    if not (
        tags.compression in _FAX_AND_OLD_JPEG or tags.compression in tifffile.TIFF.DECOMPRESSORS
    ):
        raise Refusal(f"{name} has the compression {tags.compression!r}, which we cannot decode")
    if _channels(series) > checks.MAX_CHANNELS:
        raise Refusal(
            f"{name} has {_channels(series)} channels, expected up to {checks.MAX_CHANNELS}"
        )


def _plane(series: tifffile.TiffPageSeries, index: int) -> NDArray[Any]:
    """(H, W, channels). Only its own pages are decoded, if the file has a directory for each."""
    outer = len(series.axes) - len(series.keyframe.axes)
    axes, shape = _axes(series), series.shape
    if _count(series) > 1 and outer > 0 and len(series.pages) == math.prod(shape[:outer]):
        numbers = _last(np.arange(len(series.pages)).reshape(shape[:outer]), axes[:outer], "C")
        numbers = numbers.reshape(-1, shape[axes.index("C")] if "C" in axes[:outer] else 1)
        within, axes = _count(series) // len(numbers), "C" + axes[outer:]
        samples = np.stack([series.asarray(key=int(n)) for n in numbers[index // within]])
        index %= within
    else:
        samples = series.asarray()
    size = series.keyframe.imagelength, series.keyframe.imagewidth
    return _last(samples, axes, "YXCS").reshape(-1, *size, _channels(series))[index]


def _last(array: NDArray[Any], axes: str, wanted: str) -> NDArray[Any]:
    places = [axes.index(axis) for axis in wanted if axis in axes]
    return np.moveaxis(array, places, range(-len(places), 0))


def _interpreted(stored: NDArray[Any], tags: tifffile.TiffPage) -> Decoded:
    """TIFF 6.0: the colour samples come first, and ExtraSamples says what the others are."""
    kind, count = tags.photometric, _COLOUR_SAMPLES[tags.photometric]
    extras = dict(enumerate(tags.extrasamples, stored.shape[2] - len(tags.extrasamples)))
    alphas = [i for i, extra in extras.items() if extra != EXTRASAMPLE.UNSPECIFIED]
    no_data = tags.tags.valueof("GDAL_NODATA")
    valid = None if no_data is None else _measured(stored, float(no_data))
    indices = stored[..., 0].astype(np.uint16) if kind == PHOTOMETRIC.PALETTE else None
    stored = _whole_bytes(stored, tags.bitspersample)
    alpha = stored[..., alphas[0]] if alphas else None
    has_spares = stored.shape[2] > count + len(alphas)
    are_bands = has_spares and kind in (PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.RGB)
    samples = np.delete(stored, alphas, axis=2) if are_bands else stored[..., :count]

    full = 1 if samples.dtype.kind == "f" else 2 ** max(np.max(tags.bitspersample), 8) - 1
    if alpha is not None and extras[alphas[0]] == EXTRASAMPLE.ASSOCALPHA:
        straight = samples * (np.float32(full) / np.where(alpha > 0, alpha, 1))[..., None]
        is_float = samples.dtype.kind == "f"
        samples = (straight if is_float else straight.round().clip(max=full)).astype(samples.dtype)
    profile = None if are_bands else tags.tags.valueof("InterColorProfile")
    if kind == PHOTOMETRIC.MINISWHITE:
        samples = full - samples if samples.dtype.kind != "i" else ~samples
    elif indices is not None:
        table = np.asarray(tags.colormap).T
        samples = (table >> 8 if table.max() > 255 else table).astype(np.uint8)[indices]
    elif kind == PHOTOMETRIC.SEPARATED:
        samples, profile = colour.from_inks(samples, profile), None
    elif kind == PHOTOMETRIC.CIELAB:
        samples, profile = colour.from_lab(samples), None
    samples, profile = colour.with_profile(samples, profile)
    dpi = tags.get_resolution(RESUNIT.INCH) if tags.resolutionunit != RESUNIT.NONE else (0, 0)
    decoded = Decoded(
        samples, alpha, profile, dpi if min(dpi) > 1 else None, valid, indices, are_bands
    )
    return decoded.upright(tags.tags.valueof("Orientation"))


def _measured(stored: NDArray[Any], no_data: float) -> NDArray[np.bool_]:
    """As in GDAL's dataset mask, a pixel counts if any band has data. NaN counts in none."""
    value = stored.dtype.type(no_data) if stored.dtype.kind == "f" else no_data
    return (stored != value).any(axis=2) & ~np.isnan(stored).any(axis=2)


def _whole_bytes(stored: NDArray[Any], bits: Any) -> NDArray[Any]:
    """Samples of 1 to 7 bits, spread over 8."""
    if np.max(bits) >= 8 or np.ndim(bits):
        return stored
    return scaling.quantised(stored / np.float32(2**bits - 1))
