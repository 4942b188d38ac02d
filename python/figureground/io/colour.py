"""Colour management, by Little CMS. Every way of tagging colour comes down to an RGB profile.

RGB samples stay as they are, beside their profile. All others are converted to sRGB on reading.
"""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from figureground._base import scaling

Samples = NDArray[Any]  # (H, W, channels)
Managed = tuple[Samples, bytes | None]

_COLOUR_SPACE = slice(16, 20)  # of an ICC header
_PERCEPTUAL = 0
_SAME_COLOUR = 1  # grey levels

# ITU-T H.273: x and y of white, red, green and blue for each code point of the primaries.
_D65 = (0.3127, 0.329)
_BT709 = (*_D65, 0.64, 0.33, 0.3, 0.6, 0.15, 0.06)
_PRIMARIES = {
    5: (*_D65, 0.64, 0.33, 0.29, 0.6, 0.15, 0.06),
    6: (*_D65, 0.63, 0.34, 0.31, 0.595, 0.155, 0.07),
    9: (*_D65, 0.708, 0.292, 0.17, 0.797, 0.131, 0.046),
    11: (0.314, 0.351, 0.68, 0.32, 0.265, 0.69, 0.15, 0.06),
    12: (*_D65, 0.68, 0.32, 0.265, 0.69, 0.15, 0.06),
}
_GAMMAS = {4: 2.2, 5: 2.8, 8: 1.0}  # viewers show the other curves of ordinary video as sRGB
_PQ, _HLG = 16, 18
_DIFFUSE_WHITE = 203  # cd/m², ITU-R BT.2408
_KNEE = 0.6  # of diffuse white: brighter light is compressed


def _converted(
    samples: Samples, profile: bytes | None, space: str, to: bytes | None = None
) -> Samples:
    """A profile of None is sRGB. In 8 bits if the samples have 8, and else in 16."""
    import imagecodecs

    if samples.dtype not in (np.uint8, np.uint16):
        samples = scaling.quantised(scaling.rescaled(samples, 0, _white(samples)), np.uint16)
    return imagecodecs.cms_transform(
        np.ascontiguousarray(samples[..., 0] if space == "gray" else samples),
        profile or imagecodecs.cms_profile("srgb"),
        to or imagecodecs.cms_profile("srgb"),
        colorspace=space,
        outcolorspace="rgb",
        planar=False,
        intent=_PERCEPTUAL,
    )


def _white(samples: Samples) -> float:
    return np.iinfo(samples.dtype).max if samples.dtype.kind in "iu" else 1


@functools.lru_cache(maxsize=16)
def _changes(profile: bytes, space: str) -> bool | None:
    """Whether a profile shows colours otherwise than sRGB does. None if it is damaged."""
    steps = np.linspace(0, 255, 6).astype(np.uint8)
    channels = {"gray": 1, "rgb": 3, "cmyk": 4}[space]
    probe = np.stack(np.meshgrid(*[steps] * channels), -1).reshape(1, -1, channels)
    try:
        shown = _converted(probe, profile, space)
    except RuntimeError:  # viewers ignore a damaged profile too
        return None
    return space == "cmyk" or bool(np.abs(shown - probe.astype(int)).max() > _SAME_COLOUR)


def _is_for(profile: object, signature: bytes) -> bool:
    return isinstance(profile, bytes) and profile[_COLOUR_SPACE] == signature


def to_srgb(pixels: Samples, profile: bytes | None) -> Samples:
    """RGB or grey pixels, uint8 or floats in 0..1, as a colour-managed viewer shows them."""
    if profile is None or not _changes(profile, "rgb"):
        return pixels
    shown = _converted(np.broadcast_to(pixels, (*pixels.shape[:2], 3)), profile, "rgb")
    shown = shown[..., 1:2] if pixels.shape[2] == 1 else shown
    return shown if shown.dtype == np.uint8 else shown / np.float32(65535)


def from_srgb(rgb: Samples, profile: bytes | None) -> Samples:
    return _converted(rgb, None, "rgb", profile) if profile and _changes(profile, "rgb") else rgb


def with_profile(samples: Samples, profile: Any) -> Managed:
    """A profile for another colour space than the samples' is dropped, as viewers drop it."""
    is_grey = samples.shape[2] == 1
    if is_grey and _is_for(profile, b"GRAY") and _changes(profile, "gray"):
        return _converted(samples, profile, "gray")[..., 1:2], None
    return samples, profile if _is_for(profile, b"RGB ") else None


def with_gamma(samples: Samples, gamma: float | None, xy: Sequence[float] | None) -> Managed:
    """`gamma` decodes to linear light. `xy` are white's and the primaries' chromaticities."""
    import imagecodecs

    gamma = None if gamma is None or abs(gamma - 2.2) < 0.02 else gamma  # sRGB, loosely said
    xy = xy if xy and len(xy) == 8 and min(xy) > 0 else _BT709
    if gamma is None and np.allclose(xy, _BT709, atol=2e-3):
        return samples, None
    encoded = np.linspace(0, 1, 1024)
    srgb = np.where(encoded <= 0.04045, encoded / 12.92, ((encoded + 0.055) / 1.055) ** 2.4)
    curve = {"gamma": gamma} if gamma else {"transferfunction": scaling.quantised(srgb, np.uint16)}
    return samples, imagecodecs.cms_profile("rgb", whitepoint=xy[:2], primaries=xy[2:], **curve)


def with_code_points(samples: Samples, primaries: int, transfer: int) -> Managed:
    """By ITU-T H.273, as PNG's cICP and the nclx of AVIF and HEIC give it. HDR is tone-mapped."""
    if transfer in (_PQ, _HLG):
        mapped = np.empty(samples.shape, np.uint16)
        for rows in scaling.bands_of(samples):
            mapped[rows] = _tone_mapped(samples[rows] / np.float32(_white(samples)), transfer)
        samples = mapped
    return with_gamma(samples, _GAMMAS.get(transfer), _PRIMARIES.get(primaries))


def _tone_mapped(signal: Samples, transfer: int) -> Samples:
    """To 16 bits on the curve of sRGB. The constants are those of ITU-R BT.2100."""
    if transfer == _PQ:
        root = signal ** (1 / 78.84375)
        nits = 1e4 * (np.maximum(root - 0.8359375, 0) / (18.8515625 - 18.6875 * root)) ** 6.277395
    else:
        upper = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
        scene = np.where(signal <= 0.5, signal**2 / 3, upper)
        nits = 1e3 * scene * scene.mean(axis=2, keepdims=True) ** 0.2
    light = nits / _DIFFUSE_WHITE
    peak = np.maximum(light.max(axis=2, keepdims=True), _KNEE)  # all channels alike keeps the hue
    light *= (1 - (1 - _KNEE) ** 2 / (peak + 1 - 2 * _KNEE)) / peak
    encoded = np.where(light <= 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)
    return scaling.quantised(encoded, np.uint16)


def from_inks(cmyk: Samples, profile: Any) -> Samples:
    """sRGB, by the press's profile; or without one, as ideal inks would print."""
    if _is_for(profile, b"CMYK") and _changes(profile, "cmyk"):
        return _converted(cmyk, profile, "cmyk")
    paper = 1 - scaling.rescaled(cmyk, 0, _white(cmyk))
    depth = np.uint8 if cmyk.dtype == np.uint8 else np.uint16
    return scaling.quantised(paper[..., :3] * paper[..., 3:], depth)


def from_lab(lab: Samples) -> Samples:
    """sRGB from TIFF's CIELAB, whose a* and b* are signed. ICC stores them with an offset."""
    import imagecodecs

    if lab.dtype.kind == "f":
        lab = (lab + np.array([0, 128, 128], "f4")) / np.array([100, 255, 255], "f4")
    else:
        lab = lab.astype(f"u{lab.itemsize}")
        lab[..., 1:] ^= lab.dtype.type(1 << (8 * lab.itemsize - 1))
    return _converted(lab, imagecodecs.cms_profile("lab4"), "lab")
